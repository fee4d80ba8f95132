package fft

// An arrangement says where in shared memory a stage leaves result q of butterfly j of a line:
//
//	q*row + line/width*block + j*step + line%width
//
// where width is the stage's. The three strides are padded so that threads seldom meet in a bank.
type arrangement struct{ row, block, step int }

func (a arrangement) address(s stage, line, j, q int) int {
	return q*a.row + line/s.width*a.block + j*a.step + line%s.width
}

// butterflyOf returns the line and the butterfly that a stage gives to a thread in its first round.
func (k Kernel) butterflyOf(s stage, thread int) (line, j int) {
	perLine := k.line / s.radix
	return thread%s.width + thread/(s.width*perLine)*s.width, thread / s.width % perLine
}

// wordBytes is the size of an element of shared memory.
func (k Kernel) wordBytes() int {
	if k.split {
		return k.pointBytes() / 2
	}
	return k.pointBytes()
}

// arrange tries paddings for the exchange between two stages, and returns that with the fewest conflicts.
func (k Kernel) arrange(from, to stage) arrangement {
	const bankBytes, sampled = 128, 128
	banks := bankBytes / k.wordBytes()
	conflicts := func(s stage, address func(line, j int) int) int {
		total, threads := 0, min(sampled, k.lines*k.line/s.radix)
		for first := 0; first < threads; first += banks {
			var visits [bankBytes / 4]int
			most := 0
			for thread := first; thread < min(first+banks, threads); thread++ {
				bank := address(k.butterflyOf(s, thread)) % banks
				visits[bank]++
				most = max(most, visits[bank])
			}
			total += most - 1
		}
		return total
	}
	// Only one of the two inner strides is worth padding: that between the lines which a warp spans.
	padded := func(inner, outer int) arrangement {
		a := arrangement{step: from.width}
		if from.width == k.lines {
			a.step += inner
			inner = 0
		}
		a.block = a.step*(k.line/from.radix) + inner
		a.row = a.block*(k.lines/from.width) + outer
		return a
	}
	best, fewest := padded(0, 0), -1
	for inner := range banks {
		for outer := range banks {
			a := padded(inner, outer)
			if size := k.sharedWords(from, a); size*k.wordBytes() > k.device.SharedBytes || size > 2*k.lines*k.line {
				break
			}
			count := conflicts(from, func(line, j int) int { return a.address(from, line, j, 0) }) +
				conflicts(to, func(line, point int) int {
					return a.address(from, line, point/(from.done*from.radix)*from.done+point%from.done, point/from.done%from.radix)
				})
			if count == 0 {
				return a
			} else if fewest < 0 || count < fewest {
				best, fewest = a, count
			}
		}
	}
	return best
}

func (k Kernel) sharedWords(from stage, a arrangement) int { return from.radix / k.parts * a.row }
