-- Runs one of the library's calls, at a size that reaches kernels with barriers or atomics, for the command mutate.
-- With no argument it lists the runs that reach all such lines, also those of the examples.
local large = vk.device().type == "cpu" and 1 or 16

local function keys(dims) return vk.random("u32", dims, {seed = 1}) end
local function floats(dims, type) return vk.random(type or "f32", dims, {seed = 2}) end
local function bytes(dims) return vk.map("k", {k = keys(dims)}, {type = "u8"}) end
local function places(count, below) return vk.map("k % n", {k = keys(count), n = below}, {type = "u32"}) end

local cases = {
  reduce = function() vk.reduce(floats(300000 * large), "sum") end,
  split_columns = function() vk.reduce(floats{40000, 24}, "sum", {axis = 0}) end,
  columns = function() vk.reduce(floats{3000, 24}, "max", {axis = 0}) end,
  softmax = function()
    vk.fuse(function(x)
      local e = vk.map("exp(d)", {d = x - vk.reduce(x, "max", {axis = -1, keepdims = true})})
      return e / vk.reduce(e, "sum", {axis = -1, keepdims = true})
    end)(floats{20, 3000})
  end,
  scan = function() vk.scan(keys(800000 * math.sqrt(large))) end,
  scan_rows = function() vk.scan(floats{40, 3000}, {axis = 1}) end,
  scan_short = function() vk.scan(keys(1500)) end,
  scan_short_columns = function() vk.scan(floats{600, 8}, {axis = 0}) end,
  scan_columns = function() vk.scan(floats{3000, 5}, {axis = 0}) end,
  filter = function() vk.filter(floats(400000 * math.sqrt(large)), "x > 0.5") end,
  long_filter = function() vk.filter(floats(2200000), "x > 0.99") end,
  histogram = function() vk.histogram(floats(300000 * large), 100, 0, 1) end,
  long_counts = function() vk.histogram(floats(300000), 100, 0, 1) end,
  many_bins = function() vk.histogram(floats(100000), 50000, 0, 1) end,
  sort = function() vk.sort(keys(20000 * large), {values = keys{20000 * large, 2}}) end,
  sort_few = function() vk.sort(keys(200)) end,
  sort_rows = function() vk.sort(keys{3 * large ^ 2, 500}, {axis = 1}) end,
  topk = function() vk.topk(floats{3, 20000}, 10, {axis = 1}) end,
  transpose = function() vk.transpose(floats{100, 130}) end,
  transpose_whole = function() vk.transpose(floats{128, 128}) end,
  concat = function() vk.concat({bytes{9, 7}, bytes{9, 5}, bytes{9, 3}}, {axis = 1}) end,
  matmul = function() vk.matmul(floats{100, 80}, floats{80, 100}) end,
  matmul_sliced = function() vk.matmul(floats{24, 80}, floats{80, 24}) end,
  matmul_halves = function() vk.matmul(floats({256, 256}, "f16"), floats({256, 256}, "f16")) end,
  fft = function() vk.fft(floats{4, 1024, 2}) end,
  fft_columns = function() vk.fft(floats{360, 30, 2}) end,
  bytes = function() bytes(1001) end,
  put = function() vk.put(floats(50), places(5000, 50), floats(5000)) end,
  put_few = function() vk.put(floats{50, 3}, places(200, 50), floats{200, 3}, {axis = 0}) end,
  put_few_sums = function() vk.put(floats{50, 3}, places(200, 50), floats{200, 3}, {axis = 0, op = "add"}) end,
  put_exact = function()
    local values = floats(5000)
    values:slice(0, 500):fill(math.huge)
    vk.put(floats(50), places(5000, 50), values, {op = "add"})
  end,
  put_runs = function() vk.put(floats(50, "f16"), places(5000, 50), floats(5000, "f16"), {op = "max"}) end,
  put_add = function() vk.put(keys(50), places(5000, 50), keys(5000), {op = "add"}) end,
  put_max = function() vk.put(floats(50), places(5000, 50), floats(5000), {op = "max"}) end,
}

-- Paths that only some devices take.
local variants = {
  scan = "VKSCRIPT_DISABLE=lookback", filter = "VKSCRIPT_DISABLE=lookback", matmul_sliced = "VKSCRIPT_DISABLE=cpu_tuning",
  long_filter = "VKSCRIPT_DISABLE=lookback,cpu_tuning", long_counts = "VKSCRIPT_DISABLE=short_counts",
  bytes = "VKSCRIPT_LIKE=least", concat = "VKSCRIPT_LIKE=least",
}

local examples = {
  "examples/bytestats/pipeline.lua docs/images/preview.gif", "VKSCRIPT_DISABLE=slang examples/hlsl/main.lua",
  "examples/indirect/main.lua", "examples/shards/main.lua", "examples/streaming/main.lua",
}

if not arg[1] then
  local runs = {}
  for name in pairs(cases) do
    table.insert(runs, "test/mutate/library.lua " .. name)
    if variants[name] then table.insert(runs, variants[name] .. " " .. runs[#runs]) end
  end
  for _, example in ipairs(examples) do table.insert(runs, example) end
  table.sort(runs)
  print(table.concat(runs, "\n"))
else
  assert(cases[arg[1]], "there is no such case")()
  vk.sync()
end
