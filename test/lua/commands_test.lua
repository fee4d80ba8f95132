-- Command buffers: recording, replay and checked barriers.
local t = require "support"
local test, same, refuses = t.test, t.same, t.refuses
local manual, add, word = t.manual, t.record_add, t.word

test("nothing runs until it is submitted, and then as often as it is", function()
  local x = word()
  local commands = add(add(vk.command_buffer(), x, x), x, x, 10)
  same(x, {0})
  local submission = commands:submit()
  same({submission:wait(), submission:done(), submission:wait(0), x:get(0)}, {true, true, true, 11})
  for _ = 1, 200 do commands:submit() end -- while it is pending
  add(vk.recorder(), x, x, 5)
  commands:submit{stream = vk.stream()}
  same(x, {202 * 11 + 5})
  same(vk.command_buffer():submit():wait(), true)
end)

test("the first submit ends the recording, once allows no second, and reset starts anew", function()
  local x = word()
  local commands = add(vk.command_buffer{once = true}, x, x)
  commands:submit()
  refuses(function() commands:fill(x, 9) end, "reset")
  refuses(function() commands:submit() end, "once")
  add(commands:reset(), x, x, 10):submit()
  same({x:get(0), commands:stats().dispatches}, {11, 1})
  refuses(function() vk.command_buffer{barriers = "manaul"} end, "manaul", "manual")
  refuses(function() vk.command_buffer{once = 1} end, "once")
  refuses(function() commands:reset():submit{signals = {}} end, "signals", "signal")
end)

test("values are captured when recorded, and contents when run", function()
  local k = vk.glsl [[
    layout(binding = 0) uniform Fixed { uvec2 pair; };
    layout(binding = 1) uniform Varied { uint step; };
    layout(binding = 2) buffer Sum { uint sum[]; };
    void main() { sum[0] = sum[0] * 10 + step; sum[1] = pair.y; }]]
  local pair, data, step, sum, copy = {1, 2}, {7}, word(), vk.buffer("u32", 2), word()
  local commands = vk.command_buffer():dispatch(k, 1, {pair = pair, step = step, sum = sum}):update(copy, data)
  pair[2], data[1] = 9, 9
  for value = 1, 4 do
    step:set(0, value)
    commands:submit()
  end
  same({sum:read(), copy:read()}, {{1234, 2}, {7}})
end)

test("record takes the short forms, while constructors run at once", function()
  local x, commands, made, clone = vk.array("u32", {1, 2, 3}), vk.command_buffer(), nil, nil
  assert(commands:record(function()
    made = vk.array("u32", {5})
    x:fill(4):set(0, 6):write({7}, 1):slice(2):copy(made)
    t.add()(1, {src = made, dst = made, add = 1})
    clone = x:clone()
  end) == commands)
  same({x:read(), made:read()}, {{1, 2, 3}, {5}})
  commands:submit()
  commands:submit()
  same({x:read(), clone:read(), made:read()}, {{6, 7, 6}, {6, 7, 6}, {7}})
end)

test("calls that wait cannot be recorded", function()
  local x, event, semaphore, done, stream = word(), vk.event(), vk.semaphore(1), vk.command_buffer():submit(), vk.stream()
  vk.command_buffer():record(function()
    for _, waits in ipairs{
      function() x:read() end, function() x:get(0) end, function() x:bytes() end, function() vk.sync() end,
      function() event:set() end, function() semaphore:wait(1) end, function() done:wait(0) end, function() stream:sync() end,
      function() vk.wait_any{[semaphore] = 1} end, function() vk.command_buffer():submit() end,
      function() semaphore:signal(2) end,
    } do
      refuses(waits, "command buffer")
    end
  end)
end)

test("the current recorder nests, and is restored after an error", function()
  local x, outer, inner = word(), vk.command_buffer(), vk.command_buffer()
  outer:label("outer", function()
    same({pcall(inner.record, inner, function() x:fill(1) error(x) end)}, {false, x})
    assert(outer:label("nested", function() x:fill(2) end) == outer)
  end)
  same(x:fill(3), {3})
  inner:submit()
  same(x, {1})
  outer:submit()
  same(x, {2})
  vk.recorder():label("on a stream", function() x:fill(4) end)
  same(x, {4})
end)

test("a command buffer keeps its resources alive, and refuses one that was freed", function()
  local y, commands = word(), vk.command_buffer()
  local function record_dropped_buffers() add(commands, vk.array("u32", {0, 41}):slice(1), y) end
  record_dropped_buffers()
  collectgarbage()
  for _ = 1, 4 do vk.array("u32", {9, 9}) end
  commands:submit()
  same(y, {42})
  local x = vk.buffer("u32", 1, {name = "input"})
  add(commands:reset(), x, y):submit()
  x:free()
  refuses(function() commands:submit() end, "'input'", "freed")
  same(y, {1})
end)

