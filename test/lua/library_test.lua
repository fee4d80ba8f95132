-- The library's interface: types and shapes of results, options, errors, and command buffers.
-- test/library compares its numbers with plain Go.
local function is(buffer, element, shape, values)
  assert(buffer.type == element, string.format("the type is %s, not %s", buffer.type, element))
  assert(table.concat(buffer.shape, " ") == table.concat(shape, " "), "the shape is " .. table.concat(buffer.shape, " "))
  assert(table.concat(buffer:read(), " ") == table.concat(values, " "), "the values are " .. tostring(buffer))
end

local function refuses(text, call, ...)
  local args, count = {...}, select("#", ...)
  local ok, message = pcall(function() call(unpack(args, 1, count)) end)
  assert(not ok, "no error that says " .. text)
  assert(message:find(text, 1, true) and message:find("^[^\n]*library_test%.lua:%d+: "), message)
end

local function floats(values) return vk.array("f32", values) end

vk.test("map gives the expression's type, or the one asked for", function()
  local x = floats{{1, 2.5}, {3, -4}}
  is(vk.map("x * a", {x = x, a = 2}), "f32", {2, 2}, {2, 5, 6, -8})
  is(vk.map("x > 2 == wanted", {x = x, wanted = true}), "u8", {2, 2}, {0, 1, 1, 0})
  is(vk.map("x + y", {x = vk.array("u8", {200}), y = vk.array("u8", {100})}), "i32", {1}, {300})
  is(vk.map("x", {x = x}, {type = "i16"}), "i16", {2, 2}, {1, 2, 3, -4})
  if vk.device().features.shader_float64 then
    is(vk.map("x * a", {x = vk.array("f64", {1}), a = 1 + 2 ^ -40}), "f64", {1}, {1 + 2 ^ -40})
    is(vk.map("x * 0.5 + x * 1.5e1 + x * a", {x = vk.array("i64", {3}), a = 2}), "f64", {1}, {52.5})
  end
  is(vk.map("GROUP + count /* names of the kernel's own */", {GROUP = floats{1}, count = 2}), "f32", {1}, {3})
end)

vk.test("map repeats rows, columns and single elements", function()
  local x = floats{{1, 2, 3}, {4, 5, 6}}
  local function plus(y) return vk.map("x + y", {y = y, x = x}) end
  is(plus(floats{10, 20, 30}), "f32", {2, 3}, {11, 22, 33, 14, 25, 36})
  is(plus(floats{{10}, {20}}), "f32", {2, 3}, {11, 12, 13, 24, 25, 26})
  is(plus(vk.reduce(x, "sum")), "f32", {2, 3}, {22, 23, 24, 25, 26, 27})
  is(plus(x:view("f32", 6)), "f32", {2, 3}, {2, 4, 6, 8, 10, 12})
  refuses("has the shape {2}, which does not fit the result's {2, 3}", plus, floats{1, 2})
  refuses("does not fit", plus, x:view("f32", {3, 2}))
end)

vk.test("a mistake in an expression is shown in the user's text", function()
  local x = floats{1}
  refuses('in the expression "x * scael": \'scael\' is not among its names (i, scale, x); did you mean',
    vk.map, "x * scael", {x = x, scale = 1})
  refuses('in the expression "x +": syntax error', vk.map, "x +", {x = x})
  refuses("unknown function 'sqr'; did you mean 'sqrt'?", vk.map, "sqr(x)", {x = x})
  refuses("must be a number, a boolean or a vector", vk.map, "mat2(x)", {x = x})
  refuses('in the expression "x ? 1 : 0": a condition must be true or false', vk.map, "x ? 1 : 0", {x = x})
  refuses("in GLSL, write && for and", vk.filter, x, "x > 0 and x < 2")
  refuses("parentheses do not match", vk.map, "x) + (x", {x = x})
  refuses("';' has no place", vk.map, "x;", {x = x})
  refuses("cannot be named 'true', which GLSL reserves", vk.map, "x", {x = x, ["true"] = 1})
  refuses("a comment goes between /* and */", vk.map, "x // in metres", {x = x})
  refuses("cannot be named 'i', which is the position", vk.map, "x", {x = x, i = 1})
  refuses("must be true or false", vk.filter, x, "x * 2")
  refuses('in the expression "a * c"', vk.reduce, x, {op = "a * c", identity = 1})
end)

