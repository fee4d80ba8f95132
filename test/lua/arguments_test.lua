-- Every way to name an argument, and what a binding may reach.
local t = require "support"
local test, same, refuses = t.test, t.same, t.refuses

local NAMED = [[
  layout(binding = 3) readonly buffer Source { uint values[]; } source;
  layout(set = 2, binding = 5) writeonly buffer Target { uint result[]; };
  layout(set = 2, binding = 0) uniform Settings { uint scale; uint shift; } settings;
  layout(binding = 9) buffer Idle { uint idle[]; };
  layout(push_constant) uniform Push { uint add; uint spare; } push;
  void main() { result[0] = source.values[0] * settings.scale + settings.shift + push.add; }]]

test("arguments go by any of their names, across sets with gaps", function()
  local k, x, y = vk.glsl(NAMED), vk.array("u32", {3}), vk.buffer("u32", 1)
  local values = {scale = 10, shift = 2}
  local settings = vk.buffer(k:type "settings", 1):write(values)
  for index, args in ipairs{
    {source = x, result = y, scale = 10, shift = 2, add = 100},
    {Source = x, Target = y, settings = settings, push = {add = 100}},
    {values = x, ["2.5"] = y, Settings = values, push_constant = {add = 100, spare = 1}},
    {[3] = x, result = y, ["2.0"] = settings, add = 100, spare = 0, idle = x},
    {["0.3"] = x, result = y, settings = values, Push = {100}},
  } do
    y:fill(0)
    k(1, args)
    same(y, {132}, "way " .. index)
  end
end)

test("a wrong argument is named", function()
  local k, x = vk.glsl(NAMED), vk.array("u32", {3})
  local function with(name, value)
    local args = {source = x, result = x, scale = 10, shift = 2, add = 100}
    args[name] = value
    return args
  end
  refuses(function() k(1) end, "missing")
  refuses(function() k(1, with "source") end, "missing", "'source'")
  refuses(function() k(1, with "shift") end, "missing", "'shift'")
  refuses(function() k(1, with "add") end, "missing", "'add'")
  refuses(function() k(1, with("sourec", x)) end, "sourec", "source")
  refuses(function() k(1, with(4, x)) end, "[4]")
  refuses(function() k(1, with(true, x)) end, "true")
  refuses(function() k(1, with("values", x)) end, "twice")
  refuses(function() k(1, with("push", {add = 1})) end, "twice")
  refuses(function() k(1, with("settings", vk.buffer(k:type "settings", 1))) end, "twice")
  refuses(function() k(1, with("source", 3)) end, "'source'", "buffer", "3")
  refuses(function() k(1, with("source", {3})) end, "'source'", "buffer")
  refuses(function() k(1, with("source", vk.image("r32ui", {1, 1}))) end, "'source'", "image")
  refuses(function() k(1, with("add", 1.5)) end, "'add'", "1.5")
  refuses(function() k(1, with("add", -1)) end, "'add'", "-1")
  refuses(function() k(1, with("add", "1")) end, "'add'")
  refuses(function() k(1, with("spare", -1)) end, "'spare'", "-1")
  refuses(function() k(1, x) end, "table")
  refuses(function() k(1, with("add", 1), 3) end, "3")
  same(x, {3})
end)

