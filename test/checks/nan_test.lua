-- Run with --check=nan. The operation that first makes a NaN or an infinity.
local support = require "support"

local function shader(expression)
  return [[
    layout(local_size_x = 4) in;
    buffer X { float x[]; };
    void main() {
      float v = x[gl_GlobalInvocationID.x];
      x[gl_GlobalInvocationID.x] = float(]] .. expression .. ");\n}"
end

local function found(expression, value, words)
  local message = support.found(shader(expression), 4, {x = vk.array("f32", {1, 1, value, 1})})
  assert(message:find(words .. " from finite operands, in invocation (2, 0, 0)", 1, true), message)
end

vk.test("the first operation is named, with its operands", function()
  found("sqrt(v) + 1 / (v + 4)", -4, "sqrt(-4) = nan makes a NaN")
  found("log(2 / v)", 0, "2 / 0 = inf makes an infinity")
  found("exp(v) - exp(v)", 100, "exp(100) = inf makes an infinity")
  found("(vec2(1, 2) / vec2(1, v)).x", 0, "{1, 2} / {1, 0} = {1, inf} makes an infinity")
  found("normalize(vec2(v)).x", 0, "normalize({0, 0}) = {nan, nan} makes a NaN")
  found("(mat2(v) * vec2(v)).x", 1e30, "{{1e+30, 0}, {0, 1e+30}} * {1e+30, 1e+30} = {inf, inf} makes an infinity")
end)

vk.test("wide and narrow floats", function()
  if vk.device().features.shader_float64 then found("1.5lf / double(v)", 0, "1.5 / 0 = inf makes an infinity") end
  if vk.device().features.shader_float16 then found("float16_t(v)", 1e5, "narrowing(100000) = inf makes an infinity") end
end)

vk.test("what was not finite before is passed on in silence", function()
  local x = vk.array("f32", {0 / 0, 1 / 0, -1 / 0, 3})
  support.clean(shader "v * 2 - v + length(vec2(v, 1)) + (vec2(v, 1) * v).y", 4, {x = x})
  support.clean(shader "v == 0 ? 0 : 1 / v", 4, {x = vk.buffer("f32", 4)})
end)
