-- Copies, fills and kernels at odd offsets and with images, and loops that drop their results.
--   vkscript run test/bench/memory.lua [MiB...]
-- Each row is the median wall time of a call among dependent ones, and checks its result.
local harness = require "harness"

local MIB = 2 ^ 20
local saxpy = vk.glsl [[
  layout(local_size_x = 256) in;
  readonly buffer X { float x[]; };
  buffer Y { float y[]; };
  void main() { y[gl_GlobalInvocationID.x] += 2 * x[gl_GlobalInvocationID.x]; }]]
local increment = vk.glsl [[
  layout(local_size_x = 256) in;
  readonly buffer X { uvec4 x[]; };
  writeonly buffer Y { uvec4 y[]; };
  void main() { y[gl_GlobalInvocationID.x] = x[gl_GlobalInvocationID.x] + 1; }]]

---Returns the microseconds that a call takes, and how many calls were made.
---@param calls integer
---@param call fun()
local function time(calls, call)
  local seconds = harness.median(function()
    for _ = 1, calls do call() end
    vk.sync()
  end)
  return seconds / calls * 1e6, calls * (harness.RUNS + 1)
end

local function row(name, micros, base) print(string.format("  %-34s %9.1f µs %6.2fx", name, micros, micros / base)) end

---@param bytes integer
---@param calls integer
local function buffers(bytes, calls)
  local source, target = vk.random("u32", bytes / 4 + 16, {seed = 1}):view "u8", vk.buffer("u8", bytes + 64)
  local aligned
  for _, offsets in ipairs{{0, 0}, {4, 0}, {1, 7}} do
    local from, to = source:slice(offsets[1], bytes), target:slice(offsets[2], bytes)
    local micros = time(calls, function() to:copy(from) end)
    assert(to:slice(bytes - 999):bytes() == from:slice(bytes - 999):bytes())
    aligned = aligned or micros
    row(string.format("copy from byte %d to byte %d", offsets[1], offsets[2]), micros, aligned)
  end
  for _, fill in ipairs{{"f32", 0}, {"u8", 1}, {"f64", 8}} do
    local to = target:slice(fill[2], bytes):view(fill[1])
    row(string.format("fill %s from byte %d", fill[1], fill[2]), time(calls, function() to:fill(3) end), aligned)
    assert(to:get(#to - 1) == 3)
  end

  for format, texel in pairs{r8 = 1, rgba8 = 4, rgba32f = 16} do
    local height = 2 ^ math.floor(math.log(bytes / texel) / math.log(4))
    local size = {bytes / texel / height, height}
    local from, to = source:slice(0, bytes):view "raw", target:slice(0, bytes):view "raw"
    local first, second = vk.image(format, size), vk.image(format, size)
    row("buffer to " .. format, time(calls, function() first:copy(from) end), aligned)
    row(format .. " to " .. format, time(calls, function() second:copy(first) end), aligned)
    row(format .. " to buffer", time(calls, function() to:copy(second) end), aligned)
    assert(to:slice(bytes - 999):bytes() == from:slice(bytes - 999):bytes())
    row("new " .. format .. ", filled and freed", time(calls, function() vk.image(format, size):fill(1):free() end), aligned)
  end

  local count, base = bytes / 4, nil
  for offset = 0, 1 do
    local x, y = vk.buffer("f32", count + 1):fill(1):slice(offset, count), vk.buffer("f32", count + 1):slice(offset, count)
    local micros, made = time(calls, function() saxpy(count, {x = x, y = y}) end)
    assert(y:get(0) == 2 * made and y:get(count - 1) == 2 * made)
    base = base or micros
    row("saxpy from element " .. offset, micros, base)
  end
end

-- Each step makes a new buffer from the last one, so two are live.
---@param bytes integer
---@param calls integer
local function dropping(bytes, calls)
  local base
  for _, frees in ipairs{true, false} do
    vk.trim()
    local before, x = vk.stats().reserved_bytes, vk.buffer("u32", bytes / 4)
    local micros, made = time(calls, function()
      local y = vk.scratch("u32", #x)
      increment(#x / 4, {x = x, y = y})
      if frees then x:free() end
      x = y
    end)
    assert(x:get(#x - 1) == made)
    base = base or micros
    local held = (vk.stats().reserved_bytes - before) / MIB
    row(string.format("results %s, %d MiB held", frees and "freed" or "dropped", held), micros, base)
    x:free()
  end
end

print(vk.device().name)
for _, size in ipairs(#arg > 0 and arg or {0.25, 4, 64}) do
  local bytes = size * MIB
  print(size .. " MiB")
  buffers(bytes, math.min(math.ceil(640 / size), 200))
  dropping(bytes, math.min(math.ceil(4096 / size), 4000))
end
