-- On a discrete card, large copies and fills run as kernels, and large slices are bound with no copy.
local t = require "support"
local test, same = t.test, t.same

local SIZE = 2 ^ 21 + 21
local DATA = ("0123456789abcdefg"):rep(math.ceil(SIZE / 17)):sub(1, SIZE)

test("a large copy moves exactly its bytes, between any offsets", function()
  local source = vk.array("u8", DATA)
  for turn = 0, 19 do
    local from, to, size = turn * 7 % 16, turn % 5 * 61, 70000 + turn
    local target = vk.buffer("u8", to + size + 40):fill(1)
    target:slice(to, size):copy(source:slice(from, size))
    assert(target:bytes() == ("\1"):rep(to) .. DATA:sub(from + 1, from + size) .. ("\1"):rep(40), turn)
  end
  source:slice(3):copy(source:slice(0, SIZE - 3))
  assert(source:bytes() == DATA:sub(1, 3) .. DATA:sub(1, SIZE - 3))
end)

test("copies that meet inside a word need no barrier", function()
  local source, target, part = vk.array("u8", DATA), vk.buffer("u8", SIZE), 100001
  local cmd = t.manual()
  for start = 0, 3 * part, part do cmd:copy(target:slice(start, part), source:slice(start, part)) end
  cmd:submit()
  assert(target:slice(0, 4 * part + 1):bytes() == DATA:sub(1, 4 * part) .. "\0")
end)

test("a large fill sets exactly its bytes, with any pattern", function()
  for _, type in ipairs{"u8", "u16", "f32", "f64", "vec3"} do
    local value = type == "vec3" and {0.1, 0.2, 0.3} or type:find "f" and 0.1 or 201
    local one = vk.buffer(type, 1):fill(value):bytes()
    for _, offset in ipairs{0, 1, 22, 260} do
      local count = offset == 22 and 301 or 70001
      local target = vk.buffer("u8", offset + count * #one + 9):fill(1)
      target:slice(offset, count * #one):view(type):fill(value)
      assert(target:bytes() == ("\1"):rep(offset) .. one:rep(count) .. ("\1"):rep(9), type .. " at " .. offset)
    end
  end
end)

test("large copies with images keep every bit", function()
  for _, format in ipairs{"r8", "r16f", "rgba8_srgb", "r11g11b10", "r32f", "rgba16f", "rgba32f"} do
    for _, shape in ipairs{{{301, 223}, {}}, {{68, 37, 27}, {}}, {{262, 342}, {layers = 3, mips = 2}}} do
      local function new_image()
        local image = vk.image(format, shape[1], shape[2])
        return image:level(image.levels - 1)
      end
      local image = new_image()
      local bytes, offset = DATA:gsub("[0a]", {["0"] = "\255", a = "\127"}):sub(1, image.size), format == "r32f" and 3 or 16
      local buffer = vk.buffer("raw", offset + image.size + 1)
      image:copy(buffer:slice(offset, image.size):write(bytes))
      local back = format == "rgba16f" and 1 or 0
      buffer:fill(0):slice(back, image.size):copy(new_image():copy(image))
      assert(buffer:bytes() == ("\0"):rep(back) .. bytes .. ("\0"):rep(offset + 1 - back), tostring(image))
    end
  end
end)

test("a kernel on large slices at odd offsets keeps to them", function()
  local k = vk.glsl [[
    layout(local_size_x = 64) in;
    readonly buffer X { uint x[]; };
    buffer Y { uvec2 y[]; };
    void main() { int i = int(gl_GlobalInvocationID.x) - 1; y[i] += uvec2(x[i - 1], x.length() + y.length()); }]]
  local count = 70000
  for offset = 1, 3 do
    local x, y = vk.range("u32", count + 9), vk.buffer("u32", 2 * count + 9):fill(1)
    k(count + 2, {x = x:slice(offset + 1, count), y = y:slice(offset, 2 * count)})
    pcall(vk.sync) -- under --check, the accesses outside the slices are reported
    same(y:slice(offset - 1, 5), {1, 1, 2 * count + 1, offset + 2, 2 * count + 1})
    same(y:slice(offset + 2 * count - 2, 4), {offset + count, 2 * count + 1, 1, 1})
  end
end)

test("barriers for transfers order a large copy", function()
  local a, b, c = vk.buffer("u32", 2 ^ 20), vk.buffer("u32", 2 ^ 20), vk.buffer("u32", 1)
  local between = {src_stage = "transfer", dst_stage = "transfer"}
  vk.command_buffer{barriers = "manual"}:fill(a, 7):barrier(between):copy(b, a):barrier(between):copy(c, b:slice(#b - 1)):submit()
  same(c:get(0), 7)
end)

test("an untyped kernel takes any buffer", function()
  local source = "buffer X { uint x[]; }; void main() { x[0] = 0x3f800000; }"
  local x = vk.buffer("f32", 1)
  t.refuses(function() vk.glsl(source)(1, {x = x}) end, "f32")
  vk.glsl(source, {untyped = true})(1, {x = x})
  same(x:get(0), 1)
end)
