package panel

import (
	"context"

	"github.com/vkscript/vkscript/runtime/gpu"
)

// Capture queues a copy of a buffer, or of each level of an image, and shows that. The format is from FormatOf.
func (p *Panel) Capture(recorder gpu.Recorder, format Format, resource gpu.Resource, memory gpu.Memory) error {
	if format.Note != "" {
		p.Show(Level{Format: format})
		return nil
	}
	if len(format.Axes) > 0 {
		memory = gpu.MemoryDevice // only one slice will be read
	}
	var levels []Level
	for _, level := range levelsOf(resource) {
		snapshot, err := recorder.Snapshot(level, memory)
		if err != nil {
			freeAll(levels)
			return err
		}
		if image, ok := level.(*gpu.Image); ok {
			format.fitImage(image)
		}
		levels = append(levels, Level{format, snapshotPixels{snapshot}, gpu.PlacementOf(level)})
	}
	p.Show(levels...)
	return nil
}

func levelsOf(resource gpu.Resource) []gpu.Resource {
	image, ok := resource.(*gpu.Image)
	if !ok {
		return []gpu.Resource{resource}
	}
	levels := make([]gpu.Resource, image.Levels())
	for i := range levels {
		levels[i], _ = image.Level(i, 1) // it has that level
	}
	return levels
}

type snapshotPixels struct{ *gpu.Snapshot }

func (p snapshotPixels) Read(offset, size int, scratch []byte) ([]byte, error) {
	return p.ReadPart(context.Background(), offset, size, scratch)
}