test("a command buffer may be reset or dropped while it is pending", function()
  local x, commands = vk.buffer("u32", 5), vk.command_buffer()
  for _ = 1, 20 do add(commands:reset(), x:slice(1), x:slice(1)):submit() end
  for _ = 1, 3 do
    add(vk.command_buffer(), x:slice(1), x:slice(1)):submit()
    collectgarbage()
  end
  same(x, {0, 23, 23, 23, 23})
end)

test("a transfer command buffer takes no dispatch", function()
  local x, transfer = word(), vk.stream{kind = "transfer"}
  local commands = vk.command_buffer{kind = "transfer"}:fill(x, 1)
  refuses(function() commands:dispatch(t.add(), 1, {src = x, dst = x, add = 1}) end, "transfer", "dispatch")
  refuses(function() vk.command_buffer():submit{stream = transfer} end, "transfer")
  commands:barrier():update(x, {2}):submit{stream = transfer}
  add(vk.recorder(), x, x)
  same(x, {3})
  commands:submit()
  same(x, {2})
end)

test("discarded memory may be written again", function()
  local x = vk.array("u32", {1, 2})
  vk.command_buffer():discard(x:slice(1)):fill(x:slice(1), 3):submit()
  same(x, {1, 3})
  vk.recorder():discard(x):update(x, {4, 5})
  same(x, {4, 5})
end)

test("a missing barrier names the buffer and both lines, and nothing is recorded", function()
  local x, tmp, y, k, commands = word(1), vk.buffer("u32", 1, {name = "tmp"}), word(), t.add(), manual()
  local writer = t.here(1)
  commands:dispatch(k, 1, {src = x, dst = tmp, add = 1})
  refuses(function() commands:dispatch(k, 1, {src = tmp, dst = y, add = 1}) end,
    t.here(-1) .. ": reads 'tmp', which the dispatch at ", writer .. " writes, with no barrier between")
  refuses(function() commands:fill(tmp, 0) end, "writes 'tmp'", writer .. " writes")
  refuses(function() commands:fill(x, 0) end, "writes ", writer .. " reads")
  add(commands:barrier(), tmp, y):submit()
  same({y:get(0), commands:stats().barriers, commands:stats().commands}, {3, 1, 3})
end)

test("a barrier must have the right stages, accesses and range", function()
  local whole, y = vk.buffer("u32", 2 * t.ALIGNED), word()
  local low, high = whole:slice(0, t.ALIGNED), whole:slice(t.ALIGNED)
  local function after(spec) return manual():fill(whole, 5):barrier(spec) end
  for _, spec in ipairs{
    {src_stage = "dispatch"}, {dst_stage = "transfer"}, {src_stage = "top"}, {dst_stage = "bottom"}, {dst_stage = "host"},
    {src_stage = "bottom"}, {dst_stage = "indirect"}, {src_access = "transfer_read"}, {src_access = "memory_read"},
    {dst_access = "uniform_read"}, {dst_access = "dispatch_write"},
    {buffers = {y}}, {buffers = {low}}, {buffers = {high:slice(1)}},
  } do
    local commands = after(spec)
    refuses(function() commands:dispatch(t.add(), 1, {src = high, dst = y, add = 1}) end, "reads 'src'", "the fill at", "covers")
  end
  for _, spec in ipairs{
    {}, {src_stage = "transfer", dst_stage = "dispatch"}, {src_stage = "all", dst_stage = {"dispatch", "host"}},
    {src_access = "transfer_write", dst_access = "dispatch_read"}, {src_access = "memory_write", dst_access = {"memory_read"}},
    {buffers = {high}}, {buffers = {y, whole}}, {buffers = {high:slice(0, 1), high:slice(1)}},
  } do
    local commands = add(after(spec), high, y:fill(0))
    commands:submit()
    same({y:get(0), commands:stats().barriers}, {6, 1})
  end
end)

test("a write after a read needs only the stages, and barriers chain", function()
  local x, y = word(1), word()
  add(manual(), x, y):barrier{src_stage = "dispatch", dst_stage = "transfer", buffers = {y}}:fill(x, 7):submit()
  same({x:get(0), y:get(0)}, {7, 2})
  local commands = manual():fill(x, 8):barrier{src_stage = "transfer", dst_stage = "indirect"}
  refuses(function() commands:dispatch(t.add(), 1, {src = x, dst = y, add = 1}) end, "no barrier")
  add(commands:barrier{src_stage = "indirect", dst_stage = "dispatch"}, x, y):submit()
  same(y, {9})
end)

test("a chain counts only from the barrier that makes the write available", function()
  local x, y = word(), word()
  local commands = manual():fill(x, 1):barrier{src_stage = "transfer", dst_stage = "dispatch", buffers = {y}}
  commands:barrier{dst_stage = "transfer"}:barrier{src_stage = "dispatch", dst_stage = "dispatch"}
  refuses(function() commands:dispatch(t.add(), 1, {src = x, dst = y, add = 1}) end, "no barrier")
end)

