-- Run with --check=races. Races on buffers and images within one dispatch.
local support = require "support"
local group = support.group

local function y() return {y = vk.buffer("u32", 256)} end
local function clean(declarations, body, args) support.clean(group(declarations, body), 256, args or y()) end
local function found(declarations, body, ...) return support.found(group(declarations, body), 256, y(), ...) end

local blur = [[
  layout(local_size_x = 64) in;
  readonly buffer Src { float src[]; };
  writeonly buffer Dst { float dst[]; };
  void main() {
    uint i = gl_GlobalInvocationID.x;
    if (i < dst.length()) dst[i] = src[i] + src[min(i + 1, src.length() - 1)];
  }]]

vk.test("a blur in place races, through any slices that overlap", function()
  local a, b = vk.buffer("f32", 1000), vk.buffer("f32", 1000)
  support.clean(blur, 1000, {src = a, dst = b})
  support.clean(blur, 500, {src = a:slice(0, 500), dst = a:slice(500, 500)})
  local least, greatest = support.threads(support.found(blur, 1000, {src = a, dst = a}, "race on %a+%[%d+%]"))
  assert(greatest == least + 1)
  least, greatest = support.threads(support.found(blur, 500, {src = a:slice(0, 500), dst = a:slice(499, 500)}))
  assert(least == 0 and greatest >= 498)
end)

vk.test("slices at any offset are compared where they really lie", function()
  local a = vk.buffer("f32", 200)
  local copy = vk.glsl [[
    layout(local_size_x = 40) in;
    readonly buffer Src { float src[]; };
    writeonly buffer Dst { float dst[]; };
    void main() { dst[2 * gl_LocalInvocationIndex] = src[2 * gl_LocalInvocationIndex]; }]]
  for offset = 1, 6 do
    local expect = offset % 2 == 1 and support.clean or support.found
    expect(copy, 40, {src = a:slice(3, 80), dst = a:slice(3 + offset, 80)})
  end
end)

vk.test("a histogram needs atomics", function()
  clean("", "atomicAdd(y[g % 7], 1);")
  found("", "y[g % 7]++;", "race on y%[%d%]")
  found("", "atomicAdd(y[0], 1); if (g == 200) y[1] = y[0];", "race on y%[0%]", "changes it atomically")
end)

vk.test("a barrier orders one group, and no more", function()
  local body = "y[g] = g; memoryBarrierBuffer(); barrier(); uint v = y[%s]; barrier(); y[g] = v;"
  clean("", body:format "g ^ 63")
  local least, greatest = support.threads(found("", body:format "g ^ 128", "nothing to order them"))
  assert(greatest == least + 128)
  clean("", "for (uint i = 0; i < 500; i++) { if (t == i % 64) y[gl_WorkGroupID.x] += i; memoryBarrierBuffer(); barrier(); }")
  clean("", "y[g] = g; subgroupBarrier(); uint v = y[g ^ 1]; subgroupBarrier(); y[g] = v;")
end)

vk.test("threads may store the same value, and only that", function()
  clean("", "y[0] = 1;")
  found("", "y[0] = g == 170 ? 2 : 1;", "writes another value")
  found("", "if (t == 0) y[0] = g;", "writes another value")
end)

vk.test("the last group may gather what the others released", function()
  local body = [[
    if (t == 0) {
      y[1 + gl_WorkGroupID.x] = g;
      %s
      last = atomicAdd(y[0], 1) == gl_NumWorkGroups.x - 1;
    }
    barrier();
    if (last && t < 4) { memoryBarrierBuffer(); y[10 + t] = y[1 + t]; }]]
  clean("shared bool last;", body:format "memoryBarrierBuffer();")
  found("shared bool last;", body:format "", "race on y%[%d%]")
end)

vk.test("a signal releases what its own thread did before a fence, and others before a barrier", function()
  local body = [[
    %s
    if (t == 0) last = atomicAdd(y[0], 1) == gl_NumWorkGroups.x - 1;
    %s
    barrier();
    if (last) y[1 + t] = y[128 + (t ^ 1)];
    if (last && t == 0) y[0] = 0;]]
  local function each(expect, before, after, ...) expect("shared bool last;", body:format(before, after or ""), ...) end
  local all, first = "if (t < 8) y[128 + g / 64 * 8 + t] = g;", "if (t == 0) y[128 + g / 64] = g;"
  each(clean, all .. "memoryBarrierBuffer(); barrier();")
  each(clean, all .. "barrier(); if (t == 0) memoryBarrierBuffer();")
  each(found, all .. "memoryBarrierBuffer();", "", "race on y")
  each(found, all .. "groupMemoryBarrier(); barrier();", "", "race on y")
  each(found, first, "memoryBarrierBuffer();", "race on y")
  each(found, "memoryBarrierBuffer();", first, "race on y")
end)

vk.test("a thread must have heard a signal, or wait for one that has", function()
  local body = "if (t == 0) { y[1 + g / 64] = g; memoryBarrierBuffer(); y[8 + g / 64] = atomicAdd(y[0], 1); }"
  found("", body .. "if (g == 255) y[20] = y[1];", "race on y%[1%]")
end)

