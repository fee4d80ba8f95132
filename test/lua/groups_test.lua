-- Shaders that name no group size run in wide groups, and must not be able to tell.
local t = require "support"
local test, same = t.test, t.same

-- Each thread adds 1 to its own cell if all that it sees is as in a group of one. The last cell counts the threads.
local CENSUS = [[
  buffer Seen { uint seen[]; };
  layout(push_constant) uniform Size { uvec3 size; };
  uvec3 id = gl_GlobalInvocationID; // a global's initializer runs before main's body
  void main() {
    bool alone = gl_WorkGroupID == id && gl_NumWorkGroups == size;
    alone = alone && gl_LocalInvocationID == uvec3(0) && gl_LocalInvocationIndex == 0;
    atomicAdd(seen[seen.length() - 1], 1);
    if (alone && all(lessThan(id, size))) atomicAdd(seen[(id.z * size.y + id.y) * size.x + id.x], 1);
  }]]

local function census(k, size, form)
  local count = size[1] * size[2] * size[3]
  local seen = vk.buffer("u32", count + 1)
  k(form or size, {seen = seen, size = size})
  local what = table.concat(size, " x ")
  same(seen:get(count), count, "the threads of " .. what)
  assert(seen:slice(0, count):bytes() == ("\1\0\0\0"):rep(count), "not every thread of " .. what .. " ran once")
end

local SIZES = {
  {1, 1, 1}, {7, 1, 1}, {257, 1, 1}, {70001, 1, 1}, {1, 5000, 1}, {1, 1, 3001}, {33, 65, 1}, {3, 2000, 1}, {500, 3, 2},
  {17, 19, 23}, {256, 256, 1}, {0, 1, 1}, {5, 0, 3}, {4000, 4, 0},
}

test("exactly the threads that were asked for run, as threads and as groups", function()
  local k = vk.glsl(CENSUS)
  same(k.local_size, {1, 1, 1})
  for _, size in ipairs(SIZES) do
    census(k, size)
    census(k, size, {groups = size})
  end
end)

test("and from an indirect size, at any offset", function()
  local k = vk.glsl(CENSUS)
  for i, size in ipairs(SIZES) do
    if size[1] <= vk.device().limits.max_compute_work_group_count[1] then
      local counts = vk.buffer("u32", 4):slice(i % 2, 3)
      census(k, size, {indirect = counts:copy(vk.array("u32", size))})
    end
  end
end)

test("a recorded indirect dispatch reads its size at each submission", function()
  local k = vk.glsl "buffer N { uint n; }; void main() { atomicAdd(n, 1); }"
  local n, counts = t.word(), vk.buffer("u32", 3)
  local commands = vk.command_buffer():record(function() k({indirect = counts}, {n = n}) end)
  for _, size in ipairs{{1000, 3, 1}, {5, 1, 1}} do
    counts:copy(vk.array("u32", size))
    commands:submit()
  end
  same(n, {3005})
end)

test("and past the device's limit on groups", function()
  local rows = 300 * math.min(vk.device().limits.max_compute_work_group_count[2], 65535) + 1
  local last = vk.buffer("u32", 2)
  vk.glsl [=[
    buffer L { uint l[]; };
    void main() { if (gl_WorkGroupID.y + 1 >= gl_NumWorkGroups.y) { l[0] = gl_WorkGroupID.y; atomicAdd(l[1], 1); } }]=](
    {1, rows}, {l = last})
  same(last, {rows - 1, 1})
end)

test("shaders that could tell keep their groups of one", function()
  for _, source in ipairs{
    "shared uint s; void main() { s = i; y[i] = 0; memoryBarrier(); y[i] = s + 1 - i; }",
    "void main() { y[i] = subgroupAdd(1); }",
    "void main() { y[i] = gl_SubgroupInvocationID + gl_NumSubgroups; }",
  } do
    local needs, y = {source:find "subgroupAdd" and "subgroup_arithmetic"}, vk.buffer("u32", 1000)
    local k = t.glsl_needing(needs, "buffer Y { uint y[]; }; uint i = gl_GlobalInvocationID.x;" .. source)
    if k then
      k(#y, {y = y})
      same(y, t.list(#y, 1), source)
    end
  end
end)
