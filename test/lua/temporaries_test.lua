-- Results that stay in local variables are freed as soon as they are dropped, and no others are.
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
