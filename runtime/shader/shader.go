// Package shader turns GLSL, HLSL, Slang and WGSL into SPIR-V.
//
// Each language has a front end, which reads a shader's files and runs that language's compiler. Compilers run in
// other processes, so a crash or an endless compile is an ordinary error. Those that are libraries stay warm there.
package shader

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/vkscript/vkscript/runtime/cache"
	"github.com/vkscript/vkscript/runtime/internal/atomicfile"
	"github.com/vkscript/vkscript/runtime/shader/internal/remote"
)

// cacheFormat changes whenever equal jobs would give different SPIR-V: new flags, new post-processing.
const cacheFormat = "spirv 5"

const defaultTimeout = time.Minute

const spirvMagic = "\x03\x02\x23\x07"

// Config sets up a Compiler. Its zero value works.
type Config struct {
	// Cache keeps SPIR-V between runs.
	Cache *cache.Cache
	// Builtin serves #include <vkscript/NAME> with its file vkscript/NAME.
	Builtin fs.FS
	// Timeout is how long a compiler may take over one shader; 0 means a minute.
	Timeout time.Duration
}

// Source is a shader in a file, or inline text. A Path ending in .hlsl, .slang, .wgsl or .spv means
// that language, and any other GLSL.
type Source struct {
	// Path is the file to read. For inline text it is the file that the text stands in, which errors name and
	// includes are found beside.
	Path string
	// Text is the shader, if Inline is set.
	Text   string
	Inline bool
	// Line is the line of Path on which Text begins; 0 means 1.
	Line int
	// Lines, for a Text that was joined from pieces, has the line of Path that an error gives for each of its lines.
	Lines []int
}

// Options shape the SPIR-V.
type Options struct {
	// Language overrides the file's extension.
	Language Language
	// Defines are preprocessor macros, by name.
	Defines map[string]string
	// Include lists the folders searched after the including file's own.
	Include []string
	// Constants sets WGSL's overrides, by name or by id in decimal, and Slang's extern constants, to numbers and bools.
	// Specialization constants are set when a kernel is made.
	Constants map[string]any
	// Packing is "d3d" to lay out the buffers of HLSL and Slang as Direct3D does, where a float3 takes 12 bytes.
	Packing string
	// Entry is the function to run, and the entry point's name. "" means main, or the only one in a language but GLSL.
	// In Slang it may have generic arguments, as in "fill<3>".
	Entry string
	// LocalSize, unless all zero, replaces the integer literals of the main source's workgroup size and declares
	// the axes that have none. Macros and specialization ids stay as they are. A zero axis means 1.
	LocalSize [3]uint32
	// Vulkan is the minor version of the target, 1 to 3; 0 means 1, and later versions get 3.
	Vulkan int
}

// Result is a compiled shader.
type Result struct {
	// SPIRV is unoptimized, and has names and source lines.
	SPIRV []byte
	// Files holds the absolute path of each file that was read, or looked for and missing: a change to any of
	// them may change the outcome. It is set on an error too.
	Files []string
	// Stamps describes Files as they were read.
	Stamps Stamps
	// Compiled is false if the SPIR-V came from the cache or from a .spv file.
	Compiled bool
}

// Save writes the SPIR-V to a file, which must be none of the shader's own. A failure leaves an older file as it was.
func (r Result) Save(path string) error {
	target, _ := os.Stat(path) // one that is not there yet is the same as no other
	for _, file := range r.Files {
		if source, err := os.Stat(file); err == nil && os.SameFile(source, target) {
			return fmt.Errorf("%s is a source of the shader, and would be lost", path)
		}
	}
	return atomicfile.Write(path, func(out io.Writer) error {
		_, err := out.Write(r.SPIRV)
		return err
	})
}

// Compiler compiles shaders. It is safe for concurrent use.
type Compiler struct {
	config    Config
	frontEnds map[Language]frontEnd
	used      sync.Map // the languages that shaders have come in
}

