//go:build !windows

package shader

import (
	"sync"
	"syscall"

	"github.com/ebitengine/purego"
)

// pthreadAttr has room for any system's pthread_attr_t.
type pthreadAttr [16]uint64

type pthreadCalls struct {
	attrInit, attrDestroy func(*pthreadAttr) int32
	setStackSize          func(*pthreadAttr, uintptr) int32
	create                func(thread *uintptr, attr *pthreadAttr, main, argument uintptr) int32
	detach                func(thread uintptr) int32
}

var pthread = sync.OnceValue(func() (calls pthreadCalls) {
	purego.RegisterLibFunc(&calls.attrInit, purego.RTLD_DEFAULT, "pthread_attr_init")
	purego.RegisterLibFunc(&calls.attrDestroy, purego.RTLD_DEFAULT, "pthread_attr_destroy")
	purego.RegisterLibFunc(&calls.setStackSize, purego.RTLD_DEFAULT, "pthread_attr_setstacksize")
	purego.RegisterLibFunc(&calls.create, purego.RTLD_DEFAULT, "pthread_create")
	purego.RegisterLibFunc(&calls.detach, purego.RTLD_DEFAULT, "pthread_detach")
	return calls
})

func startThread(main, stackSize uintptr) error {
	calls, attr, thread := pthread(), new(pthreadAttr), uintptr(0)
	calls.attrInit(attr)
	defer calls.attrDestroy(attr)
	calls.setStackSize(attr, stackSize)
	if code := calls.create(&thread, attr, main, 0); code != 0 {
		return syscall.Errno(code)
	}
	calls.detach(thread)
	return nil
}
