package gpu

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/vkscript/vkscript/runtime/gpu/internal/hardware"
	"github.com/vkscript/vkscript/runtime/gpu/internal/signature"
	"github.com/vkscript/vkscript/runtime/gpu/internal/submit"
	"github.com/vkscript/vkscript/runtime/internal/vk"
	"github.com/vkscript/vkscript/runtime/layout"
	"github.com/vkscript/vkscript/runtime/spirv"
)

// KernelOptions chooses among what a SPIR-V module offers.
type KernelOptions struct {
	// Name is what messages, profiles and debuggers call the kernel.
	Name string
	// Entry is the entry point; "" is the only one, or main.
	Entry string
	// Constants sets specialization constants, by name or by id in decimal, to numbers and bools.
	Constants map[string]any
	// LocalSize, unless all zero, sets the axes that have a specialization id, and must match the others.
	// A zero axis means 1.
	LocalSize [3]uint32
	// SubgroupSize, unless zero, is the size that subgroups must have. They are then full, if the local size allows.
	SubgroupSize int
	// Untyped lets its storage and uniform blocks take buffers of any type, as if each were viewed as raw.
	Untyped bool
	// Vetted says that the kernel is known to have no races. Options.Check then does not watch its shared memory and
	// barriers, which can make it a hundred times slower. Options.CheckRaces still does.
	Vetted bool
}

func (o KernelOptions) choices() signature.Choices {
	return signature.Choices{Entry: o.Entry, Constants: o.Constants, LocalSize: o.LocalSize}
}

// Kernel is a compute shader, ready to dispatch.
type Kernel struct {
	dev     *Device
	name    string
	code    *kernelCode
	omitted []bool // the inputs that some dispatch has left out, because the code at that time did not use them
}

// kernelCode is one version of a kernel.
type kernelCode struct {
	*signature.Signature
	dev       *Device
	name      string
	module    *spirv.Module
	shader    *spirv.Interface
	constants map[uint32]uint64
	subgroup  int
	untyped   bool
	vetted    bool
	unsized   bool // it has an array of descriptors whose length each dispatch gives
	// needsFormats is set if its images declare no format and the device needs one. Each format then gets a pipeline.
	needsFormats bool
	mayWiden     bool // see widen.go
	tiles        tileRule
	shifting     shifting
	plain        *pipeline // the one that most dispatches need, which is compiled at once
	variants     map[variant]*pipeline

	// What the binder remembers of the last dispatch.
	lastNames []named
	fits      []fit // by slot
}

// NewKernel creates a kernel from SPIR-V. A shader that needs what the device lacks gives [ErrUnsupported].
func (d *Device) NewKernel(spirvCode []byte, opts KernelOptions) (*Kernel, error) {
	name := cmp.Or(opts.Name, "the kernel")
	code, err := d.newKernelCode(name, slices.Clone(spirvCode), opts)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	return &Kernel{dev: d, name: name, code: code, omitted: make([]bool, len(code.Slots)+len(code.Members))}, nil
}

func (d *Device) newKernelCode(name string, spirvCode []byte, opts KernelOptions) (*kernelCode, error) {
	module, err := spirv.Parse(spirvCode)
	if err != nil {
		return nil, err
	}
	code := &kernelCode{dev: d, name: name, module: module, subgroup: opts.SubgroupSize, untyped: opts.Untyped, vetted: opts.Vetted}
	code.shader, code.constants, err = opts.choices().Reflect(module)
	if err != nil {
		return nil, err
	}
	code.needsFormats = takeFormatNeeds(code.shader, d.info)
	if err := hardware.CheckNeeds(d.info, module, code.shader, opts.SubgroupSize); err != nil {
		return nil, err
	}
	code.Signature = signature.New(code.shader, d.info)
	code.lastNames, code.fits = make([]named, len(code.Slots)+len(code.Members)), make([]fit, len(code.Slots))
	code.unsized = slices.ContainsFunc(code.Slots, func(s signature.Slot) bool { return s.Used && s.Count == 0 })
	// It is not widened if the caller chose a size, nor under checks, which must see the shader's own groups.
	code.mayWiden = code.shader.Solitary && opts.LocalSize == [3]uint32{} && opts.SubgroupSize == 0 && !d.opts.Check && code.hasRoomForTiling()
	code.tiles = tileRuleFor(d.info)

	if err := d.mu.Enter(); err != nil {
		return nil, err
	}
	defer d.mu.Unlock()
	d.mu.outside.Add(1) // keeps Close waiting until own has been called
	defer d.mu.outside.Done()
	d.mu.Without(func() { code.plain, err = code.newPipeline(pipelineNeeds{wide: code.plainIsWide()}) })
	if err != nil {
		return nil, err
	}
	variants := map[variant]*pipeline{{}: code.plain}
	code.variants = variants
	own(d, code, func() {
		for _, p := range variants {
			d.destroyPipeline(p)
		}
	})
	if err := d.mu.Err(); err != nil || !code.plain.reports() {
		return code, err
	}
	return code, d.reports.open()
}

