-- Values reach shaders, and come back, laid out by reflection: nobody pads by hand.
local t = require "support"
local test, same, refuses = t.test, t.same, t.refuses

test("three {vec3, vec3, vec2} round-trip at stride 48", function()
  local k = vk.glsl [[
    struct Vertex { vec3 position; vec3 normal; vec2 uv; };
    layout(binding = 0) buffer Vertices { Vertex vertices[]; };
    void main() {
      Vertex v = vertices[gl_GlobalInvocationID.x];
      vertices[gl_GlobalInvocationID.x] = Vertex(v.normal, v.position, v.uv.yx);
    }]]
  local vertex = k:type "vertices"
  local function given(i) return {position = {i, 1, 2}, normal = {3, i, 4}, uv = {5, i}} end
  local vertices = vk.array(vertex, t.list(3, given))
  same({vertex.size, vertices.size, #vertices}, {48, 144, 3})
  same(vertices, t.list(3, given))
  k(3, {vertices = vertices})
  same(vertices, t.list(3, function(i) return {position = {3, i, 4}, normal = {i, 1, 2}, uv = {i, 5}} end))
  same(vertices:set(1, given(9)):get(1), given(9))
  refuses(function() vertices:set(0, {position = {1, 2, 3}, normal = {1, 2, 3}}) end, "uv")
  refuses(function() vertices:set(0, {position = {1, 2}, normal = {1, 2, 3}, uv = {1, 2}}) end, "position", "3", "2")
  refuses(function() vertices:set(0, {positon = {1, 2, 3}, normal = {1, 2, 3}, uv = {1, 2}}) end, "positon", "position")
end)

test("a std140 vec2[128] arrives whole, by value and in a buffer", function()
  local k = vk.glsl [[
    layout(local_size_x = 128) in;
    layout(std140, binding = 0) uniform Table { vec2 entries[128]; };
    layout(binding = 1) writeonly buffer Out { vec2 result[]; };
    void main() { result[gl_LocalInvocationID.x] = entries[gl_LocalInvocationID.x]; }]]
  local entries = t.list(128, function(i) return {i, -i - 1} end)
  for _, value in ipairs{entries, vk.array(k:type "entries", entries)} do
    local result = vk.buffer(k:type "result", 128)
    k(128, {entries = value, result = result})
    same(result, entries)
  end
  local result = vk.buffer("f32", 256)
  refuses(function() k(128, {entries = t.list(127, {0, 0}), result = result}) end, "'entries'", "128", "127")
  refuses(function() k(128, {entries = vk.buffer("f32", 512), result = result}) end, "'entries'")
  refuses(function() k(128, {entries = vk.buffer(k:type "entries", 127), result = result}) end, "'entries'")
end)

-- One block with every kind of member. The shader copies it to plain floats, and to a second block like it.
local MIXED = [[
  #extension GL_EXT_scalar_block_layout : enable
  struct Inner { vec2 pair; float list[2]; bool flag; };
  struct Mixed { float first; vec3 v; Inner inner[2]; mat3 m; mat2x3 wide; int grid[2][2]; bvec2 flags; uint last; };
  layout(LAYOUT, binding = 0) STORAGE Given { Mixed given; };
  layout(LAYOUT, binding = 1) buffer Echo { Mixed echo; };
  layout(binding = 2) writeonly buffer Flat { float flat_[]; };
  void main() {
    vec3 column = given.m * vec3(1, 0, 0);
    float all[] = float[](given.first, given.v.z, given.inner[1].pair.y, given.inner[1].list[1], float(given.inner[0].flag),
      float(given.inner[1].flag), column.x, column.y, column.z, given.m[2][1], given.wide[1][2], float(given.grid[1][0]),
      float(given.flags.y), float(given.last));
    for (int i = 0; i < all.length(); i++) flat_[i] = all[i];
    echo = given;
  }]]
local VALUE = {
  first = 0.5, v = {1, 2, 3}, m = {{1, 2, 3}, {4, 5, 6}, {7, 8, 9}}, wide = {{10, 11, 12}, {13, 14, 15}},
  inner = {{pair = {4, 5}, list = {6, 7}, flag = false}, {pair = {8, 9}, list = {10, 11}, flag = true}},
  grid = {{-1, -2}, {-3, -4}}, flags = {false, true}, last = 99,
}

for _, case in ipairs{
  {"std140", "uniform"}, {"std140, row_major", "uniform"}, {"std430", "readonly buffer"},
  {"std430, row_major", "readonly buffer"}, {"scalar", "readonly buffer"}, {"scalar, row_major", "uniform"},
} do
  local rules, storage = unpack(case)
  test("nested structs, arrays, matrices and booleans in a " .. rules .. " " .. storage, function()
    local needs = {rules:find "scalar" and "scalar_block_layout" or nil}
    local k = t.glsl_needing(needs, MIXED, {defines = {LAYOUT = rules, STORAGE = storage}})
    if not k then return end
    local givens = {vk.buffer(k:type "Given", 1):write{given = VALUE}, storage == "uniform" and VALUE or nil}
    for _, given in ipairs(givens) do
      local flat, echo = vk.buffer("f32", 14), vk.buffer(k:type "Echo", 1)
      k(1, {given = given, echo = echo, flat_ = flat})
      same(flat, {0.5, 3, 9, 11, 0, 1, 1, 2, 3, 8, 15, -3, 1, 99})
      local back = echo:read().echo
      same({back.first, back.v, back.m, back.wide, back.grid, back.last, back.inner[2].list},
        {0.5, VALUE.v, VALUE.m, VALUE.wide, VALUE.grid, 99, {10, 11}})
    end
  end)
end

test("push constants take every kind of value", function()
  local k = vk.glsl [[
    struct Pair { int low; uint high; };
    layout(push_constant) uniform Push { layout(offset = 16) mat2 m; bool flag; vec3 v; Pair pair; float list[2]; };
    layout(binding = 0) writeonly buffer Out { float result[]; };
    void main() {
      result[0] = (m * vec2(1, 0)).y; result[1] = float(flag); result[2] = v.z;
      result[3] = float(pair.low); result[4] = float(pair.high); result[5] = list[1];
    }]]
  local result = vk.buffer("f32", 6)
  local function with(name, value)
    local args = {m = {{1, 2}, {3, 4}}, flag = true, v = {5, 6, 7}, pair = {low = -8, high = 9}, list = {10, 11}, result = result}
    args[name] = value
    return args
  end
  k(1, with("flag", true))
  same(result, {2, 1, 7, -8, 9, 11})
  k(1, with("flag", false))
  same(result:get(1), 0)
  refuses(function() k(1, with("pair", {low = 0, high = -1})) end, "'pair'", "high", "-1")
  refuses(function() k(1, with("pair", {low = 1.5, high = 1})) end, "'pair'", "low", "1.5")
  refuses(function() k(1, with("v", {1, 2, 3, 4})) end, "'v'", "3", "4")
  refuses(function() k(1, with("v", 1)) end, "'v'")
  refuses(function() k(1, with("m", {1, 2, 3})) end, "'m'")
  refuses(function() k(1, with("list", result)) end, "'list'", "buffer")
end)

local SIZED = [[
  #extension GL_EXT_shader_explicit_arithmetic_types : enable
  layout(binding = 0) buffer Values { T values[]; };
  layout(binding = 1) readonly buffer Step { T skipped; T step; };
  void main() { values[gl_GlobalInvocationID.x] += step; }]]

for _, case in ipairs{
  {"i8", "int8_t", {"shader_int8", "storage_buffer8_bit_access"}, -128, -127},
  {"u16", "uint16_t", {"shader_int16", "storage_buffer16_bit_access"}, 65534, 65535},
  {"f16", "float16_t", {"shader_float16", "storage_buffer16_bit_access"}, 0.5, 1.5},
  {"i64", "int64_t", {"shader_int64"}, -2 ^ 53 - 4, "-9007199254740995"},
  {"u64", "uint64_t", {"shader_int64"}, "18446744073709551613", "18446744073709551614"},
  {"f64", "double", {"shader_float64"}, 2 ^ -40, 1 + 2 ^ -40},
} do
  local element, glsl, needs, before, after = unpack(case)
  test(element .. " works in shaders without being asked for, in slices too", function()
    local k = t.glsl_needing(needs, SIZED, {defines = {T = glsl}})
    if not k then return end
    local values, step = vk.buffer(element, 5):fill(before), vk.buffer(k:type "Step", 1):write{skipped = 0, step = 1}
    k(1, {values = values:slice(0, 1), Step = step})
    k(2, {values = values:slice(2, 2), Step = step})
    same(values, {after, before, after, after, before})
  end)
end

test("small and large types mix in push constants", function()
  local k = t.glsl_needing({"storage_push_constant8", "storage_push_constant16", "shader_int64", "shader_float64"}, [[
    #extension GL_EXT_shader_explicit_arithmetic_types : enable
    layout(push_constant) uniform Push { int8_t a; uint16_t b; float16_t c; uint64_t d; double e; uint8_t f; };
    layout(binding = 0) writeonly buffer Out { double result[]; };
    void main() {
      result[0] = int(a); result[1] = uint(b); result[2] = float(c);
      result[3] = uint(d & 0xffUL); result[4] = e; result[5] = uint(f);
    }]])
  if not k then return end
  local result = vk.buffer("f64", 6)
  k(1, {a = -3, b = 65535, c = 0.25, d = "18446744073709551557", e = 1 + 2 ^ -50, f = 200, result = result})
  same(result, {-3, 65535, 0.25, 197, 1 + 2 ^ -50, 200})
end)

test("a block that is more than one array is one table, with views of its fields", function()
  local k = vk.glsl [[
    layout(binding = 0) buffer List { uint count; vec2 origin; float items[]; } list;
    void main() { list.items[atomicAdd(list.count, 1)] = list.origin.y + list.items.length(); }]]
  local list = vk.buffer(k:type "list", 3)
  same({#list, list.size}, {3, 16 + 12})
  list:write{count = 1, origin = {0, 10}, items = {5, 6, 7}}
  k(1, {list = list})
  same(list, {count = 2, origin = {0, 10}, items = {5, 13, 7}})
  list:field "count":fill(0)
  list:field "items":set(2, 8)
  same(list:clone(), {count = 0, origin = {0, 10}, items = {5, 13, 8}})
  same(vk.array(k:type "list", {count = 4, origin = {1, 2}, items = {3}}), {count = 4, origin = {1, 2}, items = {3}})
  same(list:fill(0), {count = 0, origin = {0, 0}, items = {0, 0, 0}})
  refuses(function() list:field "itmes" end, "itmes", "items")
  refuses(function() list:get(0) end, "items")
  refuses(function() list:write{count = 1, origin = {0, 0}, items = {1, 2, 3, 4}} end, "4", "3")
  refuses(function() k(1, {list = vk.buffer("u32", 16)}) end, "'list'")
end)

test("a buffer must match its binding's layout, and a view overrides", function()
  local k = vk.glsl [[
    struct Point { float x, y; };
    struct Other { float x, y; };
    layout(binding = 0) buffer A { float floats[]; };
    layout(binding = 1) buffer B { vec4 quads[]; };
    layout(binding = 2) buffer C { uint words[]; };
    layout(binding = 3) buffer D { vec3 padded[]; };
    layout(binding = 4) buffer E { Point points[]; };
    layout(binding = 5) buffer F { Other others[]; };
    layout(binding = 6) buffer G { int integers[]; };
    layout(binding = 7) buffer H { float four[4]; };
    void main() {}]]
  local x = vk.buffer("f32", 12)
  k(1, {floats = x, quads = x, four = x, words = x:view "u32", padded = x:view(k:type "padded"), points = x:view "raw"})
  k(1, {floats = vk.buffer(k:type "quads", 1), others = vk.buffer(k:type "points", 1)})
  assert(k:type "points" == k:type "others" and k:type "padded".size == 16)
  refuses(function() k(1, {words = x}) end, "'words'", "f32", "u32")
  refuses(function() k(1, {words = x:view "i32"}) end, "'words'", "i32", "u32")
  refuses(function() k(1, {integers = x:view "u16"}) end, "'integers'", "u16", "i32")
  refuses(function() k(1, {padded = x}) end, "'padded'")
  refuses(function() k(1, {quads = x:slice(0, 6)}) end, "'quads'")
  refuses(function() k(1, {four = x:slice(0, 3)}) end, "'four'")
  refuses(function() k:type "flaots" end, "flaots", "floats")
end)

test("an array that a constant sizes follows the constant", function()
  local k = vk.glsl([[
    layout(constant_id = 0) const int N = 2;
    layout(binding = 0) uniform Given { vec4 given[N]; };
    layout(binding = 1) writeonly buffer Out { vec4 result; };
    void main() { result = given[N - 1]; }]], {constants = {N = 3}})
  local result = vk.buffer("f32", 4)
  k(1, {given = {{0, 0, 0, 0}, {0, 0, 0, 0}, {1, 2, 3, 4}}, result = result})
  same(result, {1, 2, 3, 4})
end)
