-- vk.matmul: matrix products, on cooperative matrices where the device and the compiler have them.
local add_sum_of_parts = require("vk.reduce").add_sum_of_parts
local check = require "vk.check"
local formats = require "vk.formats"
local Plan = require "vk.plan"
local Target = require "vk.target"

local ceil, floor, min, max = math.ceil, math.floor, math.min, math.max

local MATMUL = "vk.matmul"
-- A part of the inner dimension is a multiple of this, and so of every kernel's step.
local PART = 256
-- Up to this length, sharing a sum costs more than it saves.
local SHORT = 512
-- The cooperative kernel reads this many elements at once.
local RUN = 8
local VECTORS = {f32 = "vec4", f64 = "dvec4", i32 = "ivec4", u32 = "uvec4", i64 = "i64vec4", u64 = "u64vec4"}

---@param target vk.Target
---@param extension string
---@return boolean
local function compiler_has(target, extension)
  return (pcall(target.device.glsl, target.device, "#extension " .. extension .. " : require\nvoid main() {}"))
end

---Returns the size of the cooperative matrices that multiply a format and sum in f32, or false.
---@param target vk.Target
---@param format vk.Format
---@return {m: integer, n: integer, k: integer}|false
local function find_piece(target, format)
  local has = target.features
  if not (has.cooperative_matrix and has.vulkan_memory_model and target.lanes >= 4 and target.lanes <= 64) then return false end
  for _, size in ipairs(target.device.cooperative_matrices) do
    if size.scope == "subgroup" and size.a == format.name and size.b == format.name and size.c == "f32" and size.result == "f32"
      and 32 % size.m == 0 and 32 % size.n == 0 and 32 % size.k == 0 and min(size.n, size.k) >= RUN then
      return compiler_has(target, "GL_KHR_cooperative_matrix")
        and (format == formats.f16 or compiler_has(target, "GL_EXT_bfloat16")) and size
    end
  end
  return false
end

---Returns a matrix of 16-bit elements with its rows padded to whole runs.
---@param plan vk.Plan
---@param matrix vk.Slot
---@param rows number
---@param columns number
---@param bytes number
---@return vk.Slot
local function padded(plan, matrix, rows, columns, bytes)
  local pitch = ceil(columns / RUN) * RUN
  -- An address need not be aligned for runs, as a binding is.
  if pitch == columns and bytes <= plan.target.bindable then return matrix end
  local result = plan:temporary(2 * rows * pitch)
  plan:dispatch(plan.target:kernel("pad_rows", bytes, {IN_SIZE = 2}), ceil(rows * pitch / 4 / plan.target.group), {
    source = matrix, result = result, rows = rows, columns = columns, pitch = pitch,
  })
  return result
end

---Returns the kernel for a product, its defines, and whether its tiles are the large ones.
---@param target vk.Target
---@param format vk.Format
---@param sum vk.Format
---@param m number
---@param n number
---@param k number
---@return string shader, table defines, boolean large
local function choose_kernel(target, format, sum, m, n, k)
  local tuning, key = target.tuning, "piece " .. format.name
  if n <= 4 then return "matmul_thin", {TILE_M = 4, TILE_N = n, GROUP = 128}, false end
  local many = floor(m / 128 + 0.5) * floor(n / 128 + 0.5) >= tuning.matmul_tiles

  if format.float and format.size == 2 and sum == formats.f32
    and (k % RUN == 0 and n % RUN == 0 or m * n * k >= tuning.matmul_padded) then
    if target.cache[key] == nil then target.cache[key] = find_piece(target, format) end
    local piece, large = target.cache[key], many and target.shared >= 35840
    if piece then
      local side, depth = large and 128 or min(max(4 * piece.m, 4 * piece.n, target.lanes), 64), large and 64 or 32
      return "matmul_cooperative", {
        TILE_M = side, TILE_N = side, TILE_K = depth, WHOLE = m % side == 0 and n % side == 0 and k % depth == 0,
        Half = format.glsl, PIECE_M = piece.m, PIECE_N = piece.n, PIECE_K = piece.k,
        LANES = target.lanes, GROUP = 4 * target.lanes,
      }, large
    end
  end
  if many and sum.size == 4 and target.shared >= 16640 then
    return "matmul_tiled", {TILE_M = 128, TILE_N = 128, TILE_K = 8, QUADS_M = 2, QUADS_N = 4, GROUP = 128}, true
  end
  local depth = max(tuning.matmul_depth * 4 / sum.size, 4)
  return "matmul_tiled", {TILE_M = 32, TILE_N = 64, TILE_K = depth, QUADS_M = 1, QUADS_N = 1, GROUP = 128}, false
