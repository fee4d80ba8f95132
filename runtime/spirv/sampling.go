package spirv

// Place is the set and binding of a variable.
type Place struct{ Set, Binding uint32 }

// Sampling is an image that is read through a sampler. For a combined image and sampler the two slots are the same.
type Sampling struct {
	Image, Sampler Place
	Compares       bool // texels are held against a reference, as by a shadow sampler
}

// samplings lists the ways in which the entry point samples. Where a function takes
// images and samplers as parameters, each image that it is given counts as paired with each sampler.
func (u *usage) samplings() (list []Sampling) {
	m := u.Module
	passed := map[uint32][]uint32{} // to each parameter
	var samples []*instruction
	for _, f := range m.functions {
		if !u.reached[f.id] {
			continue
		}
		for _, in := range f.body {
			if in.op == opFunctionCall {
				for i, parameter := range m.functionByID[in.arg(0)].params {
					passed[parameter] = append(passed[parameter], in.arg(1+i))
				}
			} else if in.op >= opImageSampleImplicitLod && in.op <= opImageDrefGather && in.op != opImageFetch {
				samples = append(samples, in)
			}
		}
	}
	seen := map[Sampling]bool{}
	for _, in := range samples {
		image, sampler := in.arg(0), in.arg(0)
		if pair := m.def(image); pair.op == opSampledImage {
			image, sampler = pair.arg(0), pair.arg(1)
		}
		for _, imageSlot := range m.slotsBehind(image, passed, map[uint32]bool{}) {
			for _, samplerSlot := range m.slotsBehind(sampler, passed, map[uint32]bool{}) {
				s := Sampling{imageSlot, samplerSlot, in.op.compares()}
				if !seen[s] && (image != sampler || imageSlot == samplerSlot) {
					seen[s], list = true, append(list, s)
				}
			}
		}
	}
	return list
}

// compares tells which of the sampling instructions take a reference. They come in fours: two plain, and two that do.
func (op opcode) compares() bool {
	return op == opImageDrefGather || op < opImageFetch && (op-opImageSampleImplicitLod)%4 >= 2
}

// slotsBehind returns the slots of the variables that an image or sampler may have come from.
func (m *Module) slotsBehind(id uint32, passed map[uint32][]uint32, visited map[uint32]bool) (slots []Place) {
	root := m.originOf(id).root
	if visited[root] {
		return nil
	}
	visited[root] = true
	if set, binding, bound := m.slotOf(root); bound {
		return []Place{{set, binding}}
	}
	for _, argument := range passed[root] {
		slots = append(slots, m.slotsBehind(argument, passed, visited)...)
	}
	return slots
}
