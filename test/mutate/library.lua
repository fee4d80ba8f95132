-- Runs one of the library's calls, at a size that reaches kernels with barriers or atomics, for the command mutate.
-- With no argument it lists the cases.
local large = vk.device().type == "cpu" and 1 or 16

local function keys(dims) return vk.random("u32", dims, {seed = 1}) end
local function floats(dims, type) return vk.random(type or "f32", dims, {seed = 2}) end
local function places(count, below) return vk.map("k % n", {k = keys(count), n = below}, {type = "u32"}) end

local cases = {
  reduce = function() vk.reduce(floats(300000 * large), "sum") end,
  columns = function() vk.reduce(floats{3000, 24}, "max", {axis = 0}) end,
  softmax = function()
    vk.fuse(function(x)
      local e = vk.map("exp(d)", {d = x - vk.reduce(x, "max", {axis = -1, keepdims = true})})
      return e / vk.reduce(e, "sum", {axis = -1, keepdims = true})
    end)(floats{20, 3000})
  end,
  scan = function() vk.scan(keys(200000 * large)) end,
  scan_rows = function() vk.scan(floats{40, 3000}, {axis = 1}) end,
  scan_columns = function() vk.scan(floats{3000, 5}, {axis = 0}) end,
  filter = function() vk.filter(floats(100000 * large), "x > 0.5") end,
  histogram = function() vk.histogram(floats(300000 * large), 100, 0, 1) end,
  many_bins = function() vk.histogram(floats(100000), 50000, 0, 1) end,
  sort = function() vk.sort(keys(20000 * large), {values = keys{20000 * large, 2}}) end,
  sort_few = function() vk.sort(keys(200)) end,
  sort_rows = function() vk.sort(keys{3 * large ^ 2, 500}, {axis = 1}) end,
  topk = function() vk.topk(floats{3, 20000}, 10, {axis = 1}) end,
  transpose = function() vk.transpose(floats{100, 130}) end,
  matmul = function() vk.matmul(floats{100, 80}, floats{80, 100}) end,
  matmul_halves = function() vk.matmul(floats({256, 256}, "f16"), floats({256, 256}, "f16")) end,
  put = function() vk.put(floats(50), places(5000, 50), floats(5000)) end,
  put_add = function() vk.put(keys(50), places(5000, 50), keys(5000), {op = "add"}) end,
  put_max = function() vk.put(floats(50), places(5000, 50), floats(5000), {op = "max"}) end,
}

if not arg[1] then
  for name in pairs(cases) do print(name) end
else
  assert(cases[arg[1]], "there is no such case")()
  vk.sync()
end
