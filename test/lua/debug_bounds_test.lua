-- Accesses out of range never reach other data; under --check the first one is also an error.

local header = [[
  #extension GL_EXT_nonuniform_qualifier : enable
  #extension GL_EXT_shader_16bit_storage : enable
  #extension GL_EXT_buffer_reference : enable
  layout(push_constant) uniform P { int at; };
]]

local function run(source, args, at)
  args.at = at
  vk.glsl(header .. source)(1, args)
  return pcall(vk.sync)
end

local store = "layout(binding = 0) buffer Y { float y[]; }; void main() { y[at] = 9; }"
local checking = not run(store, {y = vk.buffer("f32", 1)}, 1)

-- Runs a shader with `at` out of range, and expects --check to say so in these words.
local function overrun(source, args, at, words)
  local ok, message = run(source, args, at)
  assert(ok ~= checking, message)
  assert(ok or message:find(words .. ", by invocation (0, 0, 0); dispatched at ", 1, true), message)
end

local function same(buffer, want) vk.assert_close(buffer:read(), want, {rtol = 0, atol = 0}) end

vk.test("a write beside a slice is dropped", function()
  local all = vk.array("f32", {1, 1, 1, 1, 1, 1, 1, 1})
  for _, at in ipairs {3, -1, 100000000} do
    overrun(store, {y = all:slice(4, 3)}, at, "write to y[" .. at .. "], which has 3 elements")
  end
  overrun(store, {y = all:slice(4, 0)}, 0, "write to y[0], which has 0 elements")
  same(all, {1, 1, 1, 1, 1, 1, 1, 1})
end)

vk.test("reads and atomics past the end give zero", function()
  local y, x = vk.array("u32", {7}), vk.array("u32", {5, 5, 5, 5, 5})
  local blocks = "layout(binding = 0) buffer Y { uint y; }; layout(binding = 1) buffer X { uint v[]; } x;"
  overrun(blocks .. "void main() { y = x.v[at]; }", {y = y, x = x:slice(0, 4)}, 4, "read of x.v[4], which has 4 elements")
  same(y, {0})
  overrun(blocks .. "void main() { atomicAdd(x.v[at], 1); }", {x = x:slice(0, 4)}, 4,
    "atomic operation on x.v[4], which has 4 elements")
  same(x, {5, 5, 5, 5, 5})
end)

vk.test("a type that the shader can only store is guarded too", function()
  local source = "layout(binding = 0) buffer H { float16_t h[]; }; void main() { h[0] = h[at]; }"
  if not require "support".glsl_needing({"storage_buffer16_bit_access"}, header .. source) then return end
  local h = vk.array("f16", {1, 2.5})
  assert(run(source, {h = h}, 1))
  same(h, {2.5, 2.5})
  overrun(source, {h = h}, 2, "read of h[2], which has 2 elements")
  same(h, {0, 2.5})
end)

vk.test("arrays inside a struct are named in full", function()
  local all = vk.buffer("f32", 8)
  overrun("struct S { float w[2]; }; layout(binding = 0) buffer B { S s[]; }; void main() { s[1].w[at] = 9; }",
    {s = all:slice(0, 4):view("raw")}, 2, "write to s[1].w[2], which has 2 elements")
  same(all, {0, 0, 0, 0, 0, 0, 0, 0})
end)

vk.test("an index past an array of descriptors touches none of them", function()
  for _, length in ipairs(vk.device().features.runtime_descriptor_array and {"2", ""} or {"2"}) do
    local source = "layout(binding = 0) buffer Y { float v[]; } ys[" .. length .. "]; void main() { ys[at].v[0] = 9; }"
    local ys = {vk.buffer("f32", 1), vk.buffer("f32", 1)}
    assert(run(source, {ys = ys}, 1))
    overrun(source, {ys = ys}, 1000, "write to ys[1000], which has 2 elements")
    same(ys[1], {0})
    same(ys[2], {9})
  end
end)

vk.test("images are bounded on each axis", function()
  local image = vk.image("r32ui", {2, 3})
  local declared = "layout(binding = 0, r32ui) uniform uimage2D img;"
  overrun(declared .. "void main() { imageStore(img, ivec2(at, 0), uvec4(9)); }", {img = image}, 2,
    "write to img at (2, 0), whose size is (2, 3)")
  overrun(declared .. "void main() { imageAtomicAdd(img, ivec2(1, at), 9u); }", {img = image}, -1,
    "atomic operation on img at (1, -1), whose size is (2, 3)")
  same(image, {0, 0, 0, 0, 0, 0})
  local y = vk.array("u32", {7})
  image:fill(5)
  overrun([[layout(binding = 0) uniform usampler2D tex; layout(binding = 1) buffer Y { uint y; };
    void main() { y = texelFetch(tex, ivec2(1, 2), 0).x + texelFetch(tex, ivec2(0, at), 0).x; }]], {tex = image, y = y}, 3,
    "read of tex at (0, 3), whose size is (2, 3)")
  same(y, {5})
end)

-- A GPU may fault on these unless they are checked.
if checking or vk.device().type == "cpu" then
  vk.test("shared and local arrays", function()
    local y = vk.buffer("f32", 1)
    local out = "layout(binding = 0) buffer Y { float y; };"
    overrun(out .. "shared float tile[4][8]; void main() { tile[3][at] = 1; barrier(); y = tile[0][1]; }", {y = y}, 2 ^ 28,
      "write to tile[3][268435456], which has 8 elements")
    overrun(out .. "void main() { float few[1] = {y}; y = few[at]; }", {y = y}, 1, "read of few[1], which has 1 element")
    local nested = out .. "void main() { float m[4][2][3][5]; m[at - 1][1][at][3 * at] = y; y = m[0][0][0][0]; }"
    overrun(nested, {y = y}, 0, "write to m[-1], which has 4 elements")
    overrun(nested, {y = y}, 3, "write to m[2][1][3], which has 3 elements")
    overrun(nested, {y = y}, 2, "write to m[1][1][2][6], which has 5 elements")
  end)
end

if checking then
  vk.test("--check finds a null address", function()
    overrun("layout(buffer_reference) buffer Row { float v[]; }; layout(binding = 0) buffer R { Row row; };" ..
      "void main() { row.v[at] = 1; }", {row = vk.buffer("raw", 8)}, 0, "write to Row through a null address")
  end)

  vk.test("--check finds indirect counts past the limit, and reads of discarded buffers", function()
    local copy = vk.glsl "layout(binding = 0) buffer Y { float y[]; }; void main() { if (y[0] > 1) y[1] = 1; }"
    local y, limit = vk.buffer("f32", 2), vk.device().limits.max_compute_work_group_count[2]
    vk.assert_error(function() copy({indirect = vk.array("u32", {0, limit + 1, 1})}, {y = y}) end,
      "indirect count of " .. limit + 1 .. " groups on axis y")
    local stream, twice = vk.stream(), vk.buffer("f32", 2)
    stream:discard(y)
    vk.assert_error(function() twice:copy(y) end, "discarded")
  end)
end
