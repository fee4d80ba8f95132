package spirv

import "github.com/vkscript/vkscript/runtime/layout"

// Interface is what one entry point takes and needs, under one choice of specialization constants.
type Interface struct {
	Entry           string
	LocalSize       [3]uint32
	Bindings        []Binding // sorted by set and binding; one for each slot
	Samplings       []Sampling
	Push            *Block // nil without push constants
	SharedBytes     int
	Needs           []Need
	UsesAddresses   bool // it may reach buffers that are not bound
	StoresAddresses bool // it may write an address into a buffer
	// Solitary is set where a group has one thread, which cannot tell what runs beside it. See [Module.Widened].
	Solitary bool
	// ReadsID is set where a thread can tell which one it is.
	ReadsID bool
}

// Need is something that a shader asks of the device beyond Vulkan 1.1.
type Need struct {
	Capability string
	// AnyOf lists features of which one suffices, by Vulkan's names in snake_case, or an extension's name
	// where there is no feature. It is empty for a capability that this package does not know.
	AnyOf []string
}

// BindingKind is a type of descriptor.
type BindingKind uint8

// The kinds of binding.
const (
	StorageBuffer BindingKind = iota
	UniformBuffer
	StorageImage
	SampledImage
	CombinedImageSampler
	Sampler
	StorageTexelBuffer
	UniformTexelBuffer
)

// String names the kind as messages do.
func (k BindingKind) String() string {
	return [...]string{
		"storage buffer", "uniform buffer", "storage image", "sampled image", "combined image sampler",
		"sampler", "storage texel buffer", "uniform texel buffer",
	}[k]
}

// Binding is one slot of a descriptor set.
type Binding struct {
	Set, Binding uint32
	Kind         BindingKind
	IsArray      bool
	Count        int // descriptors: 1 without an array, 0 for an array without a length

	// What the entry point does, through every function it calls. A binding whose size alone is asked is only Used.
	Used, Reads, Writes bool

	Blocks []Block // one for each variable on the slot
	Image  Image   // of images and texel buffers
}

// Block is a variable that the host provides. An image or sampler has only Name and Used.
type Block struct {
	Name       string // of the instance; may be empty
	TypeName   string // may be empty
	Type       *layout.Type
	Used       bool
	UsedFields []bool // for each of Type.Fields
}

// Image is what a shader expects of an image or texel buffer.
type Image struct {
	Dims                        int // 1 for a texel buffer, 2 for a cube
	Arrayed, Multisampled, Cube bool
	Format                      string        // as GLSL names it; empty where the shader takes any
	Scalar                      layout.Scalar // of the components that the shader sees
}

// imageFormats is indexed by SPIR-V's Image Format.
var imageFormats = [...]string{
	"", "rgba32f", "rgba16f", "r32f", "rgba8", "rgba8_snorm", "rg32f", "rg16f", "r11f_g11f_b10f", "r16f",
	"rgba16", "rgb10_a2", "rg16", "rg8", "r16", "r8", "rgba16_snorm", "rg16_snorm", "rg8_snorm", "r16_snorm",
	"r8_snorm", "rgba32i", "rgba16i", "rgba8i", "r32i", "rg32i", "rg16i", "rg8i", "r16i", "r8i",
	"rgba32ui", "rgba16ui", "rgba8ui", "r32ui", "rgb10_a2ui", "rg32ui", "rg16ui", "rg8ui", "r16ui", "r8ui",
	"r64ui", "r64i",
}
