-- The script behind `vkscript toy`. toy.go gives it the global `toy`.

---@class toy.Channel
---@field kind "none"|"picture"|"buffer"|"keyboard"
---@field source string a picture's path, or a buffer's name
---@field filter "mipmap"|"linear"|"nearest"
---@field wrap "repeat"|"clamp"
---@field flip boolean

---@class toy.Pass
---@field name string
---@field path string
---@field folder string
---@field channels toy.Channel[]
---@field kernel? vk.Kernel

---@class toy.Settings
---@field buffers toy.Pass[]
---@field image toy.Pass
---@field common string a path, or ""
---@field size integer[]
---@field fps number
---@field time number of the first frame
---@field output string a path, or ""
---@field records boolean the output is a video
---@field paced boolean someone may be watching
---@field translate fun(device: vk.Device, is_buffer: boolean, ...: string): string takes each file's path and text

---@type toy.Settings
local toy = rawget(_G, "toy")

---@param path string
---@return string
local function read(path)
  local file = assert(io.open(path, "rb"))
  local text = assert(file:read "*a")
  file:close()
  return text
end

local common = toy.common ~= "" and {toy.common, read(toy.common)} or {}
local channels, buffer_code = {}, ""
for _, pass in ipairs {toy.image, unpack(toy.buffers)} do
  for _, channel in ipairs(pass.channels) do table.insert(channels, channel) end
  local files, is_buffer = {unpack(common)}, pass ~= toy.image
  table.insert(files, pass.path)
  table.insert(files, read(pass.path))
  local glsl = toy.translate(vk.device(), is_buffer, unpack(files))
  pass.kernel = vk.glsl(glsl, {name = pass.name, include = pass.folder})
  buffer_code = is_buffer and buffer_code .. glsl or buffer_code
end

local size = vk.param("size", toy.size, {min = 1, step = 1})
local width, height = size[1], size[2]
local picture = vk.image("rgba8", size, {name = "image"})

-- Buffers start at iFrame 0, so the count is kept with them, and starts again when their code changes.
local has_mips, first_time = {}, toy.time
for _, pass in ipairs(toy.buffers) do has_mips[pass.name] = false end
for _, channel in ipairs(channels) do
  if channel.kind == "buffer" and channel.filter == "mipmap" then has_mips[channel.source] = true end
end
local state = vk.keep("buffers", function()
  local fresh = {frame = 0, time = first_time, mouse = {0, 0, 0, 0}, keys = {}, code = buffer_code, buffers = {}}
  for name, mips in pairs(has_mips) do
    local now = vk.image("rgba32f", {width, height}, {mips = mips})
    fresh.buffers[name] = {now = now, next = now:clone()}
  end
  return fresh
end)

---@param channel toy.Channel
---@return vk.Image
local function load_picture(channel)
  local loaded = vk.load(channel.source, {format = "rgba8"})
  local sides = {loaded.width, loaded.height}
  local texture = vk.image("rgba8", sides, {mips = channel.filter == "mipmap"})
  vk.glsl [[
    layout(local_size_x = 8, local_size_y = 8) in;
    layout(rgba8) readonly uniform image2D source;
    layout(rgba8) writeonly uniform image2D target;
    uniform Arguments { bool flip; };
    void main() {
      ivec2 at = ivec2(gl_GlobalInvocationID.xy), size = imageSize(source);
      if (all(lessThan(at, size))) imageStore(target, ivec2(at.x, flip ? size.y - 1 - at.y : at.y), imageLoad(source, at));
    } ]](sides, {source = loaded, target = texture, flip = channel.flip})
  return texture:generate_mips()
end

-- The browser's code for each key, which is its column in Shadertoy's keyboard texture.
local KEY_CODES = {
  backspace = 8, enter = 13, shift = 16, control = 17, alt = 18, escape = 27, space = 32, pageup = 33, pagedown = 34,
  ["end"] = 35, home = 36, left = 37, up = 38, right = 39, down = 40, delete = 46,
}
for key in ("0123456789abcdefghijklmnopqrstuvwxyz"):gmatch "." do KEY_CODES[key] = key:upper():byte() end

