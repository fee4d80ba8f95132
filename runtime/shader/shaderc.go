package shader

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"runtime"
	"unsafe"

	"github.com/ebitengine/purego"

	"github.com/vkscript/vkscript/runtime/internal/dynlib"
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

// shaderc is a loaded libshaderc, whose one compiler handle serves all goroutines.
type shaderc struct {
	path     string
	compiler uintptr
	// compileSPIRV takes the compiler, the text and its length, the stage, the text's name, the entry point and the options.
	compileSPIRV uintptr

	spirvVersion   func(version, revision *uint32)
	newOptions     func() uintptr
	releaseOptions func(options uintptr)
	setLanguage    func(options uintptr, language int32)
	setDebugInfo   func(options uintptr)
	setTarget      func(options uintptr, target int32, version uint32)
	setAutoBind    func(options uintptr, enable bool)
	keepUnused     func(options uintptr, enable bool) // nil in older releases
	setBindingBase func(options uintptr, kind int32, base uint32)
	setIncluder    func(options, resolve, release uintptr, user *includeTable)
	resultStatus   func(result uintptr) int32
	resultLength   func(result uintptr) uintptr
	resultBytes    func(result uintptr) *byte
	resultLog      func(result uintptr) string
	releaseResult  func(result uintptr)
}

func loadShaderc(path string) (*shaderc, error) {
	library, err := dynlib.Open(path)
	if err != nil {
		return nil, err
	}
	s := &shaderc{path: path}
	var newCompiler func() uintptr
	for name, function := range map[string]any{
		"compiler_initialize":                     &newCompiler,
		"get_spv_version":                         &s.spirvVersion,
		"compile_options_initialize":              &s.newOptions,
		"compile_options_release":                 &s.releaseOptions,
		"compile_options_set_source_language":     &s.setLanguage,
		"compile_options_set_generate_debug_info": &s.setDebugInfo,
		"compile_options_set_target_env":          &s.setTarget,
		"compile_options_set_auto_bind_uniforms":  &s.setAutoBind,
		"compile_options_set_binding_base":        &s.setBindingBase,
		"compile_options_set_include_callbacks":   &s.setIncluder,
		"result_get_compilation_status":           &s.resultStatus,
		"result_get_length":                       &s.resultLength,
		"result_get_bytes":                        &s.resultBytes,
		"result_get_error_message":                &s.resultLog,
		"result_release":                          &s.releaseResult,
	} {
		address, err := library.Symbol("shaderc_" + name)
		if err != nil {
			return nil, err
		}
		purego.RegisterFunc(function, address)
	}
	if s.compileSPIRV, err = library.Symbol("shaderc_compile_into_spv"); err != nil {
		return nil, err
	}
	if address, err := library.Symbol("shaderc_compile_options_set_preserve_bindings"); err == nil {
		purego.RegisterFunc(&s.keepUnused, address)
	}
	if s.compiler = newCompiler(); s.compiler == 0 {
		return nil, fmt.Errorf("%s could not create a compiler", path)
	}
	return s, nil
}

func (s *shaderc) compile(ctx context.Context, work *job) ([]byte, string, error) {
	if ctx.Err() != nil {
		return nil, "", context.Cause(ctx)
	}
	// The library cannot be interrupted, so a cancelled compile is left to finish alone.
	var code []byte
	var log string
	var err error
	done := make(chan struct{})
	go func() {
		defer close(done)
		code, log, err = s.run(work)
	}()
	select {
	case <-done:
		return code, log, err
	case <-ctx.Done():
		return nil, "", context.Cause(ctx)
	}
}

func (s *shaderc) run(work *job) (code []byte, log string, err error) {
	options := s.newOptions()
	defer s.releaseOptions(options)
	s.configure(options, work)
	var pinner runtime.Pinner
	defer pinner.Unpin()
	s.setIncluder(options, findInclude, releaseInclude, newIncludeTable(work.texts, &pinner))

	text := work.texts[0]
	result, err := callOnLargeStack(s.compileSPIRV, s.compiler, uintptr(unsafe.Pointer(unsafe.StringData(text))), uintptr(len(text)),
		shadercComputeShader, uintptr(unsafe.Pointer(dynlib.CString(textName(0)))), uintptr(unsafe.Pointer(dynlib.CString(work.entry))), options)
	if result == 0 {
		return nil, "", cmp.Or(err, errors.New("libshaderc ran out of memory"))
	}
	defer s.releaseResult(result)
	if s.resultStatus(result) == shadercSuccess {
		code = bytes.Clone(unsafe.Slice(s.resultBytes(result), s.resultLength(result)))
	}
	return code, s.resultLog(result), nil
}

// configure must ask for the same as glslcArguments.
func (s *shaderc) configure(options uintptr, work *job) {
	if work.hlsl {
		s.setLanguage(options, shadercLanguageHLSL)
		if s.keepUnused != nil {
			s.keepUnused(options, true)
		}
	}
	s.setTarget(options, shadercTargetVulkan, 1<<22|uint32(work.vulkan)<<12)
	s.setDebugInfo(options)
	s.setAutoBind(options, true)
	for kind := range uniformKinds {
		s.setBindingBase(options, int32(kind), work.bindingBase)
	}
}

// describe gives the newest SPIR-V that the library writes, since it has no call for its own version.
func (s *shaderc) describe() Description {
	var version, revision uint32
	s.spirvVersion(&version, &revision)
	return Description{Kind: "libshaderc", Path: s.path, Version: fmt.Sprintf("SPIR-V %d.%d", version>>16, version>>8&0xff)}
}
