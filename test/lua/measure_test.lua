-- TURNS sets the time, and BIAS makes the result wrong.
local kernel = vk.glsl [[
  #include <vkscript/debug.glsl>
  #ifdef BROKEN
  #error not this one
  #endif
  layout(local_size_x_id = 0) in;
  layout(constant_id = 1) const uint TURNS = 1;
  layout(constant_id = 2) const uint BIAS = 0;
  layout(binding = 0) buffer X { uint x[]; };
  layout(binding = 1) buffer Runs { uint runs; uint sink; };
  void main() {
    uint i = gl_GlobalInvocationID.x, hash = i;
    vk_assert(BIAS != 13);
    for (uint turn = 0; turn < TURNS; turn++) hash = (hash ^ (hash >> 7)) * 2654435761u + turn;
    if (i < x.length()) x[i] = 7 + (TURNS == 1 ? BIAS : 0);
    if (i == 0) runs++;
    if (hash == 1234567) sink = i;
  }]]
local x, runs = vk.buffer("u32", 2048), vk.buffer("u32", 2)
local function work(variant) variant(#x, {x = x, Runs = runs}) end
local function is_right() return vk.assert_close(x, 7) end
local fresh = tostring(os.time()) .. vk.now() -- a key that no earlier run has used

vk.test("bench records once and replays", function()
  local calls = 0
  local result = vk.bench(function() calls = calls + 1 work(kernel) end, {bytes = 2048, flops = 100})
  assert(calls == 1 and result.runs >= 5 and runs:get(0) > result.runs, "the warm-up comes on top of the runs")
  assert(0 < result.min and result.min <= result.median and result.median <= result.max and result.spread >= 0)
  vk.assert_close({result.bytes_per_second, result.flops_per_second}, {2048 / result.median, 100 / result.median}, {rtol = 1e-9})
  assert(tostring(result):find "runs%), .* GB/s, .*FLOP/s$")
end)

vk.test("a cold bench gives its memory back", function()
  local before = vk.stats().used_bytes
  assert(vk.bench(function(cmd) cmd:fill(x, 1) end, {cold = true}).bytes_per_second == nil)
  vk.sync()
  assert(vk.stats().used_bytes < before + 2 ^ 24)
end)

vk.test("bench refuses what it cannot time", function()
  vk.assert_error(function() vk.bench(function() end) end, "nothing to time")
  vk.assert_error(function() vk.bench(function() x:read() end) end, "cannot be recorded")
  vk.assert_error(function() vk.bench(function() vk.bench(print) end) end, "cannot be recorded")
  vk.assert_error(function() vk.bench(function() x:fill(0) end, {bytes = -1}) end, "from 0")
  vk.assert_error(function() vk.bench(function() work(kernel:with{constants = {BIAS = 13}}) end) end, "assertion failed")
  assert(not vk.recorder().recording)
end)

vk.test("tune picks the fastest variant that passes", function()
  local space = {constants = {TURNS = {60000, 1, 2}, BIAS = {1}}, local_size = {8, 2 ^ 20}}
  local best, ranking = vk.tune(kernel, space, work, {check = is_right, key = fresh})
  assert(best.constants.TURNS == 2 and best.local_size[1] == 8)
  assert(#ranking == 6 and ranking[1].median < ranking[2].median and ranking[2].opts.constants.TURNS == 60000)
  local problems = ""
  for i = 3, 6 do problems = problems .. ranking[i].problem end
  assert(problems:find "max_compute_work_group_size" and problems:find "failed its check: .*got 8, want 7")
end)

vk.test("a variant does not pass on the results of the one before it", function()
  local y = vk.buffer("u32", 1)
  local k = vk.glsl "layout(constant_id = 0) const uint ON = 1; buffer Y { uint y[]; }; void main() { if (ON == 1) y[0] = 7; }"
  local _, ranking = vk.tune(k, {constants = {ON = {1, 0}}}, function(variant) variant(1, {y = y}) end, {
    key = fresh, check = function() return y:get(0) == 7 end,
  })
  assert(ranking[1].opts.constants.ON == 1 and ranking[2].problem)
end)

vk.test("tune passes over variants that do not compile or that fault", function()
  local best = vk.tune(kernel, {defines = {BROKEN = {true, false}}, constants = {BIAS = {13, 0}}}, work, {key = fresh})
  assert(best.constants.BIAS == 0)
end)

vk.test("tune remembers by candidates, sizes and key, and checks the winner again", function()
  local function checks(space, size, key, holds)
    local count = 0
    local best = vk.tune(kernel, space, function(variant) variant(size, {x = x, Runs = runs}) end, {
      key = fresh .. key, check = function(variant) count = count + 1 return not holds or holds(variant) end,
    })
    return count, best.local_size[1]
  end
  local space = {local_size = {2, 4}}
  local count, winner = checks(space, 8, "a")
  assert(count == 2)
  vk.assert_close({checks(space, 8, "a")}, {1, winner})
  assert(checks(space, 16, "a") == 2 and checks(space, 8, "b") == 2 and checks({local_size = {2, 8}}, 8, "a") == 2)
  vk.assert_close({checks(space, 8, "a", function(variant) return variant.local_size[1] ~= winner end)}, {3, 6 - winner})
end)

vk.test("tune says why it has no answer", function()
  local one = {local_size = {4}}
  local function refuses(message, ...)
    local args = {...}
    vk.assert_error(function() vk.tune(kernel, unpack(args)) end, message)
  end
  refuses("must return true", one, work, {check = function() end})
  refuses("no variant can be used.*not this one", {defines = {BROKEN = {1}}}, work)
  refuses("with local_size=4: .*slip", one, function() error "slip" end)
  refuses("did you mean 'TURNS'", {constants = {TURN = {1}}}, work)
  refuses("with TURNS=1.5", {constants = {TURNS = {1, 1.5}}}, work)
  refuses("must be a list", {local_size = 64}, work)
  refuses("is empty", {local_size = {}}, work)
  refuses("no values to try", {}, work)
  local many = {1, 2, 3, 4, 5, 6, 7, 8, 9}
  refuses("more than 4096", {defines = {A = many, B = many, C = many, D = many}}, work)
end)

vk.test("capture says how to start under RenderDoc", function()
  vk.assert_error(function() vk.capture(error) end, "RenderDoc did not launch")
end)
