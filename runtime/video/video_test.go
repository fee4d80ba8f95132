package video

import (
	"bytes"
	"errors"
	"fmt"
	"image"
	"image/color"
	"image/gif"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// painted has an alpha of 0, which a video must ignore.
func painted(width, height int, paint func(x, y int) (r, g, b int)) *image.NRGBA {
	frame := image.NewNRGBA(image.Rect(0, 0, width, height))
	for i := range width * height {
		r, g, b := paint(i%width, i/width)
		frame.SetNRGBA(i%width, i/width, color.NRGBA{R: byte(r), G: byte(g), B: byte(b)})
	}
	return frame
}

func smooth(width, height int) *image.NRGBA {
	return painted(width, height, func(x, y int) (r, g, b int) {
		return 255 * x / width, 255 * y / height, int(127 + 127*math.Sin(float64(x+y)/40))
	})
}

func write(t testing.TB, path string, fps float64, frames ...image.Image) []byte {
	t.Helper()
	w := must(Create(path, Options{FPS: fps}))
	for _, frame := range frames {
		if err := w.add(t.Context(), frame); err != nil {
			t.Fatal(err)
		}
	}
	if err := w.Close(); err != nil {
		t.Fatal(err)
	}
	return must(os.ReadFile(path))
}

func meanError(want *image.NRGBA, got image.Image) (mean float64) {
	for i := range len(want.Pix) / 4 {
		r, g, b, _ := got.At(i%want.Rect.Dx(), i/want.Rect.Dx()).RGBA()
		for channel, level := range []uint32{r, g, b} {
			mean += math.Abs(float64(level>>8)-float64(want.Pix[4*i+channel])) / float64(len(want.Pix)/4*3)
		}
	}
	return mean
}

func TestGIF(t *testing.T) {
	few := painted(255, 99, func(x, y int) (r, g, b int) { return (x + y) % 256, 7, 0 })
	near := painted(255, 99, func(x, y int) (r, g, b int) { return x % 8, y % 8, x / 8 % 8 }) // 512 colours in 8 cells
	many, grey := smooth(255, 99), image.NewGray(few.Rect)
	grey.Pix[0] = 77
	movie := must(gif.DecodeAll(bytes.NewReader(write(t, filepath.Join(t.TempDir(), "a.GIF"), 30, few, many, near, grey, few, few))))
	if got := fmt.Sprint(movie.Delay, movie.LoopCount); got != "[3 4 3 3 4 3] 0" {
		t.Errorf("the delays and the count of loops are %s", got)
	}
	errs := []float64{meanError(few, movie.Image[0]), meanError(many, movie.Image[1]), meanError(near, movie.Image[2])}
	if errs[0] != 0 || errs[1] > 6 || errs[2] > 1.1 || movie.Image[3].At(0, 0) != (color.RGBA{77, 77, 77, 255}) {
		t.Errorf("the mean errors are %v, and the grey is %v", errs, movie.Image[3].At(0, 0))
	}
}

func TestThroughFFmpeg(t *testing.T) {
	t.Chdir(t.TempDir())
	frame := smooth(255, 99)
	for _, path := range []string{"-a b:c.mp4", "a.webm"} {
		write(t, path, 12.5, frame, frame, frame, frame, frame)
		probed := must(exec.Command("ffprobe", "-v", "error", "-count_frames", "-of", "csv=p=0",
			"-show_entries", "stream=width,height,nb_read_frames:format=duration", "file:"+path).Output())
		if got := strings.Fields(string(probed)); fmt.Sprint(got) != "[256,100,5 0.400000]" {
			t.Errorf("%s has %v", path, got)
		}
		decoded := image.NewRGBA(image.Rect(0, 0, 256, 100))
		decoded.Pix = must(exec.Command("ffmpeg", "-i", "file:"+path, "-frames:v", "1", "-f", "rawvideo", "-pix_fmt", "rgba", "-").Output())
		if mean := meanError(frame, decoded); mean > 3 {
			t.Errorf("%s is off by %.1f levels on average", path, mean)
		}
	}
}

func TestAFailureLeavesTheOldFile(t *testing.T) {
	t.Chdir(t.TempDir())
	for _, path := range []string{"a.gif", "a.mp4"} {
		old := write(t, path, 0, smooth(4, 4))
		if err := must(Create(path, Options{})).Close(); !errors.Is(err, ErrNoFrames) {
			t.Errorf("an empty video gave %v", err)
		}
		w := must(Create(path, Options{}))
		_ = w.add(t.Context(), image.NewGray(image.Rect(0, 0, 70_000, 1))) // too wide for either encoder
		if err := w.Close(); err == nil || !bytes.Equal(old, must(os.ReadFile(path))) {
			t.Errorf("%s was replaced: %v", path, err)
		}
	}
	if left := must(os.ReadDir(".")); len(left) != 2 {
		t.Errorf("the folder has %v", left)
	}
	t.Setenv("PATH", "")
	if _, err := Create("a.mp4", Options{}); !strings.Contains(fmt.Sprint(err), "needs the program ffmpeg") {
		t.Errorf("without ffmpeg: %v", err)
	}
}

func BenchmarkGIFFrame(b *testing.B) {
	frame := smooth(800, 450)
	for b.Loop() {
		gifFrame(frame, 3)
	}
}
