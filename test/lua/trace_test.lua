local support = require "support"

local first_line = debug.getinfo(1, "l").currentline + 2
local kernel = vk.glsl [[
  #include <vkscript/debug.glsl>
  layout(local_size_x = 4) in;
  buffer X { float x[]; };
  struct Pair { int n; vec2 at; };
  float twice(float q) { return q * 2; }
  void main() {
    uint i = gl_GlobalInvocationID.x;
    Pair pair = Pair(-1, vec2(i, 0.5));
    for (int k = 0; k < 2; k++) {
      if (k == 1 && i > 4) x[i] = twice(x[i] + k);
    }
    vk_assert(i != 6);
  }
]]

local function listed(trace)
  local steps = {}
  for i, step in ipairs(trace) do steps[i] = {step.line - first_line, step.name, step.value} end
  return steps
end

support.test("a trace lists one thread's assignments, and the dispatch runs once", function()
  local x = vk.array("f32", {0, 1, 2, 3, 4, 5, 6, 7})
  local trace = vk.trace(kernel, 8, {x = x}, {thread = {5, 0, 0}})
  support.same(listed(trace), {
    {6, "i", 5}, {7, "pair", {n = -1, at = {5, 0.5}}}, {8, "k", 0}, {8, "k", 1}, {9, "q", 6}, {9, "x[5]", 12}, {8, "k", 2},
  })
  assert(trace[1].file:find "trace_test.lua$" and trace.dropped == 0)
  local ways = {}
  for i, branch in ipairs(trace.branches) do ways[i] = branch.value end
  support.same(ways, {true, false, true, true, false})
  support.same(x, {0, 1, 2, 3, 4, 12, 14, 16})
end)

support.test("it prints as annotated source, with a failed assertion", function()
  local text = tostring(vk.trace(kernel, 8, {x = vk.buffer("f32", 8)}, {thread = 6}))
  assert(text:find "^invocation %(6, 0, 0%)", text)
  assert(text:find "x%[i%] = twice%(x%[i%] %+ k%); +// %-> true; q = 1; x%[6%] = 2\n", text)
  assert(text:find "vk_assert%(i != 6%); +// ASSERTION FAILED$", text)
end)

support.test("a long trace is cut at its limit, and says so", function()
  local long = vk.glsl "buffer Y { uint y; }; void main() { for (uint i = 0; i < 40000; i++) y = i; }"
  local y = vk.buffer("u32", 1)
  local trace = vk.trace(long, 1, {y = y})
  assert(#trace + #trace.branches == 100000 and trace.dropped == 20002 and y:get(0) == 39999)
  assert(tostring(trace):find "rows are not shown.*20002 more steps")
end)

support.test("the writer of an element or a texel is found", function()
  local scatter = vk.glsl [[
    layout(local_size_x = 4, local_size_y = 2) in;
    buffer Y { uint y[]; };
    layout(r32ui) uniform uimage2D img;
    void main() {
      ivec2 at = ivec2(gl_GlobalInvocationID.xy);
      if (at.y == 3) y[7 - at.x] += at.x;
      imageStore(img, at.yx, imageLoad(img, at.yx) + 1);
    }]]
  local all, img = vk.buffer("u32", 12), vk.image("r32ui", {4, 8})
  local args = {y = all:slice(3, 8), img = img}
  support.same(vk.trace(scatter, {8, 4}, args, {writer_of = all, at = 5}).thread, {5, 3, 0})
  local trace = vk.trace(scatter, {8, 4}, args, {writer_of = img, at = {1, 6}})
  support.same(trace.thread, {6, 1, 0})
  assert(trace[#trace].name == "img(1, 6)" and trace[#trace].value[1] == 2)
  assert(vk.trace(scatter, {8, 4}, args, {writer_of = all, at = 11}) == nil)
  assert(vk.trace(scatter, {4, 4}, args, {writer_of = all, at = 3}) == nil)
  support.same(all, {0, 0, 0, 21, 18, 15, 12, 12, 8, 4, 0, 0})
end)

support.test("mistakes are named", function()
  local args = {x = vk.buffer("f32", 8)}
  support.refuses(function() vk.trace(kernel, 8, args, {thread = 8}) end, "no thread (8, 0, 0)")
  support.refuses(function() vk.trace(kernel, 0, args) end, "no thread (0, 0, 0)")
  support.refuses(function() vk.trace(kernel, 8, args, {thread = {0, 0, 0, 0}}) end, "thread")
  support.refuses(function() vk.trace(kernel, 8, args, {writer_of = args.x, at = 8}) end, "8 is outside")
  support.refuses(function() vk.trace(kernel, 8, {}) end, "x")
end)
