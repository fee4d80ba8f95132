package gpu

import (
	"sync"

	"github.com/vkscript/vkscript/runtime/gpu/internal/builtin"
	"github.com/vkscript/vkscript/runtime/gpu/internal/hazard"
	"github.com/vkscript/vkscript/runtime/gpu/internal/memory"
	"github.com/vkscript/vkscript/runtime/gpu/internal/submit"
	"github.com/vkscript/vkscript/runtime/internal/vk"
	"github.com/vkscript/vkscript/runtime/spirv/instrument"
)

// builtins is the runtime's own kernels, each compiled at its first use. Their sources are in internal/builtin.
type builtins struct {
	d         *Device
	pipelines map[string]*pipeline // those that lowering uses as steps of an op
	kernels   sync.Map             // of *Kernel: those that are dispatched like a user's
}

// pipeline returns a kernel that takes so many bytes of push constants, and a descriptor of each type in order.
// Profiles show its title. Without one they show the command that it stands in for, such as "copy".
func (b *builtins) pipeline(title, name string, pushBytes int, types ...vk.DescriptorType) (*pipeline, error) {
	if p := b.pipelines[name]; p != nil {
		return p, nil
	}
	spec := vk.PipelineSpec{Entry: "main", PushBytes: pushBytes}
	for i, kind := range types {
		spec.Bindings = append(spec.Bindings, vk.Binding{Binding: uint32(i), Count: 1, Type: kind})
	}
	p, err := b.d.compile(title, &instrument.Shader{Code: builtin.Code(name)}, spec)
	if err != nil {
		return nil, err
	}
	if b.pipelines == nil {
		b.pipelines = map[string]*pipeline{}
	}
	b.pipelines[name] = p
	return p, nil
}

// kernel returns a kernel that profiles know by a title. The caller does not hold the lock.
func (b *builtins) kernel(title, name string) (*Kernel, error) {
	if k, made := b.kernels.Load(name); made {
		return k.(*Kernel), nil
	}
	k, err := b.d.NewKernel(builtin.Code(name), KernelOptions{Name: title})
	if err == nil {
		b.kernels.Store(name, k)
	}
	return k, err
}

func (b *builtins) destroy() {
	for _, p := range b.pipelines {
		b.d.destroyPipeline(p)
	}
}

// emitBuiltin emits a built-in kernel that writes dst, and reads src unless that is empty.
func (l *lowering) emitBuiltin(p *pipeline, groups [3]uint32, push []uint32, src, dst span, descriptors ...vk.Descriptor) {
	l.exceedsOp = true
	l.descriptors = append(l.descriptors, descriptors...)
	c := submit.Command{
		Kind: submit.Dispatch, Pipeline: &p.Pipeline, Descriptors: l.descriptors[len(l.descriptors)-len(descriptors):],
		Push: AsBytes(push), Groups: groups, Dst: vk.Range{Size: dst.size},
	}
	switch {
	case src.storage == nil:
		l.emit(c, dst.as(hazard.KernelWrite))
	case src.Purpose() == memory.ForConstants:
		l.emit(c, src.as(hazard.BarrierFreeRead), dst.as(hazard.KernelWrite))
	default:
		l.emit(c, src.as(hazard.KernelRead), dst.as(hazard.KernelWrite))
	}
}

func (s span) descriptor() vk.Descriptor { return vk.BufferDescriptor(s.Buffer, s.offset, s.size) }
