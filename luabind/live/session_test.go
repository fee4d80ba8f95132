package live

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/vkscript/vkscript/luabind"
	"github.com/vkscript/vkscript/luabind/live/panel"
)

// lines passes on each write, which for a session's log is one message.
type lines chan string

func (l lines) Write(data []byte) (int, error) {
	l <- string(data)
	return len(data), nil
}

const soakShader = `#version 450
layout(local_size_x = 64) in;
layout(binding = 0) buffer Y { uint y[]; };
void main() { y[gl_GlobalInvocationID.x] += %du; }
`

const soakScript = `local k = vk.kernel "k.comp" -- version %d
local y, dropped = vk.keep("y", function() return vk.buffer("u32", 1024) end), vk.buffer("u32", 1024)
local cmd = vk.command_buffer():record(function() k(#y, {y = y}) end)
local event, semaphore, image = vk.event(), vk.semaphore(), vk.image("r32f", {8, 8})
vk.open(0)
vk.loop(function()
  cmd:submit()
  k(#y, {y = dropped})
  vk.show(y) vk.show(image)
end, {fps = 200})`

type usage struct{ goroutines, files, buffers, objects, sources, devices, heapKiB int }

func measure(t *testing.T, host *luabind.Host) usage {
	device := host.Opened()[0]
	for range 2 { // what the first round's cleanups release, the second collects
		if err := device.Trim(t.Context()); err != nil {
			t.Fatal(err)
		}
		time.Sleep(20 * time.Millisecond)
	}
	var memory runtime.MemStats
	runtime.ReadMemStats(&memory)
	files, _ := os.ReadDir("/dev/fd") // none where the system does not list them
	stats := device.Stats()
	return usage{
		runtime.NumGoroutine(), len(files), stats.LiveBuffers, stats.Objects, len(host.Kernels().Followed()), len(host.Opened()), int(memory.HeapAlloc >> 10),
	}
}

func TestAThousandReloadsLeakNothing(t *testing.T) {
	dir := t.TempDir()
	t.Setenv("VKSCRIPT_CACHE", filepath.Join(dir, "cache"))
	save := func(name, template string, n int) {
		if err := os.WriteFile(filepath.Join(dir, name), fmt.Appendf(nil, template, n), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	save("k.comp", soakShader, 0)
	save("main.lua", strings.Replace(soakScript, "vk.open", "print[[ready]] vk.open", 1), -1)
	host := luabind.NewHost(luabind.HostOptions{Validate: func(message string) { t.Error(message) }})
	log := make(lines, 16)
	session := &Session{
		Host: host, Log: log, Watch: true,
		Script: luabind.ScriptOptions{Stdout: log, Live: &luabind.Live{Panel: panel.New(nil), Preview: func() error { return nil }}},
		Run: func(ctx context.Context, script *luabind.Script) error {
			_, err := script.RunFile(ctx, filepath.Join(dir, "main.lua"))
			return err
		},
	}
	ctx, stop := context.WithCancel(t.Context())
	served := make(chan error)
	go func() { served <- session.Serve(ctx) }()
	await := func(text string) {
		for line := ""; !strings.Contains(line, text); {
			select {
			case line = <-log:
			case <-time.After(time.Minute):
				t.Fatalf("no %q after %q", text, line)
			}
		}
	}
	await("ready")

	var early usage
	for n := range 1000 {
		switch {
		case n%50 == 10:
			save("main.lua", strings.Replace(soakScript, "vk.loop", "vk.lop", 1), n)
			await("could not reload")
		case n%2 == 0:
			save("k.comp", soakShader, 1+n/2%3)
			await("reloaded k.comp")
		default:
			save("main.lua", soakScript, n)
			await("reloaded main.lua")
		}
		if n == 99 {
			early = measure(t, host)
		}
	}
	late := measure(t, host)
	t.Logf("after 100 reloads %+v, after 1,000 %+v", early, late)
	if late.goroutines > early.goroutines+2 || late.files > early.files+2 || late.buffers > early.buffers ||
		late.objects > early.objects+4 || late.sources != early.sources || late.devices != early.devices || late.heapKiB > early.heapKiB+512 {
		t.Error("usage has grown")
	}
	stop()
	if err := errors.Join(<-served, host.Close(t.Context())); err.Error() != context.Canceled.Error() {
		t.Error(err)
	}
}
