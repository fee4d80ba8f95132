// Package shadertoy turns a shader that was written for Shadertoy into a GLSL compute shader.
//
// The result takes Shadertoy's uniforms by their names, the samplers iChannel0 to iChannel3, and the image toy_target.
// Dispatch a group for each 8 by 8 pixels of that.
package shadertoy

import (
	_ "embed"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/vkscript/vkscript/runtime/gpu"
	"github.com/vkscript/vkscript/runtime/shader"
	"github.com/vkscript/vkscript/runtime/trace"
)

var (
	//go:embed before.glsl
	before string
	//go:embed after.glsl
	after string
)

// beforeLabel is the file name of the lines of before.glsl.
const beforeLabel = "<shadertoy>"

// File is a tab of Shadertoy's editor.
type File struct{ Path, Text string }

// Pass is one shader of a toy.
type Pass struct {
	// Files are the common code, if there is any, and then the pass's own.
	Files []File
	// Buffer makes the target an rgba32f image with row 0 at the bottom, for other passes to sample. Otherwise it is
	// an opaque rgba8 picture with row 0 at the top.
	Buffer bool
}

// GLSL returns the compute shader for a device. Every line of the files keeps its name and number.
func (p Pass) GLSL(device *gpu.Info) (string, error) {
	var text strings.Builder
	text.WriteString("#version 450\n#define " + exchangeOn(device) + "\n")
	if p.Buffer {
		text.WriteString("#define TOY_BUFFER\n")
	}
	text.WriteString("#line 1 \"" + beforeLabel + "\"\n" + before)
	var r rewriter
	for _, file := range p.Files {
		if strings.ContainsRune(file.Text, 0) {
			return "", fmt.Errorf("%s holds zero bytes, so it is binary or UTF-16; save it as UTF-8", file.Path)
		}
		fmt.Fprintf(&text, "#line 1 \"%s\"\n%s\n\n", file.label(), r.rewrite(file.Text))
	}
	own := p.Files[len(p.Files)-1]
	if !r.hasMainImage {
		return "", fmt.Errorf("%s has no function 'void mainImage(out vec4 fragColor, in vec2 fragCoord)'", own.Path)
	}
	// A brace that was left open is then blamed on the file's last line.
	fmt.Fprintf(&text, "#line %d \"%s\"\n%s", len(own.lines()), own.label(), after)
	return text.String(), nil
}

// exchangeOn chooses how the four threads of 2 by 2 pixels see each other's values, for derivatives.
func exchangeOn(device *gpu.Info) string {
	switch {
	case device.Subgroup.MinSize < 4:
		return "TOY_EXCHANGE_IN_GROUP"
	case device.Features["subgroup_quad"]:
		return "TOY_EXCHANGE_IN_QUAD"
	default:
		return "TOY_EXCHANGE_IN_SUBGROUP"
	}
}

// label is the path as a #line can hold it.
func (f File) label() string {
	return strings.NewReplacer(`\`, "/", `"`, "'", "\n", " ").Replace(f.Path)
}

func (f File) lines() []string {
	return strings.Split(strings.TrimRight(withPlainLines(f.Text), "\n"), "\n")
}

// Explain returns the compiler's error within err as the files' own names and lines have it, or else err.
func Explain(err error, files []File) error {
	failure, ok := errors.AsType[*shader.Error](err)
	if !ok {
		return err
	}
	explained := &shader.Error{}
	for _, d := range failure.Diagnostics {
		d.Message = strings.ReplaceAll(d.Message, ownPrefix, "")
		for _, file := range files {
			if lines := file.lines(); d.File == file.label() && d.Line >= 1 {
				d.File, d.Line = file.Path, min(d.Line, len(lines))
				d.Source = lines[d.Line-1]
			}
		}
		explained.Diagnostics = append(explained.Diagnostics, d)
	}
	return explained
}

// TidyTrace takes what this package has added out of a pass's trace.
func TidyTrace(t *trace.Trace) {
	t.Steps = slices.DeleteFunc(t.Steps, func(step trace.Step) bool {
		return step.File == beforeLabel || strings.HasPrefix(step.Name, ownPrefix)
	})
	for line, text := range t.Source {
		t.Source[line] = strings.ReplaceAll(text, ownPrefix, "")
	}
}
