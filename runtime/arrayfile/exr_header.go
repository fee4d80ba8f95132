package arrayfile

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/vkscript/vkscript/runtime/layout"
	"github.com/vkscript/vkscript/runtime/spell"
)

const (
	exrMagic         = "v/1\x01"
	exrLongestHeader = 16 << 20

	// The flags beside the version.
	exrTiled     = 1 << 9
	exrDeep      = 1 << 11
	exrMultipart = 1 << 12

	// The compressions that are read here. OpenEXR's own program undoes the others.
	exrPlain     = 0
	exrZipRow    = 2
	exrZip       = 3
	exrRowsInZip = 16
)

// exrScalars are the types of a channel, by their numbers.
var exrScalars = []layout.Scalar{layout.U32, layout.F16, layout.F32}

type exrChannel struct {
	name   string
	scalar layout.Scalar
}

// exrHeader describes a picture that is stored in chunks: tiles, or bands of rows. Each row of a chunk holds one
// channel after the other.
type exrHeader struct {
	channels                []exrChannel
	compression             byte
	top, width, height      int
	tiled                   bool
	chunkWidth, chunkHeight int
	size                    int64 // of the header, which a table of the chunks' offsets follows
}

func int32At(data []byte, offset int) int {
	return int(int32(binary.LittleEndian.Uint32(data[offset:])))
}

func readEXRHeader(content *io.SectionReader) (h exrHeader, err error) {
	data := make([]byte, min(content.Size(), exrLongestHeader))
	if err := readAt(content, data, 0); err != nil {
		return h, err
	}
	switch {
	case !bytes.HasPrefix(data, []byte(exrMagic)):
		return h, errors.New("this is not an OpenEXR picture: it does not start as one")
	case len(data) < 8:
		return h, errCutShort
	case int32At(data, 4)&exrDeep != 0:
		return h, errors.New("it is a deep picture, with a list of samples in each pixel")
	case int32At(data, 4)&exrMultipart != 0:
		return h, errors.New("it has several parts; 'exrmultipart -separate' makes a file of each")
	}
	attributes, rest := map[string][]byte{}, data[8:]
	for len(rest) > 0 && rest[0] != 0 {
		name, afterName, _ := bytes.Cut(rest, []byte{0})
		_, value, _ := bytes.Cut(afterName, []byte{0}) // past its type
		if len(value) < 4 || int32At(value, 0) < 0 || int32At(value, 0) >= len(value)-4 {
			return h, errCutShort
		}
		attributes[string(name)], rest = value[4:4+int32At(value, 0)], value[4+int32At(value, 0):]
	}
	h.size, h.tiled = int64(len(data)-len(rest)+1), int32At(data, 4)&exrTiled != 0
	window, compression, tiles := attributes["dataWindow"], attributes["compression"], attributes["tiles"]
	if len(window) != 16 || len(compression) != 1 || h.tiled && (len(tiles) != 9 || min(int32At(tiles, 0), int32At(tiles, 4)) < 1) {
		return h, errors.New("its header is damaged: it lacks a size or a compression")
	}
	h.top, h.width, h.height = int32At(window, 4), int32At(window, 8)-int32At(window, 0)+1, int32At(window, 12)-int32At(window, 4)+1
	h.compression, h.chunkWidth, h.chunkHeight = compression[0], h.width, 1
	if h.tiled {
		h.chunkWidth, h.chunkHeight = int32At(tiles, 0), int32At(tiles, 4)
	} else if h.compression == exrZip {
		h.chunkHeight = exrRowsInZip
	}
	h.channels, err = readEXRChannels(attributes["channels"])
	return h, err
}

func readEXRChannels(list []byte) (channels []exrChannel, err error) {
	for len(list) > 0 && list[0] != 0 {
		name, rest, _ := bytes.Cut(list, []byte{0})
		if len(rest) < 16 || uint(int32At(rest, 0)) >= uint(len(exrScalars)) {
			return nil, errors.New("its header is damaged: a channel has no known type")
		} else if int32At(rest, 8) != 1 || int32At(rest, 12) != 1 {
			return nil, fmt.Errorf("channel '%s' has fewer samples than the picture has pixels; save it as RGB", name)
		}
		channels, list = append(channels, exrChannel{string(name), exrScalars[int32At(rest, 0)]}), rest[16:]
	}
	if channels == nil {
		return nil, errors.New("its header is damaged: it has no channels")
	}
	return channels, nil
}

func (h exrHeader) channelNames() []string {
	names := make([]string, len(h.channels))
	for i, channel := range h.channels {
		names[i] = channel.name
	}
	return names
}

func (h exrHeader) pixelSize() (size int) {
	for _, channel := range h.channels {
		size += channel.scalar.Size()
	}
	return size
}

// choose returns the channel for each of red, green, blue and alpha, or -1 for none. One channel alone is grey.
func (h exrHeader) choose(wanted []string) ([4]int, error) {
	names := h.channelNames()
	index := func(name string) int { return slices.Index(names, name) }
	chosen := [4]int{index("R"), index("G"), index("B"), index("A")}
	switch {
	case len(wanted) > len(chosen):
		return chosen, fmt.Errorf("an image has at most 4 channels, not %d", len(wanted))
	case len(wanted) > 0:
		chosen = [4]int{-1, -1, -1, -1}
		for i, name := range wanted {
			if index(name) < 0 {
				return chosen, spell.Unknown("channel", name, names)
			}
			chosen[i] = index(name)
		}
		if len(wanted) == 1 {
			chosen[1], chosen[2] = chosen[0], chosen[0]
		}
	case len(names) == 1:
		chosen = [4]int{0, 0, 0, -1}
	case max(chosen[0], chosen[1], chosen[2]) >= 0:
	case index("Y") >= 0 && index("X") < 0:
		chosen[0], chosen[1], chosen[2] = index("Y"), index("Y"), index("Y")
	default:
		return chosen, fmt.Errorf("it has no R, G or B; choose up to 4 of %.300q with option 'channels'", names)
	}
	return chosen, nil
}

// bytes returns the header of a picture of zipped bands.
func (h exrHeader) bytes() []byte {
	ints := func(values ...int) (data []byte) {
		for _, value := range values {
			data = binary.LittleEndian.AppendUint32(data, uint32(value))
		}
		return data
	}
	var channels []byte
	for _, channel := range h.channels {
		channels = slices.Concat(channels, []byte(channel.name+"\x00"), ints(slices.Index(exrScalars, channel.scalar), 0, 1, 1))
	}
	const version, floatOne = 2, 0x3f800000
	data, window := append([]byte(exrMagic), ints(version)...), ints(0, 0, h.width-1, h.height-1)
	add := func(name, kind string, value []byte) {
		data = slices.Concat(data, []byte(name+"\x00"+kind+"\x00"), ints(len(value)), value)
	}
	add("channels", "chlist", append(channels, 0))
	add("compression", "compression", []byte{exrZip})
	add("dataWindow", "box2i", window)
	add("displayWindow", "box2i", window)
	add("lineOrder", "lineOrder", []byte{0})
	add("pixelAspectRatio", "float", ints(floatOne))
	add("screenWindowCenter", "v2f", ints(0, 0))
	add("screenWindowWidth", "float", ints(floatOne))
	return append(data, 0)
}
