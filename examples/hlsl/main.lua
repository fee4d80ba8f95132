-- HLSL from an engine: registers, a constant buffer and an append buffer, whose counter is the argument NAME_count.
local cull = vk.kernel("cull.hlsl", {entry = "CullCS"})

local row = {}
for x = -50, 50 do row[#row + 1] = {centre = {x, 0, 0}, radius = 0.5} end
local spheres = vk.array(cull:type "spheres", row)

-- A box from -10 to 10 on each axis, as planes that face inwards.
local planes = {{1, 0, 0, 10}, {-1, 0, 0, 10}, {0, 1, 0, 10}, {0, -1, 0, 10}, {0, 0, 1, 10}, {0, 0, -1, 10}}
local visible, found = vk.buffer("u32", #spheres), vk.buffer("u32", 1)
cull(#spheres, {spheres = spheres, visible = visible, visible_count = found, planes = planes, count = #spheres})

assert(found:get(0) == 21)
print(("%d of %d spheres are visible"):format(found:get(0), #spheres))
