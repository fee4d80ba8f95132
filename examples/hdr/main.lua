-- An HDR pipeline: a sky in a cube, a copy of it prefiltered for each roughness, spheres that reflect that, and bloom
-- from a mip pyramid.
--   vkscript run main.lua [RESULT.png]
local SIDE, WIDTH, HEIGHT = 128, 800, 256
local SUN, BLOOM = vk.param("sun", 150, {min = 0, max = 1000}), vk.param("bloom", 1.5, {min = 0, max = 5})

---@param image vk.Image
local function size_of(image) return {image.width, image.height, image.layers} end

local sky = vk.image("rgba16f", {SIDE, SIDE}, {cube = true, mips = true})
vk.kernel "sky.comp"(size_of(sky), {sky = sky, sun = SUN})
sky:generate_mips()

-- Level 0 is a mirror, and each level after it is rougher.
local prefilter, reflections = vk.kernel "prefilter.comp", vk.image("rgba16f", {SIDE, SIDE}, {cube = true, mips = 5})
reflections:level(0):copy(sky)
for n = 1, reflections.levels - 1 do
  local level = reflections:level(n)
  prefilter(size_of(level), {sky = sky, level = level, roughness = n / (reflections.levels - 1)})
end

local scene = vk.image("rgba16f", {WIDTH, HEIGHT})
vk.kernel "spheres.comp"(size_of(scene), {reflections = reflections, scene = scene})

-- Bloom: the bright parts go down a pyramid, and come up again ever less blurred.
local spread, bloom = vk.kernel "spread.comp", vk.image("rgba16f", {WIDTH / 2, HEIGHT / 2}, {mips = 5})
vk.kernel "bright.comp"(size_of(bloom), {scene = scene, bright = bloom})
local bright = bloom:resize{1, 1}
bloom:generate_mips()
for n = bloom.levels - 2, 0, -1 do
  spread(size_of(bloom:level(n)), {smaller = bloom:level(n + 1), larger = bloom:level(n)})
end

vk.kernel "tone_map.comp"(size_of(scene), {scene = scene, bloom = bloom, strength = BLOOM})
local picture = scene:resize(nil, {format = "rgba8_srgb"})

-- Bloom moves light about, and neither makes nor loses any.
vk.assert_close(bloom:resize{1, 1}, bright, {rtol = 0.03, atol = 1e-4})

local path = arg[1] or "spheres.png"
vk.save(path, picture)
vk.show(picture, {name = "spheres"})
print(string.format("%s; wrote %s", tostring(reflections), path))
