package arrayfile

import (
	"cmp"
	"context"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/vkscript/vkscript/runtime/layout"
	"github.com/vkscript/vkscript/runtime/units"
)

const (
	tensorMetadata      = "__metadata__"
	tensorLongestHeader = 100_000_000 // the format's own limit
)

type tensorEntry struct {
	Type    string   `json:"dtype"`
	Shape   []int    `json:"shape"`
	Offsets [2]int64 `json:"data_offsets"`

	name string
}

func openSafetensors(_ context.Context, f *File) ([]*Array, error) { return f.readTensors(f.content) }

// readTensors describes the arrays of one .safetensors file, and adds to the metadata.
func (f *File) readTensors(content *io.SectionReader) ([]*Array, error) {
	var prefix [9]byte
	if err := readAt(content, prefix[:], 0); err != nil {
		return nil, err
	}
	length := binary.LittleEndian.Uint64(prefix[:])
	switch {
	case string(prefix[:]) == "version h":
		return nil, errors.New("this is a Git LFS pointer, not the data; fetch that with 'git lfs pull'")
	case prefix[8] != '{':
		return nil, errors.New("this is not a safetensors file: it does not start as one")
	case length > uint64(content.Size()-8):
		return nil, fmt.Errorf("%w: its header claims %d bytes, but the file has %d", errCutShort, length, content.Size())
	case length > tensorLongestHeader:
		return nil, fmt.Errorf("its header claims %d bytes; the limit is %d", length, tensorLongestHeader)
	}
	entries, err := readTensorEntries(io.NewSectionReader(content, 8, int64(length)), f.Metadata)
	if err != nil {
		return nil, fmt.Errorf("its header is damaged (%w)", err)
	}
	slices.SortStableFunc(entries, func(a, b tensorEntry) int { return slices.Compare(a.Offsets[:], b.Offsets[:]) })
	start := 8 + int64(length)
	arrays, end, have := make([]*Array, len(entries)), int64(0), content.Size()-start
	for i, entry := range entries {
		if entry.Offsets[0] != end || entry.Offsets[1] < end {
			return nil, fmt.Errorf("its header is damaged: array '%s' is at bytes %d to %d, but the one before ends at %d",
				entry.name, entry.Offsets[0], entry.Offsets[1], end)
		}
		end = entry.Offsets[1]
		if end > have {
			return nil, fmt.Errorf("%w: array '%s' ends at byte %d of the data, which has %d", errCutShort, entry.name, end, have)
		}
		arrays[i] = &Array{Name: entry.name}
		arrays[i].Err = arrays[i].readTensor(entry, f.opts.Type == layout.Raw, io.NewSectionReader(content, start+entry.Offsets[0], end-entry.Offsets[0]))
	}
	if end < have {
		return nil, fmt.Errorf("its header is damaged: %d bytes follow the last array", have-end)
	}
	return arrays, nil
}

// readTensorEntries goes entry by entry, so that a name that comes twice is seen.
func readTensorEntries(r io.Reader, metadata map[string]any) (entries []tensorEntry, err error) {
	decoder := json.NewDecoder(r)
	if _, err := decoder.Token(); err != nil {
		return nil, err
	}
	for decoder.More() {
		key, err := decoder.Token()
		if err != nil {
			return nil, err
		}
		if key == tensorMetadata {
			var own map[string]any
			err = decoder.Decode(&own)
			maps.Copy(metadata, own)
		} else {
			entries = append(entries, tensorEntry{name: fmt.Sprint(key)})
			err = decoder.Decode(&entries[len(entries)-1])
		}
		if err != nil {
			return nil, fmt.Errorf("at '%s': %w", key, err)
		}
	}
	_, err = decoder.Token()
	return entries, err
}

// readTensor describes one array. With keepBytes, 8-bit floats stay as they are stored.
func (a *Array) readTensor(entry tensorEntry, keepBytes bool, data *io.SectionReader) error {
	name, shape := strings.ToLower(entry.Type), entry.Shape
	narrow, isFloat8 := float8s[name]
	switch {
	case isFloat8:
		a.Stored, name = name, "u8"
	case name == "bool":
		name = "u8"
	case name == "c64":
		name, shape = "f32", append(shape, 2)
	}
	t, err := layout.Parse(name)
	if err != nil || t.Kind != layout.KindScalar {
		return fmt.Errorf("it holds the type '%s', which no buffer can", entry.Type)
	}
	count, err := countOf(shape, t.Size)
	if err != nil {
		return err
	}
	if need := int64(count * t.Size); need != data.Size() {
		return fmt.Errorf("the shape %s of %s needs %d bytes, but the header gives it %d", units.List(shape), t, need, data.Size())
	}
	a.Type, a.Shape, a.data = t, shape, data
	if isFloat8 && keepBytes {
		a.Type = layout.Raw
	} else if isFloat8 {
		a.Type, a.data = layout.Of(narrow.wider), widened(data, a.Stored)
	}
	return nil
}

func saveSafetensors(ctx context.Context, w io.Writer, items []Item, opts SaveOptions) error {
	plain := make([]Item, len(items))
	for i, item := range items {
		if item.Name == tensorMetadata {
			return item.named(errors.New("the format keeps that name for itself; option 'metadata' fills it"))
		}
		var err error
		plain[i], err = item.asScalars(nil)
		if err != nil {
			return item.named(err)
		}
	}
	// Widest first, so that every array is aligned for readers that map the file.
	slices.SortStableFunc(plain, func(a, b Item) int { return cmp.Compare(b.Type.Size, a.Type.Size) })
	entries, end := make(map[string]any, len(plain)), int64(0)
	for _, item := range plain {
		entry, err := entryFor(item, end, opts.Complex)
		if err != nil {
			return item.named(err)
		}
		entries[item.Name], end = entry, entry.Offsets[1]
	}
	for key, text := range opts.Metadata {
		if !utf8.ValidString(key) || !utf8.ValidString(text) {
			return fmt.Errorf("the metadata %q is not UTF-8 text", key)
		}
		entries[tensorMetadata] = opts.Metadata
	}
	header, err := json.Marshal(entries)
	if err != nil {
		return err
	}
	header = append(header, strings.Repeat(" ", -len(header)&7)...)
	if _, err := w.Write(append(binary.LittleEndian.AppendUint64(nil, uint64(len(header))), header...)); err != nil {
		return err
	}
	for _, item := range plain {
		if err := item.Data.Save(ctx, w); err != nil {
			return err
		}
	}
	return nil
}

// entryFor describes an item of scalars whose bytes start at an offset.
func entryFor(item Item, offset int64, isComplex bool) (entry tensorEntry, err error) {
	entry = tensorEntry{Type: strings.ToUpper(item.Type.String()), Shape: append([]int{}, item.Shape...), Offsets: [2]int64{offset, offset + item.size()}}
	if !isComplex {
		return entry, nil
	}
	if item.Type.Scalar != layout.F32 {
		return entry, fmt.Errorf("the format has complex numbers only of f32, not %s; .npz has others", item.Type)
	}
	entry.Type = "C64"
	entry.Shape, err = item.complexShape()
	return entry, err
}
