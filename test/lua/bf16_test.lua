local t = require "support"

t.test("a shader reads and writes a bf16 buffer through the include", function()
  local k = t.glsl_needing({"storage_buffer16_bit_access"}, [[
    #include <vkscript/bf16.glsl>
    buffer W { vk_bf16 w[]; };
    buffer X { float x[]; };
    void main() {
      uint i = gl_GlobalInvocationID.x;
      float old = vk_load_bf16(w[i]);
      vk_store_bf16(w[i], x[i]);
      x[i] = old;
    }]])
  if not k then return end
  -- Two ties, a number that rounds up to infinity, and a NaN whose low bits alone are set.
  local x = vk.array("u32", {0x3f808000, 0x3f818000, 0x7f7fffff, 0x7f800001, 0xc0490fdb}):view "f32"
  local w = vk.array(k:type "w", {1, -2.5, 2 ^ 100, 0, 0.15625})
  t.same(w.type, "bf16")
  k(#w, {w = w, x = x})
  t.same(x, {1, -2.5, 2 ^ 100, 0, 0.15625})
  t.same(w:view "u16", {0x3f80, 0x3f82, 0x7f80, 0x7fc0, 0xc049})
end)

t.test("and two at a time, in words", function()
  local w = vk.array("bf16", {1.5, -3})
  vk.glsl [[
    #include <vkscript/bf16.glsl>
    buffer W { uint w; };
    void main() { w = vk_pack_bf16x2(vk_unpack_bf16x2(w).yx * 2); }]](1, {w = w:view "u32"})
  t.same(w, {-6, 3})
end)
