-- The potential of some electric charges in a grounded box, by conjugate gradients.
-- Usage: vkscript main.lua [CHARGES.npy [POTENTIAL.npy]]
local poisson = require "poisson"

local STEPS_BETWEEN_CHECKS, TOLERANCE = 20, 1e-5

local charges = arg[1] and vk.load(arg[1], {type = "f32"}) or vk.buffer("f32", {96, 128})
if not arg[1] then
  charges:narrow(0, 24, 48):narrow(1, 48, 1):fill(1) -- the two plates of a capacitor
  charges:narrow(0, 24, 48):narrow(1, 80, 1):fill(-1)
end

local solver = poisson.solver(charges)
solver.start()

-- Fusing turns a step's calls into a few kernels, and recording lets them run again without Lua.
local step = vk.fuse(solver.step)
local steps = vk.command_buffer():record(function()
  for _ = 1, STEPS_BETWEEN_CHECKS do step() end
end)

local goal, taken = TOLERANCE ^ 2 * solver.misfit:get(0), 0
while solver.misfit:get(0) > goal do
  steps:submit()
  taken = taken + STEPS_BETWEEN_CHECKS
end

print(string.format("after %d steps, the potential runs from %.3f to %.3f", taken, solver.solution:min(), solver.solution:max()))
if arg[2] then vk.save(arg[2], solver.solution) end
