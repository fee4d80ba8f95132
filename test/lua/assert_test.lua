local close = vk.assert_close

local function differs(got, want, message, opts)
  vk.assert_error(function() close(got, want, opts) end, message)
end

vk.test("a mismatch gives the count, the worst one and its position", function()
  local x = vk.array("f32", {{1, 2, 3}, {4, 5, 6}})
  assert(close(x, {1, 2, 3, 4, 5, 6.00001}) and close(x, {{1, 2, 3}, {4, 5, 6}}) and close(x:read(), x) and close(x, x))
  differs(x, {1, 2.5, 3, 9, 5, 6.1},
    "3 of 6 numbers differ; the worst is at [3], which is {1, 0} of {2, 3}: got 4, want 9 (off by 5")
  differs({1, 2, {a = 3}}, {1, 2, {a = 3.5}}, "1 of 3 numbers differs, at [3].a: got 3, want 3.5")
  differs(0.5, 0.6, "vk.assert_close: got 0.5, want 0.6 (off by 0.1, with rtol 1e-05 and atol 1e-06)")
end)

vk.test("sizes, shapes and keys must agree", function()
  local x = vk.buffer("f32", {2, 3})
  differs(x, {0, 0}, "got 6 numbers, want 2")
  differs(x, vk.buffer("f32", {3, 2}), "got the shape {2, 3}, want {3, 2}")
  differs(x, {{0, 0, 0, 0}, {0, 0}}, "lists of 4 and of 2")
  differs(vk.buffer("f32", 3), {{0, 0}, 0}, "a number and a list side by side")
  differs(vk.buffer("f32", 3), {0, {0, 0}}, "a number and a list side by side")
  differs({{1}}, {{1, 2}}, "at [1]: got 1 items, want 2")
  differs({a = 1}, {a = 1, b = 2}, "b is wanted and missing")
  differs({a = 1, c = 2}, {a = 1}, "got c, which is not wanted")
end)

vk.test("one number stands for every position, but not for none", function()
  close(vk.buffer("u8", 5):fill(3), 3)
  close({{3}, {3, 3}}, 3)
  close(vk.buffer("f32", 0), {})
  differs({3, 4}, 3, "at [2]")
  differs(vk.buffer("f32", 0), 0, "empty")
  differs({}, 0, "empty")
end)

vk.test("tolerances go by type", function()
  for type, slack in pairs{bf16 = 1e-2, f16 = 1e-3, f32 = 5e-6, f64 = 5e-13} do
    local one = vk.array(type, {1})
    close(one, 1 + slack)
    differs(one, 1 + 4 * slack, "differs")
  end
  close(vk.array("f32", {1.001}), vk.array("f16", {1}))
  differs(vk.array("u32", {4000000001}), 4000000000, "got 4000000001, want 4000000000")
  differs(4000000001, 4000000000, "off by 1, with rtol 0 and atol 0")
  close(4000000001, 4000000000, {atol = 1})
  close(110, 100, {rtol = 0.1})
  differs(vk.array("f32", {0.1}), 0.1, "differs", {rtol = 0, atol = 0})
end)

vk.test("64-bit integers compare to the last bit", function()
  local big = vk.array("u64", {"18446744073709551615"})
  close(big, {"18446744073709551615"})
  differs(big, {"18446744073709551614"}, "got 18446744073709551615, want 18446744073709551614 (off by 1,")
  differs(vk.array("i64", {"-9007199254740993"}), -2 ^ 53, "got -9007199254740993, want -9007199254740992")
end)

vk.test("NaN is close to nothing, and infinity to itself alone", function()
  local nan, inf = 0 / 0, math.huge
  differs(vk.array("f32", {1e30, nan}), {0, nan}, "the worst is at [1]: got nan, want nan", {rtol = 1})
  close(vk.array("f32", {inf, -inf}), {inf, -inf})
  differs(inf, -inf, "got inf, want -inf")
  differs(1e300, inf, "want inf", {rtol = 1})
end)

vk.test("structs compare by field, each by its own type, and padding is left out", function()
  local k = vk.glsl [[
    struct Body { vec3 at; uint id; };
    layout(binding = 0) buffer World { uint count; Body bodies[]; } world;
    layout(binding = 1) buffer Bodies { Body list[]; };
    layout(binding = 2) buffer Points { vec3 points[]; };
    void main() {}]]
  local function bodies(z, id) return {{at = {1, 2, 3}, id = 1}, {at = {4, 5, z}, id = id}} end
  local list = vk.array(k:type "list", bodies(6, 1000000))
  close(list, bodies(6.00001, 1000000))
  differs(list, bodies(6, 1000001), "at [1].id: got 1000000")
  differs(list, {{at = {1, 2, 3}, di = 1}}, "want: ")
  local world = vk.array(k:type "world", {count = 2, bodies = bodies(6, 2)})
  differs(world, {count = 2, bodies = bodies(7, 2)}, "1 of 9 numbers differs, at bodies[1].at.z: got 6, want 7")
  differs(world, {count = 3, bodies = bodies(6, 2)}, "at count:")
  close(vk.array("f32", {1, 2, 3, 99}):view(k:type "points"), {{1, 2, 3}})
end)

vk.test("images name the texel, and allow one step of a normalized format", function()
  local image = vk.image("rg8", {3, 2}):fill(128 / 255)
  close(image, 0.5)
  close(image, vk.image("rg8", {3, 2}):fill(129 / 255))
  local want = image:read()
  want[12] = 130 / 255
  differs(image, want, "at texel {2, 1}, channel g")
end)

vk.test("what cannot be compared is an error", function()
  local cycle = {}
  cycle[1] = cycle
  differs(nil, nil, "got nil, want nil")
  differs("a", "a", "can be compared")
  differs(cycle, cycle, "nested")
  differs(vk.buffer("f32", 1), cycle, "nested")
  differs(vk.buffer("f32", 1), {a = 0}, "numbers and lists")
  differs(1, 1, "from 0", {rtol = -1})
  differs(1, 1, "did you mean 'rtol'", {rtoll = 1})
end)

vk.test("assert_error takes text or a pattern, and returns the message", function()
  local function raise() error("50% off [now]") end
  assert(vk.assert_error(raise):find "assert_test.lua:%d+: 50")
  vk.assert_error(raise, "50% off [")
  vk.assert_error(raise, "^%d+%%")
  vk.assert_error(raise, "lua:%d+: 50")
  assert(select(2, pcall(vk.assert_error, raise, "assert_test")):find "does not match", "the file's name is no part of it")
  assert(select(2, pcall(vk.assert_error, function() end)):find "raised no error")
end)

vk.test("assert_error waits for its function's work, and for no earlier fault", function()
  local failing = vk.glsl "#include <vkscript/debug.glsl>\nvoid main() { vk_assert(false); }"
  vk.assert_error(function() failing(1) end, "assertion failed")
  vk.assert_error(function() failing(1) error("first") end, "first")
  vk.sync()
  failing(1)
  assert(not pcall(vk.assert_error, function() end, "assertion failed"))
end)

vk.test("tests do not nest", function()
  vk.assert_error(function() vk.test("inner", print) end, "inside another")
end)