vk.test("addresses are followed to their buffers, also those that a buffer holds", function()
  local source = [[
    #extension GL_EXT_buffer_reference : require
    layout(local_size_x = 64) in;
    layout(buffer_reference, buffer_reference_align = 4) buffer Floats { float v[]; };
    layout(push_constant) uniform P { Floats src; };
    readonly buffer Table { Floats dst[]; };
    void main() { dst[0].v[gl_GlobalInvocationID.x] = src.v[gl_GlobalInvocationID.x + 1]; }]]
  local kernel, a, b = vk.glsl(source), vk.buffer("f32", 600), vk.buffer("f32", 600)
  local function args(src, dst) return {src = src, dst = vk.array(kernel:type "dst", {dst})} end
  support.clean(kernel, 256, args(a, b))
  support.clean(kernel, 256, args(a, a:slice(1, 300)))
  support.clean(kernel, 256, args(a, a:slice(257, 300)))
  local least, greatest = support.threads(support.found(kernel, 256, args(a, a:slice(256, 300)), "race on Floats"))
  assert(least == 0 and greatest == 255)
end)

vk.test("volatile memory may change under a thread", function()
  clean("layout(binding = 1) coherent volatile buffer V { uint v; };", "if (t == 0) v = g; y[g] = v;",
    {y = y().y, v = vk.buffer("u32", 1)})
end)

vk.test("volatile does not make an update atomic", function()
  local declared = "layout(binding = 1) coherent volatile buffer V { uint v[]; };"
  clean(declared, "if (t == 0) v[g / 64]++; y[g] = v[0];", {y = y().y, v = y().y})
  support.found(group(declared, "v[g % 3] = v[g % 3] + 1;"), 256, {v = y().y}, "race on v", "in two steps")
end)

vk.test("members and descriptors are told apart", function()
  local declared = "struct P { vec3 at; float mass; }; layout(binding = 1) buffer B { P p[]; } b[2];"
  local one, other = vk.buffer("raw", 256 * 16), vk.buffer("raw", 256 * 16)
  clean(declared, "b[0].p[g].mass = b[0].p[255 - g].at.z + b[1].p[255 - g].mass;", {b = {one, other}})
  support.found(group(declared, "b[0].p[g].mass = b[1].p[255 - g].mass;"), 256, {b = {one, one}},
    "race on b%[%d%]%.p%[%d+%]%.mass")
end)

vk.test("texels race as elements do", function()
  local source = [[
    layout(local_size_x = 8, local_size_y = 8) in;
    layout(r32f) readonly uniform image2D src;
    layout(r32f) writeonly uniform image2D dst;
    void main() {
      ivec2 at = ivec2(gl_GlobalInvocationID.xy);
      imageStore(dst, at, imageLoad(src, at == ivec2(9, 3) ? ivec2(2, 12) : at));
    }]]
  local a, b = vk.image("r32f", {16, 16}), vk.image("r32f", {16, 16})
  support.clean(source, {16, 16}, {src = a, dst = b})
  support.found(source, {16, 16}, {src = a, dst = a}, "race on %a+ at %(2, 12%)", "%(9, 3, 0%) reads it",
    "%(2, 12, 0%) writes it")
  local levels = vk.image("r32f", {32, 32}, {mips = true, layers = 2})
  support.clean(source, {16, 16}, {src = levels:level(1):layer(0), dst = levels:level(1):layer(1)})
  support.found(source, {16, 16}, {src = levels:level(1):layer(1), dst = levels:level(1):layer(1)}, "at %(2, 12%)")
  clean("layout(binding = 1, r32ui) uniform uimage2D img;", "imageAtomicAdd(img, ivec2(0), 1u);", {img = vk.image("r32ui",
    {1, 1})})
end)

vk.test("images are followed through samplers and into functions", function()
  local source = [[
    layout(local_size_x = 8, local_size_y = 8) in;
    uniform sampler2D src, other;
    layout(r32f) writeonly uniform image2D dst;
    vec4 look(sampler2D image, vec2 at) { return texture(image, at / 16); }
    void main() {
      ivec2 at = ivec2(gl_GlobalInvocationID.xy);
      imageStore(dst, at, look(other, at + 0.5) + look(src, at == ivec2(9, 3) ? vec2(2.5, 12.5) : at + 0.5));
    }]]
  local a, b = vk.image("r32f", {16, 16}), vk.image("r32f", {16, 16})
  support.clean(source, {16, 16}, {src = a, other = b, dst = b})
  support.found(source, {16, 16}, {src = a, other = b, dst = a}, "at %(2, 12%)", "%(9, 3, 0%) reads it")
end)

vk.test("each run of a command buffer starts afresh", function()
  local swap = vk.glsl(group("layout(push_constant) uniform P { uint flip; };", "y[g ^ flip]++;"))
  local cmd, out = vk.command_buffer(), y().y
  cmd:dispatch(swap, 256, {y = out, flip = 0}):dispatch(swap, 256, {y = out, flip = 255})
  cmd:submit()
  cmd:submit()
  assert(out:get(3) == 4)
end)

vk.test("a shader with groups of one thread", function()
  local source = "buffer Y { uint y[]; }; void main() { uint g = gl_GlobalInvocationID.x; y[g == 200 ? %s : g] = g; }"
  support.clean(source:format "200", 256, y())
  local least, greatest = support.threads(support.found(source:format "7", 256, y(), "race on y%[7%]"))
  assert(least == 7 and greatest == 200)
end)

-- Old lavapipe writes out of bounds where a fourth one decides a branch, as that of the checks does.
vk.test("a shader with three uniform buffers", function()
  local out = vk.buffer("u32", 1)
  support.clean([[
    buffer Y { uint y[]; };
    uniform A { uint a; }; uniform B { uint b; }; uniform C { uint c; };
    void main() { y[0] = a + b + c; }]], 1, {y = out, a = 1, b = 2, c = 4})
  assert(out:get(0) == 7)
end)
