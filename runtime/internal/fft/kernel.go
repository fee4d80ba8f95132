package fft

import "slices"

// A Device is the limits and preferences that shape kernels. Counts of points are for f32, and halved for f64.
type Device struct {
	MaxThreads, SharedBytes int
	// MaxRadix bounds a butterfly, but for primes and in large workgroups. A length with a prime past MaxPrime is convolved.
	MaxRadix, MaxPrime int
	// Values is how many points a thread should hold.
	Values int
	// A workgroup takes at least MinPoints, more than GoodPoints only to save a pass, and never more than
	// MaxPoints, which fill its registers.
	MinPoints, GoodPoints, MaxPoints int
	// MinRun and GoodRun are the least and the wished number of neighbouring bytes that threads touch together.
	MinRun, GoodRun int
}

// GPU returns the preferences for a graphics card with the given limits.
func GPU(maxThreads, sharedBytes int) Device {
	return Device{
		MaxThreads: maxThreads, SharedBytes: sharedBytes, MaxRadix: 16, MaxPrime: 43, Values: 16,
		MinPoints: min(2048, sharedBytes/16), GoodPoints: 4096, MaxPoints: 16384, MinRun: 32, GoodRun: 128,
	}
}

// CPU returns the preferences for a software device, which is slow to compile large butterflies.
func CPU(maxThreads, sharedBytes int) Device {
	d := GPU(maxThreads, sharedBytes)
	d.MaxRadix, d.MaxPrime, d.Values, d.MinPoints, d.MaxPoints = 8, 13, 8, 512, 4096
	return d
}

// How a kernel gets its points, and what it does with its results. fft.glsl has each under the same number.
type (
	readMode  int
	writeMode int
)

const (
	readComplex      readMode = iota
	readReal                  // with no imaginary part
	readPairs                 // two reals as one complex number
	readHalfMirrored          // the whole spectrum of reals, from its first half
	readHalfToPairs           // the spectrum of pairs of reals, from half of that of the reals
	readPairsToHalf           // the reverse
	readChirp                 // nothing: the points are a convolution's filter
)

const (
	writeComplex writeMode = iota
	writeReal
	writePairs
	writeUntangled // readPairsToHalf, on points that the workgroup still holds
)

// ManyColumns is the least inner length that gets no kernels of its own. Those for fewer take whole rows.
const ManyColumns = 9

// A Kernel decides all of a pass's code, so equal kernels can share a pipeline.
type Kernel struct {
	device Device
	double bool
	// length is that of the whole transform, line that of the lines here, and done the product of the earlier passes' lines.
	length, line, done int
	columns            bool // whether the inner length may be more than 1

	lines, threads int // in a workgroup
	maxRadix       int
	// Neighbouring threads take so many neighbouring lines before they move along them, to read and to write.
	inWidth, outWidth int
	// An exchange moves real and imaginary parts apart if split is set, and each of those in so many parts.
	split bool
	parts int

	read              readMode
	write             writeMode
	padded, cropped   bool
	chirpIn, chirpOut bool
	convolves         bool
}

// Lines returns how many lines a workgroup takes.
func (k Kernel) Lines() int { return k.lines }

// Threads returns the size of a workgroup.
func (k Kernel) Threads() int { return k.threads }

// Convolves tells whether the kernel reads the filter.
func (k Kernel) Convolves() bool { return k.convolves }

func (k Kernel) canUntangle() bool {
	return k.parts == 1 && !k.convolves
}

func (k Kernel) pointBytes() int {
	if k.double {
		return 16
	}
	return 8
}

// points converts a count of f32 points to the kernel's type.
func (k Kernel) points(count int) int { return count * 8 / k.pointBytes() }

// kernel shapes a pass, and tells whether it fits the device.
func (p *planner) kernel(length, done, line int) (Kernel, bool) {
	k := Kernel{device: p.Device, double: p.double, length: length, done: done, line: line, columns: p.inner > 1}
	var fits bool
	switch whole := length == line; {
	case whole && p.inner == 1:
		fits = p.transposed && p.fitAcross(&k) || p.fitAlong(&k)
	case whole && p.inner < ManyColumns:
		fits = p.fitAlong(&k) || p.fitAcross(&k)
	default:
		fits = p.fitAcross(&k)
		if whole && p.transposed {
			k.inWidth = 1
		}
	}
	return k, fits
}

// fitAlong has neighbouring threads take neighbouring points of a line, in all its columns.
func (p *planner) fitAlong(k *Kernel) bool {
	k.lines, k.inWidth, k.outWidth = max(1, k.points(p.MinPoints)/k.line/p.inner)*p.inner, p.inner, p.inner
	return k.fit()
}

