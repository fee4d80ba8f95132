-- Mip levels, layers, cubes, further formats, resizing, samplers and texel buffers.
local t = require "support"
local test, same = t.test, t.same

-- Unlike support.refuses, this takes an error from a helper's line.
local function refuses(fn, ...)
  local message = vk.assert_error(fn)
  for _, text in ipairs{...} do assert(message:find(text, 1, true), message) end
end

local function count_up(i) return i end

-- Returns what a GLSL expression gives, as four numbers.
local function evaluate(declarations, expression, args)
  args.o = vk.buffer("f32", 4)
  vk.glsl(declarations .. " buffer O { vec4 o; }; void main() { o = vec4(" .. expression .. "); }")(1, args)
  return args.o
end

-- Gives each texel the value 10 * level + layer.
local function numbered(image)
  for level = 0, image.levels - 1 do
    for layer = 0, image.layers - 1 do image:level(level):layer(layer):fill(10 * level + layer) end
  end
  return image
end

test("levels and layers are views that read, write, copy and clone", function()
  local image = vk.image("r32f", {5, 3}, {mips = true, layers = 2})
  same({image.levels, image.layers, image.size, image:level(1).width, image:level(2).height}, {3, 2, 120, 2, 1})
  same(tostring(image), "r32f image 5x3 with 2 layers and 3 levels")
  same(image:level(2), {0, 0})
  image:fill(7):write(t.list(30, count_up))
  image:layer(1):level(1):write{1, 2}
  local clone = image:clone()
  same({clone:layer(1):read()[1], clone:level(1):read(), clone:level(2):read()}, {15, {7, 7, 1, 2}, {7, 7}})
  image:layer(0):copy(image:layer(1))
  same({image:read()[1], image:level(1):read()}, {15, {1, 2, 1, 2}})
  same(vk.buffer("f32", 2):copy(clone:level(1):layer(1)), {1, 2})
  image:level(1):free()
  refuses(function() image:read() end, "freed")
end)

test("wrong levels, layers and cubes are named", function()
  local image = vk.image("r8", {8, 8}, {mips = 2, layers = 3})
  refuses(function() image:level(2) end, "no level 2", "0 to 1")
  refuses(function() image:layer(1, 3) end, "1 to 2 layers")
  refuses(function() vk.image("r8", {8, 8}, {mips = 5}) end, "1 to 4", "5")
  refuses(function() vk.image("r8", {8, 8}, {mips = 0}) end, "mips")
  refuses(function() vk.image("r8", {8, 8}, {layers = 1e6}) end, "max_image_array_layers")
  refuses(function() vk.image("r8", {8, 8, 8}, {layers = 2}) end, "3D")
  refuses(function() vk.image("r8", {8, 4}, {cube = true}) end, "square")
  refuses(function() vk.image("r8", {8, 8}, {cube = true, layers = 4}) end, "6", "4")
  refuses(function() image:copy(vk.image("r8", {8, 8})) end, "layers")
  refuses(function() evaluate("uniform sampler2D s;", "textureLod(s, vec2(0), 0)", {s = image}) end, "layer(n)")
  refuses(function() evaluate("uniform samplerCube s;", "textureLod(s, vec3(1), 0)", {s = image}) end, "cube = true")
end)

test("a recycled image starts as zero in every level", function()
  for _ = 1, 3 do
    local image = vk.image("r32f", {4, 4}, {mips = true, layers = 2})
    image:level(0):fill(1)
    same(image:level(2), {0, 0})
    image:fill(5):free()
  end
end)

test("samplers see every level and layer of a view", function()
  local cubes = numbered(vk.image("rgba16f", {4, 4}, {cube = true, layers = 12, mips = true}))
  local function gives(kind, expression, image, want)
    vk.assert_close(evaluate("uniform " .. kind .. " s;", expression .. ".r", {s = image}):get(0), want, {atol = 0.1})
  end
  gives("samplerCube", "textureLod(s, vec3(0, -1, 0), 1)", cubes:layer(6, 6), 19)
  gives("sampler2DArray", "textureLod(s, vec3(0.5, 0.5, 2), 0.5)", cubes:layer(3, 4):level(1, 2), 20)
  gives("sampler2DArray", "textureLod(s, vec3(0.5, 0.5, 0), 0.75)", cubes:sampled{mip_filter = "nearest"}, 10)
  gives("sampler2D", "texelFetch(s, ivec2(0), 2)", cubes:layer(4), 24)
  gives("sampler1DArray", "texelFetch(s, ivec2(0, 1), 1)", numbered(vk.image("r32f", 4, {layers = 2, mips = 2})), 11)
  gives("sampler3D", "texelFetch(s, ivec3(1), 1)", numbered(vk.image("r32f", {4, 4, 4}, {mips = 2})), 10)
  if vk.device().features.image_cube_array then gives("samplerCubeArray", "textureLod(s, vec4(-1, 0, 0, 1), 2)", cubes, 27) end
end)

