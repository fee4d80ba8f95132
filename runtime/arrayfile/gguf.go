package arrayfile

import (
	"bufio"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/vkscript/vkscript/runtime/layout"
	"github.com/vkscript/vkscript/runtime/units"
)

const (
	ggufMagic = "GGUF"
	// ggufMostValues bounds the metadata, which is held in host memory. The largest vocabularies take about a million.
	ggufMostValues = 1 << 24
	ggufDeepest    = 16 // lists inside lists
)

// ggufType is how a tensor stores its numbers: in blocks of so many, each of so many bytes.
type ggufType struct {
	name           string
	numbers, bytes int
}

// ggufTypes are ggml's types by their numbers.
var ggufTypes = [...]ggufType{
	0: {"f32", 1, 4}, 1: {"f16", 1, 2}, 24: {"i8", 1, 1}, 25: {"i16", 1, 2}, 26: {"i32", 1, 4}, 27: {"i64", 1, 8},
	28: {"f64", 1, 8}, 30: {"bf16", 1, 2},

	2: {"q4_0", 32, 18}, 3: {"q4_1", 32, 20}, 6: {"q5_0", 32, 22}, 7: {"q5_1", 32, 24}, 8: {"q8_0", 32, 34},
	10: {"q2_k", 256, 84}, 11: {"q3_k", 256, 110}, 12: {"q4_k", 256, 144}, 13: {"q5_k", 256, 176}, 14: {"q6_k", 256, 210},
	15: {"q8_k", 256, 292}, 16: {"iq2_xxs", 256, 66}, 17: {"iq2_xs", 256, 74}, 18: {"iq3_xxs", 256, 98}, 19: {"iq1_s", 256, 50},
	20: {"iq4_nl", 32, 18}, 21: {"iq3_s", 256, 110}, 22: {"iq2_s", 256, 82}, 23: {"iq4_xs", 256, 136}, 29: {"iq1_m", 256, 56},
	34: {"tq1_0", 256, 54}, 35: {"tq2_0", 256, 66}, 39: {"mxfp4", 32, 17}, 40: {"nvfp4", 64, 36}, 41: {"q1_0", 128, 18},
}

// The types of value in the metadata. Those that are not listed here are the scalars of ggufScalars.
const (
	ggufBool   = 7
	ggufString = 8
	ggufList   = 9
)

var ggufScalars = [...]layout.Scalar{
	layout.U8, layout.I8, layout.U16, layout.I16, layout.U32, layout.I32, layout.F32, 10: layout.U64, layout.I64, layout.F64,
}

// ggufHeader reads the start of a file. After a fault it reads zeros, so that callers check err only now and then.
type ggufHeader struct {
	r      *bufio.Reader
	left   int64 // bytes in the file
	values uint64
	err    error
}

func (h *ggufHeader) fail(format string, args ...any) {
	if h.err == nil {
		h.err = fmt.Errorf(format, args...)
	}
}

func (h *ggufHeader) bytes(count uint64) []byte {
	if count > uint64(h.left) {
		h.fail("%w: its header claims %d more bytes, but %d follow", errCutShort, count, h.left)
	} else if count > longestJSON {
		h.fail("its header has a text of %d bytes; the limit is %d", count, longestJSON)
	}
	if h.err != nil {
		return make([]byte, min(count, 8))
	}
	data := make([]byte, count)
	_, h.err = io.ReadFull(h.r, data)
	h.left -= int64(count)
	return data
}

func (h *ggufHeader) u32() uint32  { return binary.LittleEndian.Uint32(h.bytes(4)) }
func (h *ggufHeader) u64() uint64  { return binary.LittleEndian.Uint64(h.bytes(8)) }
func (h *ggufHeader) text() string { return string(h.bytes(h.u64())) }

// count reads how many things follow, each of which takes a byte at least.
func (h *ggufHeader) count() uint64 {
	count := h.u64()
	h.values += min(count, ggufMostValues+1)
	if count > uint64(h.left) {
		h.fail("%w: its header claims %d values, but %d bytes follow", errCutShort, count, h.left)
	} else if h.values > ggufMostValues {
		h.fail("its header has more than the limit of %d values", ggufMostValues)
	}
	return count
}

func (h *ggufHeader) value(kind uint32, depth int) any {
	switch {
	case kind == ggufBool:
		return h.bytes(1)[0] != 0
	case kind == ggufString:
		return h.text()
	case kind == ggufList && depth < ggufDeepest:
		list, itemKind := []any{}, h.u32()
		for left := h.count(); left > 0 && h.err == nil; left-- {
			list = append(list, h.value(itemKind, depth+1))
		}
		return list
	case kind == ggufList || kind >= uint32(len(ggufScalars)):
		h.fail("its header is damaged: a value has the type %d, inside %d lists", kind, depth)
		return nil
	}
	s := ggufScalars[kind]
	data := h.bytes(uint64(s.Size()))
	switch s {
	case layout.U64:
		return binary.LittleEndian.Uint64(data)
	case layout.I64:
		return int64(binary.LittleEndian.Uint64(data))
	default:
		return layout.Float(data, s)
	}
}

