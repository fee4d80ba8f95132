package shader

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/vkscript/vkscript/runtime/shader/internal/remote"
	"github.com/vkscript/vkscript/runtime/spirv"
)

const (
	packD3D     = "d3d"
	columnMajor = "-matrix-layout-column-major"
)

// The positions of ISlangBlob's methods.
const (
	blobRelease = 2
	blobPointer = 3
	blobSize    = 4
)

// slang compiles Slang and HLSL. It uses the library that slangc comes with, which stays warm, and slangc itself
// only where that does not load. Both take the same arguments.
type slang struct {
	found   func() slangFiles
	library func() slangLibrary
}

type slangFiles struct {
	program, library string // either may be ""
	identity         string
}

type slangLibrary struct {
	*remote.Library // nil if there is none that loads
	version         string
}

var errNoSlang = fmt.Errorf("%w for Slang: run `make compilers` in vkscript's clone, or put slangc on PATH (it is in the Vulkan SDK)", ErrNoCompiler)

func newSlang() *slang {
	s := &slang{found: sync.OnceValue(findSlang)}
	s.library = sync.OnceValue(func() slangLibrary { return loadSlang(s.found()) })
	return s
}

var slangLibraryName = lazyPattern(`^(lib)?slang(-compiler)?\.(so[.\d]*|dll|dylib)$`)

func findSlang() (found slangFiles) {
	if isDisabled("slang") {
		return found
	}
	found.program = findProgram("slangc")
	actual, err := filepath.EvalSymlinks(found.program)
	if found.program == "" || err != nil {
		return found
	}
	for _, dir := range []string{filepath.Dir(actual), filepath.Join(filepath.Dir(actual), "..", "lib")} {
		entries, _ := os.ReadDir(dir) // sorted, so libslang-compiler comes before libslang, its older name
		if i := slices.IndexFunc(entries, func(e os.DirEntry) bool { return slangLibraryName().MatchString(e.Name()) }); i >= 0 {
			found.library = filepath.Join(dir, entries[i].Name())
			break
		}
	}
	program, _ := fileIdentity(found.program)
	library, _ := fileIdentity(found.library)
	found.identity = program + library
	return found
}

func loadSlang(found slangFiles) (loaded slangLibrary) {
	if found.library == "" || isDisabled("libslang") {
		return loaded
	}
	library := remote.Shared(found.identity, remote.Library{Path: found.library, Required: []string{
		"spGetBuildTagString", "spCreateSession", "spCreateCompileRequest", "spDestroyCompileRequest",
		"spProcessCommandLineArguments", "spCompile", "spGetDiagnosticOutput", "spGetTargetCodeBlob",
	}})
	ctx, cancel := context.WithTimeout(context.Background(), defaultTimeout)
	defer cancel()
	_ = library.Use(ctx, func(p *remote.Process) error { // where this fails, slangc does the work
		b := p.NewBatch()
		b.SendText(b.Call("spGetBuildTagString"))
		replies, err := p.Run(ctx, b)
		if err == nil {
			loaded = slangLibrary{library, string(replies[0])}
		}
		return err
	})
	return loaded
}

func (s *slang) installed() bool { return s.found().program != "" }

func (s *slang) describe() Description {
	switch {
	case !s.installed():
		return Description{Problems: []string{errNoSlang.Error()}}
	case s.library().Library == nil:
		return describeProgram("slangc", s.found().program, "-v")
	default:
		return Description{Kind: "libslang", Path: s.found().library, Version: s.library().version}
	}
}

func (s *slang) warm(ctx context.Context) {
	if s.library().Library == nil {
		return
	}
	const sample = "RWStructuredBuffer<float> y; [numthreads(1, 1, 1)] void main(uint i : SV_DispatchThreadID) { y[i] += 1; }"
	_ = inTempFolder([]string{sample}, func(dir string) error {
		_, _, err := s.run(ctx, append(slangArguments(Options{}), "-lang", "slang", filepath.Join(dir, textName(0))))
		return err
	})
}

// slangArguments are those that both languages take. Optimizing would strip names. Slang raises the version of
// SPIR-V where a shader needs that, and older drivers fail on what it writes for later ones.
func slangArguments(options Options) []string {
	arguments := []string{
		"-target", "spirv", "-profile", "spirv_1_3", "-O0", "-g1", "-fvk-use-entrypoint-name", columnMajor,
	}
	if options.Packing == packD3D {
		arguments = append(arguments, "-fvk-use-dx-layout")
	}
	return arguments
}

const (
	nothingMarked = "contains no exported symbols"
	lacksGLSL     = "'glsl' module not available" // for import glsl, which only slangc takes the time to load
)

// Slang's log tells errors apart by number.
var (
	entryNotFound = lazyPattern(`error[ \[]E?38000`)
	internalError = lazyPattern(`error[ \[]E?9999\d`)
)

