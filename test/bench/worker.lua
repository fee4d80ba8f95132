-- Answers contest.py's requests in vkscript. worker.py is its twin.
package.path = vk.path "?.lua" .. ";" .. package.path
local data = require "data"

local RUNS = 5
-- Unused memory goes back past this many bytes, since other workers share the device.
local MUCH_MEMORY = 2 ^ 32

local cases = setmetatable({}, {__index = function(loaded, path)
  loaded[path] = assert(loadfile(path))(data)
  return loaded[path]
end})

local function seconds_each(calls, call, inputs)
  local start = vk.now()
  for _ = 1, calls do call(unpack(inputs)) end
  vk.sync()
  return (vk.now() - start) / calls
end

local ballast = vk.device().type ~= "cpu" and vk.buffer("f32", 2 ^ 26)
local function load_device(seconds)
  local start = vk.now()
  while ballast and vk.now() - start < seconds do seconds_each(4, vk.map, {"x + 1.0", {x = ballast}, {out = ballast}}) end
end

local requests = {}

function requests.check(path)
  local case = cases[path]
  return string.format("%.17g %.17g %.17g", data.digest(case.call(case.inputs())))
end

function requests.time(text)
  local load, seconds, path = text:match "(%S+) (%S+) (.*)"
  local call, inputs = cases[path].call, {cases[path].inputs()}
  local each = seconds_each(1, call, inputs)
  load_device(tonumber(load))
  -- The first run, which learns how many calls fill one, is not counted. A slow call gets only one more.
  local times = {}
  for run = 0, RUNS do
    each = seconds_each(math.ceil(seconds / each), call, inputs)
    times[run] = each
    if run > 0 and math.min(times[0], unpack(times)) > RUNS * seconds then break end
  end
  table.sort(times) -- from 1
  return times[math.ceil(#times / 2)]
end

print("device " .. vk.device().name)
for line in io.lines() do
  local request, text = line:match "(%S+) (.*)"
  local ok, answer = pcall(requests[request], text)
  if vk.stats().reserved_bytes > MUCH_MEMORY then
    collectgarbage()
    vk.trim()
  end
  io.write(ok and "ok " or "failed ", (tostring(answer):gsub("\n", " ")), "\n")
  io.flush()
end
