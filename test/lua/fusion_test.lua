-- vk.fuse: what it joins, and that the results follow program order.
local A, close, fails = vk.array, vk.assert_close, vk.assert_error
local LAST = {axis = -1, keepdims = true}
-- A kernel needs a binding for each buffer, so a device that has only the least joins less.
local ROOMY = vk.device().limits.max_per_stage_descriptor_storage_buffers >= 8

local function random(shape, seed) return vk.random("f32", shape, {seed = seed or 1, dist = "normal"}) end

local function all_close(got, want, options)
  assert(#got == #want)
  for i = 1, #got do close(got[i], want[i], options) end
end

-- Checks that a function gives the same fused, and takes so many dispatches and barriers.
local function fuses(dispatches, barriers, fn, ...)
  local args, fused, results = {...}, vk.fuse(fn), nil
  local commands = vk.command_buffer{barriers = "manual"}:record(function() results = {fused(unpack(args))} end)
  local stats = commands:stats()
  assert(not ROOMY or stats.dispatches == dispatches and stats.barriers == barriers,
    string.format("%d dispatches and %d barriers", stats.dispatches, stats.barriers))
  commands:submit()
  all_close(results, {fn(...)}, {rtol = 1e-4, atol = 1e-4})
end

local function softmax(x, options)
  local e = vk.map("exp(d)", {d = x - vk.reduce(x, "max", options or LAST)})
  return e / vk.reduce(e, "sum", options or LAST)
end

vk.test("softmax and the norms are one dispatch", function()
  for _, shape in ipairs{{37, 129}, {3, 5, 64}, {1000}} do
    local x, w = random(shape), random(shape[#shape], 2)
    fuses(1, 0, softmax, x)
    fuses(1, 0, function() return (x - vk.reduce(x, "mean", LAST)) / (vk.reduce(x, "var", LAST) + 1e-5) ^ 0.5 * w + w end)
    fuses(1, 0, function() return vk.map("x * inversesqrt(s + 1e-6) * w", {x = x, s = vk.reduce(x * x, "mean", LAST), w = w}) end)
  end
  fuses(1, 0, softmax, random{50, 7}, {axis = 0, keepdims = true})
end)

vk.test("a row that is too long for one workgroup takes a dispatch for each reduction", function()
  fuses(3, 2, softmax, random(600011))
end)

vk.test("a stencil is one dispatch", function()
  fuses(1, 0, function(u)
    local function shifted(down, right) return u:narrow(0, 1 + down, 30):narrow(1, 1 + right, 31) end
    return shifted(-1, 0) + shifted(1, 0) + shifted(0, -1) + shifted(0, 1) - 4 * shifted(0, 0)
  end, random{32, 33})
end)

vk.test("both ends of a matrix product join it", function()
  local w, bias = random{40, 24}, random(40, 2)
  fuses(1, 0, function(x) return vk.map("max(y, 0.0)", {y = vk.matmul(w, x * 2) + bias}) end, random(24))
  fuses(1, 0, function(x) return vk.map("tanh(y)", {y = vk.matmul(x * 2, w:permute()) + bias}) end, random{33, 24})
  fuses(1, 0, function(x) return vk.matmul(w, x) * vk.matmul(w:narrow(0, 39, 40, -1), x) end, random(24))
end)

vk.test("a dot product and a Monte Carlo mean write no temporary", function()
  local n = 2 ^ 20
  local x, y, sum = random(n), random(n, 2), vk.buffer("f32", 1)
  local function pi()
    local point = {x = vk.random("f32", n, {seed = 1}), y = vk.random("f32", n, {seed = 2})}
    local inside = vk.map("x * x + y * y < 1 ? 4.0 : 0.0", point)
    return vk.reduce(inside, "mean", {out = sum})
  end
  for _, fn in ipairs{function() return vk.reduce(x * y, "sum", {out = sum}) end, pi} do
    vk.sync()
    collectgarbage()
    local before = vk.stats().used_bytes
    local commands = vk.command_buffer():record(vk.fuse(fn))
    assert(commands:stats().dispatches == 1 and vk.stats().used_bytes - before < n)
    commands:submit()
    close(sum:get(0), fn():get(0), {rtol = 1e-3})
  end
  close(sum, {math.pi}, {rtol = 1e-2})
end)

vk.test("elementwise work joins the call that reads it", function()
  local x, count = random(300), vk.buffer("u32", 1)
  fuses(1, 0, function() return vk.scan(vk.map("exp(x)", {x = x}) + 1) end)
  fuses(1, 0, function() return vk.histogram(x * 2 + 1, 8, -3, 3) end)
  fuses(1, 0, function() return vk.filter(x * x, "x >= 0", {count = count}), count end)
  local indices = A("i32", {5, 0, -1})
  fuses(1, 0, function() return vk.take(x * 2 + 1, indices) + 1 end)
  fuses(1, 0, function() return vk.transpose(x:reshape{20, 15} + 1) * 2 end)
end)

vk.test("maps into different parts of one buffer are one dispatch", function()
  local a, b, c = random{40, 7}, random({40, 300}, 2), random({40, 2}, 3)
  fuses(1, 0, function() return vk.concat({a, b * 2, c}, {axis = 1}) end)
  local grid = vk.buffer("f32", {40, 9})
  fuses(1, 0, function()
    grid:narrow(1, 0, 2):copy(c)
    grid:narrow(1, 2, 7):fill(5)
    return grid
  end)
end)

vk.test("the rows that only fill a quad up raise no error", function()
  local columns = A("i32", {{1, 2}, {3, 4}, {0, 1}})
  local row = A("i32", {7, 9})
  fuses(1, 0, function() return row % vk.reduce(columns, "sum", {axis = 0, type = "i32"}) end)
  fuses(1, 0, function() return columns % vk.reduce(columns, "sum", {axis = 0, type = "i32"}) end)
end)

vk.test("independent calls share a barrier", function()
  local a, b = random(100), random(77)
  fuses(4, 1, function() return vk.scan(vk.sort(a)), vk.scan(vk.sort(b)) end)
end)

vk.test("new numbers and lengths compile nothing", function()
  local fused = vk.fuse(function(x, scale) return softmax(x * scale), vk.scan(x), vk.reduce(x, "argmax"), vk.transpose(x) end)
  fused(random{5, 8}, 2)
  local before = vk.stats().compiles
  for i, shape in ipairs{{7, 9}, {300, 1001}, {2, 150001}, {4099, 3}} do fused(random(shape), i / 3) end
  assert(vk.stats().compiles == before, vk.stats().compiles - before .. " compiles")
end)

vk.test("each call runs the function anew", function()
  local x, scale = A("f32", {1}), 2
  local fused = vk.fuse(function() return {scaled = {x * scale}} end)
  close(fused().scaled[1], {2})
  x, scale = A("f32", {1, 2}), 3
  close(fused().scaled[1], {3, 6})
end)

vk.test("a result that is not returned has no memory", function()
  local inner
  local line = debug.getinfo(1, "l").currentline + 2
  close(vk.fuse(function(x)
    inner = x + 1
    return inner * 2
  end)(A("f32", {1})), {4})
  for _, use in ipairs{inner.read, inner.sum, tostring, function() return inner + 1 end} do
    fails(function() use(inner) end, "made at .*fusion_test.lua:" .. line .. " has no memory")
  end
end)

vk.test("writes in place keep their order", function()
  local x = A("f32", {1, 2, 3})
  local old, shifted, total = vk.fuse(function()
    local old, shifted = x * 1, x:narrow(0, 2, 3, -1) + 0
    vk.map("x + 10", {x = x}, {out = x})
    vk.map("x * 2", {x = x}, {out = x})
    return old + 0, shifted + x, vk.reduce(x, "sum")
  end)()
  all_close({old, shifted, total, x}, {{1, 2, 3}, {25, 26, 27}, {72}, {22, 24, 26}})
end)

vk.test("kernels, copies and fused functions run inside, in order", function()
  local double = vk.glsl "buffer X { float x[]; }; void main() { x[gl_GlobalInvocationID.x] *= 2; }"
  local plus_one, x = vk.fuse(function(v) return v + 1 end), A("f32", {1, 2})
  all_close({vk.fuse(function()
    local before, y = x * 10, plus_one(x)
    double(2, {x = y})
    double(2, {x = x})
    local scratch = vk.scratch("f32", 2):copy(x):set(0, 100)
    local sum = scratch + y
    scratch:free()
    x:copy(sum * 2)
    return before + 0, sum
  end)()}, {{10, 20}, {104, 10}})
  close(x, {208, 20})
end)

vk.test("what cannot wait is an error, and then nothing is issued", function()
  local x = A("f32", {1})
  for _, wrong in ipairs{x.read, x.sum, function() vk.sync() end, function() vk.filter(x, "x > 0") end} do
    fails(vk.fuse(function()
      x:fill(2)
      wrong(x)
    end), "fused function")
  end
  fails(vk.fuse(function() vk.command_buffer():record(function() end) end), "cannot start or leave a recording")
  close(x, {1})
end)

vk.test("an expression need not use the reduction that it is given", function()
  for _, shape in ipairs{{3, 7}, {2, 300000}} do
    local x, per_row = vk.buffer("f32", shape):fill(1), vk.buffer("f32", {shape[1], 1}):fill(1)
    for _, y in ipairs{per_row, x} do
      vk.fuse(function() vk.map("sum > 0 ? y + 1 : y + 1", {sum = vk.reduce(x, "sum", LAST), y = y}, {out = y}) end)()
      close({y:min(), y:max()}, {2, 2})
    end
  end
end)

vk.test("an error and the GLSL name the lines of a fused kernel", function()
  local x, line = A("i32", {1, 0}), debug.getinfo(1, "l").currentline
  local function ratio()
    local quotient = vk.map("6 / x", {x = x})
    return quotient + 1
  end
  local place = "fusion_test.lua:" .. line + 3 .. "," .. line + 2
  fails(vk.fuse(ratio), "divided by 0; dispatched at .*" .. place)
  x:fill(1)
  local glsl = vk.explain(ratio)
  assert(glsl:find("// vk.map(6 / x) + a + b, from ", 1, true) and glsl:find(place, 1, true), glsl)
  assert(glsl:find "#include <vkscript/map.glsl>" or glsl:find "#include <vkscript/map_loop.glsl>", glsl)
end)
