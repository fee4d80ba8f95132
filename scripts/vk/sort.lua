-- vk.sort: a stable radix sort, a byte of the key at a time.
local check = require "vk.check"
local Plan = require "vk.plan"
local Target = require "vk.target"

local ceil, floor, min, max = math.ceil, math.floor, math.min, math.max

local SORT = "vk.sort"
local DIGITS = 256
-- With this few batches, each workgroup sums the table itself sooner than another dispatch would.
local FEW_BATCHES = 32
local TEAM = 32

---@class vk.SortJob
---@field format vk.Format
---@field count integer
---@field bytes integer the size of the largest buffer
---@field descending 0|1
---@field source vk.Slot
---@field result vk.Slot
---@field values? vk.Slot
---@field result_values? vk.Slot
---@field value_size? integer the size of the words that values move in
---@field value_words? integer

---@param plan vk.Plan
---@param job vk.SortJob
local function add_small_sort(plan, job)
  local kernel = plan.target:kernel("sort_small", job.bytes, {IN = job.format, TEAM = TEAM, VALUE_SIZE = job.value_size})
  plan:dispatch(kernel, ceil(job.count * TEAM / plan.target.group), {
    source = job.source, result = job.result, values = job.values, result_values = job.result_values,
    value_words = job.value_words, count = job.count, descending = job.descending,
  })
end

---Returns the threads of a scattering workgroup and the keys of each, within the device's shared memory.
---@param target vk.Target
---@param job vk.SortJob
---@return integer group, integer rounds
local function tile_of(target, job)
  local warps = min(target.tuning.sort_warps, target.group / target.lanes, target.shared >= 32768 and 16 or 4)
  local group, room = warps * target.lanes, target.shared - (warps + 3) * DIGITS * 4
  return group, min(target.tuning.sort_rounds, floor(room / max(job.format.size, 4) / group / 4) * 4)
end

---@param plan vk.Plan
---@param job vk.SortJob
local function add_radix_sort(plan, job)
  local target, format, count = plan.target, job.format, job.count
  local index, group, rounds = target:index(job.bytes), tile_of(target, job)
  local tiles = ceil(count / (group * rounds))
  -- One wave of counting workgroups is quickest, and each has shared memory for all of its tiles.
  local most = min(target.tuning.sort_batch, target.shared / (4 * DIGITS))
  local batch = min(ceil(2 * tiles / target.tuning.busy), most)
  local batches = ceil(tiles / batch)
  local counter = target:kernel("sort_count", job.bytes, {IN = format, GROUP = group, TILE = group * rounds, BATCH = most})
  local scatter = target:kernel("sort_scatter", job.bytes, {
    IN = format, SUM = index, GROUP = group, LANES = target.lanes, ROUNDS = rounds, VALUE_SIZE = job.value_size,
  })

  local in_batch, totals = plan:temporary(tiles * DIGITS * 4), plan:temporary(DIGITS * batches * index.size)
  local starts = batches > FEW_BATCHES and plan:temporary(totals.size + DIGITS * index.size)
  local source, values, spare, spare_values = job.source, job.values, job.result, job.result_values
  if format.size > 1 then spare, spare_values = plan:temporary(source.size), values and plan:temporary(values.size) end
  for pass = 1, format.size do
    local result, result_values, shift = job.result, job.result_values, 8 * (pass - 1)
    if (format.size - pass) % 2 == 1 then result, result_values = spare, spare_values end
    plan:dispatch(counter, batches, {
      source = source, in_batch = in_batch, totals = totals,
      count = count, batch = batch, batches = batches, shift = shift, descending = job.descending,
    })
    if starts then
      local adder = target:kernel("sort_sum", job.bytes, {SUM = index, LANES = target.lanes})
      plan:dispatch(adder, DIGITS, {totals = totals, sums = starts, batches = batches})
    end
    plan:dispatch(scatter, tiles, {
      source = source, result = result, values = values, result_values = result_values, value_words = job.value_words,
      in_batch = in_batch, totals = starts or totals, summed = starts and 1 or 0,
      count = count, batch = batch, batches = batches, shift = shift, descending = job.descending,
    })
    source, values = result, result_values
  end
end

---Checks the values, and declares the result for them.
---@param plan vk.Plan
---@param count integer
---@param options table
---@return vk.Slot
local function values_output(plan, count, options)
  local values = options.values
  check.buffer(SORT, "values", values)
  check.on_device(SORT, "values", values, plan.device)
  local shape = values.shape
  if shape[1] ~= count and #values == count then shape = {count} end
  if shape[1] ~= count then
    check.fail(SORT, "values must have an element or a row for each of the %.0f keys, got the shape %s", count,
      check.shape_text(shape))
  end
  local slot = plan:output(options.out_values, values.type, shape, "out_values")
  if slot.size ~= values.size then check.fail(SORT, "values is a whole block; give one of its fields") end
  return slot
end

---@param keys any
---@param options any
---@return vk.Plan
local function make_plan(keys, options)
  local format = check.numbers(SORT, "keys", keys)
  options = check.options(SORT, options, {"descending", "out", "out_values", "values"})
  local plan, count = Plan.new(SORT, Target.of(keys.device)), #keys
  local job = {format = format, count = count, bytes = keys.size, descending = check.flag(SORT, "descending", options.descending)}
  local small = count <= plan.target.tuning.sort_small
  -- The first of several passes writes only temporaries, so it may read what the last one overwrites.
  local sharing = not small and format.size > 1 and "any" or nil
  job.result = plan:output(options.out, format.name, count)
  local result_values = (options.values ~= nil or options.out_values ~= nil) and values_output(plan, count, options)
  job.source = plan:input(keys, sharing)
  local values = result_values and plan:input(options.values, sharing)
  if count == 0 then return plan end

  if values and values.size > 0 then
    local each = values.size / count
    job.bytes = max(job.bytes, values.size)
    -- An address is aligned only as well as an element, where a binding is aligned for anything.
    local unit = job.bytes > plan.target.bindable and values.size / #options.values or each
    job.value_size = unit % 4 == 0 and 4 or unit % 2 == 0 and 2 or 1
    job.values, job.result_values, job.value_words = values, result_values, each / job.value_size
  end
  if small then add_small_sort(plan, job) else add_radix_sort(plan, job) end
  return plan
end

---Sorts keys, and values along with them. Equal keys keep their order, and NaN comes last.
---@param keys vk.Buffer
---@param options? vk.SortOptions
---@param surplus nil
---@return vk.Buffer keys, vk.Buffer? values
local function sort(keys, options, surplus)
  if surplus ~= nil then check.surplus(SORT, surplus) end
  local signature = vk.signature(SORT, keys, options)
  local plan = Plan.known[signature] or Plan.keep(signature, make_plan(keys, options))
  if not (options and options.values) then return plan:run{options and options.out, keys} end
  local buffers = {options.out, options.out_values, keys, options.values}
  return plan:run(buffers), buffers[2]
end

return {sort = sort}
