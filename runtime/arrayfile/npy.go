package arrayfile

import (
	"context"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/vkscript/vkscript/runtime/layout"
	"github.com/vkscript/vkscript/runtime/units"
)

const (
	npyMagic = "\x93NUMPY"
	// npyLongestHeader is far more than any array of numbers needs.
	npyLongestHeader = 1 << 20
	npyAlignment     = 64
)

// npyCodes are NumPy's names for the scalars. It has none for bf16.
var npyCodes = [...]string{
	layout.I8: "i1", layout.U8: "u1", layout.I16: "i2", layout.U16: "u2", layout.I32: "i4", layout.U32: "u4",
	layout.I64: "i8", layout.U64: "u8", layout.F16: "f2", layout.F32: "f4", layout.F64: "f8",
}

type npyHeader struct {
	Descr   any   `json:"descr"`
	Fortran *bool `json:"fortran_order"`
	Shape   []int `json:"shape"`

	size int64 // of everything before the data
}

func openNPY(ctx context.Context, f *File) ([]*Array, error) {
	a := &Array{}
	return []*Array{a}, a.readNPY(ctx, f.content, f.content.Size())
}

// readNPY describes the array whose header and data are the size bytes of src.
func (a *Array) readNPY(ctx context.Context, src io.ReaderAt, size int64) error {
	header, err := readNPYHeader(io.NewSectionReader(src, 0, size))
	if err != nil {
		return err
	}
	descr, _ := header.Descr.(string)
	scalar, parts, err := npyScalar(descr)
	if err != nil {
		return err
	}
	shape := header.Shape
	if parts > 1 {
		shape = append(slices.Clone(shape), parts)
	}
	count, err := countOf(shape, scalar.Size())
	if err != nil {
		return err
	}
	need, have := int64(count*scalar.Size()), size-header.size
	if need > have {
		return fmt.Errorf("%w: the shape %s of %s needs %d bytes, but %d follow the header", errCutShort, units.List(shape), scalar, need, have)
	} else if need < have {
		return fmt.Errorf("%d more bytes follow the %d of the shape %s of %s; several arrays belong in an .npz file",
			have-need, need, units.List(shape), scalar)
	}
	a.Type, a.Shape, a.data = layout.Of(scalar), shape, io.NewSectionReader(src, header.size, need)
	if long := slices.DeleteFunc(slices.Clone(header.Shape), func(n int) bool { return n == 1 }); *header.Fortran && len(long) > 1 {
		a.reorder(ctx, long, parts*scalar.Size())
	}
	if descr[0] == '>' && scalar.Size() > 1 {
		a.data = swapped(a.data, scalar.Size())
	}
	return nil
}

// reorder makes a column-major array deliver its elements in row-major order.
func (a *Array) reorder(ctx context.Context, shape []int, elementSize int) {
	rows := &rowMajor{ctx: ctx, src: a.data, shape: shape, size: elementSize}
	releaseSource := a.release
	a.release = rows.release
	if a.sequential {
		whole := &spooled{src: io.NewSectionReader(watched{ctx, a.data, nil}, 0, a.Size())}
		rows.src, a.release = whole, func() { rows.release(); whole.release(); releaseSource() }
	}
	a.data, a.sequential = rows, true
}

