-- vk.load, vk.save and vk.peek on a device. The formats themselves are tested in runtime/arrayfile.
local function fixture(name) return vk.path("../../runtime/arrayfile/testdata/" .. name) end

-- A test whose function gets `file(extension, text?)`, which names a temporary file and may fill it.
local function test(name, fn)
  vk.test(name, function()
    local base = os.tmpname()
    local paths = {base}
    local ok, problem = pcall(fn, function(extension, text)
      local path = base .. #paths .. extension
      paths[#paths + 1] = path
      if text then
        local file = assert(io.open(path, "wb"))
        assert(file:write(text))
        assert(file:close())
      end
      return path
    end)
    for _, path in ipairs(paths) do os.remove(path) end
    if not ok then error(problem, 0) end
  end)
end

local function is(value, text) assert(tostring(value) == text, tostring(value) .. " is not " .. text) end

local function refuses(text, call, ...)
  local args = {...}
  local ok, message = pcall(function() call(unpack(args)) end)
  assert(not ok, "no error that says " .. text)
  assert(message:find(text, 1, true) and message:find("^[^\n]*files_test%.lua:%d+: "), message)
end

local function same(got, want)
  assert(got.type == want.type and table.concat(got.shape, " ") == table.concat(want.shape, " "), tostring(got))
  assert(got:bytes() == want:bytes(), tostring(got) .. " is not " .. tostring(want))
end

test("every type goes through every array format", function(file)
  local all = {}
  for name in ("i8 u8 i16 u16 i32 u32 i64 u64 f16 bf16 f32 f64"):gmatch "%S+" do
    all[name] = vk.array(name, {{0, 1, 2}, {3, 4, 127}})
    for _, extension in ipairs {".npy", ".CSV", ".tsv", ".bin"} do
      local path = file(extension)
      vk.save(path, all[name])
      same(vk.load(path, {type = name, shape = extension == ".bin" and {2, 3} or nil}), all[name])
    end
  end
  for _, extension in ipairs {".npz", ".safetensors"} do
    local path = file(extension)
    vk.save(path, all, {compress = extension == ".npz"})
    local loaded = vk.load(path)
    for name, want in pairs(all) do
      same(loaded[name], name == "bf16" and extension == ".npz" and all.f32 or want)
      is(loaded[name].name, name)
    end
  end
end)

test("NumPy's odd arrays become buffers", function(file)
  local odd = vk.load(fixture "odd.npz", {names = {"scalar", "empty", "flags"}})
  assert(#odd.scalar == 1 and #odd.scalar.shape == 0 and odd.scalar:get(0) == 0 and #odd.empty == 0 and odd.text == nil)
  same(odd.flags, vk.array("u8", {0, 1}))
  local path = file ".npz"
  vk.save(path, odd)
  for name, again in pairs(vk.load(path)) do same(again, odd[name]) end
  same(vk.load(fixture "types.npz", {names = "big_fortran_f4"}).big_fortran_f4, vk.load(fixture "version3.npy"))
end)

test("large arrays keep every byte, in program order", function(file)
  local x = vk.random("u32", {1501, 1003}, {seed = 1})
  local path, archive = file ".npy", file ".npz"
  vk.save(path, x)
  vk.save(archive, {x = x}, {compress = true})
  same(vk.load(path), x)
  same(vk.load(archive).x, x)
  same(vk.load(path, {type = "i64"}), vk.map("x", {x = x}, {type = "i64"}))

  local out = vk.buffer("u32", x.shape):fill(7)
  local before = vk.map("x + 1u", {x = out})
  assert(rawequal(vk.load(path, {out = out}), out) and before:max() == 8 and before:min() == 8)
  same(out, x)
end)

test("parts load into slices and leave the rest alone", function()
  local path, out = fixture "version1.npy", vk.buffer("f32", 5):fill(-1)
  is(vk.load(path, {offset = 7, out = out:slice(1, 3)}), "f32[3] {7, 8, 9}")
  is(vk.load(path, {offset = 22, count = 2, out = out}), "f32[2] {22, 23}")
  is(out, "f32[5] {22, 23, 8, 9, -1}")
  is(table.concat(vk.load(path, {offset = 12}).shape, " "), "1 3 4")
  is(table.concat(vk.load(path, {count = 4, shape = {2, 2}, out = out}).shape, " "), "2 2")
  refuses("24 elements to load, but out has 5", vk.load, path, {out = out})
  refuses("5 elements from offset 20 go past the end of the 24", vk.load, path, {offset = 20, out = out})
  refuses("it holds f32, but out holds i32", vk.load, path, {out = vk.buffer("i32", 24)})
  out:free()
  refuses("freed", vk.load, path, {offset = 0, out = out})
end)

test("a kernel's type lays out a file's numbers", function(file)
  local k = vk.glsl [[
    struct Body { vec3 pos; float mass; uint id; };
    layout(binding = 0) buffer A { Body bodies[]; };
    layout(binding = 1) buffer B { vec3 points[]; };
    void main() { uint i = gl_GlobalInvocationID.x; points[i] += bodies[i].pos * bodies[i].mass + bodies[i].id; }
  ]]
  local bodies = vk.load(file(".csv", "x;y;z;mass;id\n1;2;3;0,5;10\n4;5;6;2;20\n"), {type = k:type "bodies"})
  local path = file ".npy"
  vk.save(path, vk.array("f64", {{100, 200, 300}, {0, 0, 0}}))
  local points = vk.load(path, {type = k:type "points"})
  k(#points, {bodies = bodies, points = points})
  vk.save(path, points)
  same(vk.load(path), vk.array("f32", {{110.5, 211, 311.5}, {28, 30, 32}}))

  local rows = file ".csv"
  vk.save(rows, bodies)
  is(table.concat(vk.peek(rows).columns, " "), "pos.x pos.y pos.z mass id")
  refuses("Body mixes f32 and u32", vk.save, path, bodies)
end)

test("columns of a CSV file", function(file)
  local path = file(".csv", "Weather\n\ndate,Temp,rain\n2024-01-02,-3.5,1\n2024-01-03,,12\nTotal,,13\n")
  is(vk.load(path, {columns = "temp", footer = 1}), "f32[2] {-3.5, nan}")
  same(vk.load(path, {columns = {3, "rain"}, footer = 0, type = "u8"}), vk.array("u8", {{1, 1}, {12, 12}, {13, 13}}))
  is(vk.load(path, {columns = 3, skip = 4, header = false, footer = 1, out = vk.buffer("i32", 1)}), "i32[1] {12}")
  local odd = file(".txt", "1:2\n3,5:4\n")
  local gapped = file(".csv", "1\n\n2\n")
  is(vk.load(gapped, {empty_rows = "skip"}), "f32[2] {1, 2}")
  is(vk.load(gapped, {empty_rows = "nan"}), "f32[3] {1, nan, 2}")
  is(vk.load(odd, {as = "csv", separator = ":", decimal = ",", header = true, columns = "1"}), "f32[1] {3.5}")
  local info = vk.peek(path, {footer = 1})
  is(table.concat(info.columns, " "), "date Temp rain")
  is(table.concat(info.numeric, " "), "Temp rain")
  is(table.concat(info.shape, " "), "2 3")
  refuses('columns = {"Temp", "rain"}', vk.load, path)
  refuses("line 6 is labelled 'Total'", vk.load, path, {columns = "rain"})
end)

test("peek describes without loading", function()
  local before = vk.stats().live_buffers
  local model, odd, photo = vk.peek(fixture "model.safetensors"), vk.peek(fixture "odd.npz"), vk.peek(fixture "orientation6.jpg")
  assert(model.weight.type == "f16" and model.weight.count == 24 and model.weight.size == 48 and model.weight.shape[3] == 4)
  assert(odd.text.error:find "holds text" and odd.text.type == nil and odd.flags.type == "u8")
  assert(photo.format == "rgba8" and photo.width == 32 and photo.height == 16)
  assert(vk.stats().live_buffers <= before)
end)

test("pictures", function(file)
  local image, path = vk.load(fixture "alpha.png"), file ".png"
  assert(image.format == "rgba8" and image.width == 2 and image.height == 1 and image:bytes() == "\255\128\7\0\9\8\7\1")
  local floats = vk.load(fixture "alpha.png", {format = "rgba32f"})
  vk.assert_close(floats:read(), image:read(), {rtol = 1e-6})
  vk.save(path, floats)
  assert(vk.load(path, {out = vk.image("rgba8", {2, 1})}):bytes() == image:bytes())
  vk.save(path, vk.load(fixture "grey16.png"))
  assert(vk.load(path, {format = "r16"}):bytes() == "\1\0\254\255")

  local array = file ".npy"
  vk.save(array, image)
  same(vk.load(array), vk.array("u8", {{{255, 128, 7, 0}, {9, 8, 7, 1}}}))
  refuses("the picture is rgba8 2x1, but out is rgba8 image 1x2", vk.load, fixture "alpha.png", {out = vk.image("rgba8", {1, 2})})
  refuses("did you mean 'rgba8'?", vk.load, path, {format = "rbga8"})
  refuses("buf:copy(image)", vk.load, path, {out = vk.buffer("u8", 8)})
  refuses("an image takes a picture", vk.load, array, {out = image})
  refuses("a picture holds one layer", vk.save, path, vk.image("r8", {4, 2, 2}))
end)

test("while recording, a new buffer loads at once and out is recorded", function(file)
  local path, out, fresh = file(".csv", "1\n2\n"), vk.buffer("f32", 2), nil
  local cmd = vk.command_buffer():record(function()
    fresh = vk.device():load(path)
    vk.load(path, {out = out})
    refuses("cannot be recorded", vk.save, path, out)
  end)
  is(fresh, "f32[2] {1, 2}")
  is(out, "f32[2] {0, 0}")
  cmd:submit()
  is(out, "f32[2] {1, 2}")
end)

test("mistakes are errors, and cost neither a file nor memory", function(file)
  local path, x = file ".npy", vk.array("f32", {1.5})
  vk.save(path, x)
  local freed = vk.buffer("f32", 1)
  freed:free()
  refuses("freed", vk.save, path, freed)
  refuses("holds one array", vk.save, path, {x = x})
  refuses("vk.array makes a buffer of a list", vk.save, path, {1, 2})
  refuses("'x' must be a buffer or an image, got 5", vk.save, file ".npz", {x = 5})
  refuses("must be a file's path, got a buffer", vk.save, x, path)
  refuses("did you mean 'offset'?", vk.load, path, {ofset = 1})
  refuses("offset must be a whole number", vk.load, path, {offset = -1})
  refuses("'columns' is for .csv, .tsv files", vk.load, path, {columns = 1})
  refuses("absent.npy", vk.load, "absent.npy")
  local before = vk.stats().live_buffers
  refuses("element 0: i32 takes whole numbers, not 1.5", vk.load, path, {type = "i32"})
  assert(vk.stats().live_buffers <= before)
  same(vk.load(path), x)
end)

local function contents(path)
  local file = assert(io.open(path, "rb"))
  local text = file:read "*a"
  file:close()
  return text
end

test("JSON loads as plain data, and saves as it was", function(file)
  local text = '{"z":[1,null,2.5,"\195\169\\n"],"none":null,"list":[],"object":{},'
    .. '"yes":true,"wide":1152921504606846976,"zero":-0.0}'
  local data, path = vk.load(file(".json", "\239\187\191" .. text)), file ".json"
  assert(#data.z == 4 and data.z[2] == vk.null and data.z[4] == "\195\169\n" and data.none == vk.null and data.wide == 2 ^ 60)
  is(vk.null, "null")
  vk.save(path, data)
  is(contents(path):gsub("%s", ""), text)
  local odd = vk.load(file(".json", '[9007199254740993, -Infinity, NaN, "NaN \\" NaN"]'))
  assert(odd[1] == "9007199254740993" and odd[2] == -math.huge and odd[3] ~= odd[3] and odd[4] == 'NaN " NaN')
end)

test("JSON that is damaged, and values that it cannot hold", function(file)
  for text, message in pairs {
    ['{"a": 1,\n}'] = "line 1: invalid character", ['{"a": [1,'] = "cut short", ['{"a": 1,\n"a": 2}'] = "line 2: duplicate",
    ["1\n2"] = "line 2: more follows", [("["):rep(20000)] = "max depth", [" "] = "cut short",
  } do
    refuses(message, vk.load, file(".json", text))
  end
  local path, loop = file(".json", "old"), {}
  loop.next = loop
  refuses("the value at /a/1 is nan", vk.save, path, {a = {1, 0 / 0}})
  refuses("at /next is a table that holds itself", vk.save, path, loop)
  refuses("no list from 1 without gaps", vk.save, path, {1, nil, 3})
  refuses("no list from 1 without gaps", vk.save, path, {1, x = 2})
  refuses("at /x is a buffer", vk.save, path, {x = vk.buffer("f32", 1)})
  refuses("not UTF-8", vk.save, path, "\255")
  is(contents(path), "old")
end)

test("a model in shards, with its metadata", function(file)
  local first, second, x = file ".safetensors", file ".safetensors", vk.array("f32", {{1, 2}})
  vk.save(first, {a = x}, {metadata = {format = "pt"}})
  vk.save(second, {b = x}, {complex = true})
  local index, shards = file ".safetensors.index.json", {a = first:match "[^/\\]*$", b = second:match "[^/\\]*$", c = "absent"}
  vk.save(index, {metadata = {total_size = 16}, weight_map = shards}, {as = "json"})
  local model = vk.load(index, {names = {"a", "b"}})
  same(model.a, x)
  same(model.b, x)
  refuses("absent", vk.load, index)
  shards.c = nil
  vk.save(index, {metadata = {total_size = 16}, weight_map = shards}, {as = "json"})
  assert(vk.metadata(first).format == "pt" and vk.metadata(index).total_size == 16 and next(vk.metadata(second)) == nil)
  vk.save(index, {weight_map = {b = shards.a}}, {as = "json"})
  refuses("which does not have it", vk.load, index)
  vk.save(index, {weight_map = {a = first}}, {as = "json"})
  refuses("not a file in its folder", vk.load, index)
end)

test("images with layers, a gamma or packed channels", function(file)
  local floats, png, array = file ".exr", file ".png", file ".npy"
  for _, format in ipairs {"rgba8_srgb", "r11f_g11f_b10f", "rgb10_a2"} do
    local image = vk.image(format, {2, 1}):fill(format == "r11f_g11f_b10f" and 0.25 or {0.25, 0.25, 0.25, 1})
    vk.save(floats, image)
    vk.assert_close(vk.load(floats):read(), {0.25, 0.25, 0.25, 1, 0.25, 0.25, 0.25, 1}, {atol = 0.002})
  end
  local srgb = vk.load(fixture "alpha.png", {format = "rgba8_srgb"})
  vk.save(png, srgb)
  assert(srgb.format == "rgba8_srgb" and vk.load(png):bytes() == vk.load(fixture "alpha.png"):bytes())
  refuses("cannot load as format 'rgb10_a2'", vk.load, png, {out = vk.image("rgb10_a2", {2, 1})})
  local layers = vk.image("rgba8", {2, 1}, {layers = 3})
  refuses("but out is", vk.load, png, {out = layers})
  refuses("a picture holds one layer", vk.save, png, layers)
  vk.save(array, layers)
  is(table.concat(vk.peek(array).shape, " "), "3 1 2 4")
end)
