package spirv

// Place is the set and binding of a variable.
type Place struct{ Set, Binding uint32 }

// Sampling is an image that is read through a sampler. For a combined image and sampler the two places are the same.
type Sampling struct {
	Image, Sampler Place
	Compares       bool // texels are held against a reference, as by a shadow sampler
}

// samplings lists the ways in which the entry point samples. Where a function takes
// images and samplers as parameters, each image that it is given counts as paired with each sampler.
func (u *usage) samplings() (list []Sampling) {
	seen := map[Sampling]bool{}
	u.eachSampling(func(_ *instruction, s Sampling) {
		if !seen[s] {
			seen[s], list = true, append(list, s)
		}
	})
	return list
}

// eachSampling visits each instruction that samples, once for each image and sampler that it may be given.
func (u *usage) eachSampling(visit func(*instruction, Sampling)) {
	passed := map[uint32][]uint32{} // to each parameter
	var samples []*instruction
	for _, f := range u.functions {
		if !u.reached[f.id] {
			continue
		}
		for _, in := range f.body {
			if in.op == opFunctionCall {
				for i, parameter := range u.functionByID[in.arg(0)].params {
					passed[parameter] = append(passed[parameter], in.arg(1+i))
				}
			} else if in.op >= opImageSampleImplicitLod && in.op <= opImageDrefGather && in.op != opImageFetch {
				samples = append(samples, in)
			}
		}
	}
	for _, in := range samples {
		image, sampler := in.arg(0), in.arg(0)
		if pair := u.def(image); pair.op == opSampledImage {
			image, sampler = pair.arg(0), pair.arg(1)
		}
		samplers := u.placesBehind(sampler, passed, map[uint32]bool{})
		for _, imagePlace := range u.placesBehind(image, passed, map[uint32]bool{}) {
			for _, samplerPlace := range samplers {
				if image != sampler || imagePlace == samplerPlace {
					visit(in, Sampling{imagePlace, samplerPlace, in.op.compares()})
				}
			}
		}
	}
}

// compares tells which of the sampling instructions take a reference. They come in fours: two plain, and two that do.
func (op opcode) compares() bool {
	return op == opImageDrefGather || op < opImageFetch && (op-opImageSampleImplicitLod)%4 >= 2
}

// placesBehind returns the places of the variables that an image or sampler may have come from.
func (m *Module) placesBehind(id uint32, passed map[uint32][]uint32, visited map[uint32]bool) (places []Place) {
	root := m.originOf(id).root
	if visited[root] {
		return nil
	}
	visited[root] = true
	if set, binding, bound := m.slotOf(root); bound {
		return []Place{{set, binding}}
	}
	for _, argument := range passed[root] {
		places = append(places, m.placesBehind(argument, passed, visited)...)
	}
	return places
}
