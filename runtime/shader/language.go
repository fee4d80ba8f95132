package shader

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"github.com/vkscript/vkscript/runtime/spell"
	"github.com/vkscript/vkscript/runtime/spirv"
)

// Language is what a shader is written in.
type Language string

// The languages.
const (
	GLSL  Language = "glsl"
	HLSL  Language = "hlsl"
	Slang Language = "slang"
	WGSL  Language = "wgsl"
)

// Languages lists them all. Each but GLSL is also the extension of its files.
var Languages = []Language{GLSL, HLSL, Slang, WGSL}

// frontEnd is one language's way from source to SPIR-V.
type frontEnd interface {
	// prepare reads all that the shader needs. It starts no compiler, since the cache may have the result.
	prepare(r *request) (job, error)
	// warm pays the compiler's start-up.
	warm(ctx context.Context)
	describe() Description
}

// job is a shader that is ready to compile.
type job struct {
	// inputs is all that shapes the output, the compiler's identity included. Its hash is the key in the cache.
	inputs  []string
	compile func(ctx context.Context) ([]byte, error)
	// rereads is set where the compiler reads the files itself, and so may find them newer than inputs has them.
	rereads bool
}

// request is one call of Compile.
type request struct {
	source  Source // with its Text read
	options Options
	builtin fs.FS

	touched []string // becomes Result.Files
	stamps  Stamps
}

// language returns the one that the options name, else that of the file's extension.
func (r *request) language() (Language, error) {
	given := Language(strings.ToLower(string(r.options.Language)))
	byExtension := Language(strings.ToLower(strings.TrimPrefix(filepath.Ext(r.source.Path), ".")))
	switch {
	case slices.Contains(Languages, given):
		return given, nil
	case given != "":
		return "", spell.Unknown("language", string(given), []string{string(GLSL), string(HLSL), string(Slang), string(WGSL)})
	case byExtension == "hlsli" || byExtension == "compute": // the latter is Unity's
		return HLSL, nil
	case slices.Contains(Languages, byExtension):
		return byExtension, nil
	default:
		return GLSL, nil
	}
}

var genericEntry = lazyPattern(`^[A-Za-z_]\w*<[\w\s,.<>-]+>$`)

// check refuses options that make no sense, or none for the language.
func (r *request) check(language Language) error {
	switch o := r.options; {
	case o.Entry != "" && !isIdentifier(o.Entry) && (language != Slang || !genericEntry().MatchString(o.Entry)):
		return fmt.Errorf("entry must be the name of a function, got %q", o.Entry)
	case o.Packing != "" && o.Packing != packD3D:
		return spell.Unknown("packing", o.Packing, []string{packD3D})
	case o.Packing != "" && language != HLSL && language != Slang:
		return errors.New("packing is for HLSL and Slang; in GLSL, write layout(scalar)")
	case len(o.Defines) > 0 && language == WGSL:
		return errors.New("WGSL has no macros for defines to set; declare an override, and use constants")
	}
	return nil
}

// checkCompiled refuses options that come too late for SPIR-V.
func (r *request) checkCompiled() error {
	if len(r.options.Defines) > 0 {
		return fmt.Errorf("%s is compiled SPIR-V, which defines cannot change; use constants", r.source.Path)
	}
	if r.options.Packing != "" {
		return fmt.Errorf("%s is compiled SPIR-V, whose packing is fixed", r.source.Path)
	}
	return nil
}

// read returns a file's contents, and notes it for the Result even if it is missing.
func (r *request) read(name string) (string, error) {
	text, stamp, err := readStamped(name)
	absolute := location{path: name}.identity().path
	if _, seen := r.stamps[absolute]; !seen {
		r.stamps[absolute] = stamp
		r.touched = append(r.touched, absolute)
	}
	return text, err
}

// fault returns an error of the whole shader.
func (r *request) fault(format string, args ...any) error {
	return &Error{[]Diagnostic{{File: r.source.Path, Message: fmt.Sprintf(format, args...)}}}
}

func (r *request) parseOutput(code []byte) (*spirv.Module, error) {
	module, err := spirv.Parse(code)
	if err != nil {
		return nil, r.fault("the compiler's output cannot be used: %v", err)
	}
	return module, nil
}

// keeperPrefix starts the names of entry points that are added only to keep a compiler from removing what is unused.
const keeperPrefix = "vkscript_keeper_"

func isKeeper(entry string) bool { return strings.HasPrefix(entry, keeperPrefix) }
