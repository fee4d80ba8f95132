package gpu

import "testing"

func TestOnlyOldLavapipeEndsLoops(t *testing.T) {
	for driver, want := range map[string]int{
		"llvmpipe Mesa 22.3.6 (LLVM 15.0.6)":          65535,
		"llvmpipe Mesa 24.2.8-1ubuntu1 (LLVM 19.1.1)": 65535,
		"llvmpipe Mesa 25.0.5 (LLVM 20.1.8)":          0,
		"radv Mesa 22.3.6":                            0,
		"NVIDIA 580.65.06":                            0,
	} {
		if got := loopLimit(driver); got != want {
			t.Errorf("%s: got %d, want %d", driver, got, want)
		}
	}
}
