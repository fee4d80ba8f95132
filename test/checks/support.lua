-- What the suites of the checks share. Each needs the flag that its first line names.
local support = {}

-- Dispatches a kernel or a shader's text, and returns the fault that it reports, or nil.
local function fault(source, size, args, opts)
  local kernel = type(source) == "string" and vk.glsl(source, opts) or source
  kernel(size, args)
  local ok, message = pcall(vk.sync)
  return not ok and message or nil
end

function support.clean(source, size, args, opts)
  local message = fault(source, size, args, opts)
  if message then error("a false alarm: " .. message, 2) end
end

-- Expects a fault whose message matches every one of the patterns, and returns the message.
function support.found(source, size, args, ...)
  local message = fault(source, size, args)
  if not message then error("nothing was reported", 2) end
  for _, pattern in ipairs{"; dispatched at .*%.lua:%d+", ...} do
    if not message:find(pattern) then error(string.format("the fault lacks %q: %s", pattern, message), 2) end
  end
  return message
end

-- Returns the x of each of the two threads that a race names, the lesser first.
function support.threads(message)
  local a, b = message:match "invocation %((%d+),.*invocation %((%d+),"
  return math.min(tonumber(a), tonumber(b)), math.max(tonumber(a), tonumber(b))
end

-- Returns a shader for groups of 64 threads, which knows its thread as t and can write to y.
function support.group(declarations, body)
  return [[
    #extension GL_KHR_memory_scope_semantics : require
    layout(local_size_x = 64) in;
    layout(binding = 0) buffer Y { uint y[]; };
    ]] .. declarations .. "\nvoid main() {\nuint t = gl_LocalInvocationID.x, g = gl_GlobalInvocationID.x;\n" .. body .. "\n}"
end

return support
