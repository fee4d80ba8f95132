package test

import "testing"

func TestValidationAcceptsCallsOnNeighbouringBytes(t *testing.T) {
	t.Parallel()
	runSource(t, nil, `
		local x, y = vk.buffer("f32", 16), vk.range("f32", 4)
		local function calls()
			vk.map("y + 1", {y = y}, {out = x:slice(1, 4)})
			return x:slice(7, 4) + 1, vk.reduce(y, "sum"), vk.reduce(y, "max")
		end
		for _ = 1, 3 do calls() end
		vk.command_buffer():record(calls):submit()
		vk.assert_close(x:slice(0, 6), {0, 1, 2, 3, 4, 0})`, "--validate").expect(t, 0)
}

func TestLibraryWithFourStorageBuffers(t *testing.T) {
	t.Parallel()
	onEachDriver(t, func(t *testing.T, env []string) {
		runSource(t, env, `
			local a, b, indices = vk.range("f32", 3), vk.range("f32", 3), vk.array("i32", {2, 0, 1})
			vk.assert_close(vk.reduce(a, "max"), 2)
			vk.assert_close(vk.fuse(function() return vk.take(a, indices) + b end)(), {2, 1, 3})`, "--like", "least").expect(t, 0)
	})
}