// New returns a Compiler. It reads neither the environment nor the disk before its first use.
func New(config Config) *Compiler {
	glslang, slang := newGlslang(), newSlang()
	return &Compiler{config: config, frontEnds: map[Language]frontEnd{
		GLSL: glslFront{glslang}, HLSL: hlslFront{glslang, slang}, Slang: slangFront{slang}, WGSL: newWGSLFront(),
	}}
}

// Compile returns the SPIR-V for source. A fault in the shader is an *Error, and so is a compiler's crash or
// time-out. A missing compiler matches ErrNoCompiler. A cached result neither loads nor starts a compiler.
func (c *Compiler) Compile(ctx context.Context, source Source, options Options) (Result, error) {
	source.Path = cmp.Or(source.Path, "shader")
	r := &request{source: source, options: options, builtin: c.config.Builtin, stamps: Stamps{}}
	code, compiled, err := c.compile(ctx, r)
	return Result{SPIRV: code, Files: r.touched, Stamps: r.stamps, Compiled: compiled}, err
}

func (c *Compiler) compile(ctx context.Context, r *request) (code []byte, compiled bool, err error) {
	if !r.source.Inline {
		r.source.Text, err = r.read(r.source.Path)
		if err != nil {
			return nil, false, fmt.Errorf("cannot read the shader: %w", err)
		}
		r.source.Line = 1
		if strings.EqualFold(filepath.Ext(r.source.Path), ".spv") || strings.HasPrefix(r.source.Text, spirvMagic) {
			return []byte(r.source.Text), false, r.checkCompiled()
		}
	}
	language, err := r.language()
	if err == nil {
		err = r.check(language)
	}
	if err != nil {
		return nil, false, err
	}
	c.used.Store(language, true)
	work, err := c.frontEnds[language].prepare(r)
	if err != nil {
		return nil, false, err
	}
	key := cache.NewKey(append([]string{cacheFormat, string(language)}, work.inputs...)...)
	if code, ok := c.config.Cache.Get(key); ok {
		return code, false, nil
	}
	code, err = c.run(ctx, r, work)
	if err != nil {
		return nil, false, err
	}
	if !work.rereads || !r.stamps.Changed() {
		c.config.Cache.Put(key, code)
	}
	return code, true, nil
}

// run compiles within the time limit.
func (c *Compiler) run(ctx context.Context, r *request, work job) ([]byte, error) {
	limit := cmp.Or(c.config.Timeout, defaultTimeout)
	ctx, cancel := context.WithTimeoutCause(ctx, limit,
		r.fault("the compiler was stopped after %g seconds; a macro or a constant may expand without end", limit.Seconds()))
	defer cancel()
	code, err := work.compile(ctx)
	if errors.Is(err, remote.ErrCrashed) {
		return nil, r.fault("the compiler %v; look for a name that is no plain constant where one is needed, as in a group size or a case label", err)
	}
	return code, err
}

// Warm pays the start-up of the compilers for GLSL and for the other languages used so far, so that the next edit
// compiles at full speed. It blocks for a few tenths of a second.
func (c *Compiler) Warm() {
	ctx, cancel := context.WithTimeout(context.Background(), defaultTimeout)
	defer cancel()
	for _, language := range slices.Backward(Languages) {
		if _, used := c.used.Load(language); used || language == GLSL {
			c.frontEnds[language].warm(ctx)
		}
	}
}

// Description says which compiler a language has.
type Description struct {
	// Kind is "libshaderc", "glslc", "libslang", "slangc", "naga", or "" if there is no compiler.
	Kind    string `json:"kind"`
	Path    string `json:"path"`
	Version string `json:"version"`
	// Problems says what was found but cannot be used, and what to install if Kind is "".
	Problems []string `json:"problems"`
}

// Describe loads or starts a language's compiler to report on it.
func (c *Compiler) Describe(language Language) Description { return c.frontEnds[language].describe() }

// ErrNoCompiler is matched by the error for a shader that needs compiling where no compiler works.
var ErrNoCompiler = errors.New("no shader compiler")
