package gpu

import (
	"errors"

	"github.com/vkscript/vkscript/runtime/gpu/internal/errs"
	"github.com/vkscript/vkscript/runtime/internal/vk"
)

// Errors that callers can tell apart with [errors.Is].
var (
	// ErrUnavailable means that the machine lacks a loader, a driver, the chosen device or the validation layer.
	ErrUnavailable = errors.New("not available on this machine")
	// ErrUnsupported means that the device lacks a feature, or that a request is past one of its limits.
	ErrUnsupported = errs.ErrUnsupported
	// ErrOutOfMemory means that memory ran out even after reclaiming what was dropped. Work can go on.
	ErrOutOfMemory = vk.ErrOutOfMemory
	// ErrDeviceLost means that the device will run nothing more. Close it and open it again.
	ErrDeviceLost = vk.ErrDeviceLost
	// ErrClosed means that the device or instance was closed.
	ErrClosed = errors.New("the device is closed")
	// ErrFreed means that an object was used after its Free.
	ErrFreed = errors.New("used after free")
	// ErrHazard means that a command buffer with manual barriers lacks one.
	ErrHazard = errors.New("missing barrier")
	// ErrDeadlock means that a wait can never end; see [SoleSignaller].
	ErrDeadlock = errors.New("the wait can never end")
	// ErrShaderFault means that a shader failed an assertion or a check.
	ErrShaderFault = errors.New("fault in a shader")
	// ErrArgumentsChanged means that a kernel's new code does not take the arguments of its old code.
	ErrArgumentsChanged = errors.New("the shader's arguments changed")
)
