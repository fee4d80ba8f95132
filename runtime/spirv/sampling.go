package spirv

import "github.com/vkscript/vkscript/runtime/spirv/internal/ir"

// Place is the set and binding of a variable.
type Place struct{ Set, Binding uint32 }

// Sampling is an image that is read through a sampler. For a combined image and sampler the two places are the same.
type Sampling struct {
	Image, Sampler Place
	Compares       bool // texels are held against a reference, as by a shadow sampler
}

// samplings lists the ways in which the entry point samples. Where a function takes
// images and samplers as parameters, each image that it is given counts as paired with each sampler.
func samplings(u *ir.Usage) (list []Sampling) {
	seen := map[Sampling]bool{}
	eachSampling(u, func(_ *ir.Instruction, s Sampling) {
		if !seen[s] {
			seen[s], list = true, append(list, s)
		}
	})
	return list
}

// eachSampling visits each instruction that samples, once for each image and sampler that it may be given.
func eachSampling(u *ir.Usage, visit func(*ir.Instruction, Sampling)) {
	passed := map[uint32][]uint32{} // to each parameter
	var samples []*ir.Instruction
	for _, f := range u.Functions {
		if !u.Reached[f.ID] {
			continue
		}
		for _, in := range f.Body {
			if in.Op == ir.OpFunctionCall {
				for i, parameter := range u.FunctionByID[in.Arg(0)].Params {
					passed[parameter] = append(passed[parameter], in.Arg(1+i))
				}
			} else if in.Op >= ir.OpImageSampleImplicitLod && in.Op <= ir.OpImageDrefGather && in.Op != ir.OpImageFetch {
				samples = append(samples, in)
			}
		}
	}
	for _, in := range samples {
		image, sampler := in.Arg(0), in.Arg(0)
		if pair := u.Def(image); pair.Op == ir.OpSampledImage {
			image, sampler = pair.Arg(0), pair.Arg(1)
		}
		samplers := placesBehind(u.Module, sampler, passed, map[uint32]bool{})
		for _, imagePlace := range placesBehind(u.Module, image, passed, map[uint32]bool{}) {
			for _, samplerPlace := range samplers {
				if image != sampler || imagePlace == samplerPlace {
					visit(in, Sampling{imagePlace, samplerPlace, compares(in.Op)})
				}
			}
		}
	}
}

// compares tells which of the sampling instructions take a reference. They come in fours: two plain, and two that do.
func compares(op ir.Opcode) bool {
	return op == ir.OpImageDrefGather || op < ir.OpImageFetch && (op-ir.OpImageSampleImplicitLod)%4 >= 2
}

// placesBehind returns the places of the variables that an image or sampler may have come from.
func placesBehind(m *ir.Module, id uint32, passed map[uint32][]uint32, visited map[uint32]bool) (places []Place) {
	root := m.OriginOf(id).Root
	if visited[root] {
		return nil
	}
	visited[root] = true
	if set, binding, bound := m.SlotOf(root); bound {
		return []Place{{set, binding}}
	}
	for _, argument := range passed[root] {
		places = append(places, placesBehind(m, argument, passed, visited)...)
	}
	return places
}
