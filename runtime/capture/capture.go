// Package capture records a device's work in RenderDoc, through the API of the library that RenderDoc injects.
package capture

import (
	"cmp"
	"context"
	"errors"
	"runtime"
	"unsafe"

	"github.com/ebitengine/purego"

	"github.com/vkscript/vkscript/runtime/gpu"
	"github.com/vkscript/vkscript/runtime/internal/dynlib"
)

// ErrAbsent means that RenderDoc is not in the process.
var ErrAbsent = errors.New("RenderDoc did not launch this program; start it from RenderDoc, or as: renderdoccmd capture -w vkscript run FILE")

// apiVersion is 1.1.2, the oldest whose table has all that is used here.
const apiVersion = 10102

// api is RENDERDOC_API_1_1_2, a table of C functions.
type api struct {
	_                                                    [13]uintptr
	getNumCaptures, getCapture                           uintptr
	_                                                    [4]uintptr
	startFrameCapture, isFrameCapturing, endFrameCapture uintptr
}

func findAPI() (*api, error) {
	name := "librenderdoc.so"
	if runtime.GOOS == "windows" {
		name = "renderdoc.dll"
	}
	library, loaded := dynlib.Loaded(name)
	if !loaded {
		return nil, ErrAbsent
	}
	getAPI, err := library.Symbol("RENDERDOC_GetAPI")
	if err != nil {
		return nil, err
	}
	var table *api
	ok, _, _ := purego.SyscallN(getAPI, apiVersion, uintptr(unsafe.Pointer(&table)))
	if int32(ok) != 1 {
		return nil, errors.New("this RenderDoc is too old: it lacks version 1.1.2 of the API")
	}
	return table, nil
}

// Run captures what work gives to the device, and returns the path of the capture. One whose work fails is kept too.
func Run(ctx context.Context, device *gpu.Device, work func() error) (path string, err error) {
	renderDoc, err := findAPI()
	if err != nil {
		return "", err
	}
	if renderDoc.isCapturing() {
		return "", errors.New("a capture is already running")
	}
	if err := device.FinishStarted(ctx); err != nil {
		return "", err
	}
	// RenderDoc knows a Vulkan instance by the dispatch table that its handle points to.
	handle := device.Handles().Instance
	instance := **(**uintptr)(unsafe.Pointer(&handle))
	purego.SyscallN(renderDoc.startFrameCapture, instance, 0)
	if !renderDoc.isCapturing() {
		return "", errors.New("RenderDoc is loaded, but its Vulkan layer is not; see renderdoccmd vulkanlayer --explain")
	}
	err = cmp.Or(work(), device.FinishStarted(ctx))
	ok, _, _ := purego.SyscallN(renderDoc.endFrameCapture, instance, 0)
	if uint32(ok) != 1 {
		return "", cmp.Or(err, errors.New("RenderDoc could not finish the capture; its log says why"))
	}
	return renderDoc.lastPath(), err
}

func (a *api) isCapturing() bool {
	capturing, _, _ := purego.SyscallN(a.isFrameCapturing)
	return uint32(capturing) == 1
}

func (a *api) lastPath() string {
	count, _, _ := purego.SyscallN(a.getNumCaptures)
	last, length := uintptr(uint32(count)-1), uint32(1) // with the final zero
	purego.SyscallN(a.getCapture, last, 0, uintptr(unsafe.Pointer(&length)), 0)
	path := make([]byte, length)
	purego.SyscallN(a.getCapture, last, uintptr(unsafe.Pointer(&path[0])), 0, 0)
	return string(path[:length-1])
}
