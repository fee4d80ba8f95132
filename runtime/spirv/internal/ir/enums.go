package ir

// Storage classes.
const (
	ClassUniformConstant = 0
	ClassInput           = 1
	ClassUniform         = 2
	ClassWorkgroup       = 4
	ClassPrivate         = 6
	ClassFunction        = 7
	ClassPushConstant    = 9
	ClassStorageBuffer   = 12
	ClassPhysical        = 5349
)

// Decorations.
const (
	DecorSpecID       = 1
	DecorBlock        = 2
	DecorBufferBlock  = 3
	DecorRowMajor     = 4
	DecorArrayStride  = 6
	DecorMatrixStride = 7
	DecorBuiltIn      = 11
	DecorVolatile     = 21
	DecorCoherent     = 23
	DecorNonWritable  = 24
	DecorNonReadable  = 25
	DecorBinding      = 33
	DecorSet          = 34
	DecorOffset       = 35
	DecorNonUniform   = 5300
)

// Built-in variables.
const (
	BuiltInNumWorkgroups        = 24
	BuiltInWorkgroupSize        = 25
	BuiltInWorkgroupID          = 26
	BuiltInLocalInvocationID    = 27
	BuiltInGlobalInvocationID   = 28
	BuiltInLocalInvocationIndex = 29
	BuiltInSubgroupSize         = 36
	BuiltInNumSubgroups         = 38
	BuiltInSubgroupID           = 40
	BuiltInSubgroupInvocationID = 41
)

// Capabilities that decide what the reader or the rewriter does; needs.go lists the rest.
const (
	CapShader             = 1
	CapFloat16            = 9
	CapInt16              = 22
	CapInt8               = 39
	CapImageQuery         = 50
	CapSubgroups          = 61
	CapSubgroupArithmetic = 63
	CapAddresses          = 5347
	CapDotProductInputAll = 6016
	CapDotProduct         = 6019
)

// Dimensions of images.
const (
	Dim1D     = 0
	Dim2D     = 1
	Dim3D     = 2
	DimCube   = 3
	DimBuffer = 5
)

// Bits of the memory semantics that barriers and atomic operations have.
const (
	SemanticsAcquire        = 0x2
	SemanticsRelease        = 0x4
	SemanticsAcquireRelease = 0x8
	SemanticsSequential     = 0x10
	SemanticsBuffers        = 0x40
	SemanticsShared         = 0x100
	SemanticsImages         = 0x800
)

// Bits of a loop's control.
const (
	LoopUnroll     = 0x1
	LoopDontUnroll = 0x2
)

// Single values of other enumerations.
const (
	ModelGLCompute    = 5
	ModeLocalSize     = 17
	ModeLocalSizeID   = 38
	MemoryModelVulkan = 3
	LanguageHLSL      = 5
	ScopeDevice       = 1
	ScopeWorkgroup    = 2
	ScopeSubgroup     = 3
	ScopeQueueFamily  = 5
	AccessVolatile    = 1
	EncodingBFloat16  = 0
)
