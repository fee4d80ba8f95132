// Package cache keeps results that are costly to make, such as SPIR-V and pipelines, on disk.
//
// Any number of processes may share a folder. The cache never fails: a damaged entry is a miss, and one that
// cannot be written is dropped. Entries are written in place and never synced, since their checksums expose
// whatever a kill, a full disk, a crash of the machine or a second writer leaves of them.
package cache

import (
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"hash/crc32"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

const (
	defaultLimit = 256 << 20
	suffix       = ".cache"
	// blockSize is the least that a file takes on disk.
	blockSize = 4096
	// touchInterval is how old an entry's time may be before a hit renews it.
	touchInterval = time.Hour
)

// Key names an entry by a hash of everything that shapes it.
type Key [sha256.Size]byte

// NewKey hashes parts. Their boundaries count: ("ab", "c") and ("a", "bc") are different keys.
func NewKey(parts ...string) Key {
	hash := sha256.New()
	var length [8]byte
	for _, part := range parts {
		binary.LittleEndian.PutUint64(length[:], uint64(len(part)))
		hash.Write(length[:])
		hash.Write([]byte(part))
	}
	return Key(hash.Sum(nil))
}

// Cache is a folder of entries, held to about 256 MiB by dropping those unused for longest.
// It is safe for concurrent use. A nil *Cache keeps nothing.
type Cache struct {
	dir   string
	limit int64
}

// Default returns the cache in $VKSCRIPT_CACHE, else in the user's cache folder, or nil if there is neither.
func Default() *Cache {
	if dir := os.Getenv("VKSCRIPT_CACHE"); dir != "" {
		return At(dir)
	}
	base, err := os.UserCacheDir()
	if err != nil {
		return nil
	}
	return At(filepath.Join(base, "vkscript"))
}

// At returns the cache in dir, which is created by the first Put.
func At(dir string) *Cache {
	if absolute, err := filepath.Abs(dir); err == nil {
		dir = absolute
	}
	return &Cache{dir: dir, limit: defaultLimit}
}

// Dir returns the cache's folder, or "" for a nil cache.
func (c *Cache) Dir() string {
	if c == nil {
		return ""
	}
	return c.dir
}

// Get returns the data stored under key. The caller owns it.
func (c *Cache) Get(key Key) ([]byte, bool) {
	if c == nil {
		return nil, false
	}
	path := c.path(key)
	info, err := os.Stat(path)
	if err != nil || !info.Mode().IsRegular() || info.Size() > c.limit {
		return nil, false
	}
	stored, err := os.ReadFile(path)
	if err != nil || len(stored) < crc32.Size {
		return nil, false
	}
	end := len(stored) - crc32.Size
	if binary.LittleEndian.Uint32(stored[end:]) != checksum(key, stored[:end]) {
		return nil, false
	}
	if now := time.Now(); now.Sub(info.ModTime()) > touchInterval {
		_ = os.Chtimes(path, now, now)
	}
	return stored[:end:end], true
}

// Put stores data under key, replacing what was there.
func (c *Cache) Put(key Key, data []byte) {
	size := onDisk(int64(len(data) + crc32.Size))
	if c == nil || size > c.limit/2 || os.MkdirAll(c.dir, 0o777) != nil {
		return
	}
	// Trim about once for each sixteenth of the limit that is written. Processes share no counter, so dice decide.
	if rand.Int64N(c.limit/16) < size {
		c.trim(c.limit - c.limit/8 - size)
	}
	// Processes that start together write the same entry. If the file were emptied first, a reader could find it cut short.
	file, err := os.OpenFile(c.path(key), os.O_WRONLY|os.O_CREATE, 0o666)
	if err != nil {
		return
	}
	written, _ := file.Write(binary.LittleEndian.AppendUint32(slices.Clip(data), checksum(key, data)))
	_ = file.Truncate(int64(written))
	_ = file.Close()
}

func (c *Cache) path(key Key) string {
	return filepath.Join(c.dir, hex.EncodeToString(key[:])+suffix)
}

// checksum covers the key too, so that an entry under the wrong name is a miss.
func checksum(key Key, data []byte) uint32 {
	return crc32.Update(crc32.ChecksumIEEE(key[:]), crc32.IEEETable, data)
}

func onDisk(size int64) int64 {
	return (size/blockSize + 1) * blockSize
}

// trim removes the oldest entries until the rest fit in budget. The folder may hold the user's files too,
// so it touches only names of its own making.
func (c *Cache) trim(budget int64) {
	listing, _ := os.ReadDir(c.dir)
	var entries []os.FileInfo
	for _, file := range listing {
		if info, err := file.Info(); err == nil && isEntry(file.Name()) {
			entries = append(entries, info)
		}
	}
	slices.SortFunc(entries, func(a, b os.FileInfo) int { return b.ModTime().Compare(a.ModTime()) })
	for _, entry := range entries {
		budget -= onDisk(entry.Size())
		if budget < 0 {
			_ = os.Remove(filepath.Join(c.dir, entry.Name()))
		}
	}
}

func isEntry(name string) bool {
	digits, found := strings.CutSuffix(name, suffix)
	key, err := hex.DecodeString(digits)
	return found && err == nil && len(key) == len(Key{})
}
