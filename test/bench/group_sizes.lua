-- Times shaders that name no group size beside the same with each of the sizes that one would try by hand.
-- Usage: vkscript run test/bench/group_sizes.lua [small]
local small = arg[1] == "small"
local SIDE, MATRIX, CUBE = small and 128 or 4096, small and 64 or 1024, small and 16 or 256
local COUNT, REPEATS = SIDE * SIDE, small and 2 or 30

local HEAD = [[
  readonly buffer X { float x[]; }; buffer Y { float y[]; }; layout(push_constant) uniform P { uint n; };
  uvec3 i = gl_GlobalInvocationID;
]]
local LINES = {{32}, {64}, {128}, {256}, {512}, {1024}}
local PLANES = {{8, 8}, {16, 8}, {16, 16}, {32, 4}, {32, 8}, {32, 16}, {32, 32}, {64, 4}, {128, 1}, {256, 1}, {8, 32}}
local BOXES = {{8, 8, 4}, {32, 4, 2}, {32, 8, 1}, {64, 2, 2}, {256, 1, 1}, {32, 4, 4}}
local SAXPY = "y[i.x] += 0.5 * x[i.x];"

local WORK = {
  {"saxpy", {COUNT}, LINES, SAXPY},
  {"short saxpy", {COUNT / 16}, LINES, SAXPY},
  {"stencil", {SIDE, SIDE}, PLANES, [[
    uint p = i.y * n + i.x;
    if (i.x == 0 || i.y == 0 || i.x >= n - 1 || i.y >= n - 1) return;
    y[p] = x[p - 1] + x[p + 1] + x[p - n] + x[p + n] - 4 * x[p];]]},
  {"matmul", {MATRIX, MATRIX}, PLANES, [[
    float s = 0;
    for (uint k = 0; k < n; k++) s += x[i.y * n + k] * x[k * n + i.x];
    y[i.y * n + i.x] = s;]]},
  {"transpose", {SIDE, SIDE}, PLANES, "y[i.y * n + i.x] = x[i.x * n + i.y];"},
  {"cube", {CUBE, CUBE, CUBE}, BOXES, [[
    uint p = (i.z * n + i.y) * n + i.x;
    y[p] = x[p - 1] + x[p + 1] + x[p - n] + x[p + n] + x[p - n * n] + x[p + n * n];]]},
}

local x = vk.random("f32", COUNT, {seed = 1})

-- Returns the microseconds of one dispatch, at best, and what they all left.
local function measure(body, size, local_size)
  local kernel, y = vk.glsl(HEAD .. "void main() {" .. body .. "}", {local_size = local_size}), vk.buffer("f32", COUNT)
  local commands = vk.command_buffer():record(function()
    for _ = 1, REPEATS do kernel(size, {x = x, y = y, n = size[1]}) end
  end)
  local best = math.huge
  for _ = 1, 6 do
    vk.sync()
    local start = vk.now()
    commands:submit():wait()
    best = math.min(best, vk.now() - start)
  end
  return best / REPEATS * 1e6, y
end

for _, work in ipairs(WORK) do
  local name, size, candidates, body = unpack(work)
  local automatic, result = measure(body, size)
  local best, best_size = math.huge, nil
  for _, local_size in ipairs(candidates) do
    local time, expected = measure(body, size, local_size)
    if time < best then best, best_size = time, local_size end
    if local_size == candidates[1] then vk.assert_close(result, expected) end
  end
  print(("%-12s %8.1f µs, and %8.1f with groups of %s"):format(name, automatic, best, table.concat(best_size, " x ")))
end
