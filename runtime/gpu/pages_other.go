//go:build !linux

package gpu

func preferHugePages([]byte) {}
