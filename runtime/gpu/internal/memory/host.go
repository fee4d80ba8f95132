package memory

import (
	"strings"
	"time"
	"unsafe"
)

// LargeDownload is the size from which a download's host memory should come from [Pool.HostBytes].
const LargeDownload = 32 << 20

// HostBytes returns room for a large download. Faulting in fresh pages takes longer than the download does, so it
// runs Go's collector, which lets a loop of downloads use the same memory again.
func (p *Pool) HostBytes(size int) []byte {
	const huge, faultTimePerMiB = 1 << 30, 50 * time.Microsecond
	switch {
	case p.collector.took > time.Duration(size>>20)*faultTimePerMiB: // collecting would take longer than it saves
	case size >= huge || !p.config.OwnMemory:
		p.collectNow()
	default:
		defer p.startCollection(0) // runs during this download and frees memory for the next, so two are held at once
	}
	data := UnzeroedBytes(size)
	preferHugePages(data)
	return data
}

// UnzeroedBytes returns host memory of unknown contents, since zeroing it would take as long as a download into it.
func UnzeroedBytes(size int) []byte {
	var room strings.Builder // the one way to get such memory from Go
	room.Grow(size + 1)
	room.WriteByte(0)
	return unsafe.Slice(unsafe.StringData(room.String()), size)
}
