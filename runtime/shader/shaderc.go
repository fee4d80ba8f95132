package shader

import (
	"bytes"
	"context"
	"fmt"
	"runtime"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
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

	spirvVersion   func(version, revision *uint32)
	newOptions     func() uintptr
	releaseOptions func(options uintptr)
	setLanguage    func(options uintptr, language int32)
	setDebugInfo   func(options uintptr)
	setTarget      func(options uintptr, target int32, version uint32)
	setAutoBind    func(options uintptr, enable bool)
	keepUnused     func(options uintptr, enable bool) // nil in older releases
	setBindingBase func(options uintptr, kind int32, base uint32)
	setIncluder    func(options, resolve, release, user uintptr)
	compileSPIRV   func(compiler uintptr, text string, size uintptr, stage int32, name, entry string, options uintptr) uintptr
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
		"compile_into_spv":                        &s.compileSPIRV,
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
	done := make(chan struct{})
	err := goOnLargeStack(func() {
		defer close(done)
		code, log = s.run(work)
	})
	if err != nil {
		return nil, "", err
	}
	select {
	case <-done:
		return code, log, nil
	case <-ctx.Done():
		return nil, "", context.Cause(ctx)
	}
}

func (s *shaderc) run(work *job) (code []byte, log string) {
	options := s.newOptions()
	defer s.releaseOptions(options)
	s.configure(options, work)
	id, withdraw := offerIncludes(work.texts)
	defer withdraw()
	callbacks := includeCallbacks()
	s.setIncluder(options, callbacks.resolve, callbacks.release, id)

	text := work.texts[0]
	result := s.compileSPIRV(s.compiler, text, uintptr(len(text)), shadercComputeShader, textName(0), work.entry, options)
	if result == 0 {
		return nil, "libshaderc ran out of memory"
	}
	defer s.releaseResult(result)
	if s.resultStatus(result) == shadercSuccess {
		code = bytes.Clone(unsafe.Slice(s.resultBytes(result), s.resultLength(result)))
	}
	return code, s.resultLog(result)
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

// includeResult is shaderc_include_result. One without a name tells of a failure.
type includeResult struct {
	name          *byte
	nameLength    uintptr
	content       *byte
	contentLength uintptr
	user          uintptr
}

// offered holds the []includeResult of each running compile, under the number that its callback is given.
var (
	offered     sync.Map
	lastOffered atomic.Uintptr
)

// offerIncludes makes texts available to the include callback. The first is never included, so its place holds
// the answer for an unknown name.
func offerIncludes(texts []string) (id uintptr, withdraw func()) {
	var pinner runtime.Pinner
	pin := func(text string) (*byte, uintptr) {
		data := unsafe.StringData(text)
		pinner.Pin(data)
		return data, uintptr(len(text))
	}
	results := make([]includeResult, len(texts))
	pinner.Pin(&results[0])
	results[0].name, _ = pin(textPrefix)
	results[0].content, results[0].contentLength = pin("an #include must stand on one line")
	for i := 1; i < len(texts); i++ {
		results[i].name, results[i].nameLength = pin(textName(i))
		results[i].content, results[i].contentLength = pin(texts[i])
	}
	id = lastOffered.Add(1)
	offered.Store(id, results)
	return id, func() {
		offered.Delete(id)
		pinner.Unpin()
	}
}

// includeCallbacks are made once, because callbacks are never freed and their number is limited.
var includeCallbacks = sync.OnceValue(func() (callbacks struct{ resolve, release uintptr }) {
	callbacks.resolve = purego.NewCallback(func(id uintptr, name *byte, _, _, _ uintptr) uintptr {
		value, _ := offered.Load(id)
		results := value.([]includeResult)
		index, err := strconv.Atoi(strings.TrimPrefix(goString(name), textPrefix))
		if err != nil || index < 0 || index >= len(results) {
			index = 0
		}
		return uintptr(unsafe.Pointer(&results[index]))
	})
	callbacks.release = purego.NewCallback(func(_, _ uintptr) uintptr { return 0 })
	return callbacks
})

func goString(text *byte) string {
	length := 0
	for *(*byte)(unsafe.Add(unsafe.Pointer(text), length)) != 0 {
		length++
	}
	return string(unsafe.Slice(text, length))
}
