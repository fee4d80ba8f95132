-- Run with --check, on a software device: a barrier that only part of a group reaches can hang a GPU.
local support = require "support"

local function found(body, ...)
  return support.found(support.group("", body), 64, {y = vk.buffer("u32", 64)}, "only part of the group reaches", ...)
end

vk.test("threads that return before a barrier", function()
  for _, staying in ipairs{1, 8, 63} do
    local message = found("if (t >= " .. staying .. ") return;\nbarrier();\ny[t] = 1;", "ends without it")
    local least, greatest = support.threads(message)
    assert(least < staying and greatest >= staying, message)
  end
end)

vk.test("a barrier in a branch is told from the one after it", function()
  local line = debug.getinfo(1, "l").currentline
  local message = support.found(vk.glsl [[
    layout(local_size_x = 4) in;
    void main() {
      if (gl_LocalInvocationID.x < 2) barrier();
      barrier();
    }]], 4, {}, "only part of the group reaches")
  assert(message:find("barriers_test.lua:" .. line + 4), message)
end)

vk.test("a loop whose length differs between threads", function()
  found "for (uint i = t; i < 100; i += 64) barrier();"
  found "for (uint i = 0; i < (t == 5 ? 1 : 40); i++) barrier();"
end)

vk.test("two barriers on one line are told apart", function()
  found("if (t < 32) { barrier(); y[t] = 1; } else { y[t] = 2; barrier(); }", "waits at another")
end)

vk.test("a race on a loop's condition is named, also where it sends threads different ways", function()
  local source = support.group("shared uint job;", [[
    for (uint turn = 0; turn < 9; turn++) {
      if (t == 0) job = turn;
      barrier();
      if (job == 3) break;
    }]])
  support.found(source, 64, {y = vk.buffer("u32", 64)}, "race on job")
end)

vk.test("whole groups may go different ways", function()
  local body = "if (gl_WorkGroupID.x == 1) return;\nfor (uint i = 0; i < 20 * gl_WorkGroupID.x; i++) barrier();" ..
    "if (t > 3) return;\ny[g] = 1;"
  support.clean(support.group("", body), 256, {y = vk.buffer("u32", 256)})
end)
