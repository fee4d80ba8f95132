package memory

import (
	"syscall"
	"unsafe"
)

// preferHugePages is for megabytes that are about to be written for the first time, which then take fewer faults.
func preferHugePages(data []byte) {
	const hugePage = 2 << 20
	data = data[-uintptr(unsafe.Pointer(&data[0]))%hugePage:]
	_ = syscall.Madvise(data[:len(data)/hugePage*hugePage], syscall.MADV_HUGEPAGE) // only advice
}
