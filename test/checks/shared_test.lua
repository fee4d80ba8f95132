-- Run with --check. Races on shared memory, and reads of it that nothing wrote.
local support = require "support"
local group = support.group

local function y(groups) return {y = vk.buffer("u32", 64 * (groups or 1))} end
local function clean(declarations, body) support.clean(group(declarations, body), 64, y()) end
local function found(declarations, body, ...) return support.found(group(declarations, body), 64, y(), ...) end

vk.test("a race names the element, both threads and both lines", function()
  local line = debug.getinfo(1, "l").currentline
  local message = support.found(vk.glsl [[
    layout(local_size_x = 8, local_size_y = 4) in;
    buffer Y { uint y[]; };
    shared uint tile[4][8];
    void main() {
      uvec2 t = gl_LocalInvocationID.xy;
      tile[t.y][t.x] = t.x;
      if (gl_GlobalInvocationID.xy == uvec2(21, 6)) y[0] = tile[1][7];
    }]], {24, 8}, y(), "race on tile%[1%]%[7%]: ", "invocation %(21, 6, 0%) reads it", "invocation %(23, 5, 0%) writes it")
  assert(message:find("shared_test.lua:" .. line + 7) and message:find("shared_test.lua:" .. line + 8), message)
end)

vk.test("a race is found whichever thread comes first", function()
  for _, pair in ipairs{{0, 63}, {63, 0}, {0, 1}, {1, 0}} do
    for _, order in ipairs{"READ WRITE", "WRITE READ"} do
      local body = order:gsub("%u+", {READ = "if (t == " .. pair[1] .. ") y[0] = s;",
        WRITE = "if (t == " .. pair[2] .. ") s = 2;"})
      local least, greatest = support.threads(found("shared uint s;", "if (t == 9) s = 1; barrier();" .. body, "race on s: "))
      assert(least == 0 and greatest == pair[1] + pair[2])
    end
  end
end)

vk.test("one of many readers may not write", function()
  for _, writer in ipairs{0, 30, 63} do
    found("shared uint s;", "if (t == 0) s = 1; barrier(); y[t] = s; if (t == " .. writer .. ") s = 2;", "race on s")
  end
end)

local rounds = [[
  for (uint round = 0; round < 3000; round++) {
    s[t] = round;
    barrier();
    y[t] += s[63 - t];
    %s
  }
  s[t] = 0;]]

vk.test("barriers order a loop, to its last round", function()
  clean("shared uint s[64];", rounds:format "barrier();")
  found("shared uint s[64];", rounds:format "if (round < 2999) barrier();", "race on s%[%d+%]")
  found("shared uint s[64];", rounds:format "memoryBarrierShared();", "race on s%[%d+%]")
end)

vk.test("threads may store the same value, and only that", function()
  clean("shared uint s; shared vec3 v;",
    "s = 7; v = vec3(1, 2, y[0]); barrier(); s = 8; barrier(); if (t == 1) y[1] = s + uint(v.y);")
  found("shared uint s;", "s = t == 40 ? 1 : 0;", "race on s", "writes another value")
  found("shared vec3 v;", "v = vec3(1, 2, t == 40);", "race on v", "writes another value")
  found("shared uint s;", "s = 0; if (t == 63) s = 1;", "race on s")
end)

vk.test("atomics race only with plain accesses", function()
  local start = "if (t == 0) n = 0; barrier(); "
  clean("shared uint n;", start .. "y[t] = atomicAdd(n, 1); atomicMax(n, 3); barrier(); y[t] += n;")
  found("shared uint n;", start .. "n++;", "race on n")
  found("shared uint n;", start .. "atomicAdd(n, 1); if (t == 63) y[0] = n;", "race on n", "changes it atomically")
  found("shared uint n;", "if (t == 0) n = 0; memoryBarrierShared(); y[t] = atomicAdd(n, 1);", "race on n")
end)

vk.test("members, components and bytes are told apart", function()
  local declared = "struct S { float a; vec2 b[2]; mat2 m; }; shared S s[2]; shared uvec4 v[16];"
  clean(declared, [[
    v[t / 4][t % 4] = t;
    if (t == 0) s[1].a = 1;
    if (t == 1) s[1].b[1] = vec2(2);
    if (t == 2) s[1].m[1][0] = 3;
    if (t == 3) s[1].m[0] = vec2(4);
    if (t == 4) s[0] = S(1, vec2[](vec2(1), vec2(2)), mat2(1));
    barrier();
    if (t == 0) v[0].w = 9;
    y[t] = v[0].xy.y + v[0].zx.x + uint(s[0].m[1][1] + s[1].b[1].y);]])
  found(declared, "if (t == 4) s[1] = S(1, vec2[](vec2(1), vec2(2)), mat2(1)); if (t == 5) y[0] = uint(s[1].m[1][1]);",
    "race on s%[1%]")
  if vk.device().features.shader_int8 then
    clean("shared uint8_t b[64];", "b[t] = uint8_t(t); barrier(); y[t] = uint(b[t ^ 1]);")
    found("shared uint8_t b[64];", "b[t] = uint8_t(t); y[t] = uint(b[t ^ 1]);", "race on b")
  end
end)

vk.test("a copy counts as a read of only what is then used", function()
  local declared = "struct S { uint a, b[2]; }; shared S s[64]; uint first(S one) { return one.a; }"
  local start = "s[t].a = t; barrier(); s[t].b[0] = 1; S copy = s[t ^ 1];"
  clean(declared, start .. "y[t] = first(copy);")
  found(declared, start .. "y[t] = copy.b[t % 2];", "race on s")
  clean("shared uint s[8];", "if (t < 4) s[t] = 1; barrier(); uint copy[8] = s; y[t] = copy[t % 4];")
end)

