package panel

import (
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/vkscript/vkscript/runtime/array"
	"github.com/vkscript/vkscript/runtime/gpu"
	"github.com/vkscript/vkscript/runtime/layout"
	"github.com/vkscript/vkscript/runtime/spell"
)

const (
	largestPicture = 256 << 20 // bytes
	mostChannels   = 4
	mostLines      = 8 // of a plot
)

// Kind is the way that a picture is drawn.
type Kind string

// The kinds of picture.
const (
	Image   Kind = "image"
	HeatMap Kind = "heatmap"
	Plot    Kind = "plot"
	Scatter Kind = "scatter"
)

var kindNames = []string{string(Image), string(HeatMap), string(Plot), string(Scatter)}

// Style is what a script says about how to draw a value.
type Style struct {
	As      Kind      // "" chooses by the shape
	Channel int       // the only one to draw, or the one that colours a scatter plot; -1 for none
	Range   []float64 // the two ends of the scale; nil to fit the data
	Labels  []string  // the channels' names
}

// Format says how to read and draw a picture's bytes: slices of Height rows of Width points of Channels numbers.
type Format struct {
	Name     string    `json:"name"`
	Label    string    `json:"label"` // such as "f32[64, 64]"
	Kind     Kind      `json:"kind"`
	Scalar   string    `json:"scalar"` // i8 to f64
	Unit     float64   `json:"unit"`   // the stored number that stands for 1 in a normalized format, else 0
	SRGB     bool      `json:"srgb"`   // the colours are stored with a gamma
	Axes     []Axis    `json:"axes"`   // along which a viewer chooses a slice, the slowest first
	Width    int       `json:"width"`
	Height   int       `json:"height"`
	Channels int       `json:"channels"`
	Padding  int       `json:"padding"` // how many of the last channels hold nothing
	Channel  int       `json:"channel"` // as in Style
	Range    []float64 `json:"range"`
	Labels   []string  `json:"labels"`
	Note     string    `json:"note"` // shown in place of a picture that has no Pixels

	scalarSize int
	texel      *gpu.Format  // of an image
	view       *array.Array // that the bytes are a copy of, or nil
}

// Axis is a dimension of which a picture shows one position.
type Axis struct {
	Name     string `json:"name"`
	Count    int    `json:"count"`
	Position int    `json:"position"`
}

// Value is a *gpu.Image, a *gpu.Buffer, or an *array.Array that is a strided view of one.
type Value interface{ Signature() string }

// elements is what a buffer and a view have in common.
type elements interface {
	Type() *layout.Type
	Shape() []int
}

// FormatOf chooses how to draw a value.
func FormatOf(value Value, style Style) (Format, error) {
	format := Format{
		Label: value.Signature(), Kind: style.As, Width: 1, Height: 1,
		Channel: style.Channel, Range: style.Range, Labels: style.Labels,
	}
	if err := cmp.Or(style.check(), format.fit(value), format.checkChannels()); err != nil {
		return format, fmt.Errorf("cannot show %s: %w", format.Label, err)
	}
	size := format.sliceSize()
	for _, axis := range format.Axes {
		size *= axis.Count
	}
	if size > largestPicture {
		format.Note = fmt.Sprintf("It has %d MiB, and the preview takes %d. Show a slice of it.", size>>20, largestPicture>>20)
	}
	return format, nil
}

func (s Style) check() error {
	if s.As != "" && !slices.Contains(kindNames, string(s.As)) {
		return spell.Unknown("kind of picture", string(s.As), kindNames)
	}
	if ends := s.Range; ends != nil && (len(ends) != 2 || ends[0] == ends[1] || !finite(ends[0]) || !finite(ends[1])) {
		return fmt.Errorf("range must be two different finite numbers, as in {0, 1}, got %v", ends)
	}
	return nil
}

func (f *Format) checkChannels() error {
	switch channels := f.Channels - f.Padding; {
	case f.Channel >= channels:
		return fmt.Errorf("its channels are 0 to %d, not %d", channels-1, f.Channel)
	case f.Labels != nil && len(f.Labels) != channels:
		return fmt.Errorf("it has %d channels, but there are %d labels", channels, len(f.Labels))
	case f.Kind == Scatter && channels < 2:
		return errors.New("a scatter plot needs an x and a y for each point, as vectors or in the shape {count, 2}")
	case f.Kind == HeatMap && channels > 1 && f.Channel < 0:
		return errors.New("a heat map shows one channel; say which, as in {channel = 0}")
	}
	return nil
}

func (f *Format) fit(value Value) error {
	if image, ok := value.(*gpu.Image); ok {
		f.fitImage(image)
		return nil
	}
	f.view, _ = value.(*array.Array)
	return f.fitBuffer(value.(elements))
}

func (f *Format) setScalar(scalar layout.Scalar) {
	f.Scalar, f.scalarSize = scalar.String(), scalar.Size()
}