vk.test("a large number keeps its digits beside integers", function()
  local times = vk.array("u32", {1700000001, 1700000002, 1700000050})
  is(vk.filter(times, "x > t", {args = {t = 1700000001}}), "u32", {2}, {1700000002, 1700000050})
  is(vk.map("x - t", {x = times, t = 1700000002}), "i64", {3}, {-1, 0, 48})
  is(vk.map("min(x, t)", {x = times, t = 0.5}), "f32", {3}, {0.5, 0.5, 0.5})
  is(vk.map("n == a", {n = vk.array("i32", {16777217, 16777216}), a = 16777216}), "u8", {2}, {0, 1})
  is(vk.map("x + 3000000000", {x = vk.array("i64", {1})}), "i64", {1}, {3000000001})
  is(vk.map("x < 3000000000", {x = vk.array("i32", {-1})}), "u8", {1}, {1})
  is(vk.map("x + 4294967296", {x = floats{0}}), "f32", {1}, {2 ^ 32})
  is(vk.map("x & 0xffffffff", {x = vk.array("u64", {2 ^ 32 + 5})}), "u64", {1}, {5})
  assert(vk.map("sin(x / t)", {x = times, t = 2 ^ 31}).type == "f32")
end)

vk.test("reductions", function()
  local x = floats{{1, 5, 3}, {4, 2, 9}}
  assert(x:sum() == 24 and x:min() == 1 and x:max() == 9 and x:mean() == 4)
  assert(x:slice(0, 0):sum() == 0)
  is(vk.reduce(x, "mean", {axis = 0}), "f32", {3}, {2.5, 3.5, 6})
  is(vk.reduce(x, {op = "a * b", identity = 1}, {axis = -1}), "f32", {2}, {15, 72})
  is(vk.reduce(x:slice(0, 0), {op = "a * b", identity = 1}), "f32", {1}, {1})
  local large = vk.array("i64", {2 ^ 62, 2 ^ 62, 2 ^ 62, 1})
  assert(large:slice(2):sum() == "4611686018427387905" and large:slice(0, 3):mean() == 2 ^ 62)
  assert(1 / vk.scan(vk.array("u32", {2 ^ 31}):view("f32")):get(0) == -math.huge, "a running sum keeps -0")
end)

vk.test("range and random", function()
  is(vk.range("f32", 3), "f32", {3}, {0, 1, 2})
  assert(vk.range("u8", 256):get(255) == 255)
  assert(vk.random("f32", 8):bytes() ~= vk.random("f32", 8):bytes())
  assert(vk.random("f32", {2, 4}, {seed = 2 ^ 40}):bytes() == vk.random("f32", 9, {seed = "1099511627776"}):slice(0, 8):bytes())
end)

vk.test("sort carries a row for each key", function()
  local _, rows = vk.sort(floats{3, 1, 2}, {values = floats{{30, 31}, {10, 11}, {20, 21}}})
  is(rows, "f32", {3, 2}, {10, 11, 20, 21, 30, 31})
  local n = 5000
  _, rows = vk.sort(vk.range("f32", n), {descending = true, values = vk.range("f32", 3 * n):view("f32", {n, 3})})
  is(rows:slice(3 * n - 6), "f32", {6}, {3, 4, 5, 0, 1, 2})
end)

vk.test("out may share memory with an input", function()
  local n = 5000
  local x = vk.range("f32", n + 1)
  vk.map("x * a", {x = x:slice(0, n), a = 2}, {out = x:slice(1)})
  assert(x:get(n) == 2 * (n - 1) and x:sum() == n * (n - 1))
  x:fill(1)
  assert(vk.scan(x, {out = x}) == x and x:get(n) == n + 1)
  local kept = vk.filter(x, "x > 4998", {out = x})
  is(kept, "f32", {3}, {4999, 5000, 5001})
  local a = floats{{1, 2}, {3, 4}}
  is(vk.matmul(a, a, {out = a}), "f32", {2, 2}, {7, 10, 15, 22})
end)

