-- Buffers: types, shapes, positions, slices, views, and their life.
local t = require "support"
local test, same, refuses = t.test, t.same, t.refuses

test("every type keeps its extremes", function()
  local extremes = {
    i8 = {1, -128, 127}, u8 = {1, 0, 255}, i16 = {2, -32768, 32767}, u16 = {2, 0, 65535}, raw = {1, 0, 255},
    i32 = {4, -2 ^ 31, 2 ^ 31 - 1}, u32 = {4, 0, 2 ^ 32 - 1},
    i64 = {8, -2 ^ 63, "9223372036854775807"}, u64 = {8, 0, "18446744073709551615"},
    f16 = {2, -65504, 2 ^ -24}, bf16 = {2, -2 ^ 127, 1 + 2 ^ -7}, f32 = {4, -2 ^ 127, 2 ^ -149},
    f64 = {8, -2 ^ 1023, 1 + 2 ^ -52},
  }
  for name, case in pairs(extremes) do
    local size, low, high = unpack(case)
    local buffer = vk.array(name, {low, high, 1})
    same({buffer.type, #buffer, buffer.size, buffer.shape}, {name, 3, 3 * size, {3}})
    same(buffer, {low, high, 1}, name)
    same(buffer:set(2, high):get(2), high, name)
    same(buffer:fill(low), {low, low, low}, name)
    same(vk.buffer(name, 3), {0, 0, 0}, name)
  end
end)

test("a 64-bit integer is a string only where a number cannot hold it", function()
  same(vk.array("i64", {2 ^ 53, "9007199254740993", "-9007199254740993", "5"}),
    {2 ^ 53, "9007199254740993", "-9007199254740993", 5})
  refuses(function() vk.array("u64", {"18446744073709551616"}) end, "18446744073709551616")
  refuses(function() vk.array("i64", {"12x"}) end, "12x")
  refuses(function() vk.array("u64", {2 ^ 64}) end, "u64")
end)

test("floats keep infinities, NaN and the sign of zero", function()
  for _, name in ipairs{"f16", "bf16", "f32", "f64"} do
    local negative_zero = -1 / math.huge
    local values = vk.array(name, {math.huge, -math.huge, 0 / 0, negative_zero}):read()
    assert(values[1] == math.huge and values[2] == -math.huge and values[3] ~= values[3] and 1 / values[4] < 0, name)
    same(1 / vk.buffer(name, 3):fill(negative_zero):get(2), -math.huge, name)
  end
end)

test("a value that does not fit is refused, and nothing is written", function()
  local words = vk.array("u32", {1, 2, 3})
  refuses(function() words:write{7, 1.5} end, "1.5", "u32")
  refuses(function() words:write{7, -1} end, "-1", "4294967295")
  refuses(function() words:set(0, 2 ^ 32) end, "4294967296", "4294967295")
  refuses(function() words:fill(0 / 0) end, "u32")
  refuses(function() words:view "i32":fill(true) end, "true")
  refuses(function() words:fill() end, "nil")
  refuses(function() words:write{7, "8"} end, "8")
  refuses(function() words:write{7, nil, 9} end, "write")
  refuses(function() words:write{7, extra = 8} end, "write")
  refuses(function() words:write "12345" end, "5")
  same(words, {1, 2, 3})
  refuses(function() vk.array("i8", {128}) end, "128", "127")
  refuses(function() vk.array("f16", {1e5}) end, "100000")
  refuses(function() vk.array("f32", {1e39}) end, "f32")
end)

test("shapes are row-major and come from nested lists", function()
  local matrix = vk.array("i32", {{1, 2, 3}, {4, 5, 6}})
  same({#matrix, matrix.shape, matrix:get(3)}, {6, {2, 3}, 4})
  same(matrix:write{{6, 5, 4}, {3, 2, 1}}, {6, 5, 4, 3, 2, 1})
  same(vk.buffer("u8", {2, 3, 4}).shape, {2, 3, 4})
  same(matrix:clone().shape, {2, 3})
  same(matrix:view("i32", {3, 2}).shape, {3, 2})
  matrix.shape[1] = 9
  same(matrix.shape, {2, 3})
  refuses(function() vk.array("i32", {{1, 2}, {3}}) end, "2", "1")
  refuses(function() matrix:view("i32", {2, 2}) end, "4", "6")
end)

test("constructors name what is wrong", function()
  refuses(function() vk.buffer("f33", 1) end, "f33", "f32")
  refuses(function() vk.buffer("float", 1) end, "float", "f32")
  refuses(function() vk.buffer("f32") end, "count", "nil")
  refuses(function() vk.buffer("f32", -1) end, "count", "-1")
  refuses(function() vk.buffer("f32", 1.5) end, "count", "1.5")
  refuses(function() vk.buffer("f32", 0 / 0) end, "count")
  refuses(function() vk.buffer("f32", "3") end, "count")
  refuses(function() vk.buffer("f32", {2, -3}) end, "-3")
  refuses(function() vk.buffer("f32", {2 ^ 40, 2 ^ 40}) end, "memory")
  refuses(function() vk.buffer("f32", 1, {nmae = "x"}) end, "nmae", "name")
  refuses(function() vk.buffer("f32", 1, {memory = "uplaod"}) end, "uplaod", "upload")
  refuses(function() vk.buffer("f32", 1, nil, "more") end, "more")
  refuses(function() vk.array("f32", 3) end, "3")
  refuses(function() vk.array("f32", "abcde") end, "5")
  refuses(function() vk.bufer("f32", 1) end, "bufer", "buffer")
end)

test("positions count from 0, in elements", function()
  local x = vk.array("i16", {10, 11, 12, 13})
  same({x:get(0), x:get(3), x:read(1), x:read(1, 2), x:read(4), x:read(nil, 1)}, {10, 13, {11, 12, 13}, {11, 12}, {}, {10}})
  same(x:write({21, 22}, 1):set(3, 23), {10, 21, 22, 23})
  same(x:write("\1\1", 2):bytes(), "\10\0\21\0\1\1\23\0")
  refuses(function() x:get(4) end, "4", "from 0")
  refuses(function() x:get(-1) end, "-1")
  refuses(function() x:get(0.5) end, "0.5")
  refuses(function() x:set(4, 1) end, "4")
  refuses(function() x:read(5) end, "5", "4")
  refuses(function() x:read(2, 3) end, "3", "4")
  refuses(function() x:write({1, 2}, 3) end, "2", "3", "4")
  refuses(function() x:slice(3, 2) end, "2", "3", "4")
  refuses(function() x:slice(1, 2):get(2) end, "2")
  refuses(function() return x[1] end, "get", "read")
  refuses(function() x[1] = 2 end, "set", "write")
  refuses(function() x.read() end, "colon")
  refuses(function() x:raed() end, "raed", "read")
end)

test("write takes its data at the call", function()
  local values, x, copies = {1, 2}, vk.buffer("u32", 2), {}
  for round = 1, 3 do
    values[1] = round
    copies[round] = x:write(values):clone()
  end
  values[2] = 9
  for round = 1, 3 do same(copies[round], {round, 2}) end
end)

test("slices and views share memory", function()
  local x = vk.array("u8", {0, 1, 2, 3, 4, 5, 6, 7, 8})
  local inner = x:slice(1):slice(2, 4)
  same(inner, {3, 4, 5, 6})
  same(inner:view "u32", {0x06050403})
  inner:view "u16":set(1, 0xffee)
  same(x, {0, 1, 2, 3, 4, 0xee, 0xff, 7, 8})
  local clone = inner:clone()
  inner:fill(0)
  same(clone, {3, 4, 0xee, 0xff})
  same(vk.array("f32", {1}):view "u32", {0x3f800000})
  refuses(function() x:view "u32" end, "9", "4")
end)

test("copy refuses to drop or reinterpret", function()
  local x = vk.array("f32", {1, 2})
  refuses(function() x:copy(vk.buffer("f32", 3)) end, "f32[3]", "f32[2]")
  refuses(function() x:copy(vk.buffer("f32", 1)) end, "f32[1]", "f32[2]")
  refuses(function() x:copy(vk.buffer("u32", 2)) end, "u32[2]", "view")
  refuses(function() x:copy{1, 2} end, "buffer")
  same(x:copy(x), {1, 2})
  same(vk.buffer("raw", 8):copy(x):bytes(), x:bytes())
end)

test("an empty buffer does nothing", function()
  for _, empty in ipairs{vk.buffer("f32", 0), vk.array("f32", {}), vk.array("f32", ""), vk.buffer("f32", 3):slice(3)} do
    same({#empty, empty.size, empty:read(), empty:bytes(), tostring(empty)}, {0, 0, {}, "", "f32[0] {}"})
    same(empty:fill(1):write{}:copy(empty:clone()):slice(0):view "u8", {})
    t.saxpy()(64, {x = empty, y = empty, a = 1})
    vk.command_buffer():fill(empty, 1):barrier{buffers = {empty}}:discard(empty):submit():wait()
    refuses(function() empty:get(0) end, "0")
  end
  same(vk.buffer("f32", {3, 0}).shape, {3, 0})
end)

test("tostring shows short buffers whole and long ones by their ends", function()
  same(tostring(vk.array("f32", {2, 4, 0.1})), "f32[3] {2, 4, 0.1}")
  local text = tostring(vk.buffer("i32", {1000, 1000}):set(0, 7):set(999999, -8))
  assert(#text < 200 and text:find "^i32%[1000, 1000%] {7, 0, .*%.%.%..*, 0, %-8}$", text)
end)

test("every kind of memory works wherever a buffer does", function()
  local kinds = {"device", "upload", "readback"}
  for _, from in ipairs(kinds) do
    for _, to in ipairs(kinds) do
      local x, y = vk.array("f32", {1, 2, 3}, {memory = from}), vk.buffer("f32", 3, {memory = to})
      t.saxpy()(3, {x = x, y = y, a = 2})
      x:set(0, 10) -- while the dispatch may still read it
      t.saxpy()(3, {x = x, y = y, a = 1})
      y:set(2, -1)
      same(y, {12, 6, -1}, from .. " to " .. to)
      same(x:copy(y), {12, 6, -1})
    end
  end
end)

test("free is safe while work is in flight, and later use is an error", function()
  local x, y = vk.array("f32", {1, 2, 3}, {name = "input"}), vk.buffer("f32", 3)
  local part = x:slice(1)
  t.saxpy()(3, {x = x, y = y, a = 2})
  x:free()
  local next_owner = vk.array("f32", {7, 7, 7})
  same(y, {2, 4, 6})
  same(next_owner, {7, 7, 7})
  x:free()
  refuses(function() x:read() end, "'input'", "freed")
  refuses(function() part:get(0) end, "freed")
  refuses(function() x:fill(1) end, "freed")
  refuses(function() x:write{1} end, "freed")
  refuses(function() x:clone() end, "freed")
  refuses(function() y:copy(x) end, "freed")
  refuses(function() t.saxpy()(3, {x = x, y = y, a = 2}) end, "'x'", "freed")
  assert(tostring(x):find "freed")
end)

test("a slice keeps its memory alive", function()
  local part = vk.array("u32", {1, 2, 3}):slice(1)
  collectgarbage()
  for _ = 1, 4 do vk.array("u32", {9, 9, 9}) end
  same(part, {2, 3})
end)

test("recycled memory reads as zero, however it is first used", function()
  local first_uses = {
    function(x) return x end,
    function(x) return x:clone() end,
    function(x) return x:set(1, 0) end,
    function(x) x:slice(1, 1):fill(0) return x end,
    function(x) x:slice(0, 1):copy(x:slice(1, 1)) return x end,
    function(x) t.add()(1, {src = vk.buffer("u32", 1), dst = x, add = 0}) return x end,
    function(x) vk.command_buffer():fill(x:slice(0, 1), 0):submit() return x end,
    function(x) vk.stream{kind = "transfer"}:update(x, {0}) return x end,
    function(x) assert(not pcall(x.write, x, t.list(#x - 1, 1), 2)) return x end,
  }
  for _, memory in ipairs{"device", "upload", "readback"} do
    for _, count in ipairs{3, 20001} do
      for index, use in ipairs(first_uses) do
        vk.buffer("u32", count, {memory = memory}):fill(0xdeadbeef):free()
        if index % 2 == 0 then vk.sync() end
        assert(use(vk.buffer("u32", count, {memory = memory})):bytes() == ("\0"):rep(4 * count), memory .. ", use " .. index)
      end
    end
  end
end)

test("stats follow allocations, and trim gives the memory back", function()
  vk.trim()
  local before = vk.stats()
  local large, image = vk.buffer("u8", 40 * 2 ^ 20):fill(1), vk.image("r32f", {16, 16})
  local during = vk.stats()
  same({during.live_buffers - before.live_buffers, during.used_bytes - before.used_bytes}, {2, large.size + image.size})
  assert(during.reserved_bytes >= before.reserved_bytes + large.size)
  large:free()
  image:free()
  vk.trim()
  assert(vk.stats().reserved_bytes <= before.reserved_bytes, "memory stays reserved")
end)

test("asking for 1 TiB is an error, after which work goes on", function()
  local x = vk.array("u32", {1})
  for _, memory in ipairs{"device", "upload", "readback"} do
    refuses(function() vk.buffer("u8", 2 ^ 40, {memory = memory}) end, "memory", "1.00 TiB")
  end
  t.add()(1, {src = x, dst = x, add = 1})
  same(x, {2})
end)

test("rows of another shape are refused, while flat values fit any", function()
  local matrix, image, transposed = vk.buffer("f32", {2, 3}), vk.image("r32f", {3, 2}), {{1, 2}, {3, 4}, {5, 6}}
  same(image:copy(matrix:write{1, 2, 3, 4, 5, 6}), {1, 2, 3, 4, 5, 6})
  same(matrix:copy(vk.buffer("f32", 6)):copy(image:write{{6, 5, 4}, {3, 2, 1}}), {6, 5, 4, 3, 2, 1})
  refuses(function() matrix:write(transposed) end, "2", "3")
  refuses(function() matrix:copy(vk.array("f32", transposed)) end, "2, 3", "3, 2")
  refuses(function() image:write(transposed) end, "2", "3")
  refuses(function() image:copy(vk.array("f32", transposed)) end, "3x2", "3, 2")
end)

test("positions reach past 4 GiB, where the device has room", function()
  local device, size = vk.device(), 2 ^ 32 + 2 ^ 10
  local room = math.min(device.limits.max_buffer_size, device.limits.max_memory_allocation_size)
  if device.type ~= "discrete" or device.memory.heaps[1].budget < 4 * size then room = 2 ^ 26 end
  size = math.min(size, room - 2 ^ 21)
  local x = vk.buffer("u8", size)
  x:slice(size - 7, 5):fill(3):write{1, 2}
  local last = x:slice(size - 4):view "u32"
  t.add()(1, {src = last, dst = last, add = 0x05000000})
  x:slice(0, 8):copy(x:slice(size - 8))
  same({x:read(0, 9), x:get(size / 2)}, {{0, 1, 2, 3, 3, 3, 0, 5, 0}, 0})
  x:free()
end)
