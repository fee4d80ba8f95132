package video

import (
	"cmp"
	"slices"
)

const (
	paletteSize = 256
	// cellBits is how many bits of each channel tell colours apart while a palette is chosen.
	cellBits = 6
)

type palette [paletteSize][3]byte

// quantize returns a palette for pixels of four bytes, and each pixel's index in it. Up to 256 colours stay exact.
func quantize(pixels []byte) (*palette, []byte) {
	indices := make([]byte, len(pixels)/4)
	if exact := exactPalette(pixels, indices); exact != nil {
		return exact, indices
	}
	var colours palette
	indexOfCell := make([]byte, 1<<(3*cellBits))
	for index, b := range splitIntoBoxes(countCells(pixels)) {
		for channel, sum := range b.total.sum {
			colours[index][channel] = byte(sum/b.total.count + 0.5)
		}
		for _, c := range b.cells {
			indexOfCell[c.key] = byte(index)
		}
	}
	for i := range indices {
		indices[i] = indexOfCell[cellKey(pixels[4*i:])]
	}
	return &colours, indices
}

// exactPalette fills indices, or returns nil if there are too many colours.
func exactPalette(pixels, indices []byte) *palette {
	var colours palette
	known := map[[3]byte]byte{}
	for i := range indices {
		colour := [3]byte(pixels[4*i:])
		if i > 0 && colour == colours[indices[i-1]] {
			indices[i] = indices[i-1]
			continue
		}
		index, found := known[colour]
		if !found {
			if len(known) == paletteSize {
				return nil
			}
			index = byte(len(known))
			known[colour], colours[index] = index, colour
		}
		indices[i] = index
	}
	return &colours
}

// cell is the pixels of nearly one colour.
type cell struct {
	key   int
	count float64
	sum   [3]float64
}

func cellKey(pixel []byte) int {
	const dropped = 8 - cellBits
	return int(pixel[0]>>dropped)<<(2*cellBits) | int(pixel[1]>>dropped)<<cellBits | int(pixel[2]>>dropped)
}

func countCells(pixels []byte) (cells []cell) {
	numbers := make([]int32, 1<<(3*cellBits)) // each key's place in cells, from 1
	for ; len(pixels) > 0; pixels = pixels[4:] {
		key := cellKey(pixels)
		if numbers[key] == 0 {
			cells = append(cells, cell{key: key})
			numbers[key] = int32(len(cells))
		}
		c := &cells[numbers[key]-1]
		c.count++
		for channel := range c.sum {
			c.sum[channel] += float64(pixels[channel])
		}
	}
	return cells
}

// box is the cells that share one entry of the palette.
type box struct {
	cells  []cell
	total  cell
	widest int     // the channel in which they differ most
	spread float64 // the squared error in that channel
}

func newBox(cells []cell) box {
	b := box{cells: cells}
	var squares [3]float64
	for _, c := range cells {
		b.total.count += c.count
		for channel, sum := range c.sum {
			b.total.sum[channel] += sum
			squares[channel] += sum * sum / c.count
		}
	}
	for channel, sum := range b.total.sum {
		if spread := squares[channel] - sum*sum/b.total.count; spread > b.spread {
			b.widest, b.spread = channel, spread
		}
	}
	return b
}

// splitIntoBoxes cuts the box with the greatest error at its mean, until there is one for each entry of a palette.
func splitIntoBoxes(cells []cell) []box {
	boxes := []box{newBox(cells)}
	for len(boxes) < paletteSize {
		slices.SortFunc(boxes, func(a, b box) int { return cmp.Compare(b.spread, a.spread) })
		worst := boxes[0]
		mean, below := worst.total.sum[worst.widest]/worst.total.count, 0
		for i, c := range worst.cells {
			if c.sum[worst.widest] < mean*c.count {
				worst.cells[below], worst.cells[i] = c, worst.cells[below]
				below++
			}
		}
		if below == 0 || below == len(worst.cells) {
			break // every box has one colour
		}
		boxes[0] = newBox(worst.cells[:below])
		boxes = append(boxes, newBox(worst.cells[below:]))
	}
	return boxes
}
