package video

import (
	"errors"
	"fmt"
	"image"
	"io"
	"iter"
	"os"
	"os/exec"
	"slices"
	"strings"
)

// ffmpegFormats has the options for each extension. ffmpeg chooses the codec, since builds differ in what they have.
var ffmpegFormats = map[string][]string{
	".mp4":  {"-f", "mp4", "-crf", "18", "-movflags", "+faststart"},
	".webm": {"-f", "webm", "-crf", "24", "-b:v", "0", "-cpu-used", "4", "-row-mt", "1"},
}

// playableEverywhere asks for the one layout of colours that all players take, and names its colour space so that none
// has to guess. That layout needs even sides, so an odd one gains a black line.
var playableEverywhere = []string{
	"-vf", "pad=ceil(iw/2)*2:ceil(ih/2)*2,scale=out_color_matrix=bt709:flags=accurate_rnd", "-pix_fmt", "yuv420p",
	"-colorspace", "bt709", "-color_primaries", "bt709", "-color_trc", "iec61966-2-1",
}

func ffmpegEncoder(extension string, fps float64) (encoder, error) {
	program, err := exec.LookPath("ffmpeg")
	if err != nil {
		return nil, fmt.Errorf("writing %s needs the program ffmpeg, which is not on PATH; install it, or write a .gif", extension)
	}
	return func(w io.Writer, size image.Point, frames iter.Seq[*image.NRGBA]) error {
		file, ok := w.(*os.File)
		if !ok {
			return errors.New("ffmpeg can only write to a file")
		}
		input := []string{
			"-loglevel", "error", "-y", "-f", "rawvideo", "-pix_fmt", "rgb0",
			"-video_size", fmt.Sprintf("%dx%d", size.X, size.Y), "-framerate", fmt.Sprint(fps), "-i", "pipe:",
		}
		// ffmpeg opens the file by its name, since it has to go back and forth in it.
		output := []string{"file:" + file.Name()}
		return feed(exec.Command(program, slices.Concat(input, playableEverywhere, ffmpegFormats[extension], output)...), frames)
	}, nil
}

func feed(ffmpeg *exec.Cmd, frames iter.Seq[*image.NRGBA]) error {
	var log strings.Builder
	ffmpeg.Stderr, ffmpeg.SysProcAttr = &log, apartFromCtrlC()
	input, err := ffmpeg.StdinPipe()
	if err == nil {
		err = ffmpeg.Start()
	}
	if err != nil {
		return fmt.Errorf("cannot start ffmpeg: %w", err)
	}
	for frame := range frames {
		_, err = input.Write(frame.Pix)
		if err != nil {
			break
		}
	}
	_ = input.Close() // only ffmpeg's own end tells whether it got everything
	if failure := ffmpeg.Wait(); failure != nil {
		return fmt.Errorf("ffmpeg failed (%w): %.1000s", failure, strings.TrimSpace(log.String()))
	}
	return err
}
