// Package shader turns GLSL and HLSL into SPIR-V, through libshaderc in process where one loads and else
// through the glslc program.
//
// Includes, defines and options are all resolved here, into a self-contained set of texts. So both compilers
// see the same input, and a hash of that input is an exact cache key.
package shader

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"strings"
	"sync"

	"github.com/vkscript/vkscript/runtime/cache"
	"github.com/vkscript/vkscript/runtime/spirv"
)

const spirvMagic = "\x03\x02\x23\x07"

// Config sets up a Compiler. Its zero value works.
type Config struct {
	// Cache keeps SPIR-V between runs.
	Cache *cache.Cache
	// Builtin serves #include <vkscript/NAME> with its file vkscript/NAME.
	Builtin fs.FS
}

// Source is a shader in a file, or inline text. A Path ending in .hlsl means HLSL, in .spv SPIR-V, else GLSL.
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
	// Defines are preprocessor macros, by name.
	Defines map[string]string
	// Include lists the folders searched after the including file's own.
	Include []string
	// Entry is the function to run, and the entry point's name; "" means main.
	Entry string
	// LocalSize, unless all zero, replaces the integer literals of the main source's workgroup size and declares
	// the axes that have none. Macros and specialization ids stay as they are. A zero axis means 1.
	LocalSize [3]uint32
	// Vulkan is the minor version of the target, 1 to 3; 0 means 1, and later versions get 3. HLSL gets 1.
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

// Compiler compiles shaders, in parallel when called from several goroutines.
type Compiler struct {
	config Config
	found  func() installation
	chosen func() selection
}

// New returns a Compiler. It reads neither the environment nor the disk before its first use.
func New(config Config) *Compiler {
	c := &Compiler{config: config, found: sync.OnceValue(findInstallation)}
	c.chosen = sync.OnceValue(func() selection { return c.found().choose() })
	return c
}

// Compile returns the SPIR-V for source. A fault in the shader is an *Error, and a missing compiler matches
// ErrNoCompiler. A cached result neither loads nor starts a compiler.
func (c *Compiler) Compile(ctx context.Context, source Source, options Options) (Result, error) {
	program := newProgram(c.config.Builtin, options)
	code, compiled, err := c.compile(ctx, program, source)
	return Result{SPIRV: code, Files: program.touched, Stamps: program.stamps, Compiled: compiled}, err
}

func (c *Compiler) compile(ctx context.Context, p *program, source Source) (code []byte, compiled bool, err error) {
	if !source.Inline {
		if source.Text, err = p.read(source.Path); err != nil {
			return nil, false, fmt.Errorf("cannot read the shader: %w", err)
		}
		source.Line = 1
		if hasExtension(source.Path, ".spv") || strings.HasPrefix(source.Text, spirvMagic) {
			if len(p.options.Defines) > 0 {
				return nil, false, fmt.Errorf("%s is compiled SPIR-V, which defines cannot change; use constants", source.Path)
			}
			return []byte(source.Text), false, nil
		}
	}
	work, err := p.prepare(source)
	if err != nil {
		return nil, false, err
	}
	key := work.key(c.found().identity)
	if code, ok := c.config.Cache.Get(key); ok {
		return code, false, nil
	}
	chosen := c.chosen()
	if chosen.err != nil {
		return nil, false, chosen.err
	}
	if code, err = p.build(ctx, chosen.backend, *work); err != nil {
		return nil, false, err
	}
	c.config.Cache.Put(key, code)
	return code, true, nil
}

// build runs the compiler, and then repairs the bindings and the name of the entry point, which for GLSL
// always comes out as main.
func (p *program) build(ctx context.Context, compiler backend, work job) ([]byte, error) {
	bind := bindGLSL
	if work.hlsl {
		bind = bindHLSL
	}
	module, resources, err := bind(func(base uint32) (*spirv.Module, error) {
		work.bindingBase = base
		code, log, err := compiler.compile(ctx, &work)
		if err != nil {
			return nil, err
		}
		if err := p.diagnose(log, code == nil); err != nil {
			return nil, err
		}
		module, err := spirv.Parse(code)
		if err != nil {
			return nil, fmt.Errorf("%s: the compiler's output cannot be used: %w", p.files[0].path, err)
		}
		return module, nil
	})
	if err != nil {
		return nil, err
	}
	return module.Relabel(work.entry, resources), nil
}

// Warm pays libshaderc's start-up now, so that the next edit compiles in about a millisecond.
// It blocks for a few tenths of a second, and does nothing where glslc is the compiler.
func (c *Compiler) Warm() {
	library, ok := c.chosen().backend.(*shaderc)
	if !ok {
		return
	}
	// The library builds its table of built-in functions once for each language version.
	for _, version := range []string{"460", "450"} {
		_, _, _ = library.run(&job{texts: []string{"#version " + version + "\nvoid main() {}\n"}, entry: "main", vulkan: 1})
	}
}

// Description says which compiler is in use.
type Description struct {
	// Kind is "libshaderc", "glslc", or "" if there is no compiler.
	Kind    string `json:"kind"`
	Path    string `json:"path"`
	Version string `json:"version"`
	// Problems says what was found but cannot be used, and what to install if Kind is "".
	Problems []string `json:"problems"`
}

// Describe loads or starts the compiler to report on it.
func (c *Compiler) Describe() Description {
	chosen := c.chosen()
	var description Description
	if chosen.err == nil {
		description = chosen.describe()
	}
	for _, problem := range chosen.passedOver {
		description.Problems = append(description.Problems, problem.Error())
	}
	if chosen.err != nil {
		description.Problems = append(description.Problems, chosen.err.Error())
	}
	return description
}

// ErrNoCompiler is matched by the error for a shader that needs compiling where no compiler works.
var ErrNoCompiler = errors.New("no shader compiler")

func hasExtension(path, extension string) bool {
	return strings.EqualFold(filepath.Ext(path), extension)
}