local keyboard
for _, channel in ipairs(channels) do
  if channel.kind == "keyboard" then keyboard = vk.image("r8", {256, 3}) end
end

---Fills the texture's three rows: the key is down, it went down in this frame, and it was pressed an odd number of times.
local function read_keyboard()
  local key_rows = state.keys
  for i = #key_rows + 1, 3 * 256 do key_rows[i] = 0 end
  for key, code in pairs(KEY_CODES) do
    local down, pressed, toggled = code + 1, code + 257, code + 513
    local now = vk.key(key) and 1 or 0
    key_rows[pressed], key_rows[down] = now * (1 - key_rows[down]), now
    key_rows[toggled] = (key_rows[toggled] + key_rows[pressed]) % 2
  end
  keyboard:write(key_rows)
end

local nothing, pictures = vk.image("rgba8", {1, 1}), {}

---@param channel toy.Channel
---@return vk.Image
local function image_of(channel)
  if channel.kind == "buffer" then return state.buffers[channel.source].now end
  if channel.kind == "none" then return nothing end
  if channel.kind == "keyboard" then return keyboard end
  local key = ("%s %s %s"):format(channel.filter, tostring(channel.flip), channel.source)
  pictures[key] = pictures[key] or load_picture(channel)
  return pictures[key]
end

---Returns iMouse: the last place of a drag, and its start. z is negative once the button is up, and w after the first frame.
---@return number[]
local function read_mouse()
  local p, mouse = vk.pointer "image", state.mouse
  if p.down or mouse[3] > 0 then
    local start_x, start_y = p.start_x + 0.5, height - p.start_y - 0.5
    state.mouse = {p.x + 0.5, height - p.y - 0.5, p.down and start_x or -start_x, p.pressed and start_y or -start_y}
  end
  return state.mouse
end

---@param pass toy.Pass
---@param target vk.Image
---@param args table the uniforms that all passes share
local function run(pass, target, args)
  args.toy_target, args.iChannelResolution = target, {}
  for i, channel in ipairs(pass.channels) do
    local image = image_of(channel)
    -- The default is linear where the device can filter the format.
    local filter = channel.filter == "nearest" and "nearest" or "default"
    args["iChannel" .. i - 1] = image:sampled {filter = filter, wrap = channel.wrap}
    args.iChannelResolution[i] = image == nothing and {0, 0, 0} or {image.width, image.height, 1}
  end
  pass.kernel({groups = {math.ceil(width / 8), math.ceil(height / 8)}}, args)
end

local movie = toy.records and vk.video(toy.output, {fps = toy.fps})

vk.loop(function(_, elapsed)
  -- What is saved does not depend on the machine's speed.
  local follows_clock = toy.paced and toy.output == "" and elapsed > (state.elapsed or elapsed)
  local delta = follows_clock and elapsed - state.elapsed or 1 / toy.fps
  local time, date = state.frame == 0 and state.time or state.time + delta, os.date "*t"
  local args = {
    iResolution = {width, height, 1}, iTime = time, iTimeDelta = delta, iFrameRate = 1 / delta, iFrame = state.frame,
    iMouse = read_mouse(), iChannelTime = {time, time, time, time}, iSampleRate = 44100,
    iDate = {date.year, date.month - 1, date.day, 3600 * date.hour + 60 * date.min + date.sec},
  }
  if keyboard then read_keyboard() end
  for _, pass in ipairs(toy.buffers) do
    local buffer = state.buffers[pass.name]
    run(pass, buffer.next, args)
    buffer.now, buffer.next = buffer.next:generate_mips(), buffer.now
  end
  run(toy.image, picture, args)
  state.frame, state.time, state.elapsed = state.frame + 1, time, elapsed
  vk.show(picture)
  if movie then movie:add(picture) end
end, {fps = toy.paced and toy.fps or nil})

if movie then
  movie:close()
elseif toy.output ~= "" then
  vk.save(toy.output, picture)
end
