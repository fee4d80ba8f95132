-- Assertions, split dispatches and long loops.

local function same(got, want)
  assert(got == want, ("got %s, want %s"):format(tostring(got), tostring(want)))
end

local function fails(pattern, wait, ...)
  local ok, message = pcall(wait, ...)
  assert(not ok and message:find(pattern), message)
end

local positive = vk.glsl [[
  #include <vkscript/debug.glsl>
  layout(local_size_x = 4) in;
  layout(binding = 0) buffer X { float x[]; };
  void main() {
    if (gl_GlobalInvocationID.x >= x.length()) return;
    vk_assert(x[gl_GlobalInvocationID.x] > 0);
    x[gl_GlobalInvocationID.x] *= 2;
  }
]]

vk.test("a failed assertion names its line, invocation and dispatch, and work goes on", function()
  local x = vk.array("f32", {1, 2, 3, 4, 5, -6})
  positive(#x, {x = x})
  fails("debug_test.lua:18: assertion failed in invocation %(5, 0, 0%); dispatched at .*debug_test.lua:25", x.read, x)
  same(x:get(5), -12)
  positive(5, {x = x:slice(0, 5)})
  same(x:get(0), 4)
end)

vk.test("each submission of a command buffer reports anew", function()
  local x = vk.array("f32", {1})
  local cmd = vk.command_buffer():record(function() positive(1, {x = x}) end)
  for _, value in ipairs {-1, 1, -1} do
    x:set(0, value)
    same(pcall(function() cmd:submit():wait() end), value > 0)
  end
end)

vk.test("a fault on another stream is reported by its wait", function()
  local stream = vk.stream()
  stream:dispatch(positive, 1, {x = vk.buffer("f32", 1)})
  fails("assertion failed", stream.sync, stream)
end)

vk.test("5,000,000 threads each run once, and see the whole dispatch", function()
  local count = vk.glsl([[
    layout(local_size_x_id = 0) in;
    layout(binding = 0) buffer Runs { uint runs[]; };
    void main() {
      uint i = gl_GlobalInvocationID.x;
      bool agree = i == gl_WorkGroupID.x * 64 + gl_LocalInvocationID.x && gl_NumWorkGroups == uvec3(78125, 1, 1);
      atomicAdd(runs[i], agree ? 1 : 2);
    }
  ]], {local_size = 64})
  local runs = vk.buffer("u32", 5000000)
  count(#runs, {runs = runs})
  assert(runs:bytes() == ("\1\0\0\0"):rep(#runs), "some thread did not run once")
end)

vk.test("the other axes split too, and a fault names the invocation in the whole", function()
  local last = vk.glsl [[
    #include <vkscript/debug.glsl>
    layout(local_size_y = 2) in;
    layout(binding = 0) buffer Seen { uint seen; };
    void main() {
      atomicAdd(seen, 1);
      vk_assert(gl_WorkGroupID != gl_NumWorkGroups - 1 || gl_LocalInvocationIndex == 0);
    }
  ]]
  for invocation, groups in pairs {["1, 139999, 0"] = {2, 70000, 1}, ["0, 3, 69999"] = {1, 2, 70000}} do
    local seen = vk.buffer("u32", 1)
    last({groups = groups}, {seen = seen})
    fails("invocation %(" .. invocation .. "%)", vk.sync)
    same(seen:get(0), 280000)
  end
end)

-- Each body adds up n ones for thread i; a driver may count its loops together, and with those of nearby threads.
local loops = {
  ["one loop"] = "for (uint k = 0; k < n; k++) sum += x[k];",
  ["a do-while loop"] = "uint k = 0; do sum += x[k]; while (++k < n);",
  ["two loops"] = "for (uint k = 0; k < n / 2; k++) sum += x[k]; for (uint k = n / 2; k < n; k++) sum += x[k];",
  ["nested loops"] = "for (uint j = 0; j < n / 1000; j++) for (uint k = 0; k < 1000; k++) sum += x[1000 * j + k];",
  ["a loop that returns"] = "for (uint k = 0; ; k++) { if (k == n) { y[i] = sum; return; } sum += x[k]; }",
  ["threads that take turns"] = [[
    if (i == 0) for (uint k = 0; k < n; k++) sum += x[k];
    barrier();
    if (i == 1) for (uint k = n; k > 0; k--) sum += x[k - 1];]],
}

for name, body in pairs(loops) do
  vk.test(name .. " gives the right sum, or an error where the driver ends it", function()
    local add = vk.glsl([[
      layout(local_size_x = 2) in;
      layout(binding = 0) buffer X { float x[]; };
      layout(binding = 1) buffer Y { float y[]; };
      layout(push_constant) uniform P { uint n; };
      void main() { uint i = gl_GlobalInvocationID.x; float sum = 0; ]] .. body .. " y[i] = sum; }")
    local x, y = vk.buffer("f32", 200000), vk.buffer("f32", 2)
    x:fill(1)
    local always = name == "threads that take turns" and 32000 or 65000
    for _, n in ipairs {200000, 66000, 40000, always, 1000} do
      add(2, {x = x, y = y, n = n})
      local ok, result = pcall(y.read, y)
      if ok then
        vk.assert_close(result, {n, n}, {rtol = 0, atol = 0})
      else
        assert(n > always and vk.device().driver:find("llvmpipe") and result:find("65535 turns.*Mesa 25"), result)
      end
    end
  end)
end

vk.test("the lanes that pad a narrow group cannot use up a loop's turns", function()
  local x = vk.array("i32", {5, 12, 7})
  vk.glsl [[
    layout(local_size_x = 3) in;
    buffer X { int x[]; };
    void main() { int n = x[gl_LocalInvocationID.x]; while (n % 2 == 0) n /= 2; x[gl_LocalInvocationID.x] = n; }
  ]](3, {x = x})
  assert(x:get(1) == 3)
end)

vk.test("threads that pass more memory barriers than others run to their end", function()
  local fences = {
    "memoryBarrierBuffer()", "subgroupBarrier()",
    "atomicAdd(y[1], 1u, gl_ScopeWorkgroup, gl_StorageSemanticsBuffer, gl_SemanticsAcquireRelease)",
  }
  for _, fence in ipairs(fences) do
    local y = vk.buffer("u32", 2)
    vk.glsl([[
      #extension GL_KHR_memory_scope_semantics : require
      layout(local_size_x = 128) in;
      buffer Y { uint y[]; };
      void main() {
        for (uint i = gl_SubgroupID; i < gl_NumSubgroups; i++) FENCE;
        atomicAdd(y[0], 1);
      }]], {defines = {FENCE = fence}})(128, {y = y})
    assert(y:get(0) == 128, fence)
  end
end)
