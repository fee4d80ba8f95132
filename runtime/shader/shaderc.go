package shader

import (
	"context"
	"fmt"

	"github.com/vkscript/vkscript/runtime/shader/internal/remote"
)

// Values from shaderc.h and env.h.
const (
	shadercComputeShader = 2
	shadercLanguageHLSL  = 1
	shadercTargetVulkan  = 0
	shadercSuccess       = 0
)

// uniformKinds is in the order of shaderc_uniform_kind, under glslc's names.
var uniformKinds = []string{"image", "sampler", "texture", "ubo", "ssbo", "uav"}

// shaderc is a libshaderc that is known to load.
type shaderc struct {
	library *remote.Library
	version string
}

func loadShaderc(path string) (*shaderc, error) {
	identity, _ := fileIdentity(path)
	s := &shaderc{library: remote.Shared(identity, remote.Library{
		Path: path,
		Required: []string{
			"shaderc_compiler_initialize", "shaderc_get_spv_version", "shaderc_compile_into_spv",
			"shaderc_compile_options_initialize", "shaderc_compile_options_release",
			"shaderc_compile_options_set_source_language", "shaderc_compile_options_set_generate_debug_info",
			"shaderc_compile_options_set_target_env", "shaderc_compile_options_set_auto_bind_uniforms",
			"shaderc_compile_options_set_binding_base", "shaderc_compile_options_set_include_callbacks",
			"shaderc_result_get_compilation_status", "shaderc_result_get_length", "shaderc_result_get_bytes",
			"shaderc_result_get_error_message", "shaderc_result_release",
		},
		Optional: []string{"shaderc_compile_options_set_preserve_bindings"},
	})}
	ctx, cancel := context.WithTimeout(context.Background(), defaultTimeout)
	defer cancel()
	return s, s.library.Use(ctx, func(p *remote.Process) error {
		b := p.NewBatch()
		version, revision := b.Put(0), b.Put(0)
		b.Call("shaderc_get_spv_version", remote.AddressOf(version), remote.AddressOf(revision))
		b.SendWord(version)
		replies, err := p.Run(ctx, b)
		if err == nil {
			// The library has no call for its own version, so the newest SPIR-V that it writes stands in.
			s.version = fmt.Sprintf("SPIR-V %d.%d", remote.Word(replies[0])>>16, remote.Word(replies[0])>>8&0xff)
		}
		return err
	})
}

func (s *shaderc) describe() Description {
	return Description{Kind: "libshaderc", Path: s.library.Path, Version: s.version}
}

func (s *shaderc) compile(ctx context.Context, work *glslangJob) (code []byte, log string, err error) {
	err = s.library.Use(ctx, func(p *remote.Process) error {
		b := p.NewBatch()
		compiler := b.Put(p.Handle)
		if p.Handle == 0 {
			compiler = b.Call("shaderc_compiler_initialize")
		}
		options := shadercOptions(b, work)
		result := b.Call("shaderc_compile_into_spv", compiler, work.texts[0], len(work.texts[0]), shadercComputeShader, textName(0), work.entry, options)
		b.SendWord(compiler)
		b.SendWord(b.Call("shaderc_result_get_compilation_status", result))
		b.SendText(b.Call("shaderc_result_get_error_message", result))
		b.SendBytes(b.Call("shaderc_result_get_bytes", result), b.Call("shaderc_result_get_length", result))
		b.Call("shaderc_result_release", result)
		b.Call("shaderc_compile_options_release", options)
		replies, err := p.Run(ctx, b)
		if err != nil {
			return err
		}
		p.Handle, log = remote.Word(replies[0]), string(replies[2])
		if int32(remote.Word(replies[1])) == shadercSuccess {
			code = replies[3]
		}
		return nil
	})
	return code, log, err
}

// shadercOptions must ask for the same as glslcArguments.
func shadercOptions(b *remote.Batch, work *glslangJob) remote.Slot {
	options := b.Call("shaderc_compile_options_initialize")
	set := func(option string, values ...any) {
		b.Call("shaderc_compile_options_set_"+option, append([]any{options}, values...)...)
	}
	if work.language == HLSL {
		set("source_language", shadercLanguageHLSL)
		set("preserve_bindings", 1)
	}
	set("target_env", shadercTargetVulkan, 1<<22|work.vulkan<<12)
	set("generate_debug_info")
	set("auto_bind_uniforms", 1)
	for kind := range uniformKinds {
		set("binding_base", kind, int(work.bindingBase))
	}
	set("include_callbacks", remote.FindRecord, remote.DoNothing, remote.AddressOf(includeTable(b, work.texts)))
	return options
}

// includeTable lays out a shaderc_include_result for each text but the first. One with an empty name tells of a failure.
func includeTable(b *remote.Batch, texts []string) remote.Slot {
	var words []any
	for i := 1; i < len(texts); i++ {
		words = append(words, textName(i), len(textName(i)), texts[i], len(texts[i]), 0)
	}
	const unknown = "an #include must stand on one line"
	return b.Put(append(words, 0, 0, 0, 0, 0, "", 0, unknown, len(unknown), 0)...)
}
