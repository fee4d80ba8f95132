package luabind

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"github.com/vkscript/vkscript/runtime/gpu"
	"github.com/vkscript/vkscript/runtime/shader"
)

// kernelSpec is all that shapes a kernel.
type kernelSpec struct {
	source  shader.Source
	compile shader.Options
	kernel  gpu.KernelOptions
}

// key leaves out the line of an inline shader, which changes only messages. fmt prints maps in order of key.
func (s *kernelSpec) key() string {
	return fmt.Sprintf("%q %q %q %#v %q %v %d %v %q %v %s", s.source.Path, s.compile.Defines, s.compile.Include, s.kernel.Constants,
		s.kernel.Entry, s.kernel.LocalSize, s.kernel.SubgroupSize, s.kernel.Untyped, s.kernel.Name, s.source.Inline, s.source.Text)
}

// name is the one that the script gave, or else the file's, with the line for an inline shader.
func (s *kernelSpec) name() string {
	switch file := filepath.Base(s.source.Path); {
	case s.kernel.Name != "":
		return s.kernel.Name
	case s.source.Line > 0:
		return gpu.Site{File: file, Line: s.source.Line}.String()
	default:
		return file
	}
}

type sourceKey struct {
	device *gpu.Device
	spec   string
}

// Source is a shader under one set of options, and its kernel on one device.
type Source struct {
	host   *Host
	device *gpu.Device

	users int // open scripts that have it; guarded by host.mu

	mu     sync.Mutex
	spec   kernelSpec
	kernel *gpu.Kernel
	files  fileStamps // as the kernel was compiled from them, or as they failed where there is none
	wanted []string   // the files of the last compile, whether it worked or not
}

// fileStamps has the hash of each file's contents; that of a missing file is zero.
type fileStamps map[string][sha256.Size]byte

func stamp(paths ...string) fileStamps {
	stamps := fileStamps{}
	for _, path := range paths {
		stamps[path] = [sha256.Size]byte{}
		if data, err := os.ReadFile(path); err == nil {
			stamps[path] = sha256.Sum256(data)
		}
	}
	return stamps
}

func (f fileStamps) changed() bool { return !maps.Equal(f, stamp(slices.Collect(maps.Keys(f))...)) }

// Sources returns the shaders that open scripts have loaded.
func (h *Host) Sources() []*Source {
	h.mu.Lock()
	defer h.mu.Unlock()
	return slices.DeleteFunc(slices.Collect(maps.Values(h.sources)), func(s *Source) bool { return s.users == 0 })
}

// ForgetUnusedSources drops the kernels that no open script has. Until then a later script finds them ready.
func (h *Host) ForgetUnusedSources() {
	h.mu.Lock()
	defer h.mu.Unlock()
	maps.DeleteFunc(h.sources, func(_ sourceKey, s *Source) bool { return s.users == 0 })
}

// sourceFor returns the one entry for a shader. Hot reload follows it until the holder, if there is one, is closed.
func (h *Host) sourceFor(device *gpu.Device, spec kernelSpec, holder *Script) *Source {
	key := sourceKey{device, spec.key()}
	h.mu.Lock()
	defer h.mu.Unlock()
	source := h.sources[key]
	if source == nil {
		source = &Source{host: h, device: device, spec: spec}
		h.sources[key] = source
	}
	if holder == nil {
		return source
	}
	if _, held := holder.sources[source]; !held {
		holder.sources[source] = nil
		source.users++
	}
	return source
}

// loadSource returns a shader's kernel, and tells hot reload of its files.
func (s *Script) loadSource(device *gpu.Device, spec kernelSpec) (*Source, *gpu.Kernel, error) {
	source, l := s.host.sourceFor(device, spec, s), s.live
	// A loop that names its shader in every frame gets edits by the swap, and so outlives a broken save.
	if kernel := s.sources[source]; kernel != nil && l.inFrame && l.Reloads != nil && l.Reloads(source.Files()) {
		return source, kernel, nil
	}
	if path, err := filepath.Abs(spec.source.Path); err == nil && !spec.source.Inline {
		s.opts.OnShaderFile(path)
	}
	kernel, err := source.load(s.VM.Context(), spec)
	for _, path := range source.Files() {
		s.opts.OnShaderFile(path)
	}
	s.sources[source] = kernel
	return source, kernel, err
}

