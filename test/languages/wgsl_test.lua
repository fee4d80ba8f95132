local t = require "support"
local test, same, refuses = t.test, t.same, t.refuses

local function wgsl(source, opts)
  opts = opts or {}
  opts.language = "wgsl"
  return vk.glsl(source, opts)
end

test("arguments go by the names in the source", function()
  local k, o = vk.kernel("shaders/scene.wgsl", {entry = "step"}), vk.buffer("f32", 6)
  local list, state = vk.array("u32", {2, 0, 0}), vk.array(k:type "state", {{steps = 4, at = {0, 0}}})
  k(1, {
    result = o, params = {a = 1, m = {{1, 2}, {3, 4}}, inner = {turns = {{{0, 0}, {0, 0}}, {{5, 6}, {7, 8}}}}}, scale = 2,
    turn = {{9, 10}, {11, 12}}, list = list, state = state, idle = o, offset = 20,
  })
  same({o:read(), list:read(), state:get(0).steps}, {{1, 3, 8, 2, 10, 21.5}, {2, 0, 2}, 5})
  local partly = {result = o, params = {a = 1}, scale = 1, turn = {{0, 0}, {0, 0}}, list = list, state = state, offset = 0}
  refuses(function() k(1, partly) end, "missing argument 'm'")
end)

test("constants set overrides, by name and by id", function()
  local k, o = vk.kernel("shaders/scene.wgsl", {entry = "fill"}), vk.buffer("f32", 4)
  same(k.constants, {WIDTH = 1, GAIN = 1.5, ON = true, SPARE = 3})
  k:with{constants = {[7] = 2.5}, local_size = 3}({groups = 1}, {result = o})
  same(o, {2.5, 2.5, 2.5, 0})
  k:with{constants = {GAIN = 4}}:with{constants = {[7] = 5, ON = false, WIDTH = 2}}({groups = 1}, {result = o})
  same(o, {-5, -5, 2.5, 0})
  refuses(function() k:with{constants = {GIAN = 1}} end, "did you mean 'GAIN'")
  refuses(function() k:with{constants = {WIDTH = 1.5}} end, "WIDTH", "whole")
  refuses(function() k:with{defines = {A = 1}} end, "no macros")
  refuses(function() vk.glsl("", {language = "wgsl"}) end, "no @compute function")
  refuses(function() k:with{entry = "flil"} end, "flil", "step, fill")
  refuses(function() vk.glsl("override N: u32; @compute @workgroup_size(N) fn f() {}", {language = "wgsl"}) end,
    "'N' has no default")
end)

test("local_size replaces literals, and textures bind", function()
  local k = wgsl([[
    @group(0) @binding(0) var picture: texture_2d<f32>;
    @group(0) @binding(1) var how: sampler;
    @group(1) @binding(0) var copy: texture_storage_2d<rgba8unorm, write>;
    override UNUSED = 1;
    @compute @workgroup_size(1u) fn f(@builtin(local_invocation_id) id: vec3u) {
      textureStore(copy, id.xy, textureSampleLevel(picture, how, vec2(0.5), 0));
    }]], {local_size = {2, 2}})
  local picture, copy = vk.image("rgba8", {1, 1}):fill(1), vk.image("rgba8", {2, 2})
  k({groups = 1}, {picture = picture, how = picture, copy = copy})
  same(copy:bytes(), ("\255"):rep(16))
end)

test("errors give the line, from parsing and from validation", function()
  local line = t.here(3)
  local _, message = pcall(vk.glsl, [[
    @compute @workgroup_size(1) fn f() {
      let a = oops;
    }]], {language = "wgsl"})
  assert(message:find(line .. ": no definition in scope", 1, true), message)
  line = t.here(4)
  _, message = pcall(vk.glsl, [[
    @group(0) @binding(0) var<storage> x: array<f32>;
    @compute @workgroup_size(1) fn f() {
      x[0] = 1;
    }]], {language = "wgsl"})
  assert(message:find(line .. ":", 1, true) and message:find "not permitted", message)
end)

test("a shader may enable f16 and subgroups", function()
  local x, count = vk.array("f16", {1, 2}), t.word()
  wgsl [[
    enable subgroups, f16;
    @group(0) @binding(0) var<storage, read_write> x: vec2<f16>;
    @group(0) @binding(1) var<storage, read_write> count: atomic<u32>;
    @compute @workgroup_size(64) fn f(@builtin(local_invocation_index) i: u32) {
      let lanes = subgroupAdd(1u);
      if subgroupElect() { atomicAdd(&count, lanes); }
      if i == 0 { x *= 1.5h; }
    }]](64, {x = x, count = count})
  same({x:read(), count:read()}, {{1.5, 3}, {64}})
end)
