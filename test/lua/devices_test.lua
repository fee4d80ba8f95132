-- The instance, what devices say of themselves, and several devices at once.
local t = require "support"
local test, same, refuses = t.test, t.same, t.refuses

local function open(opts) return (vk.open(vk.device().index, opts)) end

test("the instance and the devices describe themselves, best first", function()
  local instance = vk.instance()
  assert(instance.version:find "^1%.%d+%.%d+$" and type(instance.layers) == "table" and #instance.extensions > 0)
  local rank, last = {discrete = 1, integrated = 2, virtual = 3, cpu = 4, other = 5}, 0
  for position, device in ipairs(vk.devices()) do
    assert(device.index == position - 1 and rank[device.type] >= last and #device.name > 0)
    last = rank[device.type]
  end
  same(vk.devices()[vk.device().index + 1].name, vk.device().name)
end)

test("a device answers what a kernel generator asks", function()
  local device = vk.device()
  for _, field in ipairs{"name", "type", "vendor", "driver", "driver_version", "api_version", "spirv_version"} do
    assert(#device[field] > 0, field)
  end
  for _, feature in ipairs{
    "shader_float16", "shader_float64", "shader_int8", "shader_int16", "shader_int64", "storage_buffer8_bit_access",
    "storage_buffer16_bit_access", "shader_integer_dot_product", "shader_buffer_float32_atomic_add", "cooperative_matrix",
    "push_descriptors", "dedicated_allocation", "unified_memory", "timestamps", "buffer_device_address", "subgroup_size_control",
  } do
    same(type(device.features[feature]), "boolean", feature)
  end
  for name in pairs(device.features) do assert(name:find "^[%l%d_]+$", name) end
  local limits, subgroup = device.limits, device.subgroup
  assert(limits.max_compute_work_group_count[1] >= 65535 and limits.max_compute_work_group_invocations >= 128)
  assert(limits.max_push_constants_size >= 128 and limits.max_storage_buffer_range >= 2 ^ 27)
  assert(limits.timestamp_period > 0 or not device.features.timestamps)
  assert(subgroup.min_size <= subgroup.size and subgroup.size <= subgroup.max_size and subgroup.operations.basic)
  for _, shape in ipairs(device.cooperative_matrices) do assert(shape.m * shape.n * shape.k > 0 and #shape.a > 0) end
  for _, memory in ipairs(device.memory.types) do
    local heap = device.memory.heaps[memory.heap + 1]
    assert(heap.size > 0 and heap.budget > 0 and type(memory.host_visible) == "boolean")
  end
  assert(not (device.memory.unified and device.type == "discrete"))
  local computes = false
  for _, family in ipairs(device.queues) do computes = computes or family.compute and family.count > 0 end
  assert(computes)
  refuses(function() return device.limts end, "limts", "limits")
end)

test("what is required must be there, and what is optional is reported", function()
  refuses(function() vk.open(0, {extensions = {"VK_EXT_absent"}}) end, "VK_EXT_absent")
  refuses(function() vk.open(0, {features = {"shader_flaot16"}}) end, "shader_flaot16", "shader_float16")
  refuses(function() vk.open(99) end, "99", vk.device().name)
  refuses(function() vk.open "no such name" end, "no such name")
  local offered = vk.device().extensions[1]
  local device = open{extensions = {offered}, optional_extensions = {"VK_EXT_absent"}, features = {"robust_buffer_access"}}
  assert(not offered or device.extensions[offered])
  assert(not device.extensions.VK_EXT_absent and device.features.robust_buffer_access)
  same({unpack(device.missing_optional)}, {"VK_EXT_absent"})
  device:close()
end)

test("devices work side by side, with copies between them", function()
  local first, second = vk.device(), vk.open(vk.device().name)
  local x, y = vk.array("u32", {1, 2, 3}), second:buffer("u32", 3)
  t.add()(3, {src = x, dst = x, add = 10})
  y:copy(x)
  x:fill(0)
  second:kernel "shaders/add.comp"(3, {src = y, dst = y, add = 100})
  x:slice(1):copy(y:slice(0, 2))
  same(x, {0, 111, 112})
  same(second:image("r32ui", {3, 1}):copy(x), {0, 111, 112})
  same(second:buffer("u8", 0):copy(vk.buffer("u8", 0)), {})
  local bytes = ("0123456789a"):rep(500000)
  assert(second:buffer("u8", #bytes):copy(vk.array("u8", bytes)):bytes() == bytes)
  vk.use(second)
  local made = vk.buffer("u32", 1)
  vk.use(first)
  assert(made.device == second and x.device == first and vk.device() == first)
  second:close()
end)

test("objects of another device are refused", function()
  local other = open()
  local x, y = vk.buffer("u32", 1), other:buffer("u32", 1)
  refuses(function() t.add()(1, {src = x, dst = y, add = 0}) end, "'dst'", "another device")
  refuses(function() other:stream():dispatch(t.add(), 1, {src = y, dst = y, add = 0}) end, "another device")
  refuses(function() vk.stream():fill(y, 0) end, "another device")
  refuses(function() vk.stream():signal_event(other:event()) end, "another device")
  refuses(function() vk.command_buffer():submit{signal = {[other:semaphore()] = 1}} end, "another device")
  refuses(function() vk.command_buffer():submit{stream = other:stream()} end, "device")
  refuses(function() vk.command_buffer():copy(x, y) end, "between devices")
  same(vk.wait_all{[vk.semaphore(1)] = 1, [other:semaphore(2)] = 2}, true)
  other:close()
end)

test("closing finishes pending work, and later use is an error", function()
  local other = open()
  local y, image, k = other:buffer("u32", 1), other:image("r32f", {1, 1}), other:kernel "shaders/add.comp"
  local commands, semaphore, event, stream = other:command_buffer(), other:semaphore(), other:event(), other:stream()
  k(1, {src = y, dst = y, add = 1})
  local submission = commands:fill(y, 2):submit()
  other:close()
  other:close()
  y:free()
  for _, use in ipairs{
    function() y:read() end, function() y:fill(1) end, function() image:read() end, function() other:buffer("u32", 1) end,
    function() k(1, {src = y, dst = y, add = 1}) end, function() commands:submit() end, function() submission:wait() end,
    function() semaphore:signal(1) end, function() event:set() end, function() stream:sync() end, function() other:sync() end,
    function() other:kernel "shaders/saxpy.comp" end, function() vk.buffer("u32", 1):copy(y) end,
  } do
    refuses(use, "closed")
  end
  same(other.name, vk.device().name)
end)

test("vk.now is monotonic seconds, and vk.path is beside the file", function()
  local start = vk.now()
  vk.semaphore():wait(1, 0.01)
  assert(vk.now() - start >= 0.01)
  assert(io.open(vk.path "support.lua")):close()
end)

test("a misspelt limit or feature is an error", function()
  for _, info in ipairs{vk.device(), vk.devices()[1]} do
    refuses(function() return info.limits.maxComputeWorkGroupSize end, "unknown limit", "'max_compute_work_group_size'")
    refuses(function() return info.features.shaderFloat64 end, "unknown feature", "'shader_float64'")
    refuses(function() return info.subgroup.minsize end, "'min_size'")
    same(type(info.features.shader_float8), "boolean")
  end
end)
