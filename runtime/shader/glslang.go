package shader

import (
	"context"
	"fmt"
	"os"
	"strconv"
	"sync"

	"github.com/vkscript/vkscript/runtime/spirv"
)

// glslang compiles GLSL and HLSL, through libshaderc where one loads and else through the glslc program.
type glslang struct {
	found  func() glslangFiles
	chosen func() glslangChoice
}

// glslangRunner is a way to run glslang.
type glslangRunner interface {
	// compile returns SPIR-V, or nil for a faulty shader, and the compiler's messages.
	// Its error is for a compiler that could not run to the end.
	compile(ctx context.Context, work *glslangJob) (code []byte, log string, err error)
	describe() Description
}

// glslangJob is all that glslang sees. It starts at texts[0], and texts include each other by textName.
type glslangJob struct {
	texts    []string
	language Language
	entry    string
	vulkan   int
	// bindingBase is added to every binding.
	bindingBase uint32
}

// glslangFiles is what this machine has, as far as can be told without loading or starting anything.
type glslangFiles struct {
	required  string // VKSCRIPT_SHADERC
	libraries []string
	glslc     string
	// identity changes when any of them does, since only loading tells which one will be used.
	identity string
}

// glslangChoice is the runner in use, or the reason why there is none.
type glslangChoice struct {
	glslangRunner
	err        error
	passedOver []error // libraries that are there but do not load
}

func newGlslang() *glslang {
	g := &glslang{found: sync.OnceValue(findGlslang)}
	g.chosen = sync.OnceValue(func() glslangChoice { return g.found().choose() })
	return g
}

func findGlslang() (found glslangFiles) {
	if !isDisabled("shaderc") {
		found.required = os.Getenv("VKSCRIPT_SHADERC")
		if found.required != "" {
			found.identity, _ = fileIdentity(found.required)
			return found
		}
		for _, path := range shadercPaths() {
			if identity, exists := fileIdentity(path); exists {
				found.libraries = append(found.libraries, path)
				found.identity += identity
			}
		}
	}
	found.glslc = findProgram("glslc")
	identity, _ := fileIdentity(found.glslc)
	found.identity += identity
	return found
}

func (found glslangFiles) choose() (chosen glslangChoice) {
	if found.required != "" {
		library, err := loadShaderc(found.required)
		if err != nil {
			return glslangChoice{err: fmt.Errorf("%w: VKSCRIPT_SHADERC names a library that does not load: %w", ErrNoCompiler, err)}
		}
		return glslangChoice{glslangRunner: library}
	}
	for _, path := range found.libraries {
		library, err := loadShaderc(path)
		if err == nil {
			return glslangChoice{glslangRunner: library}
		}
		chosen.passedOver = append(chosen.passedOver, fmt.Errorf("a libshaderc does not load, so reloads are slower; `make runnable` mends Debian 12's: %w", err))
	}
	if found.glslc == "" {
		chosen.err = fmt.Errorf("%w: install %s, or set VKSCRIPT_SHADERC to a libshaderc", ErrNoCompiler, glslangPackage())
	} else {
		chosen.glslangRunner = glslc(found.glslc)
	}
	return chosen
}

// inputs is all that shapes a job's output.
func (g *glslang) inputs(work *glslangJob) []string {
	return append([]string{g.found().identity, work.entry, strconv.Itoa(work.vulkan)}, work.texts...)
}

// compile runs a job whose texts come from p.
func (g *glslang) compile(ctx context.Context, p *program, work *glslangJob) (*spirv.Module, error) {
	chosen := g.chosen()
	if chosen.err != nil {
		return nil, chosen.err
	}
	code, log, err := chosen.compile(ctx, work)
	if err != nil {
		return nil, err
	}
	if err := p.diagnose(log, code == nil); err != nil {
		return nil, err
	}
	return p.parseOutput(code)
}

// warm has the library build its tables of built-in functions, which it does once for each version of a language.
func (g *glslang) warm(ctx context.Context, language Language, samples ...string) {
	library, isLibrary := g.chosen().glslangRunner.(*shaderc)
	for i := 0; isLibrary && i < len(samples); i++ {
		_, _, _ = library.compile(ctx, &glslangJob{texts: samples[i : i+1], language: language, entry: "main", vulkan: 1})
	}
}

func (g *glslang) describe() (description Description) {
	chosen := g.chosen()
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
