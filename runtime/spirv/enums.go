package spirv

// Storage classes.
const (
	classUniformConstant = 0
	classInput           = 1
	classUniform         = 2
	classWorkgroup       = 4
	classPrivate         = 6
	classFunction        = 7
	classPushConstant    = 9
	classStorageBuffer   = 12
	classPhysical        = 5349
)

// Decorations.
const (
	decorSpecID       = 1
	decorBlock        = 2
	decorBufferBlock  = 3
	decorRowMajor     = 4
	decorArrayStride  = 6
	decorMatrixStride = 7
	decorBuiltIn      = 11
	decorVolatile     = 21
	decorCoherent     = 23
	decorNonWritable  = 24
	decorNonReadable  = 25
	decorBinding      = 33
	decorSet          = 34
	decorOffset       = 35
	decorNonUniform   = 5300
)

// Built-in variables.
const (
	builtInNumWorkgroups        = 24
	builtInWorkgroupSize        = 25
	builtInWorkgroupID          = 26
	builtInLocalInvocationID    = 27
	builtInGlobalInvocationID   = 28
	builtInLocalInvocationIndex = 29
	builtInSubgroupSize         = 36
	builtInNumSubgroups         = 38
	builtInSubgroupID           = 40
	builtInSubgroupInvocationID = 41
)

// Capabilities that decide what the reader or the rewriter does; needs.go lists the rest.
const (
	capShader             = 1
	capFloat16            = 9
	capInt16              = 22
	capInt8               = 39
	capImageQuery         = 50
	capSubgroups          = 61
	capSubgroupArithmetic = 63
	capAddresses          = 5347
)

// Dimensions of images.
const (
	dim1D     = 0
	dim2D     = 1
	dim3D     = 2
	dimCube   = 3
	dimBuffer = 5
)

// Bits of the memory semantics that barriers and atomic operations have.
const (
	semanticsRelease        = 0x4
	semanticsAcquireRelease = 0x8
	semanticsSequential     = 0x10
	semanticsBuffers        = 0x40
	semanticsShared         = 0x100
	semanticsImages         = 0x800
)

// Bits of a loop's control.
const (
	loopUnroll     = 0x1
	loopDontUnroll = 0x2
)

// Single values of other enumerations.
const (
	modelGLCompute    = 5
	modeLocalSize     = 17
	modeLocalSizeID   = 38
	memoryModelVulkan = 3
	languageHLSL      = 5
	scopeDevice       = 1
	scopeWorkgroup    = 2
	scopeSubgroup     = 3
	scopeQueueFamily  = 5
	accessVolatile    = 1
	encodingBFloat16  = 0
)