// isChart tells whether the points make one list, and not rows.
func (k Kind) isChart() bool { return k == Plot || k == Scatter }

func (f *Format) fitImage(image *gpu.Image) {
	texel, extent := image.Format(), image.Extent()
	f.setScalar(texel.Scalar)
	f.texel, f.SRGB, f.Axes = texel, texel.SRGB, nil
	f.Width, f.Height, f.Channels = extent[0], extent[1], texel.Channels
	if image.Dims() == 1 {
		f.Kind = cmp.Or(f.Kind, Plot)
	}
	f.Kind = cmp.Or(f.Kind, Image)
	if image.Layers() > 1 {
		f.Axes = append(f.Axes, Axis{Name: "layer", Count: image.Layers()})
	}
	if image.Dims() == 3 {
		f.Axes = append(f.Axes, Axis{Name: "z", Count: extent[2]})
	}
	if f.Kind.isChart() {
		f.Width, f.Height = f.Width*f.Height, 1
	}
	if bits := 8 * f.scalarSize; texel.IsPacked() {
		f.Scalar = layout.F32.String() // see unpack
	} else if texel.Normalized && texel.Scalar.IsSigned() {
		f.Unit = float64(int(1)<<(bits-1) - 1)
	} else if texel.Normalized {
		f.Unit = float64(int(1)<<bits - 1)
	}
}

func (f *Format) fitBuffer(buffer elements) error {
	element := buffer.Type()
	scalar := element.Scalar
	switch {
	case element.Kind == layout.KindRaw:
		scalar = layout.U8
	case element.Kind != layout.KindScalar && element.Kind != layout.KindVector || scalar == layout.Address:
		return fmt.Errorf("its elements are not numbers or vectors; show a view of it, such as buf:view(%q)", "f32")
	case scalar == layout.Bool:
		scalar = layout.U32
	}
	f.setScalar(scalar)
	f.Channels = element.Size / f.scalarSize
	f.Padding = f.Channels - max(element.Len, 1)
	f.fitShape(buffer.Shape())
	return nil
}

// fitShape deals out a buffer's dimensions from the last: to channels if it is short, to columns, to rows, and to Axes.
func (f *Format) fitShape(shape []int) {
	if f.Kind == "" && len(shape) < 2 {
		f.Kind = Plot
	}
	take := func() int {
		if len(shape) == 0 {
			return 1
		}
		last := shape[len(shape)-1]
		shape = shape[:len(shape)-1]
		return last
	}
	drawn, longest := 2, mostChannels
	if f.Kind.isChart() {
		drawn, longest = 1, mostLines
	}
	if last := len(shape) - 1; f.Channels == 1 && last >= drawn && shape[last] >= 1 && shape[last] <= longest {
		f.Channels = take()
	}
	f.Width = take()
	if drawn == 2 {
		f.Height = take()
	}
	for axis, count := range shape {
		f.Axes = append(f.Axes, Axis{Name: fmt.Sprint("axis ", axis), Count: count})
	}
	if slices.Contains(shape, 0) {
		f.Axes, f.Width = nil, 0
	}
	if f.Channels-f.Padding > 1 && f.Channel < 0 {
		f.Kind = cmp.Or(f.Kind, Image)
	}
	f.Kind = cmp.Or(f.Kind, HeatMap)
}

func (f Format) sliceSize() int { return f.Height * f.Width * f.pointSize() }

func (f Format) pointSize() int {
	if f.texel != nil {
		return f.texel.TexelSize()
	}
	return f.Channels * f.scalarSize
}

// unpack gives each channel of a packed format a float of its own. Other bytes stay as they are.
func (f Format) unpack(data []byte) []byte {
	if f.texel == nil || !f.texel.IsPacked() {
		return data
	}
	floats := make([]byte, 4*f.texel.ChannelsIn(len(data)))
	for channel := range len(floats) / 4 {
		binary.LittleEndian.PutUint32(floats[4*channel:], math.Float32bits(float32(f.texel.Value(data, channel))))
	}
	return floats
}

// bytesOf returns where in a slice the drawn numbers of a point are. A texel is only ever written whole.
func (f Format) bytesOf(point int) (offset, size int) {
	if f.Channel >= 0 && f.Kind != Scatter && f.texel == nil {
		return (point*f.Channels + f.Channel) * f.scalarSize, f.scalarSize
	}
	return point * f.pointSize(), f.pointSize()
}

// confine makes a place one of the picture's own. What is measured on a chart's scale has no such bounds.
func (f Format) confine(x, y float64) (float64, float64) {
	whole := func(position float64, count int) float64 { return max(0, min(math.Floor(position), float64(count-1))) }
	switch f.Kind {
	case Scatter:
		return x, y
	case Plot:
		return whole(x, f.Width), y
	default:
		return whole(x, f.Width), whole(y, f.Height)
	}
}
