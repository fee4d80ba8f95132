package arrayfile

import (
	"io"

	"github.com/bep/imagemeta"
)

// orientation is how a stored picture is turned and mirrored from the upright one.
type orientation struct{ transposed, flipX, flipY bool }

// exifOrientations are the meanings of the tag's values, 1 to 8.
var exifOrientations = [...]orientation{
	2: {flipX: true},
	3: {flipX: true, flipY: true},
	4: {flipY: true},
	5: {transposed: true},
	6: {transposed: true, flipY: true},
	7: {transposed: true, flipX: true, flipY: true},
	8: {transposed: true, flipX: true},
}

// stored returns where a picture stored at this size keeps the upright picture's pixel.
func (o orientation) stored(x, y, width, height int) (int, int) {
	if o.transposed {
		x, y = y, x
	}
	if o.flipX {
		x = width - 1 - x
	}
	if o.flipY {
		y = height - 1 - y
	}
	return x, y
}

// exifTags returns the tags of a picture that are one small number. Like viewers, it passes over damaged ones.
func exifTags(file io.ReadSeeker, format imagemeta.ImageFormat) map[string]int {
	tags := map[string]int{}
	_, _ = imagemeta.Decode(imagemeta.Options{R: file, ImageFormat: format, Sources: imagemeta.EXIF, HandleTag: func(tag imagemeta.TagInfo) error {
		if value, ok := tag.Value.(uint16); ok && tag.Namespace == "IFD0" {
			tags[tag.Tag] = int(value)
		}
		return nil
	}})
	return tags
}

func orientationOf(tags map[string]int) orientation {
	if value := tags["Orientation"]; value < len(exifOrientations) {
		return exifOrientations[value]
	}
	return orientation{}
}
