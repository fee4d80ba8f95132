package array_test

import (
	"context"
	"fmt"

	"github.com/vkscript/vkscript/runtime/array"
	"github.com/vkscript/vkscript/runtime/gpu"
)

// must and ok stand in for a program's own handling of errors.
func must[T any](value T, err error) T {
	ok(err)
	return value
}

func ok(err error) {
	if err != nil {
		panic(err)
	}
}

func Example() {
	ctx := context.Background()
	device := must(gpu.Open(gpu.Options{}))
	defer func() { ok(device.Close(ctx)) }()
	lib := array.New(device, nil)

	x := array.Of(must(gpu.Upload(device, []float32{1, 2, 3})))
	backwards := must(x.Narrow(0, 2, 3, -1))
	y := must(lib.Map("x * scale + i", array.Args{"x": backwards, "scale": 10}, array.MapOptions{}))
	fmt.Println(must(gpu.Download[float32](ctx, must(lib.Plain(y)))))
	// Output: [30 21 12]
}

// Each row's shares of its sum, in one dispatch.
func ExampleLibrary_Fuse() {
	ctx := context.Background()
	device := must(gpu.Open(gpu.Options{}))
	defer func() { ok(device.Close(ctx)) }()
	lib := array.New(device, nil)
	x := must(lib.Reshape(array.Of(must(gpu.Upload(device, []float32{1, 3, 2, 2}))), 2, 2))

	shares := must(lib.Fuse(func(lib array.Library) ([]*array.Array, error) {
		sums := must(lib.Reduce(x, array.Sum, array.ReduceOptions{Axes: []int{1}, KeepDims: true}))
		shares, err := lib.Apply("/", x, sums)
		return []*array.Array{shares}, err
	}))[0]
	fmt.Println(must(gpu.Download[float32](ctx, must(lib.Plain(shares)))))
	// Output: [0.25 0.75 0.5 0.5]
}
