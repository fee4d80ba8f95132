// Package video writes pictures as the frames of a GIF, or through ffmpeg of an MP4 or WebM file.
//
//	movie, err := video.Create("out.gif", video.Options{FPS: 30})
//	err = movie.Add(ctx, image)
//	err = movie.Close()
//
// Frames are encoded beside the caller, so memory does not grow with their number. An older file stays as it was
// until Close has completed the new one.
package video

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"image"
	"image/draw"
	"io"
	"iter"
	"path/filepath"
	"strings"

	"github.com/vkscript/vkscript/runtime/arrayfile"
	"github.com/vkscript/vkscript/runtime/files"
	"github.com/vkscript/vkscript/runtime/gpu"
	"github.com/vkscript/vkscript/runtime/internal/atomicfile"
)

const (
	// DefaultFPS is the rate of a video whose Options give none.
	DefaultFPS = 30
	// The limits on the rate.
	leastFPS, mostFPS = 0.01, 1000
	// framesAhead is how many frames may wait for the encoder.
	framesAhead = 2
)

// ErrNoFrames is matched by the error of closing a video that has none. No file is written.
var ErrNoFrames = errors.New("no frame was added")

// Options configure a video.
type Options struct {
	// FPS is the number of frames in a second; 0 stands for DefaultFPS.
	FPS float64
}

// encoder writes frames of one size. Their alpha means nothing.
type encoder func(w io.Writer, size image.Point, frames iter.Seq[*image.NRGBA]) error

// Writer is a video that is being written. One goroutine uses it at a time.
type Writer struct {
	path   string
	size   image.Point
	closed bool
	frames chan *image.NRGBA
	done   chan struct{} // closed when the file is complete, or has failed
	err    error         // set before that
}

// Handles tells whether a path has the extension of a video.
func Handles(path string) bool {
	return extension(path) == ".gif" || ffmpegFormats[extension(path)] != nil
}

func extension(path string) string { return strings.ToLower(filepath.Ext(path)) }

func encoderFor(path string, fps float64) (encoder, error) {
	switch {
	case !Handles(path):
		return nil, errors.New("a video's name ends in .gif, .mp4 or .webm")
	case !(fps >= leastFPS && fps <= mostFPS):
		return nil, fmt.Errorf("fps must be from %v to %v, got %v", leastFPS, mostFPS, fps)
	case extension(path) == ".gif":
		return gifEncoder(fps)
	default:
		return ffmpegEncoder(extension(path), fps)
	}
}

// Create begins a video in the format of the path's extension. It must be closed.
func Create(path string, opts Options) (*Writer, error) {
	encode, err := encoderFor(path, cmp.Or(opts.FPS, DefaultFPS))
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	w := &Writer{path: path, frames: make(chan *image.NRGBA, framesAhead), done: make(chan struct{})}
	opened := make(chan struct{})
	go func() {
		defer close(w.done)
		w.err = atomicfile.Write(path, func(file io.Writer) error {
			close(opened)
			if err := w.encodeAll(encode, file); err != nil {
				return fmt.Errorf("%s: %w", path, err)
			}
			return nil
		})
	}()
	select {
	case <-opened:
		return w, nil
	case <-w.done:
		return nil, w.err
	}
}

func (w *Writer) encodeAll(encode encoder, file io.Writer) error {
	first := <-w.frames
	if first == nil {
		return ErrNoFrames
	}
	return encode(file, first.Rect.Size(), func(yield func(*image.NRGBA) bool) {
		for frame := first; frame != nil && yield(frame); {
			frame = <-w.frames
		}
	})
}

// Add waits for an image or a buffer, and appends it. It takes what a .png can hold, and leaves out alpha.
func (w *Writer) Add(ctx context.Context, frame gpu.Resource) error {
	picture, err := arrayfile.Picture(ctx, files.Item("", frame))
	if err != nil {
		return fmt.Errorf("%s: %w", w.path, err)
	}
	return w.add(ctx, picture)
}

func (w *Writer) add(ctx context.Context, picture image.Image) error {
	size := picture.Bounds().Size()
	w.size = cmp.Or(w.size, size)
	switch {
	case w.closed:
		return fmt.Errorf("%s is closed", w.path)
	case size != w.size:
		return fmt.Errorf("%s has frames of %d x %d, but this one is %d x %d", w.path, w.size.X, w.size.Y, size.X, size.Y)
	}
	frame, inColour := picture.(*image.NRGBA)
	if !inColour {
		frame = image.NewNRGBA(picture.Bounds())
		draw.Draw((*image.RGBA)(frame), frame.Rect, picture, image.Point{}, draw.Src) // the same bytes, since grey is opaque
	}
	select {
	case w.frames <- frame:
		return nil
	case <-w.done:
		return w.err
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

// Close waits until the file is complete. A second call does nothing.
func (w *Writer) Close() error {
	if w.closed {
		return nil
	}
	w.closed = true
	close(w.frames)
	<-w.done
	return w.err
}
