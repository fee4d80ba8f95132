package arrayfile

import (
	"bytes"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const (
	// textBlock is how much text one goroutine parses at a time.
	textBlock = 256 << 10
	// longestRow bounds a row's text, and with it the memory of a load.
	longestRow = 4 << 20
)

// block is some whole lines of a file, each ended by a line feed.
type block struct {
	text []byte
	line int // the number of the first
	last bool
}

// blockReader cuts text into blocks, never inside quotes. The last holds textBlock bytes at least, or all that is left.
type blockReader struct {
	r      io.Reader
	unread []byte
	line   int
	ended  bool
	heldCR bool // the text so far ends in a carriage return, whose line feed may follow
}

func newBlockReader(r io.Reader) *blockReader {
	return &blockReader{r: transform.NewReader(r, unicode.BOMOverride(transform.Nop)), line: 1}
}

// fill reads until size bytes are unread, with every kind of line end as a line feed.
func (b *blockReader) fill(size int) error {
	for !b.ended && len(b.unread) < size {
		start := len(b.unread)
		b.unread = slices.Grow(b.unread, textBlock)
		n, err := io.ReadFull(b.r, b.unread[start:start+textBlock])
		b.ended = err == io.EOF || err == io.ErrUnexpectedEOF
		if err != nil && !b.ended {
			return err
		}
		fresh := b.unread[start : start+n]
		endsInCR := bytes.HasSuffix(fresh, []byte{'\r'})
		if b.heldCR {
			fresh = bytes.TrimPrefix(fresh, []byte{'\n'})
		}
		if bytes.IndexByte(fresh, '\r') >= 0 {
			fresh = bytes.ReplaceAll(bytes.ReplaceAll(fresh, []byte("\r\n"), []byte{'\n'}), []byte{'\r'}, []byte{'\n'})
		}
		b.unread, b.heldCR = append(b.unread[:start], fresh...), endsInCR
	}
	return nil
}

// sampleAt drops the text before a line, and returns the lines from there without using them up:
// a block of them, or a few where they are long.
func (b *blockReader) sampleAt(line int) (block, error) {
	const fewestLines = 4
	if err := b.skipTo(line); err != nil {
		return block{}, err
	}
	for size := textBlock; ; size *= 2 {
		if err := b.fill(size + 1); err != nil || len(b.unread) <= size {
			return block{text: b.unread, line: b.line}, err
		}
		if text := b.unread[:size]; bytes.Count(text, []byte{'\n'}) >= fewestLines || size >= longestRow {
			if end := bytes.LastIndexByte(text, '\n'); end >= 0 {
				return block{text: text[:end+1], line: b.line}, nil
			}
			return block{}, b.tooLong()
		}
	}
}

func (b *blockReader) tooLong() error {
	return fmt.Errorf("line %d: the row is longer than the limit of %d bytes, or a quote is never closed", b.line, longestRow)
}

// skipTo drops the text before this line.
func (b *blockReader) skipTo(line int) error {
	for b.line < line && (len(b.unread) > 0 || !b.ended) {
		if err := b.fill(1); err != nil {
			return err
		}
		var found bool
		_, b.unread, found = bytes.Cut(b.unread, []byte{'\n'})
		if found {
			b.line++
		}
	}
	return nil
}

func (b *blockReader) next() (block, error) {
	for size := textBlock; size <= longestRow; size *= 2 {
		if err := b.fill(size + textBlock); err != nil {
			return block{}, err
		}
		if len(b.unread) < size+textBlock {
			return block{b.unread, b.line, true}, nil
		}
		if end := lastRowEnd(b.unread[:size]); end > 0 {
			next := block{text: b.unread[:end:end], line: b.line}
			b.unread, b.line = b.unread[end:], b.line+bytes.Count(next.text, []byte{'\n'})
			return next, nil
		}
	}
	return block{}, b.tooLong()
}

// lastRowEnd returns the position after the last line feed outside quotes, or 0.
func lastRowEnd(text []byte) int {
	quotes := bytes.Count(text, []byte{'"'})
	for {
		end := bytes.LastIndexByte(text, '\n')
		quotes -= bytes.Count(text[end+1:], []byte{'"'})
		if end < 0 || quotes%2 == 0 {
			return end + 1
		}
		text = text[:end]
	}
}

// span is the lines of a row, which are several where a quoted cell holds a line end.
type span struct {
	line, lastLine int
	raw            []byte
}

// eachRow visits the rows of a block other than blank lines, with their cells trimmed. It reuses the slice of cells.
// Lenient reading, for the titles above a table, takes any quote that is out of place as text, and skips bare separators.
func (b block) eachRow(separator rune, lenient bool, visit func(cells []string, lines span) error) error {
	r := csv.NewReader(bytes.NewReader(b.text))
	r.Comma, r.FieldsPerRecord, r.ReuseRecord, r.LazyQuotes = separator, -1, true, lenient
	r.TrimLeadingSpace = separator != '\t'
	for {
		start := r.InputOffset()
		cells, err := r.Read()
		if err == io.EOF {
			return nil
		} else if parse, ok := errors.AsType[*csv.ParseError](err); ok {
			return fmt.Errorf("line %d: a quote is out of place or never closed; "+
				"a cell that holds one must be in quotes, with its own doubled", b.line+parse.StartLine-1)
		} else if err != nil {
			return err
		}
		raw := bytes.Trim(b.text[start:r.InputOffset()], "\n")
		for i, cell := range cells {
			cells[i] = strings.TrimSpace(cell)
		}
		// A lone "" is no blank line: it is how a table of one column writes a missing value.
		if filled(cells) == 0 && (len(cells) > 1 && lenient || len(cells) == 1 && !bytes.HasSuffix(raw, []byte(`""`))) {
			continue
		}
		line, _ := r.FieldPos(0)
		line += b.line - 1
		if err := visit(cells, span{line, line + bytes.Count(raw, []byte{'\n'}), raw}); err != nil {
			return err
		}
	}
}

// withoutFooter drops the last count lines that hold more than spaces and separators.
func (b block) withoutFooter(count int, separator rune) (block, error) {
	for range count {
		b.text = bytes.TrimRight(b.text, " \t\n"+string(separator))
		if len(b.text) == 0 {
			return b, fmt.Errorf("footer = %d is more lines than the table has, or than fit in %d bytes", count, textBlock)
		}
		b.text = b.text[:bytes.LastIndexByte(b.text, '\n')+1]
	}
	return b, nil
}
