-- The whole programs in vkscript. Each returns a function that starts it, and one that takes a step and returns the
-- result so far. programs_torch.py is its twin.
package.path = vk.path "../../examples/?.lua" .. ";" .. package.path
local data = require "data"

local programs = {}

function programs.decoder(config)
  local seed = 0
  local weights = require "llama.untrained"(config, function(shape, low, high)
    seed = seed + 1
    return data.uniform("bf16", shape, seed, low, high)
  end)
  config.rms_norm_eps = 1e-5
  local options = {context = config.context, top_k = 50, temperature = 0.8, seed = 1}
  local decoder = require "llama.llama".decoder(config, weights, options)
  -- The prompt outlasts the run, so that all contenders read the same tokens. Each step still samples one.
  local prompt = data.uniform("i32", {config.context}, 0, 0, config.vocab_size)
  return function() decoder.start(prompt) end, decoder.step
end

function programs.poisson(size)
  local solver = require "conjugate_gradients.poisson".solver(data.uniform("f32", {size.side, size.side}, 1, -1, 1))
  return solver.start, function()
    solver.step()
    return solver.solution
  end
end

function programs.kmeans(size)
  local kmeans = require "kmeans.kmeans"
  local points, centres = data.uniform("f32", {size.points, size.width}, 1, -1, 1), vk.buffer("f32", {size.k, size.width})
  return function() centres:copy(points:narrow(0, 0, size.k)) end, function()
    kmeans.step(points, centres)
    return centres
  end
end

-- Vorticity in a periodic square. Derivatives are taken in its spectrum, and their products on the grid.
function programs.fluid(size)
  local side, half, dt, viscosity = size.side, size.side / 2 + 1, 0.01, 1e-4
  local kx = vk.range("f32", half):reshape{1, half, 1}
  local ky = ((vk.range("f32", side) + side / 2) % side - side / 2):reshape{side, 1, 1}
  local squares = kx * kx + ky * ky
  local kept = vk.map("squares > 0 && squares < limit ? 1.0 : 0.0", {squares = squares, limit = (side / 3) ^ 2})
  local decay = kept * vk.map("exp(x)", {x = squares * (-viscosity * dt)})
  local inverse = kept / vk.map("max(x, 1.0)", {x = squares})
  -- i times these gives the velocity and the vorticity's gradient. Multiplying by i swaps the parts and negates one.
  local signs = vk.array("f32", {-1, 1})
  local factors = vk.concat{ky * inverse, -kx * inverse, kx * kept, ky * kept}:reshape{4, side, half, 1} * signs
  local first = vk.fft(data.uniform("f32", {side, side}, 1, -10, 10), {axes = {0, 1}, real = true}) * kept
  local spectrum = first:clone()
  return function() spectrum:copy(first) end, function()
    local fields = vk.fft(factors * spectrum:narrow(2, 1, 2, -1), {axes = {1, 2}, real = true, inverse = true, length = side})
    local function field(index) return fields:narrow(0, index, 1):reshape{side, side} end
    local carried = vk.map("u * wx + v * wy", {u = field(0), v = field(1), wx = field(2), wy = field(3)})
    local change = vk.fft(carried, {axes = {0, 1}, real = true})
    return vk.map("(w - dt * change) * decay", {w = spectrum, dt = dt, change = change, decay = decay}, {out = spectrum})
  end
end

-- Discs that push each other apart. Sorted by cell, those in three cells side by side are one run, of which `MOST` count.
function programs.particles(size)
  local side, count, dt, MOST = size.side, size.side ^ 2, 0.05, 12
  local first = data.uniform("f32", {count, 2}, 1, 1, side - 2.5)
  local position, velocity = first:clone(), vk.buffer("f32", {count, 2})
  local run_starts, places = vk.array("i32", {{-side - 1}, {-1}, {side - 1}}), vk.range("i32", MOST)
  local function start()
    position:copy(first)
    velocity:fill(0)
  end
  return start, function()
    local x, y = position:narrow(1, 0, 1), position:narrow(1, 1, 1)
    local cells = vk.map("uint(y) * uint(side) + uint(x)", {x = x, y = y, side = side}):reshape{count}
    local _, sorted = vk.sort(cells, {values = position, bits = math.ceil(math.log(count, 2))})
    local offsets = vk.scan(vk.histogram(cells, count, 0, count), {exclusive = true, type = "i32"})
    local runs = vk.map("int(cell) + start", {cell = cells:reshape{count, 1, 1}, start = run_starts})
    local slots = vk.take(offsets, runs) + places
    local apart = position:reshape{count, 1, 1, 2} - vk.take(sorted, slots % count, {axis = 0})
    local push = vk.map("slot < stop ? max(1 - squared, 0.0) : 0.0",
      {slot = slots, stop = vk.take(offsets, runs + 3), squared = vk.reduce(apart * apart, "sum", {axis = -1})})
    local force = vk.reduce(apart * push:reshape{count, 3, MOST, 1}, "sum", {axis = {1, 2}})
    vk.map("v + dt * force", {v = velocity, dt = dt, force = force}, {out = velocity})
    vk.map("clamp(p + dt * v, 1.0, wall)", {p = position, dt = dt, v = velocity, wall = side - 2.5}, {out = position})
    return velocity
  end
end

-- The strength of a blurred picture's edges, spread evenly over the levels of grey.
function programs.photo(size)
  local picture = data.uniform("u8", {size.height, size.width, 3}, 1, 0, 256)
  -- Names the views of x that start at 0, 1 ... along an axis.
  local function taps(x, axis, names)
    local views = {}
    for k = 1, #names do views[names:sub(k, k)] = x:narrow(axis, k - 1, x.shape[axis + 1] - #names + 1) end
    return views
  end
  return function() end, function()
    local x = vk.map("0.299 * r + 0.587 * g + 0.114 * b", taps(picture, 2, "rgb")):reshape{size.height, size.width}
    for axis = 0, 1 do x = vk.map("(a + 4 * b + 6 * c + 4 * d + e) / 16", taps(x, axis, "abcde")) end
    local function slope(axis)
      local smooth = vk.map("a + 2 * b + c", taps(x, 1 - axis, "abc"))
      local ends = taps(smooth, axis, "abc")
      return ends.c - ends.a
    end
    local edges = vk.map("min(sqrt(a * a + b * b), 255.0)", {a = slope(0), b = slope(1)}, {type = "u8"})
    local shares = vk.scan(vk.histogram(edges, 256, 0, 256), {type = "u32"}) / #edges
    return vk.take((shares * 254):cast "u8", edges)
  end
end

---Returns a case for worker.lua, whose call starts a program and takes its steps.
---@param name string
---@param size table<string, integer>
---@param steps integer
---@param form "plain"|"recorded"
---@return {inputs: fun(), call: fun(): vk.Buffer}
local function prepare(name, size, steps, form)
  local start, step = programs[name](size)
  if form == "recorded" then start, step = vk.fuse(start), vk.fuse(step) end
  local result
  local function run()
    start()
    for _ = 1, steps do result = step() end
  end
  local commands = form == "recorded" and vk.command_buffer():record(run)
  local function call()
    if commands then commands:submit() else run() end
    return result
  end
  return {inputs = function() end, call = call}
end

return {prepare = prepare}
