-- Makes the library compile each of its kinds of kernel, for each type. It looks at no result, so that it can run on a
-- driver that executes nothing.
local features = vk.device().features
print(vk.device().name)

local function calls(type)
  local function new(...) return vk.buffer(type, {...}) end
  local is_float, long, grid, indices = type:find "f", new(300000), new(600, 500), vk.buffer("u32", 1000)
  local list = {
    function() return long * long + long, grid + new(500), grid:permute():clone(), long:narrow(0, 1, 1000, 3):cast "f32" end,
    function() return vk.map("x > y ? sqrt(float(x)) : pow(float(y), 1.5)", {x = long, y = long}) end,
    function() return vk.scan(long), vk.scan(new(100)), vk.scan(grid, {axis = 0}), vk.scan(grid, {axis = 1}) end,
    function() return vk.sort(long), vk.sort(long, {values = long}), vk.sort(new(100)), vk.sort(grid, {axis = 1}) end,
    function() return vk.topk(grid, 5, {axis = 1}), vk.topk(long, 50) end,
    function() return vk.filter(long, "x > 0"), vk.histogram(long, 64, 0, 100) end,
    function() return vk.take(long, indices), vk.concat{long, long}, vk.transpose(grid) end,
    function() return vk.range(type, 100), vk.random(type, 100) end,
    vk.fuse(function() return grid - vk.reduce(grid * grid, "max", {axis = 1, keepdims = true}) end),
  }
  for _, op in ipairs{"sum", "min", "max", "mean", "prod", "var", "any", "all", "argmin", "argmax"} do
    list[#list + 1] = function() return vk.reduce(long, op), vk.reduce(grid, op, {axis = 0}), vk.reduce(grid, op, {axis = 1}) end
  end
  for _, op in ipairs{"set", "add", "min", "max"} do
    list[#list + 1] = function() return vk.put(long, indices, new(1000), {op = op}) end
  end
  if is_float then
    list[#list + 1] = function()
      return vk.matmul(grid, new(500, 700)), vk.matmul(grid, new(500)), vk.matmul(new(8, 600), grid), vk.matmul(long, long),
        vk.matmul(new(4, 64, 64), new(4, 64, 64))
    end
  end
  if type == "f32" or type == "f64" then
    for _, length in ipairs{64, 105, 4096, 2 ^ 16, 1009} do
      list[#list + 1] = function() return vk.fft(new(length, 2)), vk.fft(new(length), {real = true}) end
    end
  end
  return list
end

local refused = 0
for _, type in ipairs{"f32", "f16", "bf16", "f64", "u8", "i8", "u16", "i16", "u32", "i32", "u64", "i64"} do
  for _, call in ipairs(calls(type)) do
    local ok, message = pcall(call)
    local needs_f64 = not ok and not features.shader_float64 and (message:find "f64" or message:find "float64")
    if not ok and not needs_f64 then
      print(type, message)
      refused = refused + 1
    end
  end
end
assert(refused == 0, refused .. " calls failed")
print(vk.stats().dispatches .. " dispatches, and " .. vk.stats().compiles .. " shaders that were not in the cache")