// compile returns a module that has the entry point, or all that the shader marks if entry is "".
// keeping, unless nil, replaces the arguments for a source that has p.byteBufferKeeper too.
func (s *slang) compile(ctx context.Context, p *program, entry string, arguments, keeping []string) (*spirv.Module, error) {
	if !s.installed() {
		return nil, errNoSlang
	}
	build := func(entry string) (*spirv.Module, string, error) {
		code, log, err := s.runKeepingUnused(ctx, arguments, keeping, entry)
		if err != nil {
			return nil, log, err
		}
		if code == nil {
			return nil, log, p.failure(p.parseAnnotatedLog(log), log)
		}
		module, err := p.parseOutput(code)
		return module, log, err
	}
	// whole compiles the entry points that the shader marks, of which there may be none.
	whole := func() (*spirv.Module, []string, error) {
		module, log, err := build("")
		if strings.Contains(log, nothingMarked) {
			return nil, nil, nil
		}
		if err != nil {
			return nil, nil, err
		}
		return module, slices.DeleteFunc(module.EntryPoints(), isKeeper), nil
	}
	if entry == "" {
		module, marked, err := whole()
		switch {
		case err == nil && len(marked) == 0:
			entry = "main"
		case len(marked) == 1 && module.HasOtherStages(): // which may need features that no compute shader does
			entry = marked[0]
		default:
			return module, err
		}
	}
	module, log, err := build(entry)
	if !entryNotFound().MatchString(log) {
		return module, err
	}
	// Slang does not find an entry point by name if that is also a built-in function's, such as step.
	module, marked, err := whole()
	if err != nil {
		return nil, err
	}
	if !slices.Contains(marked, entry) {
		return nil, p.fault("%s%s", p.missingEntry, offer(marked))
	}
	return p.parseOutput(module.Edit().DropEntries(func(name string) bool { return name != entry }).Code())
}

// runKeepingUnused asks for unused resources to stay, so that a script may give them. Slang fails to do that for a
// byte buffer. It is then tried with the arguments in keeping, and at last without.
func (s *slang) runKeepingUnused(ctx context.Context, arguments, keeping []string, entry string) (code []byte, log string, err error) {
	only := func(name string) []string {
		if entry == "" {
			return nil
		}
		return []string{"-entry", name, "-stage", "compute"}
	}
	preserve := []string{"-preserve-params"}
	code, log, err = s.run(ctx, slices.Concat(arguments, only(entry), preserve))
	if code != nil || !internalError().MatchString(log) {
		return code, log, err
	}
	if keeping != nil {
		code, log, err = s.run(ctx, slices.Concat(keeping, only(entry), only(keeperPrefix), preserve))
	}
	if code == nil && err == nil {
		return s.run(ctx, slices.Concat(arguments, only(entry)))
	}
	return code, log, err
}

var slangStandIns = []standIn{msad4}

// Slang's output does not tell these declarations from those of ints.
var (
	byteBuffer = lazyPattern(`ByteAddressBuffer\s+(\w+)`)
	boolBuffer = lazyPattern(`StructuredBuffer\s*<\s*bool\s*>\s*(\w+)`)
	boolean    = lazyPattern(`\bbool[1-4]?\s+(\w+(?:\s*,\s*\w+\b)*)\s*[,:;)\[]`)
)

// finishSlang makes the changes that Slang's output needs in both languages.
func (p *program) finishSlang(module *spirv.Module) *spirv.Editor {
	ofWords := append(p.namesMatching(byteBuffer()), p.namesMatching(boolBuffer())...)
	booleans := words(strings.Join(p.namesMatching(boolean()), ","))
	resources, free := bindHLSL(module), uint32(0)
	for _, r := range resources {
		free = max(free, r.Binding+1)
	}
	return module.Edit().DropEntries(isKeeper).Rebind(resources).BindUnbound(free).
		MarkByteBuffers(ofWords).MarkBooleans(booleans).RepairArithmetic().SpellOutDots()
}

func offer(entries []string) string {
	if len(entries) == 0 {
		return ""
	}
	return " (it has " + strings.Join(entries, ", ") + ")"
}

// run returns SPIR-V, or nil for a faulty shader, and the compiler's messages. Paths in arguments must be absolute.
func (s *slang) run(ctx context.Context, arguments []string) (code []byte, log string, err error) {
	if library := s.library().Library; library != nil {
		err = library.Use(ctx, func(p *remote.Process) (err error) {
			code, log, err = callSlang(ctx, p, arguments)
			return err
		})
		if code != nil || !strings.Contains(log, lacksGLSL) {
			return code, log, err
		}
	}
	return runCompiler(ctx, s.found().program, append(arguments, "-o", outputName), nil)
}

func callSlang(ctx context.Context, p *remote.Process, arguments []string) (code []byte, log string, err error) {
	b := p.NewBatch()
	session := b.Put(p.Handle)
	if p.Handle == 0 {
		session = b.Call("spCreateSession", 0)
	}
	request := b.Call("spCreateCompileRequest", session)
	list := make([]any, len(arguments))
	for i, argument := range arguments {
		list[i] = argument
	}
	b.SendWord(session)
	b.SendWord(request)
	b.SendWord(b.Call("spProcessCommandLineArguments", request, remote.AddressOf(b.Put(list...)), len(list)))
	b.SendWord(b.Call("spCompile", request))
	b.SendText(b.Call("spGetDiagnosticOutput", request))
	replies, err := p.Run(ctx, b)
	if err != nil {
		return nil, "", err
	}
	p.Handle, log = remote.Word(replies[0]), string(replies[4])
	compiled := int32(remote.Word(replies[2])) >= 0 && int32(remote.Word(replies[3])) >= 0

	// Asking a request that failed for its code crashes the library, so that takes a second batch.
	b = p.NewBatch()
	request = b.Put(remote.Word(replies[1]))
	if compiled {
		blob := b.Put(0)
		b.Call("spGetTargetCodeBlob", request, 0, remote.AddressOf(blob))
		b.SendBytes(b.Method(blob, blobPointer), b.Method(blob, blobSize))
		b.Method(blob, blobRelease)
	}
	b.Call("spDestroyCompileRequest", request)
	replies, err = p.Run(ctx, b)
	if err == nil && compiled {
		code = replies[0]
	}
	return code, log, err
}
