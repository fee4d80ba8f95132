package gpu

import (
	"bytes"
	"runtime"
	"testing"

	"github.com/vkscript/vkscript/runtime/layout"
)

func openForTest(t *testing.T) *Device {
	d, err := Open(Options{})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = d.Close(t.Context()) })
	return d
}

func bytesOn(t *testing.T, d *Device, size int, opts BufferOptions) *Buffer {
	b, err := d.NewBuffer(layout.Of(layout.U8), []int{size}, opts)
	if err != nil {
		t.Fatal(err)
	}
	return b
}

// A card's pool collects beside the program, which must bound the garbage and spare what is in use all the same.
func TestCollectingAhead(t *testing.T) {
	const size = 4 << 20
	d := openForTest(t)
	d.pool.ownMemory, d.pool.limit = true, 16*size
	kept := map[byte]*Buffer{}
	for i := range 500 {
		b := bytesOn(t, d, size, BufferOptions{})
		if err := d.main.Set(b, 7, i%251); err != nil {
			t.Fatal(err)
		}
		if i%100 == 0 {
			kept[byte(i%251)] = b
		}
		if live := d.pool.liveBytes; live > d.pool.limit+(len(kept)+2)*size {
			t.Fatalf("%d buffers are live after %d were made and %d kept", live/size, i+1, len(kept))
		}
	}
	for want, b := range kept {
		if data, err := b.Bytes(t.Context()); err != nil || data[7] != want || bytes.Count(data, []byte{0}) < size-1 {
			t.Errorf("the buffer with %d has changed: %v", want, err)
		}
	}
}

func TestLargeDownloadsKeepTheirBytesWhileCollecting(t *testing.T) {
	const size = 32 << 20
	d := openForTest(t)
	d.pool.ownMemory = true
	b := bytesOn(t, d, size, BufferOptions{})
	var last []byte
	for value := range byte(5) {
		err := d.main.Fill(b, value+1)
		data, readErr := b.Bytes(t.Context())
		if err != nil || readErr != nil || bytes.Count(data, []byte{value + 1}) != size || bytes.Count(last, []byte{value}) != len(last) {
			t.Fatalf("download %d or the one before is wrong: %v, %v", value, err, readErr)
		}
		last = data
	}
}

func TestSmallTemporariesTakeTurns(t *testing.T) {
	d := openForTest(t)
	result := bytesOn(t, d, 1024, BufferOptions{Scratch: true})
	seen := map[*allocation]bool{}
	const calls = 20
	for range calls {
		temporary := bytesOn(t, d, 1024, BufferOptions{Scratch: true})
		if d.main.Fill(temporary, 1) != nil || d.main.Copy(result, temporary) != nil {
			t.Fatal("a command failed")
		}
		seen[temporary.allocation] = true
		temporary.Free()
	}
	if barriers := d.Stats().Barriers; barriers != calls || len(seen) != 2 {
		t.Errorf("%d calls took %d barriers and %d allocations", calls, barriers, len(seen))
	}
	runtime.KeepAlive(result)
}
