-- Sorts points into k clusters. With no arguments it makes five clouds of points, and finds them again.
-- Usage: vkscript main.lua [POINTS.npy K [CLUSTERS.npz]]
local kmeans = require "kmeans"

local MOST_STEPS = 300

local function clouds(count, dimensions, each)
  local middles = 20 * vk.random("f32", {count, 1, dimensions}, {seed = 1})
  return (middles + vk.random("f32", {count, each, dimensions}, {seed = 2, dist = "normal"})):reshape{-1, dimensions}
end

local k = tonumber(arg[2] or 5)
local points = arg[1] and vk.load(arg[1], {type = "f32"}) or clouds(k, 8, 2000)
local centres = kmeans.spread(points, k)

-- Returns how far the centres moved.
local step = vk.fuse(function()
  local before = centres:clone()
  kmeans.step(points, centres)
  return vk.reduce((centres - before) ^ 2, "sum")
end)

local steps = 1
while step():get(0) > 0 and steps < MOST_STEPS do steps = steps + 1 end

local labels = kmeans.nearest(points, centres)
local sizes = vk.histogram(labels, k, 0, k):read()
print(string.format("after %d steps, the clusters have %s points", steps, table.concat(sizes, ", ")))
if arg[3] then vk.save(arg[3], {centres = centres, labels = labels}) end
