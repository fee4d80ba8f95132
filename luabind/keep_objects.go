package luabind

import (
	"fmt"
	"io"
	"slices"

	lua "github.com/yuin/gopher-lua"

	"github.com/vkscript/vkscript/luabind/live/keep"
	"github.com/vkscript/vkscript/luabind/vm"
	"github.com/vkscript/vkscript/runtime/gpu"
	"github.com/vkscript/vkscript/runtime/kernels"
	"github.com/vkscript/vkscript/runtime/layout"
	"github.com/vkscript/vkscript/runtime/spirv"
)

// mostBackedUp is how many bytes of kept buffers are copied for a version on trial.
const mostBackedUp = 1 << 30

// keptObjects is [keep.Objects] for a script.
type keptObjects struct {
	*Script
	backedUp int // bytes
}

// keptMemory returns the buffer or image behind a value, or for a strided view all the bytes that it spans; else nil.
func keptMemory(data *lua.LUserData) contents {
	if a := notPlain(data); a != nil && !a.IsPending() {
		if extent, err := a.Extent(); err == nil {
			return extent
		}
	}
	resource, _ := userValue(data).(contents)
	return resource
}

func (k *keptObjects) Adopt(data *lua.LUserData) (*lua.LUserData, bool) {
	if keptMemory(data) == nil {
		return nil, false
	}
	if a := notPlain(data); a != nil {
		return k.wrap(bufferClass, a), true
	}
	return k.wrapResource(userValue(data).(gpu.Resource)).(*lua.LUserData), true
}

func (k *keptObjects) Detach(data *lua.LUserData) (*lua.LUserData, bool) {
	resource := keptMemory(data)
	if resource == nil {
		return nil, false
	}
	lease := k.host.devices.LeaseOf(resource.Device())
	detached := vm.NewObject(userValue(data))
	detached.Cache, detached.Data().Metatable = asArray(data), &lua.LUserData{Value: lease}
	return detached.Data(), true
}

func (*keptObjects) Overlap(a, b *lua.LUserData) (some, all bool) {
	some, all = overlapOf(a, b)
	return some, all && notPlain(a) == nil && notPlain(b) == nil
}

func (k *keptObjects) WriteContents(data *lua.LUserData, w io.Writer) error {
	resource := keptMemory(data)
	if a := notPlain(data); a != nil {
		fmt.Fprint(w, a.Layout())
	}
	if k.live.OneRun || resource.Freed() || resource.Device().Err() != nil {
		return nil
	}
	return resource.Save(k.untimed(), w)
}

func (k *keptObjects) Back(data *lua.LUserData) keep.Backup {
	original := keptMemory(data)
	if original.Freed() {
		return backup{}
	}
	if k.backedUp+original.Size() > mostBackedUp {
		return nil
	}
	saved, err := original.Device().Stream().Clone(original)
	if err != nil {
		return nil
	}
	k.backedUp += original.Size()
	return backup{original, saved}
}

// backup is [keep.Backup]. The zero value has nothing to restore.
type backup struct{ original, saved gpu.Resource }

func (b backup) Restore() {
	if b.saved != nil {
		// This fails only if the original was freed or its device is gone, and then the value is made anew.
		_ = b.saved.Device().Stream().Copy(b.original, b.saved)
	}
	b.Discard()
}

func (b backup) Discard() {
	if b.saved != nil {
		b.saved.Free()
	}
}

func (k *keptObjects) Changed(inputs keep.Inputs) string { return k.changedInput(inputs.(*keptInputs)) }

func (*keptObjects) Gone(resources []*lua.LUserData) string {
	closed := func(data *lua.LUserData) bool { return keptMemory(data).Device().Err() != nil }
	alive := func(data *lua.LUserData) bool { return !keptMemory(data).Freed() }
	switch {
	case slices.ContainsFunc(resources, closed):
		return "its device was closed or lost"
	case len(resources) > 0 && !slices.ContainsFunc(resources, alive):
		return "it was freed"
	default:
		return ""
	}
}

func (k *keptObjects) Opaque(v lua.LValue) (string, bool) {
	switch v := v.(type) {
	case *lua.LTable:
		return "namespace", v == k.module
	case *lua.LFunction:
		if vm.IsLibrary(v) {
			return k.NameOf(v), true
		}
	case *lua.LUserData:
		switch object := userValue(v).(type) {
		case *kernel:
			return capturedKernel(object), true
		case *layout.Type:
			return object.Detail(), true
		case interface{ Signature() string }:
			return object.Signature(), true
		}
		return k.ClassName(v), true
	}
	return "", false
}

// capturedKernel is the text that stands for a kernel which a kept function captures. It has the kernel's vector and
// struct types, which the function may use through k:type. It leaves out the code, which matters only if the kernel is run.
func capturedKernel(k *kernel) string {
	var types []string
	for _, argument := range k.Arguments() {
		if t, err := k.Type(argument.Name); err == nil && argument.Kind == spirv.StorageBuffer.String() && t.Kind != layout.KindScalar {
			types = append(types, t.Detail())
		}
	}
	slices.Sort(types)
	var key kernels.Key
	if k.source != nil {
		spec := k.source.Spec()
		spec.Source.Text = ""
		key = spec.Key()
	}
	return fmt.Sprint(key, slices.Compact(types))
}
