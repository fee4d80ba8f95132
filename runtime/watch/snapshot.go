package watch

import (
	"hash/crc64"
	"io"
	"os"
	"time"
)

const (
	// largestRead is the size up to which files are compared by content. Larger ones go by size and time.
	largestRead = 4 << 20
	// largestAtOnce is the size above which a file is taken to be written in pieces, with pauses.
	largestAtOnce = 256 << 10
	// coarsestClock is the longest that a file system's time stamps take to tick.
	coarsestClock = 2 * time.Second
)

// Version is what a file held when it was read.
type Version struct {
	path string
	snapshot
}

// VersionOf looks at a file, which need not exist.
func VersionOf(path string) *Version { return &Version{path, look(path)} }

// Changed tells whether the file now differs.
func (v *Version) Changed() bool { return !v.stillHolds(v.path) && !v.same(look(v.path)) }

// snapshot is what a file held at one moment.
type snapshot struct {
	info  os.FileInfo // nil when there was no such file
	sum   uint64
	taken time.Time
}

func look(path string) snapshot {
	s := snapshot{taken: time.Now(), info: statFile(path)}
	if s.info == nil || s.large() {
		return s
	}
	file, err := os.Open(path)
	if err != nil {
		return snapshot{}
	}
	defer func() { _ = file.Close() }()
	hash := crc64.New(crc64.MakeTable(crc64.ECMA))
	size, err := io.Copy(hash, io.LimitReader(file, largestRead))
	if err != nil || size != s.info.Size() {
		return snapshot{} // caught in the middle of a save, whose events will bring another look
	}
	s.sum = hash.Sum64()
	return s
}

// statFile leaves out pipes and devices: reading one would take the script's input.
func statFile(path string) os.FileInfo {
	info, err := os.Stat(path)
	if err != nil || !info.Mode().IsRegular() {
		return nil
	}
	return info
}

func (s snapshot) large() bool { return s.info.Size() > largestRead }

func (s snapshot) same(other snapshot) bool {
	if s.info == nil || other.info == nil {
		return s.info == other.info
	}
	if s.large() {
		return sameStamp(s.info, other.info)
	}
	return s.info.Size() == other.info.Size() && s.sum == other.sum
}

// stillHolds tells, without reading the file, that it cannot have changed.
func (s snapshot) stillHolds(path string) bool {
	info := statFile(path)
	if s.info == nil || info == nil {
		return s.info == info
	}
	return sameStamp(s.info, info) && s.taken.Sub(info.ModTime()) > coarsestClock
}

// mayBeHalfSaved holds for the states that a save passes through: moved aside, truncated, or still being filled.
func (s snapshot) mayBeHalfSaved(before snapshot) bool {
	return s.info == nil || s.info.Size() == 0 || s.info.Size() > largestAtOnce || before.info != nil && before.info.Size() > largestAtOnce
}

func sameStamp(a, b os.FileInfo) bool {
	return a.Size() == b.Size() && a.ModTime().Equal(b.ModTime()) && os.SameFile(a, b)
}
