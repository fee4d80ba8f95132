-- Inputs that every contender can make alike on its device, and the digest of a result. data.py is its twin.
local data = {}

local fractions = vk.glsl [[
  layout(local_size_x = 256) in;
  layout(binding = 0) writeonly buffer Result { double result[]; };
  layout(push_constant) uniform Arguments { double low, span; uint count, seed; };
  void main() {
    uint i = gl_GlobalInvocationID.x, h = i + seed * 0x9e3779b9u;
    h = (h ^ h >> 16) * 0x45d9f3bu;
    h = (h ^ h >> 16) * 0x45d9f3bu;
    precise double value = double(h ^ h >> 16) * span + low;
    if (i < count) result[i] = value;
  }
]]

---Returns scrambled numbers from `low` to below `high`.
---@param element vk.TypeName
---@param shape integer[]
---@param seed integer
---@param low number
---@param high number
---@return vk.Buffer
function data.uniform(element, shape, seed, low, high)
  local result = vk.buffer("f64", shape)
  fractions(#result, {result = result, count = #result, seed = seed, low = low, span = (high - low) / 2 ^ 32})
  if element == "f64" then return result end
  return vk.map(element:find "f" and "float(x)" or "floor(x)", {x = result}):cast(element)
end

---Returns different positions below `length`, far apart.
---@param count integer
---@param length integer
---@return vk.Buffer
function data.scattered(count, length) return vk.range("i64", count) * 2654435761 % length end

---Returns the number of elements, their norm, and their projection on a fixed random direction.
---@param result vk.Buffer
---@return number, number, number
function data.digest(result)
  if #result == 0 then return 0, 0, 0 end
  local x = result:reshape{-1}:cast "f64"
  return #x, math.sqrt((x * x):sum()), (x * data.uniform("f64", {#x}, 999, -1, 1)):sum()
end

return data
