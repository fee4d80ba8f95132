package luabind

import (
	"testing"

	"github.com/vkscript/vkscript/luabind/vm"
)

func TestWhichScriptsMayCreateStreams(t *testing.T) {
	for source, want := range map[string]bool{
		`vk.buffer("f32", 1) vk.load "stream.npy" -- no stream is required`: false,
		`local upstream = vk.glsl "buffer stream {};"`:                      false,
		`local function later() return vk.stream() end`:                     true,
		`vk.device():stream()`:                                              true,
		`vk[...]()`:                                                         true,
		`local gpu = vk`:                                                    true,
		`pcall(require, "helper")`:                                          true,
	} {
		chunk, err := vm.New(vm.Options{}).Load(source, "test")
		if err != nil || mayCreateStreams(chunk.Proto) != want {
			t.Errorf("%s: want %v (%v)", source, want, err)
		}
	}
}

func TestDroppedDevicesAreClosed(t *testing.T) {
	host := NewHost(HostOptions{})
	defer host.Close(t.Context()) //nolint:errcheck // all its work was waited for
	script := host.NewScript(ScriptOptions{})
	_, err := script.RunString(t.Context(), `
		local buffer, stream = vk.open(0):array("u32", {7}), vk.open(0):stream()
		vk.keep("kept", function() return vk.open(0):array("u32", {8}) end)
		for _ = 1, 12 do vk.open(0):buffer("u32", 1):fill(1) end
		assert(buffer:get(0) == 7 and buffer.device == buffer.device and stream:sync())
		held = {buffer, stream}`, "test.lua")
	if open := len(host.Opened()); err != nil || open < 3 || open > 6 {
		t.Errorf("%d devices are open (%v)", open, err)
	}
}
