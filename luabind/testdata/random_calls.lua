-- Calls the whole interface in random order. Most arguments are of the right kind, so that calls get deep; the rest
-- are anything. members(value) lists what a value offers. Returns how often each call succeeded.
local seed, calls = tonumber(arg[1]), tonumber(arg[2])
math.randomseed(seed)
local random = math.random
local function pick(list) return list[random(#list)] end

local SHADERS = {
  [[layout(local_size_x = 8) in;
    readonly buffer X { float x[]; }; buffer Y { float y[]; }; layout(push_constant) uniform P { float a; };
    layout(constant_id = 0) const int SHIFT = 0;
    void main() { y[gl_GlobalInvocationID.x] += a * x[gl_GlobalInvocationID.x + SHIFT]; }]],
  [[layout(local_size_x_id = 0) in;
    layout(r32f) uniform image2D canvas; uniform sampler2D picture; uniform U { vec3 v; mat2 m; };
    void main() { imageStore(canvas, ivec2(gl_GlobalInvocationID.xy), texture(picture, m * v.xy)); }]],
  [[struct Item { vec3 p; uint n; }; buffer B { uint count; Item items[]; } block; buffer L { float y[]; } list[2];
    void main() { block.items[atomicAdd(block.count, 1)].p.x = list[0].y[0] + list[1].y[1]; }]],
}

local pool, semaphores = {}, {}
local function keep(value)
  local kind = vk.kind(value)
  if not kind then return end
  if kind == "semaphore" then semaphores[#semaphores + 1] = value end
  pool[kind] = pool[kind] or {}
  pool[kind][math.min(#pool[kind] + 1, random(kind == "buffer" and 12 or 4))] = value
end

local first, second = vk.device(), vk.open()
for _, source in ipairs(SHADERS) do keep(vk.glsl(source)) end
keep(first)
-- Group counts from a random buffer could be billions, which is as good as an endless shader.
local counts = vk.array("u32", {2, 1, 1})

local make = {}
local function of(kind) return function() return pool[kind] and pick(pool[kind]) end end
local function among(...)
  local values, n = {...}, select("#", ...)
  return function() return values[random(n)] end
end
local function either(...)
  local names = {...}
  return function() return make[pick(names)]() end
end
local function options(fields)
  return function()
    local result = {}
    for _, field in ipairs(fields) do
      if random(2) == 1 then result[field[1]] = make[random(20) == 1 and "anything" or field[2]]() end
    end
    return result
  end
end
local function list_of(name, most)
  return function()
    local list = {}
    for i = 1, random(most) do list[i] = make[name]() end
    return list
  end
end

for _, kind in ipairs{"buffer", "image", "sampled", "kernel", "stream", "command_buffer", "event", "semaphore", "submission"} do
  make[kind] = of(kind)
end
make.none = among(nil)
make.flag = among(true, false)
make.small = among(0, 1, 1, 2, 3, 4, 4, 8)
make.count = among(0, 1, 4, 4, 4, 12, 16, 16, 33, 20000)
make.odd = among(-1, 1.5, 0 / 0, 1 / 0, -1 / 0, 2 ^ 40, 2 ^ 53, 2 ^ 63, 1e300,
  "", "x", "\0", "9007199254740993", {}, {{}}, {[0.5] = 1})
make.callback = among(function() return false end, function() error "mine" end, function()
  make.buffer():fill(1)
  return false
end)
make.timeout = among(nil, nil, 0, 0.001)
make.type_name = among("f32", "f32", "f32", "f32", "u8", "u32", "f16", "i64", "raw")
make.type = function() return random(4) == 1 and of "type"() or make.type_name() end
make.format = among("r32f", "r32f", "rgba8", "r8ui", "rg16f", "rgba8_srgb", "r11g11b10")
make.smalls, make.extent = list_of("small", 4), among({2, 2}, {2, 2}, {4}, {1, 2, 2})
make.shape = either("count", "count", "smalls")
make.bytes = function() return ("a"):rep(4 * make.count()) end
make.data, make.resource = either("smalls", "bytes"), either("buffer", "buffer", "buffer", "image")
make.device = among(first, first, first, first, first, first, first, second)
make.source, make.name = among(unpack(SHADERS)), among("x", "y", "block", "items", "count", "U", "v")
make.memory, make.kind = among("device", "upload", "readback"), among("compute", "compute", "transfer")
make.mode = among("auto", "manual", "unchecked")
make.stage = among("top", "indirect", "dispatch", "transfer", "bottom", "host", "all")
make.access = among("indirect_read", "uniform_read", "dispatch_read", "dispatch_write", "transfer_write",
  "host_read", "memory_write")
make.resources, make.events = list_of("resource", 2), list_of("event", 2)
make.filter, make.wrap = among("nearest", "linear"), among("clamp", "repeat", "mirror", "border")
make.size = among(0, 1, 8, 70, {2, 2}, {groups = 2}, {groups = {1, 2, 1}}, {indirect = counts})
make.points = function()
  local semaphore = make.semaphore()
  return semaphore and {[semaphore] = semaphore:value() + random(0, 2)} or {}
end
make.args = function()
  return pick{
    {x = make.buffer(), y = make.buffer(), a = make.small()}, {x = make.buffer(), y = make.buffer(), a = 1},
    {canvas = make.image(), picture = either("image", "sampled")(), v = {1, 2, 3}, m = {{1, 0}, {0, 1}}},
    {block = make.buffer(), list = {make.buffer(), make.buffer()}},
  }
end
make.buffer_options = options{{"memory", "memory"}, {"name", "name"}}
make.image_options = options{{"mips", "flag"}, {"layers", "small"}, {"cube", "flag"}}
make.resizing = options{{"format", "format"}, {"filter", "filter"}}
make.recorder_options = options{{"kind", "kind"}, {"barriers", "mode"}, {"once", "flag"}}
make.stream_options, make.sampling = options{{"kind", "kind"}}, options{{"filter", "filter"}, {"wrap", "wrap"}}
make.submission_options = options{{"stream", "stream"}, {"wait", "points"}, {"signal", "points"}}
make.kernel_options, make.expression = options{{"local_size", "small"}}, among("x + 1", "x +")
make.operands, make.reduction = options{{"x", "buffer"}}, among("sum", "argmax")
make.barrier = options{
  {"src_stage", "stage"}, {"dst_stage", "stage"}, {"src_access", "access"}, {"dst_access", "access"}, {"buffers", "resources"},
}
make.file = among("a.npy", "a.npz", "a.csv", "a.png", "a.bin", "a.safetensors")
make.anything = either("odd", "odd", "none", "flag", "small", "smalls", "buffer", "image", "kernel", "stream", "command_buffer",
  "event", "semaphore", "submission", "device", "type", "callback", "args", "barrier")

local SIGNATURES = {
  buffer = "type shape buffer_options", scratch = "type count", array = "type data buffer_options",
  image = "format extent image_options", level = "small", layer = "small", resize = "extent resizing", generate_mips = "",
  sampler = "sampling", texels = "format",
  glsl = "source", with = "kernel_options", stream = "stream_options", command_buffer = "recorder_options",
  semaphore = "small", event = "", use = "device", sync = "timeout", wait_all = "points timeout", wait_any = "points timeout",
  slice = "small small", view = "type", field = "name", read = "", get = "small", set = "small small", write = "data",
  fill = "small", copy = "resource", sampled = "sampling", type = "name", overlaps = "buffer", wait = "timeout",
  dispatch = "kernel size args", barrier = "barrier", discard = "resource", update = "resource data",
  signal_event = "event stage", reset_event = "event stage", wait_events = "events barrier", record = "callback",
  label = "name callback", submit = "submission_options", signal = "count", bench = "callback", loop = "callback",
  keep = "name callback", param = "name small", show = "resource", map = "expression operands", reduce = "buffer reduction",
  scan = "buffer", sort = "buffer", range = "type_name count", random = "type_name count", transpose = "buffer",
  save = "file resource", load = "file", peek = "file", assert_close = "buffer buffer",
  ["stream.fill"] = "resource small", ["stream.copy"] = "resource resource", ["event.set"] = "",
  ["command_buffer.fill"] = "resource small", ["command_buffer.copy"] = "resource resource", ["semaphore.wait"] = "count timeout",
}
local TIMED = {sync = true, wait = true, wait_all = true, wait_any = true}
-- These compile a kernel or open a device for most arguments, so they get a smaller share.
local SLOW = {}
for name in ("open map reduce scan sort range random transpose matmul histogram filter sum min max mean "
  .. "bench tune trim resize generate_mips"):gmatch "%S+" do
  SLOW[name] = true
end

local function arguments(kind, name)
  local list, n = {}, 0
  for word in (SIGNATURES[kind .. "." .. name] or SIGNATURES[name] or ("anything "):rep(random(-2, 3))):gmatch "%S+" do
    n = n + 1
    list[n] = make[random(12) == 1 and "anything" or word]()
    -- A long time-out is a wish to wait.
    if TIMED[name] and type(list[n]) == "number" and list[n] > 0.001 and word ~= "count" then list[n] = 0.001 end
  end
  return unpack(list, 1, n)
end

local succeeded = {}
local function call_one()
  local kind = pick{"vk", "vk", "buffer", "buffer", "image", "kernel", "kernel", "device", "stream", "command_buffer",
    "command_buffer", "command_buffer", "event", "semaphore", "submission", "type"}
  local object = kind == "vk" and vk or of(kind)()
  if not object then return end
  local name = kind == "kernel" and random(5) > 1 and "call" or pick(_G.members(object))
  if SLOW[name] and random(40) > 1 or name == "close" and (object == first or object == second) then return end
  local result
  if name == "call" then
    result = object(make.size(), make.args())
  elseif type(object[name]) ~= "function" then
    result = tostring(object) and object[name]
  elseif kind == "vk" then
    result = object[name](arguments(kind, name))
  else
    result = object[name](random(30) == 1 and make.anything() or object, arguments(kind, name))
  end
  if name == "open" then result:close() end
  keep(result)
  succeeded[name] = (succeeded[name] or 0) + 1
end

for step = 1, calls do
  local ok, message = pcall(call_one)
  if not ok and (type(message) ~= "string" or message:find "internal error" or message:find "runtime error") then
    error(string.format("seed %d, call %d: %s", seed, step, tostring(message)))
  end
  if step % 500 == 0 or step == calls then
    -- Otherwise held submissions would soon stand before all work.
    for _, semaphore in ipairs(semaphores) do pcall(semaphore.signal, semaphore, 2 ^ 52) end
    semaphores, pool.semaphore = {}, nil
    keep(first:glsl(pick(SHADERS)))
    collectgarbage()
  end
end
return succeeded
