-- Buffers and images are freed as soon as they are dropped, and no sooner.
local COUNT = 2 ^ 18

vk.test("a loop of library calls holds only a few of its results", function()
  local double = vk.fuse(function(x) return (x + x) * 1 end)
  local x = vk.buffer("f32", COUNT)
  local before = vk.stats().used_bytes
  for _ = 1, 20 do
    x = x * 2 + 2
    x = vk.map("x / 4", {x = x})
    x = double(x) - 0
  end
  assert(vk.stats().used_bytes - before <= 8 * 4 * COUNT)
  assert(x:min() == 20 and x:max() == 20)
end)

vk.test("a result lives on in its views, in a recording and in a fused function", function()
  local ones, sum = vk.buffer("f32", COUNT):fill(1), vk.buffer("f32", 1)
  local view = (ones * 3):narrow(0, 1, 5, 2)
  local commands = vk.command_buffer()
  do
    local fives = ones * 5
    commands:record(function() vk.reduce(fives * 2, "max", {out = sum}) end)
  end
  local sevens = ones * 7
  local fused = vk.fuse(function(x)
    local y = x + sevens
    x, sevens = y * 1, nil
    return x * 1
  end)(ones * 2)
  for _ = 1, 4 do ones = ones * 1 end
  commands:submit()
  assert(view:sum() == 15 and sum:get(0) == 10 and fused:max() == 9)
end)

local add = vk.glsl [[
  layout(local_size_x = 64) in;
  readonly buffer X { float x[]; };
  writeonly buffer Y { float y[]; };
  void main() { y[gl_GlobalInvocationID.x] = x[gl_GlobalInvocationID.x] + 1; }]]

---Each returns a new buffer that is one more than x.
local STEPS = {
  kernel = function(x)
    local y = vk.buffer("f32", #x)
    add(#x, {x = x, y = y})
    return y
  end,
  views = function(x) return vk.concat{x:slice(0, 8) + 1, x:narrow(0, 8, #x - 8) + 1}:reshape{2, -1}:permute():reshape{-1} end,
  image = function(x)
    local image = vk.image("r32f", {512, #x / 512}):copy(x)
    return vk.map("texel + 1", {texel = image:level(0):clone()}, {type = "f32"}):view("f32", {#x})
  end,
}

for name, step in pairs(STEPS) do
  vk.test("a loop holds few results, wherever it keeps the last: " .. name, function()
    local before, first = vk.stats().used_bytes, vk.buffer("f32", COUNT)
    local fields, history = {x = first}, {first}
    local advance = (function(x) return function() x = step(x) return x end end)(first)
    global, state = first, {inner = {x = first}} -- luacheck: ignore
    for _ = 1, 10 do
      global, fields.x, state = step(global), step(fields.x), {inner = {x = step(state.inner.x)}} -- luacheck: ignore
      table.insert(history, step(table.remove(history, 1)))
      advance()
      assert(vk.stats().used_bytes - before <= 10 * 4 * COUNT)
    end
    for _, x in ipairs{global, fields.x, state.inner.x, history[1], advance() - 1} do -- luacheck: ignore
      assert(x:min() == 10 and x:max() == 10)
    end
  end)
end

vk.test("a buffer lives on in a command buffer's own methods, and as the out of a filter", function()
  local commands, sum = vk.command_buffer(), vk.buffer("f32", 64)
  commands:dispatch(add, 64, {x = vk.buffer("f32", 64):fill(4), y = sum})
  local out = vk.buffer("f32", 64)
  vk.filter(vk.range("f32", 64), "x > 60", {out = out})
  local kept = vk.filter(vk.range("f32", 64), "x > 61", {out = vk.buffer("f32", 64)})
  for _ = 1, 4 do vk.buffer("f32", 64):fill(9) end
  commands:submit()
  assert(sum:max() == 5 and out:get(0) == 61 and kept:get(0) == 62)
end)

vk.test("a dropped closure lets go of its buffers, and a kept one does not", function()
  local x, before = vk.buffer("f32", COUNT), vk.stats().used_bytes
  local first
  for _ = 1, 20 do
    local y = x + 1
    local function get() return y end
    first = first or get
    pcall(function() x = vk.fuse(function() return get() * 1 end)() end)
  end
  assert(vk.stats().used_bytes - before <= 8 * 4 * COUNT)
  assert(x:min() == 20 and first():max() == 1)
end)

vk.test("a call that changes nothing still gives memory of its own, which dropping its input leaves alone", function()
  local function calls(x)
    local column = x:reshape{-1, 1}
    return x:cast("f32"), x:clone(), vk.map("x", {x = x}), vk.concat{x}, vk.transpose(column), vk.scan(column, {axis = 1}),
      vk.reduce(column, "sum", {axis = 1}), vk.sort(column, {axis = 1, values = column})
  end
  for _, run in ipairs{calls, vk.fuse(calls)} do
    local x = vk.range("f32", 64)
    local all = {x, run(x)}
    for i = 2, #all do
      for j = 1, i - 1 do assert(not all[i]:overlaps(all[j]), i .. " overlaps " .. j) end
    end
  end
end)