end

---@class vk.Product
---@field a vk.Slot
---@field b vk.Slot
---@field result vk.Slot
---@field m integer
---@field n integer
---@field k integer

---@param plan vk.Plan
---@param product vk.Product
---@param format vk.Format
---@param result_format vk.Format
local function add_product(plan, product, format, result_format)
  local target, a, b, m, n, k = plan.target, product.a, product.b, product.m, product.n, product.k
  local sum, tuning = result_format.value, target.tuning
  local shader, defines, large = choose_kernel(target, format, sum, m, n, k)

  -- Where the tiles alone would leave the device idle, workgroups share each sum.
  local tiles = ceil(m / defines.TILE_M) * ceil(n / defines.TILE_N)
  local wanted = (large or k <= SHORT) and 1 or max(floor(tuning.busy / tiles), 1)
  local span = min(ceil(k / wanted / PART) * PART, tuning.matmul_span)
  local parts, products, stored = ceil(k / span), product.result, result_format
  if parts > 1 then products, stored = plan:temporary(parts * m * n * sum.size), sum end

  local bytes = max(a.size, b.size, products.size)
  defines.IN, defines.OUT, defines.SUM, defines.Sum4 = format, stored, sum, VECTORS[sum.name]
  defines.A_ALIGNED, defines.B_ALIGNED = k % 4 == 0 and 1 or 0, n % 4 == 0 and 1 or 0
  if defines.Half then
    bytes = max(bytes, 2 * m * ceil(k / RUN) * RUN, 2 * k * ceil(n / RUN) * RUN)
    a, b = padded(plan, a, m, k, bytes), padded(plan, b, k, n, bytes)
  end
  plan:dispatch(target:kernel(shader, bytes, defines), tiles * parts, {
    a = a, b = b, result = products, m = m, n = n, k = k, span = span,
  })
  if parts > 1 then add_sum_of_parts(plan, products, sum, product.result, result_format) end
end

---@param a any
---@param b any
---@param options any
---@return vk.Plan
local function make_plan(a, b, options)
  local format, b_format = check.numbers(MATMUL, "a", a), check.numbers(MATMUL, "b", b)
  check.on_device(MATMUL, "b", b, a.device)
  if b_format ~= format then
    check.fail(MATMUL, "a and b must have one type, got %s and %s; vk.map converts", format.name, b_format.name)
  end
  local m, k = check.matrix(MATMUL, "a", a)
  local b_rows, n = check.matrix(MATMUL, "b", b)
  if b_rows ~= k then
    check.fail(MATMUL, "a's columns must match b's rows, got the shapes %s and %s", check.shape_text(a.shape),
      check.shape_text(b.shape))
  end
  options = check.options(MATMUL, options, {"out", "type"})
  local result_format = check.result_format(MATMUL, options, format.float and format or format.sum)
  local plan = Plan.new(MATMUL, Target.of(a.device))
  local result = plan:output(options.out, result_format.name, {m, n})
  local product = {result = result, a = plan:input(a), b = plan:input(b), m = m, n = n, k = k}
  if k == 0 then
    plan:fill(result, 0)
  elseif m * n > 0 then
    add_product(plan, product, format, result_format)
  end
  return plan
end

---Returns the product of an {m, k} and a {k, n} matrix.
---@param a vk.Buffer
---@param b vk.Buffer
---@param options? vk.ResultOptions
---@param surplus nil
---@return vk.Buffer
local function matmul(a, b, options, surplus)
  if surplus ~= nil then check.surplus(MATMUL, surplus) end
  local signature = vk.signature(MATMUL, a, b, options)
  local plan = Plan.known[signature] or Plan.keep(signature, make_plan(a, b, options))
  return plan:run{options and options.out, a, b}
end

return {matmul = matmul}