vk.test("every way round a barrier is followed", function()
  local declared = "shared uint s[64]; void wait(bool surely) { if (surely) barrier(); } uint peek(uint i) { return s[i]; }"
  local function write_then(between)
    return "s[t] = 0; barrier(); y[t] = peek(0); barrier(); s[t] = t;" .. between .. "y[t] = peek(63 - t);"
  end
  clean(declared, write_then "wait(true);")
  found(declared, write_then "wait(false);", "race on s")
  found(declared, write_then "switch (gl_WorkGroupID.x) { case 0: break; default: barrier(); }", "race on s")
  found(declared, write_then "for (uint i = 0; i < gl_WorkGroupID.x; i++) barrier();", "race on s")
end)

vk.test("a barrier for buffers does not order shared memory", function()
  local body = "s[t] = t; %s controlBarrier(gl_ScopeWorkgroup, gl_ScopeWorkgroup, gl_StorageSemanticsBuffer," ..
    "gl_SemanticsAcquireRelease); y[t] = s[63 - t];"
  found("shared uint s[64];", body:format "", "no barrier on shared memory between")
  clean("shared uint s[64];", body:format "memoryBarrierShared();")
end)

vk.test("a subgroup's barrier orders that subgroup alone", function()
  local declared = "shared uint s[64];\n#define ME (gl_SubgroupID * gl_SubgroupSize + gl_SubgroupInvocationID)"
  clean(declared, [[
    if (gl_SubgroupInvocationID == 0) subgroupBarrier();
    for (uint i = 0; i < 100; i++) { s[ME] = i; subgroupBarrier(); y[t] += s[ME ^ 1]; subgroupBarrier(); }]])
  found(declared, "subgroupBarrier(); s[ME] = t; y[t] = s[ME ^ 1];", "race on s")
  if vk.device().subgroup.size < 64 then
    found(declared, "s[ME] = t; subgroupBarrier(); y[t] = s[63 - ME];", "race on s")
    found(declared, "s[ME] = t; barrier(); y[t] = s[0]; subgroupBarrier(); if (ME == 63) s[0] = 1;", "race on s%[0%]")
  end
end)

vk.test("release and acquire hand data over", function()
  local body = [[
    if (t == 0) flag = 0;
    barrier();
    if (t == 0) { data = 5; atomicStore(flag, 1u, gl_ScopeWorkgroup, %s); }
    for (uint look = 0; look < 200 && t == 63; look++) {
      if (atomicLoad(flag, gl_ScopeWorkgroup, %s) == 1) { y[0] = data; break; }
    }]]
  local declared = "shared uint flag, data;"
  clean(declared, body:format("gl_StorageSemanticsShared, gl_SemanticsRelease", "gl_StorageSemanticsShared, gl_SemanticsAcquire"))
  found(declared, body:format("0, 0", "0, 0"), "race on data")
end)

vk.test("a read of what nothing wrote", function()
  found("shared uint s[65];", "s[t] = 1; barrier(); y[t] = s[t + 1];",
    "read of s%[64%], which nothing has written, by invocation %(63, 0, 0%)")
  found("shared uint n;", "atomicAdd(n, 1);", "atomic operation on n, which nothing has written")
  found("shared uint s[64];", "y[t] = s[t];", "which nothing has written")
  support.found(group("shared uint s[64];", "if (gl_WorkGroupID.x != 40) s[t] = 1; y[g] = s[t];"), 64 * 50, y(50),
    "nothing has written")
  clean("shared uint n; shared float f[64];", "atomicExchange(n, 1); modf(1.5, f[t]); barrier(); y[t] = n + uint(f[63 - t]);")
end)

vk.test("a kernel that fills shared memory is checked too, in every group", function()
  local words, groups = vk.device().limits.max_compute_shared_memory_size / 4, vk.device().type == "cpu" and 150 or 3000
  local source = group("shared uint s[" .. words .. "]; layout(push_constant) uniform P { uint bad; };", [[
    s[s.length() - 1 - t] = g;
    if (gl_WorkGroupID.x != bad) barrier();
    y[g] = s[s.length() - 64 + t];]])
  local args = y(groups)
  args.bad = groups
  support.clean(source, 64 * groups, args)
  assert(args.y:get(64 * groups - 1) == 64 * groups - 64)
  support.clean(source, {indirect = vk.array("u32", {groups, 1, 1})}, args)
  args.bad = groups - 1
  assert(support.threads(support.found(source, 64 * groups, args, "race on s")) >= 64 * (groups - 1))
  args.bad = 3
  support.found(source, {indirect = vk.array("u32", {groups, 1, 1})}, args, "race on s")
end)

vk.test("constants set the sizes", function()
  support.clean([[
    layout(local_size_x_id = 0) in;
    layout(constant_id = 1) const uint N = 1;
    buffer Y { uint y[]; };
    shared uint s[N][gl_WorkGroupSize.x];
    void main() {
      for (uint i = 0; i < N; i++) s[i][gl_LocalInvocationIndex] = i;
      barrier();
      y[gl_LocalInvocationIndex] = s[N - 1][0];
    }]], 48, y(), {local_size = 48, constants = {N = 3}})
end)

vk.test("an index out of range is reported as that, and not as its effects", function()
  found("shared uint s[63];", "s[t] = t; barrier(); y[t] = s[0];", "write to s%[63%], which has 63 elements")
end)

vk.test("a race is reported as that, and not as the bad index that it gave", function()
  found("shared uint s[64];", "s[t] = 1000; barrier(); if (t == 63) s[0] = 0; y[s[t / 63 * 63]] = 1;", "race on s%[0%]")
end)