func (k *Kernel) current() *kernelCode {
	k.dev.mu.Lock()
	defer k.dev.mu.Unlock()
	return k.code
}

// Device returns the device that the kernel runs on.
func (k *Kernel) Device() *Device { return k.dev }

// Name returns the name that the kernel was given.
func (k *Kernel) Name() string { return k.name }

// LocalSize returns the size of a workgroup, as the shader sees it.
func (k *Kernel) LocalSize() [3]uint32 { return k.current().shader.LocalSize }

// Argument describes one thing that a kernel takes: its Name, Kind, Type, Set, Binding, Offset, Count and Access, and
// whether it is Used.
type Argument = signature.Argument

// Arguments is [Kernel.Arguments] for a reflected shader, with no device. The first are those of shader.Bindings.
func Arguments(shader *spirv.Interface) []Argument {
	return signature.WithoutLimits(shader).Arguments()
}

// Arguments describes the kernel's bindings, and then the members that it takes by value.
func (k *Kernel) Arguments() []Argument { return k.current().Arguments() }

// Type returns the type for a buffer that binds to an argument: the element's where the block is one array,
// else the whole block's. For a member of a block of values it is that member's.
func (k *Kernel) Type(name string) (*layout.Type, error) { return k.current().TypeOf(name) }

// Replace makes k run the code of next from now on, also in command buffers that were recorded with it.
// Where the arguments that k has been given would not serve, it returns [ErrArgumentsChanged] and changes nothing.
func (k *Kernel) Replace(next *Kernel) error {
	if next.dev != k.dev {
		return fmt.Errorf("%s belongs to another device", next.name)
	}
	if err := k.dev.mu.Enter(); err != nil {
		return err
	}
	defer k.dev.mu.Unlock()
	if !k.code.SameAs(next.code.Signature) {
		return ErrArgumentsChanged
	}
	for input, omitted := range k.omitted {
		if omitted && next.code.Required(input) {
			return ErrArgumentsChanged
		}
	}
	k.code = next.code
	return nil
}

// Usage is what the driver's code for a kernel takes of the device. It is zero where the driver does not say.
type Usage = submit.Usage

func (d *Device) reportsUsage() bool { return d.info.Features["pipeline_executable_info"] }

// Usage returns what the kernel takes of the device. Asking a driver for this can keep it from using its caches, so
// kernels are compiled that way only while the device is profiled. Any other is compiled once more.
func (k *Kernel) Usage() (Usage, error) {
	d := k.dev
	if err := d.mu.Enter(); err != nil {
		return Usage{}, err
	}
	defer d.mu.Unlock()
	plain := k.code.plain
	if plain.spec.Statistics || !d.reportsUsage() {
		return plain.Usage, nil
	}
	spec := plain.spec
	spec.Statistics = true
	var usage Usage
	var err error
	d.mu.outside.Add(1)
	defer d.mu.outside.Done()
	d.mu.Without(func() {
		var again *vk.Pipeline
		again, usage, err = d.createPipeline(spec)
		if err == nil {
			d.vk.DestroyPipeline(again)
		}
	})
	return usage, err
}

// Constants returns the specialization constants, with the values that they have in this kernel.
func (k *Kernel) Constants() []spirv.Constant { return k.current().allConstants() }

func (c *kernelCode) allConstants() []spirv.Constant {
	list := c.module.Constants()
	for i := range list {
		if bits, given := c.constants[list[i].ID]; given {
			list[i].Bits = bits
		}
	}
	return list
}

// Overlay returns options with the constants and local size of over laid on those of base. A constant that over
// sets is replaced under whichever name, id or axis base gave it.
func (k *Kernel) Overlay(base, over KernelOptions) KernelOptions {
	merged := signature.Overlay(k.current().module, base.choices(), over.choices())
	over.Constants, over.LocalSize = merged.Constants, merged.LocalSize
	return over
}
