package toy

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// BufferNames are the passes that run before the image, in order.
var BufferNames = [...]string{"buffer-a", "buffer-b", "buffer-c", "buffer-d"}

const (
	imageName = "image"
	// ChannelCount is how many inputs a pass has.
	ChannelCount = 4
)

// Pass is one shader, and what its iChannel0 to iChannel3 read.
type Pass struct {
	Name, Path string
	Channels   [ChannelCount]channel
}

// channel is toy.Channel in the script.
type channel struct {
	kind, source string
	filter, wrap string
	flip         bool
}

// Passes returns the buffers that have a path, and the image. Each of the bindings is a list of
// "[PASS=]SOURCE[,OPTION...]" for one channel. In a pass that is given none of them, buffers take the free channels.
func Passes(image string, buffers [len(BufferNames)]string, bindings [ChannelCount][]string) ([]Pass, error) {
	var passes []Pass
	for i, path := range buffers {
		if path != "" {
			passes = append(passes, Pass{Name: BufferNames[i], Path: path})
		}
	}
	passes = append(passes, Pass{Name: imageName, Path: image})
	for number, texts := range bindings {
		for _, text := range texts {
			if err := bind(passes, number, text); err != nil {
				return nil, fmt.Errorf("--channel%d %s: %w", number, text, err)
			}
		}
	}
	for i := range passes {
		passes[i].bindBuffers(passes[:len(passes)-1])
	}
	return passes, nil
}

// bind sets a channel of the pass that the text names, or else of each pass that has none yet.
func bind(passes []Pass, number int, text string) error {
	only, rest, named := strings.Cut(text, "=")
	if !named || only != imageName && !slices.Contains(BufferNames[:], only) {
		only, rest = "", text
	}
	bound := parseChannel(rest)
	needed := []string{cmp.Or(only, imageName)}
	if bound.kind == "buffer" {
		needed = append(needed, bound.source)
	}
	for _, name := range needed {
		if !slices.ContainsFunc(passes, func(p Pass) bool { return p.Name == name }) {
			return fmt.Errorf("there is no --%s", name)
		}
	}
	for i, pass := range passes {
		if pass.Name == only || only == "" && pass.Channels[number].kind == "" {
			passes[i].Channels[number] = bound
		}
	}
	return nil
}

// parseChannel reads "SOURCE[,OPTION...]". A comma before anything else belongs to a file's name.
func parseChannel(text string) channel {
	if comma := strings.LastIndex(text, ","); comma >= 0 {
		c := parseChannel(text[:comma])
		switch option := text[comma+1:]; option {
		case "mipmap", "linear", "nearest":
			c.filter = option
			return c
		case "repeat", "clamp":
			c.wrap = option
			return c
		case "noflip":
			c.flip = false
			return c
		}
	}
	switch { // with Shadertoy's defaults
	case slices.Contains(BufferNames[:], text):
		return channel{kind: "buffer", source: text, filter: "linear", wrap: "clamp"}
	case text == "keyboard":
		return channel{kind: "keyboard", filter: "nearest", wrap: "clamp"}
	default:
		return channel{kind: "picture", source: text, filter: "mipmap", wrap: "repeat", flip: true}
	}
}

// bindBuffers gives the free channels to the buffers in order, unless the pass has been given a buffer.
func (p *Pass) bindBuffers(buffers []Pass) {
	if slices.ContainsFunc(p.Channels[:], func(c channel) bool { return c.kind == "buffer" }) {
		buffers = nil
	}
	for number, c := range p.Channels {
		switch {
		case c.kind != "":
		case len(buffers) > 0:
			p.Channels[number], buffers = parseChannel(buffers[0].Name), buffers[1:]
		default:
			p.Channels[number] = channel{kind: "none", filter: "nearest", wrap: "clamp"}
		}
	}
}

// Inputs returns the paths of the files that the toy reads.
func (t Toy) Inputs() (paths []string) {
	if t.Common != "" {
		paths = append(paths, t.Common)
	}
	for _, pass := range t.Passes {
		paths = append(paths, pass.Path)
		for _, c := range pass.Channels {
			if c.kind == "picture" {
				paths = append(paths, c.source)
			}
		}
	}
	return paths
}
