-- What the bridge does in Lua, so that metamethods and errors work as in a script.
local helpers = {module = vk, tostring = tostring, upload = vk.array}

function helpers.index(object, key) return object[key] end

helpers["+"] = function(a, b) return a + b end
helpers["-"] = function(a, b) return a - b end
helpers["*"] = function(a, b) return a * b end
helpers["/"] = function(a, b) return a / b end
helpers["%"] = function(a, b) return a % b end
helpers["^"] = function(a, b) return a ^ b end
helpers["=="] = function(a, b) return a == b end
helpers["#"] = function(a) return #a end
helpers.negate = function(a) return -a end

local loaded_by_runs = {}

-- Runs a chunk with globals of its own. Modules that earlier runs required are read again, since they may have changed.
function helpers.run(chunk, name, args, given, lookup)
  local loaded_before = {}
  for module in pairs(package.loaded) do
    if loaded_by_runs[module] then package.loaded[module] = nil else loaded_before[module] = true end
  end
  given.arg = {[0] = name, unpack(args)}
  local assigned = {}
  local globals = setmetatable({}, {
    __newindex = function(globals, key, value)
      assigned[key] = true
      rawset(globals, key, value)
    end,
    __index = function(_, key)
      if given[key] == nil and _G[key] == nil and lookup then given[key] = lookup(key)[1] end
      if given[key] ~= nil and not assigned[key] then return given[key] end
      return _G[key]
    end,
  })
  local function finish(...)
    for key in pairs(assigned) do assigned[key] = rawget(globals, key) end
    return lookup and assigned, ...
  end
  loaded_by_runs = setmetatable({}, {__index = function(_, module) return not loaded_before[module] end})
  return finish(setfenv(chunk, globals)(unpack(args)))
end

return helpers
