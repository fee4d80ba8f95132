-- Errors name their cause, and the cure that they give works.
local t = require "support"
local test, same, refuses = t.test, t.same, t.refuses

test("an image of another format says how to declare that", function()
  local image = vk.image("rgba8", {1, 1})
  local k = vk.glsl "layout(rgba32f) uniform image2D target; void main() { imageStore(target, ivec2(0), vec4(1)); }"
  refuses(function() k(1, {target = image}) end, "rgba32f", "layout(rgba8)")
  vk.kernel("shaders/formats.hlsl", {defines = {DECLARED = true}})(1, {target = image})
  same(image:bytes(), "\255\0\0\255")
  refuses(function() vk.image("rgb8", {1, 1}) end, "use 'rgba8'")
end)

test("the barrier that the checker advises can be pasted", function()
  local k, x = vk.glsl "buffer X { uint x[]; }; void main() { x[0]++; }", vk.buffer("u32", 1)
  local commands = t.manual():fill(x, 6):barrier{dst_stage = "transfer"}
  local advice = refuses(function() commands:dispatch(k, 1, {x = x}) end, "dst_access = {'dispatch_read', 'dispatch_write'}")
  commands:barrier(loadstring("return {" .. advice:match "src_stage = .*" .. "}")()):dispatch(k, 1, {x = x}):submit()
  same(x, {7})
end)

test("blocks that share a binding are named", function()
  local k = vk.glsl [[
    layout(binding = 0) buffer A { float a[]; };
    layout(binding = 0) buffer B { float b[]; };
    void main() { b[0] = a[0]; }]]
  refuses(function() k(1, {a = vk.buffer("f32", 1), b = vk.buffer("f32", 1)}) end, "'a'", "'b'", "share binding 0.0")
end)

test("a shader without names says how to give its arguments", function()
  local k, x = vk.kernel "shaders/nameless.spv", vk.buffer("f32", 1)
  refuses(function() k(1, {x = x}) end, "has no names", "[0] = x", "push_constant = {")
  k(1, {[0] = x, push_constant = {2, 0.5}})
  same(x, {2.5})
end)

test("the compiler's riddles are put in the user's terms", function()
  refuses(function() vk.glsl "void main() { vk_assert(true); }" end, "#include <vkscript/debug.glsl>")
  refuses(function() vk.glsl("void main() {}", {local_size = 4096}) end, "4096", "1024")
end)

test("an error in a joined shader gives the line of its piece", function()
  local padding, helper, helper_line = ("\n"):rep(500), [[
    float twice(float x) { return FACTOR * x; }
  ]], t.here(-1)
  local function compile(prefix)
    vk.glsl(prefix .. helper .. [[
      void main() {
        missing;
      }]])
  end
  local missing_line = t.here(-3)
  for _, prefix in ipairs{"", padding} do
    vk.assert_error(function() compile(prefix .. "#define FACTOR 2\n") end, missing_line .. ": 'missing'")
    vk.assert_error(function() compile(prefix) end, helper_line .. ": 'FACTOR'")
  end
end)
