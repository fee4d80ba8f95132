-- Solves Poisson's equation on a grid by conjugate gradients, with zero all around the grid.
local poisson = {}

local function dot(a, b) return vk.reduce(a * b, "sum") end

-- The inside of a grid that has a border of one cell, moved by a cell or none each way. It is a view, and costs nothing.
local function inside(grid, down, right)
  return grid:narrow(0, 1 + down, grid.shape[1] - 2):narrow(1, 1 + right, grid.shape[2] - 2)
end

---Returns a solver. `start` sets its solution to zero, and each `step` improves it. `misfit` is the squared residual.
---@param sources vk.Buffer a matrix of floats
---@return {solution: vk.Buffer, misfit: vk.Buffer, start: fun(), step: fun()}
function poisson.solver(sources)
  local solution, residual = vk.buffer(sources.type, sources.shape), vk.buffer(sources.type, sources.shape)
  local bordered = vk.buffer(sources.type, {sources.shape[1] + 2, sources.shape[2] + 2})
  local direction = inside(bordered, 0, 0)
  local stencil = {
    centre = direction,
    up = inside(bordered, -1, 0), down = inside(bordered, 1, 0), left = inside(bordered, 0, -1), right = inside(bordered, 0, 1),
  }
  -- Even single numbers stay in buffers, so a step never waits for the device, and can be recorded.
  local misfit = vk.buffer(sources.type, 1)

  local function start()
    solution:fill(0)
    residual:copy(sources)
    direction:copy(sources)
    misfit:copy(dot(sources, sources))
  end

  local function step()
    local applied = vk.map("4 * centre - up - down - left - right", stencil)
    local stride = vk.map("misfit > 0 ? misfit / curvature : 0", {misfit = misfit, curvature = dot(direction, applied)})
    vk.map("x + stride * d", {x = solution, stride = stride, d = direction}, {out = solution})
    vk.map("r - stride * a", {r = residual, stride = stride, a = applied}, {out = residual})
    local new = dot(residual, residual)
    vk.map("misfit > 0 ? r + new / misfit * d : r", {r = residual, new = new, misfit = misfit, d = direction}, {out = direction})
    misfit:copy(new)
  end

  return {solution = solution, misfit = misfit, start = start, step = step}
end

return poisson