test("each dispatch sees its own uniform values", function()
  local k, one, y = vk.glsl(NAMED), vk.array("u32", {1}), vk.buffer("u32", 3000)
  local settings = vk.buffer(k:type "settings", 1)
  for i = 0, 2 do
    k(1, {source = one, result = y:slice(i, 1), scale = i, shift = 0, add = 0})
    k(1, {source = one, result = y:slice(i + 3, 1), settings = settings:set(0, {scale = i, shift = 3}), add = 0})
  end
  for i = 6, #y - 1 do k(1, {source = one, result = y:slice(i, 1), scale = i, shift = 0, add = 0}) end
  same(y, t.list(#y, function(i) return i end))
end)

test("a name that two blocks share is an error that offers a way out", function()
  local k = vk.glsl [[
    layout(binding = 0) readonly buffer A { uint data[]; } a;
    layout(binding = 1) writeonly buffer B { uint data[]; } b;
    void main() { b.data[0] = a.data[0]; }]]
  local x, y = vk.array("u32", {1}), vk.buffer("u32", 1)
  refuses(function() k(1, {data = x, b = y}) end, "'data'", "instance name")
  k(1, {a = x, b = y})
  same(y, {1})
end)

test("several blocks on one binding take a buffer under any one name", function()
  local k = vk.glsl [[
    layout(binding = 0) readonly buffer Floats { float floats[]; };
    layout(binding = 0) writeonly buffer Words { uint words[]; };
    void main() { words[1] = uint(floats[0]); }]]
  for _, name in ipairs{"floats", "words", 0} do
    local x = vk.array("f32", {5, 0})
    k(1, {[name] = name == "floats" and x or x:view "u32"})
    same(x:view "u32":clone():get(1), 5)
  end
  local x = vk.buffer("f32", 2)
  refuses(function() k(1, {words = x}) end, "'words'", "f32")
  refuses(function() k(1, {floats = x, words = x:view "u32"}) end, "share binding 0.0")
end)

test("an array of descriptors takes a list", function()
  local k = vk.glsl [[
    layout(binding = 0) buffer Part { uint values[]; } parts[3];
    void main() { parts[2].values[0] = parts[0].values[0] * 10 + parts[1].values[0]; }]]
  local x = vk.array("u32", {1, 2, 0, 0})
  k(1, {parts = {x:slice(0, 1), x:slice(1, 1), x:slice(2, 1)}})
  k(1, {parts = {x:slice(2, 1), x:slice(2, 1), x:slice(3, 1)}})
  same(x, {1, 2, 12, 132})
  refuses(function() k(1, {parts = {x, x}}) end, "'parts'", "3", "2")
  refuses(function() k(1, {parts = x}) end, "'parts'", "list")
  refuses(function() k(1, {parts = {x, x, x:view "f32"}}) end, "'parts'", "[3]", "f32")
end)

test("an array of descriptors with no length takes any list", function()
  local k = t.glsl_needing({"runtime_descriptor_array"}, [[
    #extension GL_EXT_nonuniform_qualifier : enable
    layout(binding = 0) readonly buffer Part { uint value; } parts[];
    layout(binding = 1) buffer Sum { uint sum; };
    void main() { atomicAdd(sum, parts[gl_WorkGroupID.x].value); }]])
  if not k then return end
  for _, count in ipairs{1, 3} do
    local sum = vk.buffer("u32", 1)
    k(count, {parts = t.list(count, function(i) return vk.array("u32", {10 ^ i}) end), sum = sum})
    same(sum, {count == 1 and 1 or 111})
  end
end)

test("texel buffers take buffers and slices", function()
  local k = vk.glsl [[
    layout(binding = 0) uniform samplerBuffer given;
    layout(binding = 1, rgba32f) uniform writeonly imageBuffer result;
    void main() {
      int i = int(gl_GlobalInvocationID.x);
      imageStore(result, i, vec4(texelFetch(given, i).x, textureSize(given), imageSize(result), 7));
    }]]
  local given, result = vk.array("f32", {1, 2, 3}), vk.buffer("f32", 10)
  k(2, {given = given:slice(1), result = result:slice(1, 8)})
  same(result, {0, 2, 2, 2, 7, 3, 2, 2, 7, 0})
  refuses(function() k(1, {given = given, result = result}) end, "'result'", "rgba32f")
  refuses(function() k(1, {given = given:view "u32", result = result:slice(0, 4)}) end, "'given'", "u32")
end)

local UNGUARDED = [[
  layout(local_size_x = 64) in;
  layout(binding = 0) buffer Y { uint y[]; };
  layout(binding = 1) writeonly buffer Seen { uint seen; };
  void main() {
    y[gl_GlobalInvocationID.x] = 7;
    seen = y.length();
  }]]

test("surplus threads never touch other data, at any offset", function()
  local k, count = vk.glsl(UNGUARDED), 3 * t.ALIGNED
  for _, case in ipairs{{4, 3}, {1, 3}, {0, 1}, {t.ALIGNED, 3}, {t.ALIGNED + 1, 5}, {count - 1, 1}, {8, 0}} do
    local offset, length = unpack(case)
    local before, y, after = vk.buffer("u32", count), vk.buffer("u32", count), vk.buffer("u32", count)
    local seen = vk.buffer("u32", 1)
    k(67, {y = y:slice(offset, length), seen = seen})
    t.sync_past_bounds()
    same(y, t.list(count, function(i) return i >= offset and i < offset + length and 7 or 0 end), "y at " .. offset)
    same({before:read(), after:read(), seen:get(0)}, {t.list(count, 0), t.list(count, 0), length})
  end
end)

test("a binding of bytes covers exactly its slice", function()
  local k = t.glsl_needing({"storage_buffer8_bit_access", "shader_int8"}, [[
    #extension GL_EXT_shader_8bit_storage : enable
    layout(local_size_x = 16) in;
    layout(binding = 0) buffer Y { uint8_t y[]; };
    layout(binding = 1) writeonly buffer Seen { uint seen; };
    void main() {
      y[gl_GlobalInvocationID.x] = uint8_t(7);
      seen = y.length();
    }]])
  if not k then return end
  for _, case in ipairs{{0, 1}, {0, 5}, {3, 2}, {0, 0}} do
    local offset, length = unpack(case)
    local y, seen = vk.buffer("u8", 9), vk.buffer("u32", 1)
    k(16, {y = y:slice(offset, length), seen = seen})
    t.sync_past_bounds()
    same(y, t.list(9, function(i) return i >= offset and i < offset + length and 7 or 0 end))
    same(seen, {length}, "the length")
  end
end)

test("one slice at an odd offset may be read and written by one dispatch", function()
  local x = vk.array("u32", {1, 2, 3, 4, 5})
  t.add()(2, {src = x:slice(1, 2), dst = x:slice(1, 2), add = 10})
  t.add()(1, {src = x:slice(1, 2), dst = x:slice(3, 2), add = 100})
  same(x, {1, 12, 13, 112, 5})
end)

local POINTERS = [[
  #extension GL_EXT_buffer_reference : enable
  layout(buffer_reference, buffer_reference_align = 4) buffer Words { uint words[]; };
  layout(buffer_reference, buffer_reference_align = 16) buffer Quads { uvec4 quads[]; };
  layout(binding = 0) readonly buffer Link { Words source; uint add; } link;
  layout(push_constant) uniform Push { Words target; Quads wide; };
  void main() { target.words[0] = link.source.words[0] + link.add; }]]

test("an address keeps its buffer alive, and is ordered against all work", function()
  local k = t.glsl_needing({"buffer_device_address"}, POINTERS)
  if not k then return end
  local y, link = vk.buffer("u32", 4), vk.buffer(k:type "link", 1)
  local function point_at_a_dropped_buffer() link:write{source = vk.array("u32", {0, 40}):slice(1), add = 2} end
  point_at_a_dropped_buffer()
  local copy = link:clone()
  link:free()
  collectgarbage()
  for _ = 1, 4 do vk.array("u32", {9, 9}) end
  k(1, {link = copy, target = y:slice(1)})
  t.add()(1, {src = y:slice(1, 1), dst = y, add = 1})
  k(1, {link = copy:write{source = y, add = 100}, target = y:slice(2)})
  y:set(0, 5)
  same(y, {5, 42, 143, 0})
  refuses(function() k(1, {link = copy, target = 4096}) end, "'target'", "4096")
  refuses(function() k(1, {link = copy, target = link}) end, "'target'", "freed")
end)

test("an address must be aligned as the shader declares", function()
  local k = t.glsl_needing({"buffer_device_address"}, POINTERS)
  if not k then return end
  local y = vk.buffer("u32", 8)
  local link = vk.array(k:type "link", {source = y, add = 0})
  k(0, {link = link, target = y:slice(1), wide = y:slice(4)})
  refuses(function() k(0, {link = link, target = y:view "raw":slice(1)}) end, "'target'", "4")
end)

test("a buffer may lack the padding after its last number, and no more", function()
  local last = vk.glsl "buffer V { vec3 v[]; }; void main() { v[v.length() - 1] += v.length(); }"
  local x = vk.array("f32", t.list(9, 10))
  last(1, {v = x:slice(0, 7):view "raw"})
  same(x, {10, 10, 10, 10, 12, 12, 12, 10, 10})

  for _, kind in ipairs{"buffer", "uniform"} do
    local corner = vk.glsl(kind .. " M { mat3 m; }; buffer O { float o; }; void main() { o = m[2][2]; }")
    local matrix, o = vk.array("f32", t.list(11, function(i) return i end)), vk.buffer("f32", 1)
    corner(1, {M = matrix:view "raw", o = o})
    same(o, {10})
    refuses(function() corner(1, {M = matrix:slice(0, 10):view "raw", o = o}) end, "48", "40")
  end
end)

test("push constants and uniform blocks take their bytes", function()
  local k = vk.glsl [[
    layout(push_constant) uniform P { uint a; uint b; };
    uniform U { uint c; uint d; };
    buffer O { uint o[]; };
    void main() { o[0] = a; o[1] = b; o[2] = c + d; }]]
  local o, seven = vk.buffer("u32", 3), "\7\0\0\0"
  k(1, {o = o, push_constant = seven .. "\0\1\0\0", U = seven:rep(4)})
  same(o, {7, 256, 14})
  refuses(function() k(1, {o = o, push_constant = seven, c = 1, d = 1}) end, "8 bytes", "4")
  refuses(function() k(1, {o = o, push_constant = seven:rep(2), a = 1, c = 1, d = 1}) end, "twice")
end)