test("indirect counts and uniform blocks need their own accesses", function()
  local k = vk.glsl [[
    layout(binding = 0) uniform Step { uint step; };
    layout(binding = 1) buffer Sum { uint sum; };
    void main() { atomicAdd(sum, step); }]]
  local counts, step, sum = vk.buffer("u32", 3, {name = "counts"}), word(), word()
  local commands = manual():fill(counts, 2):fill(step, 3):barrier{dst_access = "dispatch_read"}
  local function dispatch() commands:dispatch(k, {indirect = counts}, {step = step, sum = sum}) end
  refuses(dispatch, "'step'", "uniform_read")
  commands:barrier{dst_access = "uniform_read"}
  refuses(dispatch, "'counts'", "indirect_read")
  commands:barrier{dst_stage = "indirect", dst_access = "indirect_read"}
  dispatch()
  commands:submit()
  same(sum, {24})
  local overlapping = vk.command_buffer{barriers = "unchecked"}
  for _ = 1, 3 do overlapping:dispatch(k, 1, {step = step, sum = sum}) end
  same(overlapping:stats().barriers, 0) -- it is not submitted, since the validation layer takes atomics for hazards
end)

test("auto keeps the script's barriers and adds only the missing ones", function()
  local x, y = word(), word()
  same(add(vk.command_buffer():fill(x, 1):barrier{src_stage = "transfer"}, x, y):stats().barriers, 1)
  local commands = add(vk.command_buffer():fill(x, 1):barrier{src_stage = "dispatch"}, x, y)
  commands:submit()
  same({commands:stats().barriers, y:get(0)}, {2, 2})
end)

test("order between submissions is kept in every mode", function()
  for _, mode in ipairs{"auto", "manual", "unchecked"} do
    local x = word()
    local commands = add(vk.command_buffer{barriers = mode}, x, x)
    x:fill(100)
    for _ = 1, 50 do commands:submit() end
    same(x:clone(), {150}, mode)
  end
end)

test("every stage and access is known, and a wrong one is named", function()
  local commands = manual()
  for stage, accesses in pairs{
    top = false, bottom = false, indirect = "indirect_read", dispatch = {"uniform_read", "dispatch_read", "dispatch_write"},
    transfer = {"transfer_read", "transfer_write"}, host = {"host_read", "host_write"}, all = {"memory_read", "memory_write"},
  } do
    local spec = {src_stage = stage, dst_stage = stage, src_access = accesses or nil, dst_access = accesses or nil}
    commands:barrier(spec)
    vk.stream():barrier(spec)
    vk.stream{kind = "transfer"}:barrier(spec)
  end
  refuses(function() commands:barrier{src_stage = "dispacth"} end, "dispacth", "dispatch")
  refuses(function() commands:barrier{dst_access = "transfer_raed"} end, "transfer_raed", "transfer_read")
  refuses(function() commands:barrier{src_stages = "all"} end, "src_stages", "src_stage")
  refuses(function() commands:barrier{src_stage = "transfer", src_access = "dispatch_write"} end, "dispatch_write", "transfer")
  refuses(function() commands:barrier{buffers = {1}} end, "buffers")
  refuses(function() commands:barrier{buffers = {}} end, "buffers", "empty")
  commands:submit():wait()
end)

test("a very long command buffer keeps its order and its events", function()
  local x, y, filled = vk.buffer("u32", 1), vk.buffer("u32", 40000), vk.event()
  local cmd = vk.command_buffer{barriers = "manual"}:fill(x, 7):signal_event(filled, "transfer")
  for i = 1, #y - 1 do cmd:fill(y:slice(i, 1), i) end
  cmd:wait_events{filled}:copy(y:slice(0, 1), x):submit()
  same({y:get(0), y:get(#y - 1)}, {7, #y - 1})
end)

test("scratch buffers that are freed while recording share memory, in every mode", function()
  for _, mode in ipairs{"auto", "manual", "unchecked"} do
    local rounds, size = 40, 2 ^ 12
    local results, cmd = vk.buffer("u32", {rounds, size}), vk.command_buffer{barriers = mode}
    local before = vk.stats().live_buffers
    cmd:record(function()
      for round = 0, rounds - 1 do
        local temporary = vk.scratch("u32", size)
        cmd:discard(temporary):fill(temporary, round):barrier{buffers = {temporary}}
        t.add()(size, {src = temporary, dst = results:slice(round * size, size), add = 1})
        temporary:free()
        refuses(function() temporary:fill(0) end, "freed")
      end
    end)
    assert(vk.stats().live_buffers - before <= 16, mode)
    for _ = 1, 2 do
      results:fill(0)
      cmd:submit()
      for round = 0, rounds - 1 do same(results:get(round * size + 5), round + 1, mode) end
    end
  end
end)

test("a scratch buffer that was filled before the recording keeps its contents", function()
  local size = 2 ^ 18
  local given, x = vk.scratch("u32", size):fill(7), vk.buffer("u32", size)
  local cmd = vk.command_buffer():record(function()
    local first = vk.scratch("u32", size):fill(1)
    x:copy(first)
    first:free()
    x:copy(given)
    given:free()
    local last = vk.scratch("u32", size):fill(2)
    last:free()
  end)
  for _ = 1, 2 do
    cmd:submit()
    same(x:get(size - 1), 7)
  end
end)