test("commands are ordered by level and layer", function()
  local k = vk.glsl [[
    uniform sampler2D source;
    layout(r32f) uniform writeonly image2D target;
    void main() { imageStore(target, ivec2(0), texelFetch(source, ivec2(0), textureQueryLevels(source) - 1) + 1); }]]
  local image, out = vk.image("r32f", {2, 2}, {mips = true, layers = 2}):fill(1), vk.image("r32f", {1, 1})
  local function step(layer) return {source = image:level(0):layer(layer), target = image:level(1):layer(layer)} end
  same(t.counted("barriers", function()
    k(1, step(0))
    k(1, step(1))
  end), 0)
  local manual = t.manual():dispatch(k, 1, step(0)):dispatch(k, 1, step(1)):barrier{buffers = image:layer(0)}
  refuses(function() manual:dispatch(k, 1, {source = image:layer(1), target = out}) end, "no barrier")
  manual:dispatch(k, 1, {source = image:layer(0), target = out}):submit()
  same(out, {3})
end)

test("each mip level keeps the mean, at any size", function()
  for _, size in ipairs{{16, 16}, {13, 5}, {37}, {5, 3, 7}} do
    local layers = #size < 3 and 2 or 1
    local count = size[1] * (size[2] or 1) * (size[3] or 1)
    local image = vk.image("r32f", size, {mips = true, layers = layers}):write(t.list(count * layers, count_up))
    local means = t.list(layers, function(layer) return layer * count + (count - 1) / 2 end)
    vk.assert_close(image:clone():generate_mips():level(image.levels - 1), means, {rtol = 1e-5})
    t.manual():record(function() image:generate_mips() end):submit()
    vk.assert_close(image:level(image.levels - 1), means, {rtol = 1e-5})
  end
end)

test("resize averages, interpolates, picks and converts", function()
  local row = vk.image("r32f", {3, 1}):write{0, 3, 9}
  vk.assert_close(row:resize{2, 1}, {1, 7})
  vk.assert_close(row:resize{6, 1}, {0, 0.75, 2.25, 4.5, 7.5, 9})
  same(row:resize({6, 1}, {filter = "nearest"}), {0, 0, 3, 3, 9, 9})
  same(vk.image("r32f", {2, 1}):write{0.1, 1 / 0}:resize(nil, {format = "rgba32f"}),
    vk.array("f32", {0.1, 0, 0, 1, 1 / 0, 0, 0, 1}):read())
  same(row:resize(nil, {format = "rgba8"}):bytes(), "\0\0\0\255\255\0\0\255\255\0\0\255")
  same(vk.image("r32i", {3, 1}):write{-1, -2 ^ 31, 3}:resize{1, 2}, {-2 ^ 31, -2 ^ 31})
  same(vk.image("rgba8ui", 1, {layers = 2}):write{1, 2, 3, 4, 5, 6, 7, 8}:resize(2):layer(1), {5, 6, 7, 8, 5, 6, 7, 8})
  local wide = vk.image("r32f", {1001, 70}):write(t.list(70070, function(i) return i % 1001 end))
  vk.assert_close(wide:resize{1, 1}, {500}, {rtol = 1e-5})
  local recorded
  t.manual():record(function() recorded = wide:resize{1, 2} end):submit()
  vk.assert_close(recorded, {500, 500}, {rtol = 1e-5})
  refuses(function() row:resize{2} end, "2 numbers")
  refuses(function() row:resize(nil, {format = "r32ui"}) end, "integers")
  refuses(function() vk.image("r32ui", 2):resize(1, {filter = "linear"}) end, "integers")
end)

