package gpu_test

import (
	"testing"

	"github.com/vkscript/vkscript/runtime/gpu"
)

func TestKernelsFilterWhereTheDeviceCannot(t *testing.T) {
	d := must(validated(t).Open(gpu.Options{}))
	k := must(d.NewKernel(compile(`
		layout(binding = 0) uniform sampler3D volume;
		layout(binding = 1) buffer O { vec4 o[]; };
		void main() {
		    o[0] = textureLod(volume, vec3(0.375, 0.5, 0.625), 0);
		    o[1] = textureLod(volume, vec3(0.25), 0.5);
		    o[2] = textureProjLod(volume, vec4(2, 0, 0, 4), 0);
		}`), gpu.KernelOptions{}))
	volume := must(d.NewImage(must(gpu.ParseFormat("rg32f")), []int{2, 2, 2}, gpu.ImageOptions{Levels: gpu.AllLevels}))
	volume.ForgetLinearFiltering()
	ok(d.Stream().Fill(volume, 8))
	ok(d.Stream().Write(volume, 0, []float32{0, 1, 4, 1, 0, 3, 4, 3, 16, 1, 20, 1, 16, 3, 20, 3}))
	o := floats(d, 12)
	ok(d.Stream().Dispatch(k, gpu.Threads(1), gpu.Args{"volume": volume, "o": o}))
	expectFloats(t, o, 13, 2, 0, 1, 4, 4.5, 0, 1, 2, 1, 0, 1)
}
