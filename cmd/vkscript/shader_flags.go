package main

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/vkscript/vkscript/runtime/kernels"
	"github.com/vkscript/vkscript/runtime/shader"
	"github.com/vkscript/vkscript/runtime/spirv"
)

// shaderFlags are those that inspect and compile share.
type shaderFlags struct {
	options            shader.Options
	language           string
	defines, overrides []string
	asJSON             bool
}

func (f *shaderFlags) addTo(command *cobra.Command) {
	command.ValidArgsFunction = completeFiles("comp", "glsl", "hlsl", "slang", "wgsl", "spv")
	flags := command.Flags()
	flags.BoolVar(&f.asJSON, "json", false, "print the shader's arguments and needs as JSON")
	flags.StringArrayVarP(&f.defines, "define", "D", nil, "define a macro, as `NAME[=VALUE]`")
	flags.StringArrayVarP(&f.options.Include, "include", "I", nil, "search this `FOLDER` for includes and imports")
	flags.StringVar(&f.options.Entry, "entry", "", "the entry point's `NAME`")
	flags.StringVar(&f.language, "language", "", "`glsl`, hlsl, slang or wgsl, where the extension does not say it")
	flags.StringVar(&f.options.Packing, "packing", "", "`d3d` lays out the buffers of HLSL and Slang as Direct3D does")
	flags.StringArrayVar(&f.overrides, "override", nil, "set a WGSL override, as `NAME=VALUE`")
}

// compile returns a shader's code, both as the compiler's result and parsed.
func (f *shaderFlags) compile(ctx context.Context, path string) (shader.Result, *spirv.Module, error) {
	options := f.options
	options.Language, options.Defines, options.Constants = shader.Language(f.language), map[string]string{}, map[string]any{}
	for _, define := range f.defines {
		name, value, given := strings.Cut(define, "=")
		if !given {
			value = "1"
		}
		options.Defines[name] = value
	}
	for _, override := range f.overrides {
		name, text, _ := strings.Cut(override, "=")
		value, err := strconv.ParseFloat(strings.NewReplacer("true", "1", "false", "0").Replace(text), 64)
		if err != nil {
			return shader.Result{}, nil, fmt.Errorf("--override takes NAME=NUMBER, true or false, got '%s'", override)
		}
		options.Constants[name] = value
	}
	result, err := kernels.Default().Compiler().Compile(ctx, shader.Source{Path: path}, options)
	if err != nil {
		return result, nil, err
	}
	module, err := spirv.Parse(result.SPIRV)
	if err != nil {
		return result, nil, fmt.Errorf("%s: %w", path, err)
	}
	isOverride := func(c spirv.Constant) bool { return c.Fixed }
	if len(f.overrides) > 0 && (!slices.ContainsFunc(module.Constants(), isOverride) || strings.HasSuffix(path, ".spv")) {
		return result, nil, fmt.Errorf("%s is no WGSL source, so its constants are set when it is loaded, not by --override", path)
	}
	return result, module, nil
}
