// Package test drives the built command as its users do.
package test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
)

// binary is the vkscript that TestMain builds.
var binary string

func TestMain(m *testing.M) { os.Exit(buildAndRun(m)) }

func buildAndRun(m *testing.M) int {
	dir, err := os.MkdirTemp("", "vkscript-test")
	if err == nil {
		defer os.RemoveAll(dir) //nolint:errcheck // a leftover in the temporary folder harms nothing
		err = prepare(dir)
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		return 1
	}
	return m.Run()
}

// prepare builds the command, unless VKSCRIPT_TEST_BINARY names one, and gives the tests a cache of their own.
func prepare(dir string) error {
	if binary = os.Getenv("VKSCRIPT_TEST_BINARY"); binary == "" {
		binary = filepath.Join(dir, "vkscript")
		if out, err := exec.Command("go", "build", "-o", binary, "../cmd/vkscript").CombinedOutput(); err != nil {
			return fmt.Errorf("%w: %s", err, out)
		}
	}
	if library := os.Getenv("VKSCRIPT_TEST_SHADERC"); library != "" { // far quicker than starting glslc
		if err := os.Setenv("VKSCRIPT_SHADERC", library); err != nil {
			return err
		}
	}
	return os.Setenv("VKSCRIPT_CACHE", filepath.Join(dir, "cache"))
}
