// Command mutate tests the checks for races. It takes each barrier in turn out of the kernels that a script runs, and
// makes each atomic operation plain, and tells which of these mutants --check=races reports.
//
//	go run ./test/mutate [flags] 'SCRIPT [ARGUMENT...]'...
//
// It changes the SPIR-V in a cache of compiled shaders, so it works on generated kernels as on files.
package main

import (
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

	"github.com/vkscript/vkscript/runtime/cache"
)

var (
	vkscript = flag.String("vkscript", "bin/vkscript", "the program to run")
	jobs     = flag.Int("jobs", 1, "how many mutants run at once")
	timeout  = flag.String("timeout", "120", "the seconds that one run may take")
	waiting  = flag.Bool("waiting", false, "also mutate kernels that wait for other threads, which can then hang a GPU")
	list     = flag.Bool("list", false, "list the mutants, and run none")
)

// The outcomes of a trial.
const (
	reported = "reported"
	survived = "survived" // it ran clean: it has no race, or the check missed one
	failed   = "failed"   // in some other way
	skipped  = "skipped"
)

// A trial is one run of a script, with a mutant in place of one of its kernels.
type trial struct {
	mutant
	script          string
	kernels         map[cache.Key][]byte
	kernel          cache.Key
	outcome, detail string
}

func main() {
	flag.Parse()
	var trials []*trial
	seen := map[cache.Key]bool{}
	for _, ofScript := range inParallel(flag.Args(), trialsOf) {
		for _, t := range ofScript {
			if !seen[cache.NewKey(string(t.code))] { // scripts may share kernels
				trials = append(trials, t)
			}
			seen[cache.NewKey(string(t.code))] = true
		}
	}
	counts := map[string]int{}
	for _, t := range inParallel(trials, (*trial).run) {
		counts[t.outcome]++
		fmt.Printf("%-8s  %s: %s: %s  %s\n", t.outcome, t.script, t.line, t.change, t.detail)
	}
	fmt.Printf("%d mutants: %d reported, %d survived, %d failed, %d skipped\n",
		len(trials), counts[reported], counts[survived], counts[failed], counts[skipped])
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
	kernels := map[cache.Key][]byte{}
	if output, err := runWith(script, kernels); err != nil {
		log.Fatalf("%s fails with no mutation: %v\n%s", script, err, output)
	}
	for key, code := range kernels {
		m := parse(code)
		for _, changed := range m.mutants() {
			t := &trial{mutant: changed, script: script, kernels: kernels, kernel: key}
			if *list || m.waits() && !*waiting {
				t.outcome = skipped
			}
			trials = append(trials, t)
		}
	}
	slices.SortStableFunc(trials, func(a, b *trial) int { return slices.Compare(a.kernel[:], b.kernel[:]) })
	return trials
}

var finding = regexp.MustCompile(`race on \S+|which nothing has written|only part of the group`)

func (t *trial) run() *trial {
	if t.outcome != "" {
		return t
	}
	kernels := maps.Clone(t.kernels)
	kernels[t.kernel] = t.code
	output, err := runWith(t.script, kernels)
	firstLine, _, _ := strings.Cut(output, "\n")
	switch t.detail = finding.FindString(output); {
	case t.detail != "":
		t.outcome = reported
	case err == nil:
		t.outcome = survived
	default:
		t.outcome, t.detail = failed, cmp.Or(firstLine, err.Error())
	}
	return t
}

// runWith runs a script with these kernels in its cache, and adds those that it compiles. It returns the errors' text.
func runWith(script string, kernels map[cache.Key][]byte) (string, error) {
	dir, err := os.MkdirTemp("", "mutate")
	if err != nil {
		log.Fatal(err)
	}
	defer func() { _ = os.RemoveAll(dir) }()
	stored := cache.At(dir)
	for key, code := range kernels {
		stored.Put(key, code)
	}
	var problems strings.Builder
	run := exec.Command(*vkscript, append([]string{"run", "--check=races", "--timeout", *timeout}, strings.Fields(script)...)...)
	run.Env, run.Stderr = append(os.Environ(), "VKSCRIPT_CACHE="+dir), &problems
	err = run.Run()

	files, _ := os.ReadDir(dir)
	for _, file := range files {
		var key cache.Key
		name, _ := hex.DecodeString(strings.TrimSuffix(file.Name(), filepath.Ext(file.Name())))
		copy(key[:], name)
		if code, _ := stored.Get(key); parse(code) != nil {
			kernels[key] = code
		}
	}
	return problems.String(), err
}