test("sRGB images hold a gamma, and are linear to shaders and scripts", function()
  local bytes = table.concat(t.list(1024, function(i) return string.char(math.floor(i / 4)) end))
  local ramp = vk.image("rgba8_srgb", {256, 1}):write(bytes)
  vk.assert_close({unpack(ramp:read(), 4 * 188 + 1, 4 * 189)}, {0.50289, 0.50289, 0.50289, 188 / 255}, {atol = 1e-5})
  assert(ramp:clone():write(ramp:read()):bytes() == bytes)
  assert(ramp:resize(nil, {format = "rgba32f"}):resize(nil, {format = "srgb8_alpha8"}):bytes() == bytes)
  vk.assert_close(evaluate("uniform sampler2D s;", "texelFetch(s, ivec2(188, 0), 0)", {s = ramp}),
    {0.503, 0.503, 0.503, 0.737}, {atol = 0.005})

  local checks = vk.image("rgba8_srgb", {2, 1}, {mips = true}):write{0, 0, 0, 1, 1, 1, 1, 1}:generate_mips()
  vk.assert_close(checks:level(1), {0.5, 0.5, 0.5, 1}, {atol = 0.005})
  same(checks:fill{0.5, 0, 1, 0.2}:level(1):bytes(), "\188\0\255\51")
  local stored = "layout(rgba8) uniform image2D m;"
  refuses(function() evaluate(stored, "imageLoad(m, ivec2(0))", {m = checks}) end, "view(\"rgba8\")")
  vk.assert_close(evaluate(stored, "imageLoad(m, ivec2(0))", {m = checks:view "rgba8"}), {188 / 255, 0, 1, 0.2}, {atol = 1e-4})
end)

