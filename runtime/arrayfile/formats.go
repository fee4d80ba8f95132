package arrayfile

import (
	"context"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"

	"github.com/vkscript/vkscript/runtime/spell"
)

// Kind is what a file holds.
type Kind uint8

// The kinds of file.
const (
	KindArray Kind = iota + 1 // one array
	KindTable                 // arrays by name
	KindImage                 // one picture
	KindJSON                  // no array, but text for package jsondata
)

// format is one kind of file.
type format struct {
	name    string // its extension
	kind    Kind
	magic   string // how each such file starts; empty where they differ
	open    func(context.Context, *File) ([]*Array, error)
	save    func(context.Context, io.Writer, []Item, SaveOptions) error // nil where the format is only read
	options []string                                                    // that only some formats take when saving
}

// formats are tried in order, so an extension comes before any shorter one that it ends in.
var formats = []format{
	{"npy", KindArray, npyMagic, openNPY, saveNPY, []string{"complex"}},
	{"csv", KindArray, "", openCSV, saveCSV, []string{"columns"}},
	{"tsv", KindArray, "", openCSV, saveTSV, []string{"columns"}},
	{"bin", KindArray, "", openBin, saveBin, nil},
	{"npz", KindTable, "PK", openNPZ, saveNPZ, []string{"complex", "compress"}},
	{"safetensors", KindTable, "", openSafetensors, saveSafetensors, []string{"complex", "metadata"}},
	{"safetensors.index.json", KindTable, "", openShards, nil, nil},
	{"gguf", KindTable, ggufMagic, openGGUF, nil, nil},
	{"json", KindJSON, "", openJSON, nil, nil},
	{"png", KindImage, pngMagic, openImage, savePNG, []string{"bits"}},
	{"jpg", KindImage, jpegMagic, openImage, saveJPEG, []string{"quality"}},
	{"jpeg", KindImage, jpegMagic, openImage, saveJPEG, []string{"quality"}},
	{"tif", KindImage, tiffMagic, openImage, saveTIFF, []string{"bits"}},
	{"tiff", KindImage, tiffMagicBig, openImage, saveTIFF, []string{"bits"}},
	{"exr", KindImage, exrMagic, openEXR, saveEXR, nil},
	{"hdr", KindImage, radianceMagic, openRadiance, saveRadiance, nil},
}

func (f format) isCSV() bool { return f.name == "csv" || f.name == "tsv" }

func (f format) isTIFF() bool { return f.name == "tif" || f.name == "tiff" }
func (f format) isEXR() bool  { return f.name == "exr" }

// KindOf returns what a file of this name holds. as, unless empty, names the format in place of the extension.
func KindOf(path, as string) (Kind, error) {
	format, err := formatOf(path, as)
	if err != nil {
		return 0, inFile(path, err)
	}
	return format.kind, nil
}

func formatOf(path, as string) (format, error) {
	given, file := strings.ToLower(strings.TrimPrefix(as, ".")), strings.ToLower(path)
	known := make([]string, len(formats))
	for i, f := range formats {
		if f.name == given || as == "" && strings.HasSuffix(file, "."+f.name) {
			return f, nil
		}
		known[i] = f.name
	}
	extension := strings.TrimPrefix(filepath.Ext(file), ".")
	switch near := spell.Nearest(extension, known); {
	case as != "":
		return format{}, spell.Unknown("format", as, known)
	case path == Standard:
		return format{}, errors.New(`name the format, as in as = "npy" or as = "csv"`)
	case near != "" && near != "bin":
		return format{}, fmt.Errorf("unknown extension '.%s'; did you mean '.%s'? Else name the format, as in as = \"bin\"", extension, near)
	}
	return format{}, fmt.Errorf("the name ends in none of .%s; name the format, as in as = \"bin\"", strings.Join(known, ", ."))
}

// formatByMagic tells the format of a pipe, which has no extension, from its first bytes.
func formatByMagic(content io.ReaderAt) (format, bool) {
	var start [16]byte
	n, _ := content.ReadAt(start[:], 0)
	i := slices.IndexFunc(formats, func(f format) bool { return f.magic != "" && strings.HasPrefix(string(start[:n]), f.magic) })
	return formats[max(i, 0)], i >= 0
}

// notFor is the error for an option that this format does not take, and that those that pass a test do.
func (f format) notFor(option string, takes func(format) bool) error {
	var extensions []string
	for _, other := range formats {
		if takes(other) {
			extensions = append(extensions, "."+other.name)
		}
	}
	return fmt.Errorf("option '%s' is for %s files, not .%s", option, strings.Join(extensions, ", "), f.name)
}
