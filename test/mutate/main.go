// Command mutate tests the checks for races. It takes each barrier in turn out of the kernels that a script runs, and
// makes each atomic operation plain, and tells which of these mutants --check=races reports.
//
//	go run ./test/mutate [flags] ['[NAME=VALUE...] SCRIPT [ARGUMENT...]'...]
//
// With no scripts it takes those that library.lua lists, and names any such line of the library or the examples
// that they miss. It changes the SPIR-V in a cache of compiled shaders, so it works on generated kernels as on files.
package main

import (
	"bytes"
	"cmp"
	"encoding/hex"
	"flag"
	"fmt"
	"log"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/vkscript/vkscript/runtime/cache"
)

var (
	vkscript = flag.String("vkscript", "bin/vkscript", "the program to run")
	jobs     = flag.Int("jobs", 1, "how many mutants run at once")
	timeout  = flag.String("timeout", "120", "the seconds that one run may take")
	risky    = flag.Bool("risky", false, "also mutate kernels that wait for other threads or use addresses, which can then hang a GPU")
	skip     = flag.String("skip", "^$", "a pattern for the FILE:LINE of further mutants to leave out")
	skipAll  = flag.String("skip-kernel", "^$", "as -skip, but leaves out all the mutants of a kernel that has that one")
	only     = flag.String("only", "", "a pattern for the FILE:LINE of the mutants to run")
)

var unclean atomic.Bool // some script fails as it is

type outcome int

const (
	skipped  outcome = iota
	survived         // it ran clean: it has no race, or the check missed one
	failed           // in some other way
	reported
)

var outcomeNames = [...]string{"skipped", "survived", "failed", "reported"}

// A trial is one run of a script, with a mutant in place of one of its kernels.
type trial struct {
	mutant
	script  string
	cached  map[cache.Key][]byte
	kernel  cache.Key
	unsafe  bool
	outcome outcome
	detail  string
}

func main() {
	flag.Parse()
	scripts := flag.Args()
	if len(scripts) == 0 {
		list, err := exec.Command(*vkscript, "run", "test/mutate/library.lua").Output()
		if err != nil {
			log.Fatalf("cannot list the scripts: %v", err)
		}
		scripts = strings.Split(strings.TrimSpace(string(list)), "\n")
	}
	// A line of source may be in many kernels. They are tried in turn, until one of them shows the race.
	byPlace := map[string][]*trial{}
	for _, ofScript := range inParallel(scripts, trialsOf) {
		for _, t := range ofScript {
			place := t.line + ": " + t.change
			if !slices.ContainsFunc(byPlace[place], func(other *trial) bool { return bytes.Equal(other.code, t.code) }) {
				byPlace[place] = append(byPlace[place], t)
			}
		}
	}
	counts := map[outcome]int{}
	for _, result := range inParallel(slices.Sorted(maps.Keys(byPlace)), func(place string) outcome {
		t := firstReported(byPlace[place])
		fmt.Printf("%-8s  %s  %s  (%s)\n", outcomeNames[t.outcome], place, t.detail, t.script)
		return t.outcome
	}) {
		counts[result]++
	}
	fmt.Printf("%d mutants: %d reported, %d survived, %d failed, %d skipped\n",
		len(byPlace), counts[reported], counts[survived], counts[failed], counts[skipped])
	if flag.NArg() == 0 && *only == "" {
		for _, line := range unreached(slices.Collect(maps.Keys(byPlace)), "shaders/vkscript/*.glsl", "examples/*/*") {
			fmt.Println("no script reaches", line)
		}
	}
	if unclean.Load() {
		os.Exit(1)
	}
}

// firstReported runs trials until one is reported, and returns the one whose outcome says the most.
func firstReported(trials []*trial) *trial {
	best := trials[0]
	for _, t := range trials {
		if best.outcome != reported && !t.unsafe {
			t.run()
		}
		if t.outcome > best.outcome {
			best = t
		}
	}
	return best
}

func inParallel[In, Out any](inputs []In, work func(In) Out) []Out {
	outputs, slots := make([]Out, len(inputs)), make(chan struct{}, *jobs)
	var running sync.WaitGroup
	for i, input := range inputs {
		slots <- struct{}{}
		running.Go(func() {
			outputs[i] = work(input)
			<-slots
		})
	}
	running.Wait()
	return outputs
}

// trialsOf runs a script as it is, which must be clean, and returns the trials for the kernels that it compiled.
func trialsOf(script string) (trials []*trial) {
	cached := map[cache.Key][]byte{}
	if output, err := runWith(script, cached); err != nil {
		log.Printf("%s fails with no mutation: %v\n%s", script, err, output)
		unclean.Store(true)
		return nil
	}
	for key, code := range cached {
		m := parse(code)
		if m == nil { // a pipeline, which spares each trial some compiling
			continue
		}
		mutants := m.mutants()
		unsafe := m.isRisky() && !*risky || slices.ContainsFunc(mutants, func(changed mutant) bool { return changed.matches(*skipAll) })
		for _, changed := range mutants {
			if changed.matches(*only) {
				trials = append(trials, &trial{mutant: changed, script: script, cached: cached, kernel: key, unsafe: unsafe || changed.matches(*skip)})
			}
		}
	}
	slices.SortStableFunc(trials, func(a, b *trial) int { return slices.Compare(a.kernel[:], b.kernel[:]) })
	return trials
}

var finding = regexp.MustCompile(`race on \S+|which nothing has written|only part of the group`)

func (t *trial) run() {
	cached := maps.Clone(t.cached)
	cached[t.kernel] = t.code
	output, err := runWith(t.script, cached)
	firstLine, _, _ := strings.Cut(output, "\n")
	t.detail = finding.FindString(output)
	switch {
	case t.detail != "":
		t.outcome = reported
	case err == nil:
		t.outcome = survived
	default:
		t.outcome, t.detail = failed, cmp.Or(firstLine, err.Error())
	}
}

// runWith runs a script with these entries in its cache, and adds those that it makes. It returns the errors' text.
func runWith(script string, cached map[cache.Key][]byte) (string, error) {
	dir, err := os.MkdirTemp("", "mutate")
	if err != nil {
		log.Fatal(err)
	}
	defer func() { _ = os.RemoveAll(dir) }()
	stored := cache.At(dir)
	for key, code := range cached {
		stored.Put(key, code)
	}
	var problems strings.Builder
	words := strings.Fields(script)
	file := max(0, slices.IndexFunc(words, func(word string) bool { return !strings.Contains(word, "=") }))
	run := exec.Command(*vkscript, append([]string{"run", "--check=races", "--timeout", *timeout}, words[file:]...)...)
	run.Env, run.Stderr = slices.Concat(os.Environ(), words[:file], []string{"VKSCRIPT_CACHE=" + dir}), &problems
	err = run.Run()

	files, _ := os.ReadDir(dir)
	for _, file := range files {
		var key cache.Key
		name, _ := hex.DecodeString(strings.TrimSuffix(file.Name(), filepath.Ext(file.Name())))
		copy(key[:], name)
		if entry, _ := stored.Get(key); entry != nil {
			cached[key] = entry
		}
	}
	return problems.String(), err
}
