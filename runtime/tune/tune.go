// Package tune finds the fastest correct variant of a kernel, and remembers it.
package tune

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/vkscript/vkscript/runtime/bench"
	"github.com/vkscript/vkscript/runtime/cache"
	"github.com/vkscript/vkscript/runtime/gpu"
	"github.com/vkscript/vkscript/runtime/progress"
	"github.com/vkscript/vkscript/runtime/shader"
)

// A variant that is hopeless times slower than the best so far gets only a few runs.
const hopeless = 2

// Variants are the candidates, known by their index. Only Compile and Usage are called from several goroutines.
type Variants interface {
	// Names says what sets each apart, such as "TILE=16 local_size=64".
	Names() []string
	// Compile prepares a variant, and returns a text that changes whenever its source does.
	Compile(ctx context.Context, i int) (source string, err error)
	// Usage returns what a compiled variant takes of the device.
	Usage(i int) (gpu.Usage, error)
	// Record records the work to time with a compiled variant.
	Record(i int) (*gpu.CommandBuffer, error)
	// Check is called after a variant's work has run. It returns why the variant is wrong, or an error that ends tuning.
	Check(i int) (problem string, err error)
}

// Options configures a search.
type Options struct {
	// Cache remembers rankings; nil keeps none.
	Cache *cache.Cache
	// Key is whatever the choice depends on besides the device, the source, the candidates and the sizes dispatched.
	Key string
	// Progress, unless nil, counts two steps for each variant of a search: compiling and timing.
	Progress *progress.Counter
}

// Entry is the outcome for one variant: a time, or why it is out.
type Entry struct {
	Index   int
	Name    string
	Median  time.Duration
	Spread  float64
	Usage   gpu.Usage
	Problem string
}

type search struct {
	Options
	variants  Variants
	stream    gpu.Recorder
	originals originals
	entries   Ranking // by index, until they are sorted
}

// Run ranks the variants on a stream. The first of the ranking has passed its check in this call, and searched tells
// whether the ranking is new. Variants that the compiler refuses, that the device cannot run or that fault are out;
// any other error ends the search.
func Run(ctx context.Context, stream gpu.Recorder, variants Variants, opts Options) (_ Ranking, searched bool, err error) {
	s := &search{Options: opts, variants: variants, stream: stream.WithContext(ctx), originals: originals{}}
	defer s.originals.free()
	for i, name := range variants.Names() {
		s.entries = append(s.entries, Entry{Index: i, Name: name})
	}
	if err := stream.Device().FinishStarted(ctx); err != nil { // an earlier fault is no variant's
		return nil, false, err
	}
	key, err := s.identify(ctx)
	if err != nil {
		return nil, false, err
	}
	if known, err := s.recall(ctx, key); known != nil || err != nil {
		return known, false, err
	}
	s.Progress.Expect(2 * int64(len(s.entries)))
	if err := s.compileAll(ctx); err != nil {
		return nil, false, err
	}
	if err := s.timeAll(ctx); err != nil {
		return nil, false, err
	}
	slices.SortStableFunc(s.entries, func(a, b Entry) int {
		return cmp.Or(cmp.Compare(min(len(a.Problem), 1), min(len(b.Problem), 1)), cmp.Compare(a.Median, b.Median))
	})
	if s.entries[0].Problem != "" {
		return nil, false, s.noneLeft()
	}
	data, err := json.Marshal(s.entries)
	if err != nil {
		return nil, false, err
	}
	s.Cache.Put(key, data)
	return s.entries, true, nil
}

func (s *search) noneLeft() error { return fmt.Errorf("no variant can be used:\n%s", s.entries) }

// excuse notes an error as the variant's problem, if other variants may still work. It returns any other error.
func (e *Entry) excuse(err error) error {
	_, refused := errors.AsType[*shader.Error](err)
	if refused || errors.Is(err, gpu.ErrUnsupported) || errors.Is(err, gpu.ErrShaderFault) || errors.Is(err, gpu.ErrOutOfMemory) {
		e.Problem = err.Error()
		return nil
	}
	if err != nil {
		return fmt.Errorf("with %s: %w", e.Name, err)
	}
	return nil
}

// identify names the search. The sizes are those that the first usable variant dispatches.
func (s *search) identify(ctx context.Context) (cache.Key, error) {
	for i := range s.entries {
		var commands *gpu.CommandBuffer
		source, err := s.variants.Compile(ctx, i)
		if err == nil {
			commands, err = s.variants.Record(i)
		}
		if err == nil {
			info := s.stream.Device().Info()
			identity := []string{"tune", info.Name, info.Driver, info.DriverVersion, source, commands.Workload(), s.Key}
			return cache.NewKey(append(identity, s.variants.Names()...)...), commands.Reset()
		}
		if err := s.entries[i].excuse(err); err != nil {
			return cache.Key{}, err
		}
	}
	return cache.Key{}, s.noneLeft()
}

// recall returns the remembered ranking, if its winner passes the check. The check may have changed since then.
func (s *search) recall(ctx context.Context, key cache.Key) (Ranking, error) {
	var known Ranking
	data, _ := s.Cache.Get(key)
	if json.Unmarshal(data, &known) != nil || len(known) != len(s.entries) {
		return nil, nil
	}
	winner := known[0]
	_, err := s.variants.Compile(ctx, winner.Index)
	if err == nil {
		err = s.try(&winner, func(commands *gpu.CommandBuffer) error {
			_, err := s.stream.Run(commands, gpu.SubmitOptions{})
			return cmp.Or(err, s.stream.Device().FinishStarted(ctx))
		})
	}
	if err := winner.excuse(err); err != nil || winner.Problem != "" {
		return nil, err
	}
	return known, nil
}

// compileAll compiles in parallel. Nothing is timed meanwhile, since busy cores would disturb that.
func (s *search) compileAll(ctx context.Context) error {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(runtime.GOMAXPROCS(0))
	for i := range s.entries {
		if e := &s.entries[i]; e.Problem == "" {
			group.Go(func() error {
				if ctx.Err() != nil {
					return context.Cause(ctx)
				}
				_, err := s.variants.Compile(ctx, i)
				if err == nil {
					e.Usage, err = s.variants.Usage(i)
				}
				return e.excuse(err)
			})
		}
		s.Progress.Advance(1)
	}
	return group.Wait()
}

func (s *search) timeAll(ctx context.Context) error {
	var best time.Duration
	for i := range s.entries {
		e := &s.entries[i]
		s.Progress.Advance(1)
		if e.Problem != "" {
			continue
		}
		err := s.try(e, func(commands *gpu.CommandBuffer) error {
			result, err := bench.Run(ctx, s.stream, commands, bench.Options{GiveUpAbove: hopeless * best})
			e.Median, e.Spread = result.Median, result.Spread
			return err
		})
		if err := e.excuse(err); err != nil {
			return err
		}
		if e.Problem == "" && (best == 0 || e.Median < best) {
			best = e.Median
		}
	}
	return nil
}

// try records a variant's work, runs it and checks the outcome.
func (s *search) try(e *Entry, run func(*gpu.CommandBuffer) error) error {
	commands, err := s.variants.Record(e.Index)
	if err == nil {
		err = s.originals.restore(s.stream, commands)
	}
	if err != nil {
		return err
	}
	err = cmp.Or(run(commands), commands.Reset())
	if err == nil {
		e.Problem, err = s.variants.Check(e.Index)
	}
	return err
}
