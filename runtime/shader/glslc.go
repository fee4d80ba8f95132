package shader

import (
	"context"
	"fmt"
	"strings"
)

// glslc is the path of the glslc program.
type glslc string

// keepUnused stops HLSL's unused resources from being removed. Older releases do not have it.
const keepUnused = "-fpreserve-bindings"

func (g glslc) compile(ctx context.Context, work *glslangJob) ([]byte, string, error) {
	arguments := glslcArguments(work)
	if work.language == HLSL {
		code, log, err := runCompiler(ctx, string(g), append(arguments, keepUnused), work.texts)
		if code != nil || !strings.Contains(log, keepUnused) {
			return code, log, err
		}
	}
	return runCompiler(ctx, string(g), arguments, work.texts)
}

// glslcArguments must ask for the same as shadercOptions.
func glslcArguments(work *glslangJob) []string {
	arguments := []string{
		"-x", string(work.language), "-fshader-stage=compute", "-fentry-point=" + work.entry,
		fmt.Sprintf("--target-env=vulkan1.%d", work.vulkan), "-g", "-fauto-bind-uniforms",
	}
	for _, kind := range uniformKinds {
		arguments = append(arguments, "-f"+kind+"-binding-base", fmt.Sprint(work.bindingBase))
	}
	return append(arguments, "-o", outputName, textName(0))
}

func (g glslc) describe() Description { return describeProgram("glslc", string(g), "--version") }
