package panel

import (
	"fmt"

	"github.com/vkscript/vkscript/runtime/gpu"
	"github.com/vkscript/vkscript/runtime/layout"
)

const (
	largestPicture = 256 << 20 // bytes
	mostChannels   = 4
)

// Kind is the way that a picture is drawn.
type Kind string

// The kinds of picture.
const (
	Image   Kind = "image"
	HeatMap Kind = "heatmap"
	Plot    Kind = "plot"
)

// Format says how to read and draw a picture's bytes: Height rows of Width points of Channels numbers.
type Format struct {
	Name     string    `json:"name"`
	Label    string    `json:"label"` // such as "f32[64, 64]"
	Kind     Kind      `json:"kind"`
	Scalar   string    `json:"scalar"` // i8 to f64
	Unit     float64   `json:"unit"`   // the stored number that stands for 1 in a normalized format, else 0
	Width    int       `json:"width"`
	Height   int       `json:"height"`
	Channels int       `json:"channels"`
	Padding  int       `json:"padding"` // how many of the last channels hold nothing
	Channel  int       `json:"channel"` // the only one to draw, or -1
	Range    []float64 `json:"range"`   // the two ends of the scale; nil to fit the data
	Note     string    `json:"note"`    // shown in place of a picture that has no Pixels
}

// FormatOf chooses how to draw an image or a buffer, or one channel of it; -1 is all.
func FormatOf(resource gpu.Resource, channel int) (Format, error) {
	format := Format{Label: resource.Signature(), Height: 1, Channels: 1, Channel: channel}
	var err error
	switch resource := resource.(type) {
	case *gpu.Image:
		err = format.fitImage(resource)
	case *gpu.Buffer:
		err = format.fitBuffer(resource)
	}
	if channels := format.Channels - format.Padding; err == nil && channel >= channels {
		err = fmt.Errorf("its channels are 0 to %d, not %d", channels-1, channel)
	}
	if err != nil {
		return format, fmt.Errorf("cannot show %s: %w", format.Label, err)
	}
	if resource.Size() > largestPicture {
		format.Note = fmt.Sprintf("It has %d MiB, and the preview takes %d. Show a slice of it.", resource.Size()>>20, largestPicture>>20)
	}
	return format, nil
}

// SetRange fixes the two ends of the scale.
func (f *Format) SetRange(ends []float64) error {
	if len(ends) != 2 || ends[0] == ends[1] || !finite(ends[0]) || !finite(ends[1]) {
		return fmt.Errorf("range must be two different finite numbers, as in {0, 1}, got %v", ends)
	}
	f.Range = ends
	return nil
}

func (f *Format) fitImage(image *gpu.Image) error {
	texel, extent := image.Format(), image.Extent()
	if extent[2] > 1 {
		return fmt.Errorf("it has a depth of %d; copy it into a buffer and show a slice", extent[2])
	}
	f.Kind, f.Scalar, f.Width, f.Height, f.Channels = Image, texel.Scalar.String(), extent[0], extent[1], texel.Channels
	if image.Dims() == 1 {
		f.Kind = Plot
	} else if bits := 8 * texel.Scalar.Size(); texel.Normalized && texel.Scalar.IsSigned() {
		f.Unit, f.Range = float64(int(1)<<(bits-1)-1), []float64{-1, 1}
	} else if texel.Normalized {
		f.Unit = float64(int(1)<<bits - 1)
	}
	return nil
}

func (f *Format) fitBuffer(buffer *gpu.Buffer) error {
	element, shape := buffer.Type(), buffer.Shape()
	scalar := element.Scalar
	switch {
	case element.Kind == layout.KindRaw:
		scalar = layout.U8
	case element.Kind != layout.KindScalar && element.Kind != layout.KindVector || scalar == layout.Address:
		return fmt.Errorf("its elements are not numbers or vectors; show a view of it, such as buf:view(%q)", "f32")
	case scalar == layout.Bool:
		scalar = layout.U32
	}
	f.Scalar, f.Channels = scalar.String(), element.Size/scalar.Size()
	f.Padding = f.Channels - max(element.Len, 1)
	if len(shape) == 3 && f.Channels == 1 && shape[2] >= 1 && shape[2] <= mostChannels {
		shape, f.Channels = shape[:2], shape[2]
	}
	switch len(shape) {
	case 0, 1:
		f.Kind, f.Width = Plot, buffer.Len()
	case 2:
		if f.Kind, f.Height, f.Width = HeatMap, shape[0], shape[1]; f.Channels-f.Padding > 1 && f.Channel < 0 {
			f.Kind = Image
		}
	default:
		return fmt.Errorf("its shape must be {count}, {rows, cols}, or {rows, cols, channels} with up to %d channels", mostChannels)
	}
	return nil
}
