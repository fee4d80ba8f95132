package gpu_test

import (
	"bytes"
	"testing"

	"github.com/vkscript/vkscript/runtime/gpu"
	"github.com/vkscript/vkscript/runtime/gpu/internal/memory"
)

func TestLargeDownloadsKeepTheirBytes(t *testing.T) {
	d := must(validated(t).Open(gpu.Options{}))
	b := must(d.NewBuffer(gpu.TypeOf[uint8](), []int{memory.LargeDownload}, gpu.BufferOptions{}))
	var last []byte
	for value := range byte(4) {
		ok(d.Stream().Fill(b, value+1))
		data := must(b.Bytes(t.Context()))
		if bytes.Count(data, []byte{value + 1}) != b.Size() || bytes.Count(last, []byte{value}) != len(last) {
			t.Fatalf("download %d or the one before is wrong", value)
		}
		last = data
	}
}

func TestSmallTemporariesCostNoBarrier(t *testing.T) {
	d := must(validated(t).Open(gpu.Options{}))
	scratch := func() *gpu.Buffer {
		return must(d.NewBuffer(gpu.TypeOf[uint8](), []int{1024}, gpu.BufferOptions{Scratch: true}))
	}
	const calls = 20
	result := scratch()
	for range calls {
		temporary := scratch()
		ok(d.Stream().Fill(temporary, 1))
		ok(d.Stream().Copy(result, temporary))
		temporary.Free()
	}
	if barriers := d.Stats().Barriers; barriers != calls {
		t.Errorf("%d calls took %d barriers", calls, barriers)
	}
}