for _, barriers in ipairs{"auto", "manual"} do
  vk.test("calls replay in a command buffer with " .. barriers .. " barriers", function()
    local n = 40000
    local x, count, results = vk.buffer("f32", n), vk.buffer("u32", 1), nil
    local cmd = vk.command_buffer{barriers = barriers}:record(function()
      results = {
        sum = vk.reduce(x, "sum"), scan = vk.scan(x), sort = vk.sort(x), bins = vk.histogram(x, 2, 0, 4),
        kept = vk.filter(x, "x > 2.5", {count = count}), dot = vk.matmul(x:view("f32", {1, n}), x:view("f32", {n, 1})),
      }
      refuses("cannot be recorded", x.sum, x)
      refuses("cannot be recorded", vk.filter, x, "x > 2.5")
    end)
    for first = 3, 4 do
      x:fill(1)
      x:set(0, first)
      cmd:submit()
      assert(results.sum:get(0) == n - 1 + first and results.scan:get(n - 1) == n - 1 + first)
      assert(results.sort:get(n - 1) == first and results.dot:get(0) == n - 1 + first ^ 2)
      assert(results.bins:get(0) == n - 1 and results.bins:get(1) == 1)
      assert(count:get(0) == 1 and results.kept:get(0) == first)
    end
  end)
end

vk.test("temporaries go back to the pool", function()
  local x, out = vk.random("f32", 40000), vk.buffer("f32", 40000)
  vk.sort(x, {out = out})
  vk.sync()
  local before = vk.stats().used_bytes
  for _ = 1, 5 do vk.sort(x, {out = out}) end
  vk.sync()
  assert(vk.stats().used_bytes <= before)
end)

vk.test("bad arguments are refused by name", function()
  local x, matrix = floats{1, 2, 3}, floats{{1, 2, 3}}
  refuses("vk.scan: the first argument must be a buffer, got a list of 2", vk.scan, {1, 2})
  refuses("must hold plain numbers, got a buffer of raw", vk.sort, x:view("raw"))
  refuses("too many arguments: a table is not expected; for an axis, use vk.reduce", x.sum, x, {axis = 0})
  refuses("too many arguments: true", vk.sort, x, {}, true)
  refuses("exclusive", vk.scan, x, {exclusiv = true})
  refuses("descending must be true or false, got 1", vk.sort, x, {descending = 1})
  refuses("unknown operation 'argmx'; did you mean", vk.reduce, x, "argmx")
  refuses("axis must be a whole number from -1 to 0, got 1", vk.reduce, x, "sum", {axis = 1})
  refuses("identity must be", vk.reduce, x, {op = "a * b"})
  refuses("there is no max of no elements", vk.reduce, x:slice(0, 0), "max")
  refuses("out must have 3 elements, got 2", vk.scan, x, {out = floats{1, 2}})
  refuses('add type = "i32"', vk.map, "x * a", {x = x, a = 2}, {out = vk.buffer("i32", 3)})
  refuses('add type = "u8" to let it wrap', vk.map, "x", {x = x:view("i32")}, {out = vk.buffer("u8", 3)})
  refuses("needs a buffer among its arguments", vk.map, "a", {a = 1})
  refuses("y must be a buffer, a number or a boolean, got a list of 1", vk.map, "y", {x = x, y = {1}})
  refuses("1 elements pass, but out has room for 0", vk.filter, x, "x > 2.5", {out = x:slice(0, 0)})
  refuses("for each of the 3 keys, got the shape {2}", vk.sort, x, {values = floats{1, 2}})
  refuses("bins must be a whole number from 1", vk.histogram, x, 0, 0, 1)
  refuses("finite numbers in rising order, got 1 and 0", vk.histogram, x, 4, 1, 0)
  refuses("narrower than f32 can tell apart", vk.histogram, x, 1000, 1e6, 1e6 + 1)
  refuses("must have two dimensions, got the shape {3}", vk.transpose, x)
  refuses("got the shapes {1, 3} and {1, 3}", vk.matmul, matrix, matrix)
  refuses("from 0 to 256, got 257", vk.range, "u8", 257)
  refuses("needs a float type", vk.random, "u32", 1, {dist = "normal"})
  refuses("seed must be a whole number", vk.random, "f32", 1, {seed = 0.5})
  refuses("below 2^64", vk.random, "f32", 1, {seed = "18446744073709551616"})
end)
