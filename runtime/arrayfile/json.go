package arrayfile

import (
	"context"
	"fmt"
	"io"
)

// longestJSON bounds a JSON file, whose values take some tens of times its size in host memory.
const longestJSON = 256 << 20

func openJSON(_ context.Context, f *File) (_ []*Array, err error) {
	f.JSON, err = readJSON(f.content)
	return nil, err
}

func readJSON(content *io.SectionReader) ([]byte, error) {
	if content.Size() > longestJSON {
		return nil, fmt.Errorf("it has %d bytes; the limit for JSON is %d, and .npy holds any amount of numbers", content.Size(), longestJSON)
	}
	text := make([]byte, content.Size())
	return text, readAt(content, text, 0)
}

// SaveJSON is Save for the text of a KindJSON file.
func SaveJSON(path string, text []byte, opts SaveOptions) error {
	format, _ := formatOf("", "json")
	err := opts.checkTakenBy(format)
	if err == nil {
		err = opts.write(path, func(w io.Writer) error {
			_, err := w.Write(text)
			return err
		})
	}
	return inFile(path, err)
}
