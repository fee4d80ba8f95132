// Package recovery tests that hot reload and the prompt outlive a lost device. The tests are here because
// only packages under runtime can reach the seam that makes Vulkan calls fail.
package recovery

import (
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	lua "github.com/yuin/gopher-lua"

	"github.com/vkscript/vkscript/luabind"
	"github.com/vkscript/vkscript/luabind/live"
	"github.com/vkscript/vkscript/luabind/live/panel"
	"github.com/vkscript/vkscript/runtime/gpu"
	"github.com/vkscript/vkscript/runtime/internal/vk"
)

const errorDeviceLost vk.Result = -4

// lines passes on each write.
type lines chan string

func (l lines) Write(data []byte) (int, error) {
	l <- string(data)
	return len(data), nil
}

// setUp returns a host, and a Lua function after whose call the next submission loses the device.
func setUp(t *testing.T) (*luabind.Host, lua.LGFunction) {
	t.Setenv("VKSCRIPT_CACHE", t.TempDir())
	var doomed atomic.Bool
	seam := func(call string) vk.Result {
		if strings.Contains(call, "QueueSubmit") && doomed.Swap(false) {
			return errorDeviceLost
		}
		return 0
	}
	vk.Fault.Store(&seam)
	host := luabind.NewHost(luabind.HostOptions{})
	t.Cleanup(func() {
		vk.Fault.Store(nil)
		if err := host.Close(context.Background()); err != nil {
			t.Error(err)
		}
	})
	return host, func(*lua.LState) int {
		doomed.Store(true)
		return 0
	}
}

func TestWatchOpensALostDeviceAgain(t *testing.T) {
	host, lose := setUp(t)
	path := filepath.Join(t.TempDir(), "main.lua")
	save := func(losingRuns string) {
		script := `local runs = vk.keep("runs", function() return {n = 0} end)
			local y = vk.keep("y", function() return vk.array("f32", {4}) end)
			runs.n = runs.n + 1
			vk.loop(function(frame)
				if frame > 0 and runs.n <= ` + losingRuns + ` then lose() end
				print("run " .. runs.n .. " gives " .. vk.map("y * 2", {y = y}):get(0))
			end, {fps = 100})`
		if err := os.WriteFile(path, []byte(script), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	save("2")
	log := make(lines, 1000)
	session := &live.Session{
		Host: host, Log: log, Watch: true, Script: luabind.ScriptOptions{Stdout: log, Live: &luabind.Live{Panel: panel.New(nil)}},
		Run: func(ctx context.Context, script *luabind.Script) error {
			script.VM.L.SetGlobal("lose", script.VM.L.NewFunction(lose))
			_, err := script.RunFile(ctx, path)
			return err
		},
	}
	ctx, stop := context.WithTimeout(t.Context(), 2*time.Minute)
	served := make(chan error)
	go func() { served <- session.Serve(ctx) }()
	defer func() {
		stop()
		<-served
	}()
	await := func(text string) {
		for seen := ""; !strings.Contains(seen, text); {
			select {
			case line := <-log:
				seen += line
			case <-ctx.Done():
				t.Fatalf("no %q in:\n%s", text, seen)
			}
		}
	}
	await("run 1 gives 8")
	await("opening the device again")
	await("lost again")
	save("0")
	await("run 2 gives 8") // the run that lost the device in its first frame was undone
}

func TestThePromptOpensALostDeviceAgain(t *testing.T) {
	host, lose := setUp(t)
	prompt, err := live.NewPrompt(host, luabind.ScriptOptions{Live: &luabind.Live{Panel: panel.New(nil)}}, io.Discard)
	if err != nil {
		t.Fatal(err)
	}
	prompt.Script.VM.L.SetGlobal("lose", prompt.Script.VM.L.NewFunction(lose))
	enter := func(line string) error {
		return prompt.Run(t.Context(), func() error {
			_, err := prompt.Script.RunString(t.Context(), line, "stdin")
			return err
		})
	}
	const work = `y = vk.array("f32", {n}) assert(vk.map("y * 2", {y = y}):sum() == 2 * n)`
	if err := enter("n = 4 " + work); err != nil {
		t.Fatal(err)
	}
	if err := enter("lose() " + work); !errors.Is(err, gpu.ErrDeviceLost) {
		t.Fatalf("got %v", err)
	}
	if err := enter("y:get(0)"); !errors.Is(err, gpu.ErrClosed) {
		t.Errorf("a buffer of the lost device gives %v", err)
	}
	if err := errors.Join(enter(work), prompt.Close()); err != nil {
		t.Error(err)
	}
}
