-- A shader runs where the device has the very feature that it needs, and is refused by that name elsewhere.
local t = require "support"

local head = [[
  #extension GL_EXT_shader_atomic_float2 : enable
  layout(local_size_x = 4) in;
  buffer Y { float y[]; };
]]

for name, case in pairs{
  ["a float added in a buffer"] = {{"shader_buffer_float32_atomic_add"}, "void main() { atomicAdd(y[0], 1.0); }"},
  ["a float added in shared memory"] = {
    {"shader_shared_float32_atomic_add"},
    "shared float s; void main() { s = 0; barrier(); atomicAdd(s, 1.0); barrier(); y[0] = s; }",
  },
  ["the greatest float in a buffer"] = {{"shader_buffer_float32_atomic_min_max"}, "void main() { atomicMax(y[0], 4.0); }"},
  ["a float exchanged in a buffer"] = {{"shader_buffer_float32_atomics"}, "void main() { atomicExchange(y[0], 4.0); }"},
  ["64 bits added in shared memory"] = {
    {"shader_shared_int64_atomics", "shader_int64"},
    "shared uint64_t s; void main() { s = 0; barrier(); atomicAdd(s, 1ul); barrier(); y[0] = float(s); }",
  },
  ["16 bits across a subgroup"] = {
    {"shader_subgroup_extended_types", "shader_int16", "subgroup_arithmetic"},
    "void main() { y[0] = float(subgroupMax(int16_t(y[1] + 4))); }",
  },
} do
  vk.test(name, function()
    local k, y = t.glsl_needing(case[1], head .. case[2]), vk.buffer("f32", 2)
    if k then
      k(4, {y = y})
      t.same(y, {4, 0})
    end
  end)
end

vk.test("derivatives", function()
  local device, source = vk.device(), [[
    #extension GL_NV_compute_shader_derivatives : require
    layout(local_size_x = 4, derivative_group_linearNV) in;
    buffer Y { float y[]; };
    void main() { y[0] = fwidth(3.0 * gl_LocalInvocationID.x); }]]
  if device.features.compute_derivative_group_linear and not device.extensions.VK_NV_compute_shader_derivatives then
    return t.refuses(function() vk.glsl(source) end, "VK_NV_compute_shader_derivatives") -- it has only the KHR form
  end
  local y, k = vk.buffer("f32", 1), t.glsl_needing({"compute_derivative_group_linear"}, source)
  if k then
    k(4, {y = y})
    t.same(y, {9}) -- 3 to the right, and 6 to the row below
  end
end)

vk.test("a float control is needed for each width", function()
  for bits = 32, 64, 32 do
    t.glsl_needing({"shader_denorm_flush_to_zero_float" .. bits}, [[
      #extension GL_EXT_spirv_intrinsics : require
      spirv_execution_mode(extensions = ["SPV_KHR_float_controls"], capabilities = [4465], 4460, ]] .. bits .. [[);
      void main() {}]])
  end
end)

vk.test("what no device of ours has is refused by name", function()
  for capability, words in pairs{[6] = "Kernel, which Vulkan does not allow", [2] = "geometry_shader (for Geometry)"} do
    local asking = "spirv_execution_mode(capabilities = [" .. capability .. "], 31); void main() {}"
    t.refuses(function() vk.glsl("#extension GL_EXT_spirv_intrinsics : require\n" .. asking) end, words)
  end
end)
