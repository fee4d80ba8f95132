// Package vk is the only package that touches Vulkan. It binds what the runtime uses and holds no policy.
//
// Calls that github.com/goki/vulkan makes safely go through it. It lacks everything after Vulkan 1.0, and may free
// an array of structs while the driver reads it, so the other calls go through the trampolines in this file,
// with the structs of structs.go.
package vk

/*
#include <stdint.h>
typedef uintptr_t P;
typedef uint32_t U;

static uint64_t call(P fn, P a, P b, P c, P d, P e, P f, P g, P h) {
	return ((uint64_t (*)(P, P, P, P, P, P, P, P))fn)(a, b, c, d, e, f, g, h);
}

// Arguments past the eighth go on the stack, where some platforms pack them: these need their exact types.
static void barrier(P fn, P cb, U src, U dst, U nm, P m, U nb, P b, U ni, P i) {
	((void (*)(P, U, U, U, U, P, U, P, U, P))fn)(cb, src, dst, 0, nm, m, nb, b, ni, i);
}

static void wait_events(P fn, P cb, U ne, P e, U src, U dst, U nm, P m, U nb, P b, U ni, P i) {
	((void (*)(P, U, P, U, U, U, P, U, P, U, P))fn)(cb, ne, e, src, dst, nm, m, nb, b, ni, i);
}
*/
import "C"

import (
	"unsafe"

	"github.com/goki/vulkan"

	"github.com/vkscript/vkscript/runtime/internal/dynlib"
)

// proc is a Vulkan function. Its address is zero where the driver lacks it.
type proc struct {
	name    string
	address uintptr
}

// call makes a call without allocating. The pragma keeps what the arguments point to alive and off the stack.
//
//go:uintptrescapes
func (p proc) call(a, b, c, d, e, f uintptr) uint64 {
	return uint64(C.call(C.P(p.address), C.P(a), C.P(b), C.P(c), C.P(d), C.P(e), C.P(f), 0, 0))
}

//go:uintptrescapes
func (p proc) call8(a, b, c, d, e, f, g, h uintptr) uint64 {
	return uint64(C.call(C.P(p.address), C.P(a), C.P(b), C.P(c), C.P(d), C.P(e), C.P(f), C.P(g), C.P(h)))
}

// try makes a call that returns a VkResult.
//
//go:uintptrescapes
func (p proc) try(a, b, c, d, e, f uintptr) (vulkan.Result, error) {
	return attempt(p.name, func() vulkan.Result { return vulkan.Result(int32(p.call(a, b, c, d, e, f))) })
}

// check is try for calls with one way to succeed.
//
//go:uintptrescapes
func (p proc) check(a, b, c, d, e, f uintptr) error {
	_, err := p.try(a, b, c, d, e, f)
	return err
}

// The barrier arrays belong to c, which is on the heap.
func (c *Commands) callBarrier(src, dst uint32, events []Event) {
	m, b, i := C.P(address(c.memoryBarriers)), C.P(address(c.bufferBarriers)), C.P(address(c.imageBarriers))
	nm, nb, ni := C.U(len(c.memoryBarriers)), C.U(len(c.bufferBarriers)), C.U(len(c.imageBarriers))
	if len(events) == 0 {
		C.barrier(C.P(c.fn.CmdPipelineBarrier.address), C.P(c.handle), C.U(src), C.U(dst), nm, m, nb, b, ni, i)
		return
	}
	c.events = append(c.events[:0], events...)
	C.wait_events(C.P(c.fn.CmdWaitEvents.address), C.P(c.handle), C.U(len(events)), C.P(address(c.events)),
		C.U(src), C.U(dst), nm, m, nb, b, ni, i)
}

func address[T any](s []T) uintptr { return uintptr(first(s)) }

func first[T any](s []T) unsafe.Pointer {
	if len(s) == 0 {
		return nil
	}
	return unsafe.Pointer(&s[0])
}

// as converts between this package's handles, which are integers, and goki's, which are C pointers.
func as[To, From any](handle From) To { return *(*To)(unsafe.Pointer(&handle)) }

func cStrings(names []string) []*byte {
	out := make([]*byte, len(names))
	for i, name := range names {
		out[i] = dynlib.CString(name)
	}
	return out
}

// enumerate runs Vulkan's two-call pattern: ask for the count, then for that many copies of blank, filled in.
func enumerate[T any](blank T, ask func(count *uint32, items unsafe.Pointer) error) ([]T, error) {
	var count uint32
	if err := ask(&count, nil); err != nil || count == 0 {
		return nil, err
	}
	items := make([]T, count)
	for i := range items {
		items[i] = blank
	}
	err := ask(&count, first(items))
	return items[:count], err
}
