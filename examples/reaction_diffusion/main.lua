-- Gray-Scott reaction-diffusion. Run it with --watch and open the address that it prints.
-- Drag to wipe the dish. Then edit react.comp, paint.comp or this file: the pattern grows on from where it was.
-- Editing seed.comp or SIZE starts it afresh, since the kept state was made from them.
local SIZE, ZOOM = 256, 3

local seed = vk.kernel "seed.comp"
local react = vk.kernel "react.comp"
local wipe = vk.kernel "wipe.comp"
local paint = vk.kernel "paint.comp"

local state = vk.keep("chemicals", function()
  local function grid()
    return {u = vk.buffer("f32", {SIZE, SIZE}), v = vk.buffer("f32", {SIZE, SIZE})}
  end
  local now = grid()
  seed({SIZE, SIZE}, {u = now.u, v = now.v, size = SIZE})
  return {now = now, next = grid()}
end)
local picture = vk.image("rgba8", {SIZE * ZOOM, SIZE * ZOOM})

vk.loop(function()
  local pointer = vk.pointer "pattern"
  if pointer.down then
    wipe({SIZE, SIZE}, {u = state.now.u, v = state.now.v, size = SIZE, centre = {pointer.x / ZOOM, pointer.y / ZOOM}})
  end

  local feed = vk.param("feed", 0.037, {min = 0.01, max = 0.08, step = 0.0005})
  local kill = vk.param("kill", 0.06, {min = 0.045, max = 0.07, step = 0.0005})
  for _ = 1, vk.param("steps", 24, {min = 0, max = 200, step = 1}) do
    local now, next = state.now, state.next
    react({SIZE, SIZE}, {u = now.u, v = now.v, next_u = next.u, next_v = next.v, size = SIZE, feed = feed, kill = kill})
    state.now, state.next = next, now
  end

  local relief = vk.param("relief", 12, {min = 0, max = 30})
  paint({picture.width, picture.height}, {v = state.now.v, picture = picture, size = SIZE, relief = relief})
  vk.show(picture, {name = "pattern"})
  vk.show(state.now.u, {name = "u"})
  vk.show(state.now.v:slice(SIZE * SIZE / 2, SIZE), {name = "v along the middle row", range = {0, 0.5}})
end, {fps = 60})

-- Ctrl-C or --frames ends the loop and leads here.
local mean = state.now.v:mean()
assert(mean >= 0 and mean <= 1, "the simulation has blown up")
print(("the dish is %.1f%% v"):format(100 * mean))
