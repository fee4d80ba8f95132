package shader

import "golang.org/x/sys/windows"

var createThread = windows.NewLazySystemDLL("kernel32.dll").NewProc("CreateThread")

func startThread(main, stackSize uintptr) error {
	const sizeIsReservation = 0x10000 // STACK_SIZE_PARAM_IS_A_RESERVATION
	thread, _, err := createThread.Call(0, stackSize, main, 0, sizeIsReservation, 0)
	if thread == 0 {
		return err
	}
	_ = windows.CloseHandle(windows.Handle(thread)) // the thread runs on
	return nil
}
