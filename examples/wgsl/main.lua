-- WGSL as it is written for WebGPU: a uniform struct, storage buffers and overrides. Needs `make compilers`.
local step = vk.kernel("life.wgsl", {constants = {BORN = 2 ^ 3, SURVIVES = 2 ^ 2 + 2 ^ 3}})

local SIDE = 12
local start = {}
for i = 1, SIDE * SIDE do start[i] = 0 end
for _, cell in ipairs{{1, 0}, {2, 1}, {0, 2}, {1, 2}, {2, 2}} do start[cell[2] * SIDE + cell[1] + 1] = 1 end

-- A glider moves one cell along the diagonal in four steps, so this takes it once around the torus.
local cells, next = vk.array("u32", start), vk.buffer("u32", #start)
for _ = 1, 4 * SIDE do
  step({SIDE, SIDE}, {grid = {width = SIDE, height = SIDE}, cells = cells, next = next})
  cells, next = next, cells
end

vk.assert_close(cells, start)
print(("the glider came home after %d steps"):format(4 * SIDE))
