-- Kernels: their sources, options and sizes, and what a device refuses.
local t = require "support"
local test, same, refuses = t.test, t.same, t.refuses

test("the first example", function()
  local x, y = vk.array("f32", {1, 2, 3}), vk.buffer("f32", 3)
  t.saxpy()(#x, {x = x, y = y, a = 2})
  same(tostring(y), "f32[3] {2, 4, 6}")
  assert(require "vk" == vk)
end)

test("HLSL compiles, with includes and several entry points", function()
  local k = vk.kernel "shaders/particles.hlsl"
  local particles = vk.array(k:type "particles", {{position = {0, 0, 0}, mass = 1}, {position = {1, 1, 1}, mass = 2}})
  k(2, {particles = particles, extra = vk.array("f32", {10, 20}), velocity = {2, 4, 6}, dt = 0.5})
  k:with{entry = "halt"}(1, {particles = particles})
  same(particles, {{position = {1, 2, 3}, mass = 0}, {position = {2, 3, 4}, mass = 42}})
  refuses(function() k:with{entry = "hlat"} end, "hlat")
end)

test("HLSL takes every kind of argument, and a matrix as HLSL indexes it", function()
  local loads, problem = pcall(vk.kernel, "shaders/kinds.hlsl")
  if not loads and not vk.device().features.uniform_buffer_standard_layout then -- which newer glslang's packing needs
    return assert(problem:find "uniform_buffer_standard_layout", problem)
  end
  local picture, target, result = vk.image("rgba8", {1, 1}):fill{0, 1, 0, 0}, vk.image("r32f", {2, 1}), vk.buffer("f32", 4)
  vk.kernel "shaders/kinds.hlsl"(1, {
    bytes = vk.array("u32", {1, 2}), picture = picture, how = picture, target = target, result = result,
    wide = {{1, 2, 3}, {4, 5, 6}}, flag = true, list = {7, 8}, count = 10,
  })
  same({result:read(), target:read()}, {{3, 6, 80, 2}, {0, 1}})
end)

test("SPIR-V without names binds by number, at each of its entry points", function()
  local first, x = vk.kernel("shaders/two_entries.spv", {entry = "first"}), vk.buffer("u32", 2)
  first(1, {[2] = x, push_constant = {5}})
  first:with{entry = "second"}(1, {["0.2"] = x})
  same(x, {5, 7})
  first:with{entry = "second", constants = {[3] = 8}}(1, {[2] = x})
  same(x, {5, 8})
  refuses(function() first(1, {[2] = x}) end, "missing")
  refuses(function() first(1, {push_constant = {5}}) end, "missing", "0.2")
  refuses(function() vk.kernel "shaders/two_entries.spv" end, "first", "second")
  refuses(function() first:with{entry = "secnod"} end, "secnod", "second")
  refuses(function() first:with{local_size = 32} end, "32", "local_size_x_id")
  refuses(function() first:with{defines = {A = 1}} end, "defines")
end)

local OPTIONS = [[
  #include "twice.h"
  layout(local_size_x_id = 0, local_size_y_id = 1) in;
  layout(constant_id = 2) const int COUNT = 3;
  layout(constant_id = 3) const float SCALE = 0.5;
  layout(constant_id = 4) const bool FLAG = false;
  layout(binding = 0) writeonly buffer Out { float result[]; };
  void main() {
    result[0] = TWICE(DEFINED); result[1] = COUNT; result[2] = SCALE; result[3] = float(FLAG);
    result[4] = gl_WorkGroupSize.x * gl_NumWorkGroups.x; result[5] = gl_WorkGroupSize.y;
  }]]
local function with_options() return vk.glsl(OPTIONS, {include = "shaders/lib", defines = {DEFINED = 4}}) end

test("defines, constants and local_size make variants", function()
  local base = with_options()
  local function run(k)
    local result = vk.buffer("f32", 6)
    k(9, {result = result})
    return result
  end
  local variant = base:with{constants = {COUNT = -7, [3] = 2, FLAG = true}, local_size = {8, 2}}
  same(run(variant), {8, -7, 2, 1, 16, 2})
  same(run(variant:with{defines = {DEFINED = "1 + 0.5"}}), {3, -7, 2, 1, 16, 2})
  same(run(base), {8, 3, 0.5, 0, 9, 1})
  same({variant.local_size, variant.constants.COUNT, variant.constants.FLAG, base.constants.SCALE}, {{8, 2, 1}, -7, true, 0.5})
  refuses(function() base:with{constants = {CONUT = 1}} end, "CONUT", "COUNT")
  refuses(function() base:with{constants = {[9] = 1}} end, "9")
  refuses(function() base:with{constants = {COUNT = 1.5}} end, "COUNT", "1.5")
  refuses(function() base:with{constants = {COUNT = 2 ^ 31}} end, "COUNT", "2147483648")
  refuses(function() base:with{local_size = 0} end, "local_size")
  refuses(function() base:with{defnes = {}} end, "defnes", "defines")
  same(t.saxpy():with{local_size = 32}.local_size, {32, 1, 1})
end)

test("constants may have 16 or 64 bits", function()
  local k = t.glsl_needing({"shader_int16", "shader_int64", "shader_float64"}, [[
    #extension GL_EXT_shader_explicit_arithmetic_types : enable
    layout(constant_id = 0) const double D = 1;
    layout(constant_id = 1) const uint64_t U = 1ul;
    layout(constant_id = 2) const int16_t S = 1s;
    layout(binding = 0) buffer Out { double d; uint64_t u; int s; };
    void main() { d = D; u = U; s = S; }]], {constants = {D = 1 + 2 ^ -50, U = "18446744073709551615", S = -3}})
  if not k then return end
  local result = vk.buffer(k:type "Out", 1)
  k(1, {Out = result})
  same(result, {d = 1 + 2 ^ -50, u = "18446744073709551615", s = -3})
end)

test("a variant replaces a constant that was given under its other name", function()
  same(with_options():with{constants = {COUNT = 1}}:with{constants = {[2] = 5}}.constants.COUNT, 5)
end)

test("the same source and options never compile twice", function()
  local function load_all()
    with_options():with{defines = {DEFINED = 5, OTHER = true}}
    vk.kernel "shaders/saxpy.comp"
    vk.kernel "shaders/../shaders/saxpy.comp"
  end
  load_all()
  same(t.counted("compiles", load_all), 0)
end)

test("reflection describes the arguments", function()
  local k = t.saxpy()
  same({k.local_size, k.constants}, {{64, 1, 1}, {}})
  same({k.args.x.access, k.args.x.type, k.args.y.access, k.args.y.binding}, {"read", "f32", "read_write", 1})
  same(k.args.a.kind, "push constant")
  same(vk.buffer(k:type "x", 1).type, "f32")
  assert(vk.type(vk.buffer("f32", 1).type) == k:type "x")
end)

test("a constant that is also the group's width equals the width", function()
  local source = [[
    layout(constant_id = 3) const uint WIDTH = 16;
    layout(local_size_x_id = 3) in;
    buffer O { uint o[]; };
    void main() { const uint alias = WIDTH; o[0] = alias; o[1] = gl_WorkGroupSize.x; atomicAdd(o[2], 1); }]]
  for width, opts in pairs{[16] = {}, [8] = {constants = {WIDTH = 8}}, [4] = {local_size = 4}} do
    local k, o = vk.glsl(source, opts), vk.buffer("u32", 3)
    k({groups = 1}, {o = o})
    same({o:read(), k.local_size[1], k.constants}, {{width, width, width}, width, {WIDTH = width}})
  end
end)

test("an array that a constant leaves empty is named", function()
  local constant = "layout(constant_id = 0) const int N = 1; buffer O { float o; };"
  refuses(function() vk.glsl(constant .. "void main() { float taps[N - 1]; o = taps[int(o)]; }") end,
    "taps: an array's length is 0")
  refuses(function() vk.glsl(constant .. "buffer B { int n; int tail[N - 1]; }; void main() { o = n; }") end, "tail: an array's")
end)

test("a compiler's crash is an error, and the next shader compiles", function()
  refuses(function() vk.glsl("[numthreads(TYPO, 1, 1)] void main() {}", {language = "hlsl"}) end)
  vk.glsl "void main() { /* after the crash */ }"
end)

test("an inline shader's error gives its place once", function()
  for _, source in ipairs{"void main() { oops; }", "layout(local_size_x = 1024, local_size_y = 1024) in; void main() {}"} do
    local _, message = pcall(assert(loadstring(("vk.glsl %q"):format(source), "=chunk")))
    assert(select(2, message:gsub("chunk:1", "")) == 1, message)
  end
end)

test("compile errors give the file and line", function()
  local ok, message = pcall(vk.kernel, "shaders/broken.comp")
  assert(not ok and message:find "broken%.h:2:" and message:find "undeclared", message)
  local line = t.here(3)
  ok, message = pcall(vk.glsl, [[
    void main() {
      missing = 1;
    }]])
  assert(not ok and message:find(line .. ":", 1, true) and message:find "missing", message)
  refuses(function() vk.kernel "shaders/saxyp.comp" end, "saxyp.comp")
end)

local IDS = [[
  layout(local_size_x = 4, local_size_y = 2) in;
  layout(binding = 0) buffer Out { uint threads; uint groups[3]; uint last[3]; } seen;
  void main() {
    atomicAdd(seen.threads, 1);
    for (int axis = 0; axis < 3; axis++) {
      atomicMax(seen.groups[axis], gl_NumWorkGroups[axis]);
      atomicMax(seen.last[axis], gl_GlobalInvocationID[axis]);
    }
  }]]
local function dispatched(size)
  local k = vk.glsl(IDS)
  local seen = vk.buffer(k:type "seen", 1)
  k(size, {seen = seen})
  return seen:read()
end

test("a size is threads rounded up to groups, or groups", function()
  same(dispatched(1), {threads = 8, groups = {1, 1, 1}, last = {3, 1, 0}})
  same(dispatched(8).groups, {2, 1, 1})
  same(dispatched{9, 3, 2}, {threads = 96, groups = {3, 2, 2}, last = {11, 3, 1}})
  same(dispatched{groups = 5}.groups, {5, 1, 1})
  same(dispatched{groups = {1, 2, 3}}.groups, {1, 2, 3})
  same(dispatched{indirect = vk.array("u32", {9, 3, 2, 1, 9}):slice(1, 3)}.groups, {3, 2, 1})
end)

test("a size of zero does nothing", function()
  for _, size in ipairs{0, {4, 0}, {groups = 0}, {groups = {1, 1, 0}}, {indirect = vk.buffer("u32", 3)}} do
    same(dispatched(size).threads, 0)
  end
  refuses(function() t.saxpy()(0, {}) end, "missing")
end)

test("a size that means nothing is an error", function()
  local k = vk.glsl(IDS)
  local args = {seen = vk.buffer(k:type "seen", 1)}
  for _, size in ipairs{-1, 0 / 0, 1.5, math.huge, "4", {}, {1, -1}, {1, 1, 1, 1}, {groups = -1}, {4, groups = 1}} do
    refuses(function() k(size, args) end, "size")
  end
  refuses(function() k(args) end, "size first")
  refuses(function() k({gruops = 1}, args) end, "gruops", "groups")
  refuses(function() k(2 ^ 40, args) end, "limit")
  refuses(function() k({indirect = vk.buffer("u32", 2)}, args) end, "three")
  refuses(function() k({indirect = vk.buffer("f32", 3)}, args) end, "u32")
  same(args.seen:read().threads, 0)
end)

test("a size past the group limit is split, unseen by the shader", function()
  local count = vk.device().limits.max_compute_work_group_count[3] + 2
  if count > 2 ^ 20 then count = 65537 end -- too many to run, on the few devices that have no such limit
  same(dispatched{groups = {1, 1, count}}, {threads = 8 * count, groups = {1, 1, count}, last = {3, 1, count - 1}})
end)

test("a kernel writes {7, 1, 1} and an indirect dispatch counts 7 groups", function()
  local k, counts = vk.glsl(IDS), vk.buffer("u32", 3)
  local seen = vk.buffer(k:type "seen", 1)
  t.add()(3, {src = vk.array("u32", {6, 0, 0}), dst = counts, add = 1})
  k({indirect = counts}, {seen = seen})
  counts:fill(1)
  same(seen, {threads = 56, groups = {7, 1, 1}, last = {27, 1, 0}})
end)

test("subgroups have each size that the device offers", function()
  local device = vk.device()
  local source = [[
    #extension GL_KHR_shader_subgroup_arithmetic : enable
    layout(local_size_x = 128) in;
    layout(binding = 0) writeonly buffer Out { uint sizes[]; };
    void main() { sizes[gl_LocalInvocationID.x] = subgroupAdd(1u) * 1000 + gl_SubgroupSize; }]]
  local size = device.subgroup.size
  if device.subgroup.min_size < device.subgroup.max_size and not device.features.compute_full_subgroups then
    return refuses(function() vk.glsl("void main() {}", {subgroup_size = size}) end, "subgroup_size_control")
  end
  local k = t.glsl_needing({"subgroup_arithmetic"}, source, {subgroup_size = size})
  if not k then return end
  local sizes = vk.buffer("u32", 128)
  for _, chosen in ipairs{size, device.subgroup.min_size, device.subgroup.max_size} do
    k:with{subgroup_size = chosen}(128, {sizes = sizes})
    same(sizes, t.list(128, 1001 * chosen))
  end
  refuses(function() k:with{subgroup_size = 2 * device.subgroup.max_size} end, tostring(device.subgroup.max_size))
  refuses(function() k:with{subgroup_size = 3} end, "subgroup_size", "3")
end)

test("float atomics work without being asked for", function()
  local k = t.glsl_needing({"shader_buffer_float32_atomic_add"}, [[
    #extension GL_EXT_shader_atomic_float : enable
    layout(binding = 0) buffer Sum { float sum[]; };
    void main() { atomicAdd(sum[0], 0.5); }]])
  if not k then return end
  local sum = vk.buffer("f32", 1)
  k(10, {sum = sum})
  same(sum, {5})
end)

test("a shader that needs more than the device has is refused with both numbers", function()
  local limits = vk.device().limits
  local shared, push = limits.max_compute_shared_memory_size, limits.max_push_constants_size
  refuses(function()
    vk.glsl([[
      layout(constant_id = 0) const int N = 1;
      shared uint room[N];
      layout(binding = 0) buffer B { uint x[]; };
      void main() { uint i = x[0]; room[i] = 1; x[1] = room[i + 1]; }]], {constants = {N = shared / 4 + 1}})
  end, "shared memory", tostring(shared + 4), tostring(shared))
  refuses(function()
    vk.glsl([[
      layout(push_constant) uniform Push { uint words[N]; };
      layout(binding = 0) buffer B { uint x; };
      void main() { x = words[0]; }]], {defines = {N = push / 4 + 1}})
  end, "push constants", tostring(push + 4), tostring(push))
  local most = limits.max_compute_work_group_invocations
  refuses(function() with_options():with{local_size = {most / 2, 4}} end, tostring(2 * most), tostring(most))
end)

test("a buffer past the binding limit is refused with both numbers, and its slices bind", function()
  local limit = vk.device().limits.max_storage_buffer_range
  local count = math.min(math.floor(limit / 4), 2 ^ 25) + 1 -- a larger one would take too long to make
  local large, one = vk.buffer("u32", count), vk.array("u32", {1})
  if large.size > limit then
    refuses(function() t.add()(1, {src = one, dst = large, add = 1}) end, "'dst'", tostring(large.size), tostring(limit))
  end
  t.add()(1, {src = one, dst = large:slice(count - 1), add = 1})
  same(large:read(count - 2), {0, 2})
end)
