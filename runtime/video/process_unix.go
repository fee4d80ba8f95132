//go:build unix

package video

import "syscall"

// apartFromCtrlC lets ffmpeg finish the file when Ctrl-C ends the loop that feeds it.
func apartFromCtrlC() *syscall.SysProcAttr { return &syscall.SysProcAttr{Setpgid: true} }