func readNPYHeader(r io.Reader) (header npyHeader, err error) {
	var start [8]byte
	n, err := io.ReadFull(r, start[:])
	switch magic := string(start[:min(n, len(npyMagic))]); {
	case strings.HasPrefix(magic, "PK"):
		return header, errors.New("this is a zip archive; if NumPy wrote it, name it .npz")
	case !strings.HasPrefix(npyMagic, magic):
		return header, errors.New("this is not a NumPy array: it does not start as one")
	case err != nil:
		return header, cutShort(err)
	case start[6] < 1 || start[6] > 3:
		return header, fmt.Errorf("it has format version %d; versions 1 to 3 can be read", start[6])
	}
	var length [4]byte
	lengthSize := min(2*int(start[6]), 4)
	if _, err := io.ReadFull(r, length[:lengthSize]); err != nil {
		return header, cutShort(err)
	}
	size := binary.LittleEndian.Uint32(length[:])
	if size > npyLongestHeader {
		return header, fmt.Errorf("its header claims %d bytes; the limit is %d", size, npyLongestHeader)
	}
	text := make([]byte, size)
	if _, err := io.ReadFull(r, text); err != nil {
		return header, cutShort(err)
	}
	if json.Unmarshal(pythonToJSON(string(text)), &header) != nil || header.Descr == nil || header.Fortran == nil || header.Shape == nil {
		return header, fmt.Errorf("its header is damaged: %.120q", strings.TrimSpace(string(text)))
	}
	header.size = int64(len(start) + lengthSize + len(text))
	return header, nil
}

// pythonToJSON rewrites the dictionary literal of a header. Python 2 put an L after long integers.
func pythonToJSON(literal string) []byte {
	literal = strings.NewReplacer("'", `"`, "(", "[", ")", "]", "True", "true", "False", "false", "L", "").Replace(literal)
	literal = strings.Join(strings.Fields(literal), "")
	return []byte(strings.NewReplacer(",]", "]", ",}", "}").Replace(literal))
}

// npyScalar returns the scalar of a NumPy type such as "<f4", and how many of them make an element.
func npyScalar(descr string) (s layout.Scalar, parts int, err error) {
	code := strings.TrimLeft(descr, "<>|=")
	if i := slices.Index(npyCodes[:], code); i > 0 {
		return layout.Scalar(i), 1, nil
	}
	holds := fmt.Sprintf("the type '%s'", descr)
	switch {
	case code == "b1":
		return layout.U8, 1, nil
	case code == "c8":
		return layout.F32, 2, nil
	case code == "c16":
		return layout.F64, 2, nil
	case code == "":
		return 0, 0, errors.New("it holds records; in NumPy, save each field as an array of its own")
	case code[0] == 'O':
		holds = "Python objects"
	case code[0] == 'U' || code[0] == 'S':
		holds = "text"
	case code[0] == 'M' || code[0] == 'm':
		holds = "dates or durations"
	case code[0] == 'f' || code[0] == 'c':
		holds = "long doubles, whose bits differ between machines"
	}
	return 0, 0, fmt.Errorf("it holds %s, which no buffer can; in NumPy, convert it with astype first", holds)
}

// npyStored returns the scalar as which NumPy holds another.
func npyStored(s layout.Scalar) layout.Scalar {
	if s == layout.BF16 {
		return layout.F32
	}
	return s
}

func saveNPY(ctx context.Context, w io.Writer, items []Item, opts SaveOptions) error {
	item, err := items[0].asScalars(func(s layout.Scalar) layout.Scalar {
		if s == layout.F16 && opts.Complex {
			return layout.F32
		}
		return npyStored(s)
	})
	if err != nil {
		return err
	}
	order, code, dims := "<", npyCodes[item.Type.Scalar], item.Shape
	if item.Type.Size == 1 {
		order = "|"
	}
	if opts.Complex {
		code = fmt.Sprint("c", 2*item.Type.Size)
		dims, err = item.complexShape()
		if err != nil {
			return err
		}
	}
	shape := strings.Trim(units.List(dims), "{}")
	if len(dims) == 1 {
		shape += ","
	}
	text := fmt.Sprintf("{'descr': '%s%s', 'fortran_order': False, 'shape': (%s), }", order, code, shape)
	header := []byte(npyMagic + "\x01\x00")
	text += strings.Repeat(" ", npyAlignment-1-(len(header)+2+len(text))%npyAlignment) + "\n"
	header = binary.LittleEndian.AppendUint16(header, uint16(len(text)))
	if _, err := w.Write(append(header, text...)); err != nil {
		return err
	}
	return item.Data.Save(ctx, w)
}