// fitAcross has neighbouring threads take the same point of neighbouring lines, and of as many as there is room for.
func (p *planner) fitAcross(k *Kernel) bool {
	least := p.MinRun / k.pointBytes()
	k.lines = p.GoodRun / k.pointBytes()
	for 2*k.lines*k.line <= k.points(p.MinPoints) {
		k.lines *= 2
	}
	for k.lines > 2*least && k.lines*k.line > k.points(p.GoodPoints) {
		k.lines /= 2
	}
	for ; k.lines >= least; k.lines /= 2 {
		k.inWidth, k.outWidth = k.lines, p.outWidth(*k, k.done)
		if k.fit() {
			return true
		}
	}
	return false
}

// outWidth follows the result's layout, where done times the inner length of lines lie side by side.
func (p *planner) outWidth(k Kernel, done int) int {
	if done == 1 && p.inner < ManyColumns && k.lines%p.inner == 0 {
		return p.inner
	}
	return k.lines
}

// fit chooses the radices, the threads and the manner of exchange, and tells whether there are any that serve.
func (k *Kernel) fit() bool {
	points, radix, values := k.lines*k.line, k.device.MaxRadix, k.points(k.device.Values)
	if points > k.points(k.device.MaxPoints) {
		return false
	}
	// Few large workgroups run at once, and wait at each barrier. There, fewer stages and threads are worth their registers.
	savesStage := len(radices(k.line, 2*radix)) < len(radices(k.line, radix))
	large := points > k.points(k.device.GoodPoints) && savesStage || k.line == k.device.GoodPoints && !k.double
	return large && k.fitWith(2*radix, 2*values) || k.fitWith(radix, values) || k.fitWith(radix, 2*values)
}

func (k *Kernel) fitWith(maxRadix, values int) bool {
	const warp = 32
	points, all := k.lines*k.line, radices(k.line, maxRadix)
	values = max(values, all[0])
	k.maxRadix, k.threads = maxRadix, 0
	for _, radix := range all {
		k.threads = max(k.threads, warp*ceilDiv(points/radix, warp*(values/radix)))
	}
	if k.threads > min(k.device.MaxThreads, max(k.points(k.device.MaxPoints)/values, warp)) {
		return false
	}
	// A sixteenth more is kept for padding.
	bytes := points * k.pointBytes() * 17 / 16
	k.split, k.parts = bytes > k.device.SharedBytes, 1
	if bytes/2 <= k.device.SharedBytes {
		return true
	}
	k.parts = 2
	return bytes/4 <= k.device.SharedBytes && len(all) > 1 && !slices.ContainsFunc(all, func(radix int) bool { return radix%2 == 1 })
}

// cost estimates the kernel's time, where a copy of the same bytes takes 1. The weights fit timings of an H200.
func (k Kernel) cost() float64 {
	cost := 1 + 0.04*float64(len(k.stages()))
	if run := k.inWidth * k.pointBytes(); k.inWidth == k.lines && (k.columns || k.length > k.line) && run < k.device.GoodRun {
		cost += 0.1 * float64(k.device.GoodRun/run-1)
	}
	// Few large workgroups run at once, so that their arithmetic no longer hides behind others' loads.
	if over := float64(k.lines*k.line)/float64(k.points(k.device.GoodPoints)) - 1; over > 0 {
		cost += 0.15 * over
	}
	return cost
}

// A stage is one round of butterflies over all of a workgroup's lines. Butterfly j of a line takes its points
// j + q line/radix, and gives points (j - j%done) radix + j%done + q done. A radix of 1 only moves points.
type stage struct {
	radix, done, width int
	// turns marks the first stage of a convolution's way back, whose points are already in place.
	turns bool
}

func (k Kernel) stages() []stage {
	var stages []stage
	add := func(all []int, turns bool) {
		done := 1
		for i, radix := range all {
			stages = append(stages, stage{radix, done, k.inWidth, turns && i == 0})
			done *= radix
		}
	}
	all := radices(k.line, k.maxRadix)
	add(all, false)
	if k.convolves {
		slices.Reverse(all)
		add(all, true)
	}
	// Where neighbouring butterflies would touch too few neighbouring bytes, the points pass through shared memory first.
	scattered := func(s stage, width int) bool {
		return k.parts == 1 && s.radix > 1 && width < k.lines && width*k.line/s.radix*k.pointBytes() < k.device.MinRun
	}
	if scattered(stages[0], k.inWidth) {
		stages = slices.Insert(stages, 0, stage{radix: 1, done: 1, width: k.inWidth})
	}
	if scattered(stages[len(stages)-1], k.outWidth) || len(all) == 1 && k.outWidth != k.inWidth {
		stages = append(stages, stage{radix: 1, done: k.line})
	}
	stages[len(stages)-1].width = k.outWidth
	return stages
}