// FollowArguments makes the script's kernels take on new code even where its arguments have changed. That suits
// a prompt, where the next call is yet to be written. Recorded command buffers keep the old code.
func (s *Script) FollowArguments() {
	for source, held := range s.sources {
		source.mu.Lock()
		if held != nil && held != source.kernel {
			s.live.successors[held], s.sources[source] = source.kernel, source.kernel
		}
		source.mu.Unlock()
	}
}

// latest moves a kernel on to what FollowArguments has put in its place.
func (s *Script) latest(k *kernel) *kernel {
	for successors := s.live.successors; len(successors) > 0 && successors[k.Kernel] != nil; {
		k.Kernel = successors[k.Kernel]
	}
	return k
}

func (s *Script) releaseSources() {
	s.host.mu.Lock()
	defer s.host.mu.Unlock()
	for source := range s.sources {
		source.users--
	}
	clear(s.sources)
}

// Files returns the absolute paths that the last compile read, or looked for and missed.
func (s *Source) Files() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.wanted
}

// inlineText is "" for a file, and for the library's shaders, which stand on no line of the user's.
func (s *Source) inlineText() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.spec.source.Line == 0 {
		return ""
	}
	return s.spec.source.Text
}

// stamps describes the files that the kernel was compiled from.
func (s *Source) stamps() fileStamps {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.files
}

// Stale tells whether the files differ from those that the kernel was compiled from.
func (s *Source) Stale() bool { return s.stamps().changed() }

// load returns the kernel, compiled anew if a file or the line of an inline shader has changed.
func (s *Source) load(ctx context.Context, spec kernelSpec) (*gpu.Kernel, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.kernel != nil && s.spec.source.Line == spec.source.Line && !s.files.changed() {
		return s.kernel, nil
	}
	previous := s.spec
	s.spec = spec
	kernel, files, err := s.compile(ctx)
	if err != nil {
		if s.spec = previous; s.kernel == nil {
			s.files = stamp(s.wanted...)
		}
		return nil, err
	}
	s.kernel, s.files = kernel, files
	return kernel, nil
}

func (s *Source) compile(ctx context.Context) (*gpu.Kernel, fileStamps, error) {
	// Files are stamped before they are compiled where they are known, so that an edit in between is not missed.
	files := stamp(s.wanted...)
	if path, err := filepath.Abs(s.spec.source.Path); err == nil && !s.spec.source.Inline && len(files) == 0 {
		files = stamp(path)
	}
	options := s.spec.compile
	options.Vulkan, options.Entry, options.LocalSize = s.device.Info().VulkanMinor(), s.spec.kernel.Entry, s.spec.kernel.LocalSize
	result, err := s.host.compiler.Compile(ctx, s.spec.source, options)
	if s.wanted = result.Files; err != nil {
		return nil, nil, err
	}
	if result.Compiled {
		s.host.compiles.Add(1)
	}
	maps.DeleteFunc(files, func(path string, _ [sha256.Size]byte) bool { return !slices.Contains(result.Files, path) })
	for _, path := range result.Files {
		if _, stamped := files[path]; !stamped {
			maps.Copy(files, stamp(path))
		}
	}
	named := s.spec.kernel
	named.Name = s.spec.name()
	kernel, err := s.device.NewKernel(result.SPIRV, named)
	return kernel, files, err
}

// Recompile compiles the source as its files are now, on any goroutine. Calling apply then swaps the new code into
// the kernel that scripts hold. If that returns [gpu.ErrArgumentsChanged] they keep the old code, and only scripts
// that load the shader afterwards get the new.
func (s *Source) Recompile(ctx context.Context) (apply func() error, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	next, files, err := s.compile(ctx)
	if err != nil && s.kernel == nil { // it never worked, and the script does without it
		s.files = stamp(s.wanted...)
		return func() error { return nil }, nil
	} else if err != nil {
		return nil, err
	}
	return func() error {
		s.mu.Lock()
		defer s.mu.Unlock()
		err := gpu.ErrArgumentsChanged
		if s.kernel != nil {
			err = s.kernel.Replace(next)
		}
		if errors.Is(err, gpu.ErrArgumentsChanged) {
			s.kernel = next
		}
		s.files = files
		return err
	}, nil
}
