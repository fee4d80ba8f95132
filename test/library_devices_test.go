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

func TestLargeIntegersMeetFloatsWithOneRoundingWithoutF64(t *testing.T) {
	t.Parallel()
	onEachDriver(t, func(t *testing.T, env []string) {
		runSource(t, env, `
			local x, exact = vk.array("u32", {23798077, 23798081, 7}), {rtol = 0, atol = 0}
			vk.assert_close(x + 1.25, {23798078, 23798082, 8.25}, exact)
			vk.assert_close(x - vk.array("f32", {-1.25, 23798080, math.huge}), {23798078, 1, -math.huge}, exact)`,
			"--like", "least").expect(t, 0)
	})
}

func TestNumbersWithoutASeedDifferByDeviceAndRank(t *testing.T) {
	t.Parallel()
	draw := func(rank string) string {
		return runSource(t, []string{"SLURM_PROCID=" + rank, "SLURM_STEP_NUM_TASKS=2"}, `
			local here, there = vk.buffer("u32", 4), vk.open(vk.device().index):buffer("u32", 4)
			vk.random("u32", 4, {out = here})
			vk.random("u32", 4, {out = there})
			assert(here:bytes() ~= there:bytes(), "two devices drew the same")
			print(here)`).expect(t, 0, "u32[4]").stdout
	}
	if first, again, other := draw("0"), draw("0"), draw("1"); first != again || first == other {
		t.Errorf("rank 0 drew %sand then %sand rank 1 drew %s", first, again, other)
	}
}
