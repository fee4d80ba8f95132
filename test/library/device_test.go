// Package library_test compares the library with plain Go, on seeded random data.
//
// By default each call is tried on a few types. The flag -all tries every type in every set-up, and 2^26 elements.
package library_test

import (
	"bufio"
	"flag"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
)

var (
	all    = flag.Bool("all", false, "try every type in every set-up, and sizes past the binding limit")
	binary = flag.String("vkscript", os.Getenv("VKSCRIPT_TEST_BINARY"), "the program to test, instead of a fresh build")
)

func TestMain(m *testing.M) {
	flag.Parse()
	code, err := runWithBinary(m)
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		code = 1
	}
	os.Exit(code)
}

func runWithBinary(m *testing.M) (code int, err error) {
	folder, err := os.MkdirTemp("", "library")
	if err != nil {
		return 0, err
	}
	defer func() { _ = os.RemoveAll(folder) }()
	if *binary == "" {
		*binary = filepath.Join(folder, "vkscript.exe")
		if log, err := exec.Command("go", "build", "-o", *binary, "../../cmd/vkscript").CombinedOutput(); err != nil {
			return 0, fmt.Errorf("building vkscript: %w\n%s", err, log)
		}
	}
	commonEnv = append(os.Environ(), "VKSCRIPT_CACHE="+filepath.Join(folder, "cache"))
	if shaderc := os.Getenv("VKSCRIPT_TEST_SHADERC"); shaderc != "" {
		commonEnv = append(commonEnv, "VKSCRIPT_SHADERC="+shaderc)
	}
	return m.Run(), nil
}

var commonEnv []string

// setup is one way for the library to meet a device.
type setup struct {
	name string
	env  []string
}

var (
	plain = setup{name: "plain"}
	// fallbacks takes the paths of a device with no subgroup operations, on buffers too large to bind.
	fallbacks = setup{name: "fallbacks", env: append(recentDriver(), "VKSCRIPT_DISABLE=subgroups,bindings")}
	// recent is a lavapipe that has cooperative matrices and compiles faster, where one is on offer.
	recent = setup{name: "recent", env: recentDriver()}
	others = []setup{
		recent,
		{name: "4 lanes", env: []string{"LP_NATIVE_VECTOR_WIDTH=128"}},
		{name: "16 lanes", env: []string{"LP_NATIVE_VECTOR_WIDTH=512"}},
		{name: "addressed", env: []string{"VKSCRIPT_DISABLE=bindings"}},
		{name: "gpu sizes", env: append(recentDriver(), "VKSCRIPT_DISABLE=cpu_tuning")},
		{name: "least", env: []string{"VKSCRIPT_LIKE=least"}},
	}
)

func recentDriver() []string {
	if manifest := os.Getenv("VKSCRIPT_TEST_ICD"); manifest != "" {
		return []string{"VK_DRIVER_FILES=" + manifest, "VK_ICD_FILENAMES=" + manifest}
	}
	return nil
}

// device is a running server.lua.
type device struct {
	*testing.T
	*rand.Rand
	requests io.Writer
	answers  *bufio.Reader
}

func start(t *testing.T, s setup) *device {
	t.Helper()
	command := exec.Command(*binary, "run", "server.lua")
	command.Env = append(append([]string{}, commonEnv...), s.env...)
	command.Stderr = os.Stderr
	requests, err := command.StdinPipe()
	must(t, err)
	answers, err := command.StdoutPipe()
	must(t, err)
	must(t, command.Start())
	t.Cleanup(func() {
		must(t, requests.Close())
		must(t, command.Wait())
	})
	return &device{t, rand.New(rand.NewPCG(1, 2)), requests, bufio.NewReader(answers)}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// eachType runs a test on the usual types, and on the first of them with the fallbacks too.
func eachType(t *testing.T, usual []format, test func(*device, format), also ...setup) {
	t.Parallel()
	setups := append([]setup{recent, fallbacks}, also...)
	if *all {
		setups = append([]setup{plain, fallbacks}, others...)
	}
	for i, s := range setups {
		types := usual
		if *all {
			types = formats
		} else if i > 0 {
			types = usual[:1]
		}
		t.Run(s.name, func(t *testing.T) {
			t.Parallel()
			d := start(t, s)
			for _, f := range types {
				t.Run(f.name, func(t *testing.T) { test(&device{t, d.Rand, d.requests, d.answers}, f) })
			}
		})
	}
}

// eval runs Lua on up to two arrays, x and y, which half of the time are slices at an awkward offset.
func (d *device) eval(code string, inputs ...array) []array {
	d.Helper()
	request := fmt.Appendf(nil, "%d %d %d\n%s", len(code), len(inputs), 3*d.IntN(2), code)
	for _, input := range inputs {
		request = fmt.Appendf(request, "%s %d %s\n", input.name, len(input.bits)*input.size, strings.Trim(fmt.Sprint(input.shape), "[]"))
		request = input.appendBytes(request)
	}
	_, err := d.requests.Write(request)
	must(d.T, err)

	head := d.fields()
	if head[0] == "error" {
		d.Fatalf("%s on %v: %s", code, inputs, strings.Join(head[1:], " "))
	}
	results := make([]array, d.integer(head[0]))
	for i := range results {
		head = d.fields()
		data := make([]byte, d.integer(head[1]))
		_, err := io.ReadFull(d.answers, data)
		must(d.T, err)
		results[i] = fromBytes(formatNamed(head[0]), data)
		for _, size := range head[2:] {
			results[i].shape = append(results[i].shape, d.integer(size))
		}
	}
	return results
}

func (d *device) fields() []string {
	d.Helper()
	line, err := d.answers.ReadString('\n')
	must(d.T, err)
	return strings.Fields(line)
}

func (d *device) integer(text string) int {
	d.Helper()
	value, err := strconv.Atoi(text)
	must(d.T, err)
	return value
}

// counts gives 0, 1, primes and 2^k ± 1, across the sizes at which the kernels change their ways.
func counts() []int {
	sizes := []int{0, 1, 2, 3, 7, 31, 33, 255, 257, 1023, 1024, 1025, 4097, 8191, 40009}
	if *all {
		sizes = append(sizes, 4096, 8193, 16385, 1<<18+1)
	}
	return sizes
}