// ggufTensor is a tensor's entry in the header.
type ggufTensor struct {
	name   string
	shape  []int // outermost first, which is the reverse of the file's order
	kind   uint32
	offset uint64
}

func (h *ggufHeader) tensor() ggufTensor {
	t := ggufTensor{name: h.text()}
	dims := h.u32()
	if dims > layout.MaxDims {
		h.fail("its header is damaged: array '%s' has %d dimensions", t.name, dims)
	}
	for ; dims > 0 && h.err == nil; dims-- {
		t.shape = slices.Insert(t.shape, 0, int(h.u64()))
	}
	t.kind, t.offset = h.u32(), h.u64()
	return t
}

func openGGUF(ctx context.Context, f *File) ([]*Array, error) {
	h := &ggufHeader{r: bufio.NewReaderSize(f.stream(ctx, nil), 64<<10), left: f.content.Size()}
	if string(h.bytes(4)) != ggufMagic {
		return nil, errors.New("this is not a GGUF file: it does not start as one")
	}
	version := h.u32()
	if version != 2 && version != 3 {
		h.fail("it is big-endian, or of another version than 2 and 3")
	}
	tensorCount, keyCount := h.count(), h.count()
	for ; keyCount > 0 && h.err == nil; keyCount-- {
		key := h.text()
		f.Metadata[key] = h.value(h.u32(), 0)
	}
	var tensors []ggufTensor
	for ; tensorCount > 0 && h.err == nil; tensorCount-- {
		tensors = append(tensors, h.tensor())
	}
	alignment, given := f.Metadata["general.alignment"].(float64)
	if !given {
		alignment = 32
	} else if !(alignment >= 1 && alignment < 1<<32) {
		h.fail("its header is damaged: the alignment is %v", alignment)
	}
	if h.err != nil {
		return nil, h.err
	}
	start := int64(layout.RoundUp(int(f.content.Size()-h.left), int(alignment)))
	data := io.NewSectionReader(f.content, start, max(0, f.content.Size()-start))
	arrays := make([]*Array, len(tensors))
	for i, tensor := range tensors {
		arrays[i] = &Array{Name: tensor.name}
		arrays[i].Err = arrays[i].readGGUF(tensor, data, f.opts.Type)
		if errors.Is(arrays[i].Err, errCutShort) {
			return nil, fmt.Errorf("array '%s': %w", tensor.name, arrays[i].Err)
		}
	}
	return arrays, nil
}

// readGGUF describes one tensor. Quantized blocks stay as they are, as bytes or as the wanted type.
func (a *Array) readGGUF(t ggufTensor, data *io.SectionReader, wanted *layout.Type) error {
	if t.kind >= uint32(len(ggufTypes)) || ggufTypes[t.kind].name == "" {
		return fmt.Errorf("it holds ggml's type %d, which this version does not know", t.kind)
	}
	stored := ggufTypes[t.kind]
	count, err := countOf(t.shape, stored.bytes)
	if err != nil {
		return err
	}
	size := int64(count / stored.numbers * stored.bytes)
	if t.offset > uint64(data.Size()) || size > data.Size()-int64(t.offset) {
		return fmt.Errorf("%w: it claims %d bytes from byte %d of the data, which has %d", errCutShort, size, t.offset, data.Size())
	}
	a.data, a.Shape = io.NewSectionReader(data, int64(t.offset), size), t.shape
	if stored.numbers == 1 {
		a.Type, err = layout.Parse(stored.name)
		return err
	}
	last := len(t.shape) - 1
	if last < 0 || t.shape[last]%stored.numbers != 0 {
		return fmt.Errorf("the shape %s does not end in whole blocks of %d %s", units.List(t.shape), stored.numbers, stored.name)
	}
	a.Stored, a.StoredShape, a.Type, a.Shape = stored.name, t.shape, layout.Raw, slices.Clone(t.shape)
	a.Shape[last] /= stored.numbers
	switch {
	case wanted == nil || wanted == layout.Raw:
		a.Shape[last] *= stored.bytes
	case wanted.Kind == layout.KindStruct && wanted.Size == stored.bytes:
		a.Type = wanted
	default:
		return fmt.Errorf("it holds %s, which loads as raw or as a struct of %d bytes, not as %s", stored.name, stored.bytes, wanted.Detail())
	}
	return nil
}
