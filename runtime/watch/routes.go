package watch

import (
	"os"
	"path/filepath"
	"strings"

	"github.com/fsnotify/fsnotify"
)

// mostLinks ends the walk round a cycle of symbolic links.
const mostLinks = 40

// routes keeps a watch on each folder where a change can alter what a path leads to. Folders are watched,
// not files, because a file's own watch dies when an editor saves by renaming.
type routes struct {
	events  *fsnotify.Watcher
	through map[string][]string    // from an event's name to the paths that it concerns
	folders map[string]os.FileInfo // each watched folder, to notice when another takes its name
}

func newRoutes(events *fsnotify.Watcher) routes {
	return routes{events: events, through: map[string][]string{}, folders: map[string]os.FileInfo{}}
}

func (r *routes) add(path string) {
	for _, stop := range stops(path) {
		folder := filepath.Dir(stop)
		r.through[stop] = append(r.through[stop], path)
		if r.through[folder] == nil {
			r.watch(folder)
		}
		r.through[folder] = append(r.through[folder], path)
	}
}

func (r *routes) watch(folder string) {
	info, err := os.Stat(folder)
	if err != nil {
		return
	}
	if before := r.folders[folder]; before != nil && !os.SameFile(before, info) {
		_ = r.events.Remove(folder) // usually gone already
	}
	r.folders[folder] = info
	_ = r.events.Add(folder) // a folder that cannot be watched is left to the sweep
}

// renew follows every path afresh, since links and folders come and go.
func (r *routes) renew(files map[string]*file) {
	clear(r.through)
	for path := range files {
		r.add(path)
	}
	for folder := range r.folders {
		if r.through[folder] == nil {
			_ = r.events.Remove(folder)
			delete(r.folders, folder)
		}
	}
}

// stops lists each symbolic link on the way to an absolute path, then the file or the first missing name.
func stops(path string) []string {
	var links []string
	at, rest := splitRoot(path)
	for len(rest) > 0 && len(links) < mostLinks {
		at, rest = filepath.Join(at, rest[0]), rest[1:]
		info, err := os.Lstat(at)
		if err != nil {
			break
		}
		if info.Mode()&os.ModeSymlink == 0 {
			continue
		}
		target, err := os.Readlink(at)
		if err != nil {
			break
		}
		links = append(links, at)
		if !filepath.IsAbs(target) {
			target = filepath.Dir(at) + string(filepath.Separator) + target
		}
		root, names := splitRoot(target)
		at, rest = root, append(names, rest...)
	}
	return append(links, at)
}

func splitRoot(path string) (root string, names []string) {
	volume := filepath.VolumeName(path)
	return volume + string(filepath.Separator), strings.Split(filepath.ToSlash(path[len(volume):]), "/")
}

// destination names the file that a write to path lands in, whether or not it exists yet.
func destination(path string) string {
	if real, err := filepath.EvalSymlinks(path); err == nil {
		return real
	}
	if folder := filepath.Dir(path); folder != path {
		return filepath.Join(destination(folder), filepath.Base(path))
	}
	return path
}
