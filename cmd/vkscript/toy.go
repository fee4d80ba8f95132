package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"os"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/vkscript/vkscript/cmd/vkscript/toy"
	"github.com/vkscript/vkscript/luabind"
	"github.com/vkscript/vkscript/runtime/arrayfile"
	"github.com/vkscript/vkscript/runtime/shadertoy"
	"github.com/vkscript/vkscript/runtime/video"
)

const (
	toyFPS = 60
	// toyVideoSeconds is the length of a video without --frames.
	toyVideoSeconds = 5
)

// toyFlags are those of `vkscript toy` alone.
type toyFlags struct {
	toy.Toy
	buffers  [len(toy.BufferNames)]string
	channels [toy.ChannelCount][]string
}

func toyCommand(std streams) *cobra.Command {
	var (
		flags   sessionFlags
		live    liveFlags
		profile profileFlag
		own     toyFlags
	)
	command := &cobra.Command{
		Use:   "toy IMAGE.glsl",
		Short: "Run a Shadertoy shader",
		Long: "Run a Shadertoy shader as it is, in the preview, and reload it at each save. With -o or --frames it runs in batch.\n\n" +
			"A channel's SOURCE is a picture's file, buffer-a to buffer-d, or keyboard. Put image= or buffer-a= before it to set it for\n" +
			"that pass alone, and ,nearest ,linear ,mipmap ,repeat ,clamp or ,noflip after it. Buffers take the channels left free.",
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) != 1 {
				return errors.New("toy takes one shader, as in: vkscript toy image.glsl")
			}
			return own.complete(args[0], &live)
		},
		RunE: func(_ *cobra.Command, args []string) error {
			for _, path := range own.Inputs() { // under --watch, a misspelt name would be waited for
				if _, err := os.Stat(path); err != nil {
					return conclude(std.err, err)
				}
			}
			return profile.runSession(std, &flags, luabind.HostOptions{}, func(ctx context.Context, s *session) error {
				return live.withPreview(ctx, s, args[0], func(options luabind.ScriptOptions) error {
					options.Live.Panel.TidyTrace = shadertoy.TidyTrace
					return live.runBody(ctx, s, options, own.Run)
				})
			})
		},
	}
	own.register(command)
	flags.register(command)
	live.registerShared(command)
	command.Flags().BoolVar(&live.watch, "watch", false, "reload at each save, also with -o or --frames")
	profile.register(command)
	return command
}

func (f *toyFlags) register(command *cobra.Command) {
	flags := command.Flags()
	flags.StringVarP(&f.Output, "output", "o", "", "save the last frame to a picture `FILE`, or all to a .gif, .mp4 or .webm")
	flags.StringVar(&f.Common, "common", "", "the `FILE` of the Common tab")
	for i, name := range toy.BufferNames {
		flags.StringVar(&f.buffers[i], name, "", fmt.Sprintf("the `FILE` of Buffer %c", 'A'+i))
	}
	for i := range f.channels {
		flags.StringArrayVar(&f.channels[i], fmt.Sprint("channel", i), nil, fmt.Sprintf("the `SOURCE` of iChannel%d; may be repeated", i))
	}
	flags.Float64Var(&f.FPS, "fps", 0, fmt.Sprintf("frames a second (default %d, and %d for a video)", toyFPS, video.DefaultFPS))
	flags.Float64Var(&f.Time, "time", 0, "iTime of the first frame, in `SECONDS`")
	f.Size = [2]int{800, 450}
	flags.Func("size", "the picture's `WIDTHxHEIGHT` (default 800x450)", func(text string) error {
		width, height, _ := strings.Cut(strings.ToLower(text), "x")
		for i, side := range []string{width, height} {
			count, err := strconv.Atoi(side)
			if err != nil || count < 1 {
				return errors.New("expected a size such as 1280x720")
			}
			f.Size[i] = count
		}
		return nil
	})
}

// complete checks the flags, and fills in the defaults that depend on others.
func (f *toyFlags) complete(image string, live *liveFlags) (err error) {
	records := video.Handles(f.Output)
	if _, err := arrayfile.KindOf(f.Output, ""); err != nil && f.Output != "" && !records {
		return fmt.Errorf("-o takes a picture, such as out.png, or a .gif, .mp4 or .webm; got '%s'", f.Output)
	}
	if !(f.FPS >= 0) || math.IsInf(f.FPS, 0) || math.IsNaN(f.Time) || math.IsInf(f.Time, 0) {
		return errors.New("--fps must be a finite number above 0, and --time a finite number")
	}
	fps, frames := float64(toyFPS), 1
	if records {
		fps = video.DefaultFPS
		frames = int(math.Ceil(toyVideoSeconds * cmp.Or(f.FPS, fps)))
	}
	f.FPS = cmp.Or(f.FPS, fps)
	live.watch = live.watch || f.Output == "" && live.frames == 0
	if !live.watch {
		live.frames = cmp.Or(live.frames, frames)
	}
	f.Paced = live.watch || live.preview
	f.Passes, err = toy.Passes(image, f.buffers, f.channels)
	return err
}
