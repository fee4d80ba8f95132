package luabind_test

import (
	"flag"
	"os"
	"path/filepath"
	"runtime/debug"
	"strconv"
	"strings"
	"testing"

	lua "github.com/yuin/gopher-lua"

	"github.com/vkscript/vkscript/luabind"
	"github.com/vkscript/vkscript/luabind/vm"
	"github.com/vkscript/vkscript/runtime/gpu"
)

var (
	randomCalls = flag.Int("calls", 30000, "calls in TestRandomCalls")
	randomSeed  = flag.Int("seed", 1, "the seed of TestRandomCalls")
)

// Whatever a script calls, it gets success or a Lua error: no panic, no signal, no validation message and no leak.
func TestRandomCalls(t *testing.T) {
	driver, err := filepath.Abs("testdata/random_calls.lua")
	if err != nil {
		t.Fatal(err)
	}
	t.Chdir(t.TempDir())
	t.Setenv("VKSCRIPT_CACHE", t.TempDir())
	if library := os.Getenv("VKSCRIPT_TEST_SHADERC"); library != "" {
		t.Setenv("VKSCRIPT_SHADERC", library)
	}
	defer debug.SetGCPercent(debug.SetGCPercent(10))
	var devices []*gpu.Device
	onOpen := func(d *gpu.Device) error { devices = append(devices, d); return nil }
	host := luabind.NewHost(luabind.HostOptions{OnOpen: onOpen, Validate: func(message string) {
		// Random commands in an unchecked command buffer do race.
		if !strings.Contains(message, "SYNC-") {
			t.Error(message)
		}
	}})
	script := host.NewScript(luabind.ScriptOptions{})
	script.VM.L.SetGlobal("members", script.VM.L.NewFunction(func(L *lua.LState) int {
		var names []lua.LValue
		for _, name := range script.Members(L.Get(1)) {
			names = append(names, lua.LString(name))
		}
		L.Push(vm.NewList(names))
		return 1
	}))
	results, err := script.RunFile(t.Context(), driver, strconv.Itoa(*randomSeed), strconv.Itoa(*randomCalls))
	if err != nil {
		t.Fatal(err)
	}
	for name := range strings.FieldsSeq("call dispatch submit copy write barrier wait_events signal view free") {
		if results[0].(*lua.LTable).RawGetString(name) == lua.LNil {
			t.Errorf("%s never succeeded, so the test does not get far", name)
		}
	}
	if err := host.Close(t.Context()); err != nil {
		t.Error(err)
	}
	for _, device := range devices {
		if reserved := device.Stats().ReservedBytes; reserved != 0 {
			t.Errorf("%d bytes leaked", reserved)
		}
	}
}