test("packed formats have the values that shaders see", function()
  for format, values in pairs{
    r11g11b10 = {65024, 2 ^ -14, 1.03125}, rgb10_a2 = {1, 5 / 1023, 0, 1 / 3}, rgb10_a2ui = {1023, 5, 0, 2},
  } do
    local image = vk.image(format, {2, 2}):fill(values)
    local sampler = format == "rgb10_a2ui" and "usampler2D" or "sampler2D"
    local seen = evaluate("uniform " .. sampler .. " s;", "texelFetch(s, ivec2(1), 0)", {s = image})
    vk.assert_close(seen:slice(0, #values), values, {rtol = 1e-4, atol = 0})
    vk.assert_close(image, {{values, values}, {values, values}})
    assert(image.size == 16 and image:clone():write{{values, values}, {values, values}}:bytes() == image:bytes())
  end
  same(vk.image("r11g11b10", 1):write{1.0079, 1.99999, 2 ^ -19}, {1.015625, 2, 2 ^ -19})
  refuses(function() vk.image("r11g11b10", 1):fill(-1) end, "-1", "65024")
  refuses(function() vk.image("r11g11b10", 1):write{1, 2} end, "3 channels")
end)

test("a separate sampler wraps by axis, and suits the images that it reads", function()
  local declared = [[
    uniform texture2D m; uniform sampler s;
    vec4 look(texture2D i, sampler how, vec2 at) { return textureLod(sampler2D(i, how), at, 0); }]]
  local image = vk.image("rgba8", {2, 2}):write(t.list(16, function(i) return math.floor(i / 4) / 5 end))
  local function gives(at, sampler, want)
    vk.assert_close(evaluate(declared, "look(m, s, vec2(" .. at .. "))", {m = image, s = sampler}):get(0), want, {atol = 0.01})
  end
  gives("1.25", vk.sampler{wrap = {"repeat", "clamp"}}, 0.4)
  gives("1.25", vk.sampler{wrap = {"clamp", "repeat"}}, 0.2)
  gives("0.5", vk.sampler(), 0.3)
  gives("0.4", vk.sampler{filter = "nearest"}, 0)

  local function integers(sampler)
    return evaluate("uniform utexture2D m; uniform sampler s;", "textureLod(usampler2D(m, s), vec2(0.6), 0).r",
      {m = vk.image("r32ui", {2, 1}):write{1, 9}, s = sampler}):get(0)
  end
  same(integers(vk.sampler()), 9)
  assert(select(2, pcall(integers, vk.sampler{filter = "linear"})):find "cannot filter r32ui")
  refuses(function() vk.sampler{wrap = {"clamp", "clamp", "clamp", "clamp"}} end, "wrap", "4")
  refuses(function() vk.glsl "uniform sampler2D m; buffer O { vec4 o; }; void main() { o = textureLod(m, vec2(0), 0); }"(
    1, {m = vk.sampler(), o = vk.buffer("f32", 4)}) end, "'m'", "sampled(sampler)")
end)

test("shadow samplers compare", function()
  local both = "textureLod(s, vec3(0.25, 0.5, 0.5), 0), textureLod(s, vec3(0.75, 0.5, 0.5), 0), "
    .. "textureLod(s, vec3(0.5), 0), textureLod(s, vec3(0.5), 1)"
  for _, format in ipairs{"r32f", "r16"} do
    local depths = vk.image(format, {2, 2}, {mips = true}):fill(0.9):write{0.2, 0.7, 0.2, 0.7}
    vk.assert_close(evaluate("uniform sampler2DShadow s;", both, {s = depths}), {0, 1, 0.5, 1}, {atol = 0.01})
    local args = {s = depths:sampled{compare = "greater"}}
    local recorded = t.manual():record(function() evaluate("uniform sampler2DShadow s;", both, args) end)
    for _ = 1, 2 do recorded:submit() end
    vk.assert_close(args.o, {1, 0, 0.5, 0}, {atol = 0.01})
  end
  local cube = vk.image("r32f", {2, 2}, {cube = true})
  cube:layer(4):fill(1)
  same(evaluate("uniform textureCube m; uniform samplerShadow s;", "textureGather(samplerCubeShadow(m, s), vec3(0, 0, 1), 0.5)",
    {m = cube, s = vk.sampler{compare = "less"}}), {1, 1, 1, 1})
  local comparing = cube:layer(0):sampled{compare = "less"}
  refuses(function() evaluate("uniform sampler2D s;", "textureLod(s, vec2(0), 0)", {s = comparing}) end, "reference")
end)

test("shadow samplers filter, wrap and choose levels as others do", function()
  -- Depths of 0 and 1 pass a comparison with a half as they are, so a plain sampler gives the same.
  local function random_bits(size, opts)
    local image = vk.image("rgba8", size, opts)
    for level = 0, image.levels - 1 do
      image:level(level):write(t.list(image:level(level).size, function(i) return (i * i + level) % 7 % 2 end))
    end
    return image
  end
  local flat, cube = random_bits({8, 4}, {mips = true, layers = 2}), random_bits({4, 4}, {cube = true})
  for _, case in ipairs{
    {"2D", flat:layer(1), "textureLod(s, vec3(p.xy, 0.5), 1.5)", "textureLod(m, p.xy, 1.5)"},
    {"2D", flat:layer(0), "textureLodOffset(s, vec3(p.xy, 0.5), 1, ivec2(-2, 1))", "textureLodOffset(m, p.xy, 1, ivec2(-2, 1))"},
    {"2D", flat:layer(0), "textureProjLod(s, vec4(p.xy, 2, 4), 0)", "textureLod(m, p.xy / 4, 0)"},
    {"2DArray", flat, "textureGrad(s, vec4(p.xy, 1, 0.5), vec2(0.25, 0), vec2(0))", "textureLod(m, vec3(p.xy, 1), 1)"},
    {"1D", random_bits(8), "textureLod(s, vec3(p.x, 0, 0.5), 0)", "textureLod(m, p.x, 0)"},
    {"Cube", cube, "texture(s, vec4(p.x < 0 ? p * vec3(3, 0.4, 0) - vec3(1, 0, 0) : vec3(p.xy, 2), 0.5))",
      "textureLod(m, p.x < 0 ? p * vec3(3, 0.4, 0) - vec3(1, 0, 0) : vec3(p.xy, 2), 0)"},
  } do
    local k = vk.glsl(([[
      layout(local_size_x = 16) in;
      uniform sampler%sShadow s; uniform sampler%s m;
      buffer Got { float got[]; }; buffer Want { float want[]; };
      void main() {
        uint i = gl_GlobalInvocationID.x;
        vec3 p = fract(vec3(0.1137, 0.3719, 0.6173) * float(i + 1)) * vec3(2.5, 2.5, 1) - vec3(1.25, 1.25, 0);
        got[i] = %s;
        want[i] = %s.r;
      }]]):format(case[1], case[1], case[3], case[4]))
    for _, how in ipairs{{wrap = {"repeat", "border"}}, {filter = "nearest", mip_filter = "linear", wrap = "mirror"}} do
      local got, want = vk.buffer("f32", 32), vk.buffer("f32", 32)
      k(32, {s = case[2]:sampled(how), m = case[2]:sampled(how), got = got, want = want})
      vk.assert_close(got, want, {atol = 0.03})
    end
  end
end)

test("a texel buffer has the format that is named, or that of its rows", function()
  local function second(texels) return evaluate("uniform samplerBuffer s;", "texelFetch(s, 1)", {s = texels}) end
  local rows = vk.array("f32", {{1, 2, 3, 4}, {5, 6, 7, 8}})
  same(second(rows), {5, 6, 7, 8})
  same(second(rows:view("f32", {4, 2})), {3, 4, 0, 1})
  same(second(rows:view("f32", 8)), {2, 0, 0, 1})
  same(second(rows:texels "r32f"), {2, 0, 0, 1})
  vk.assert_close(second(vk.array("u8", {9, 0, 0, 0, 0, 255, 51, 0, 255}):slice(1):texels "rgba8"), {1, 0.2, 0, 1})
  refuses(function() second(vk.buffer("f32", {2, 3})) end, "f32[2, 3]", "texels")
  refuses(function() second(rows:view "u32":texels "r32ui") end, "r32ui")
  refuses(function() rows:texels "rgba8" end, "f32[2, 4]")
  refuses(function() rows:slice(1):texels "rg32f" end, "whole texels")
end)
