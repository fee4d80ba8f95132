-- vk.fft as a script meets it. runtime/array/fft_test.go checks its kernels against NumPy.
local A, fails = vk.array, vk.assert_error

local function close(buffer, values) vk.assert_close(buffer:read(), values, {rtol = 1e-6, atol = 1e-5}) end
local function kernels(fn, ...) return select(2, vk.explain(fn, ...):gsub("void main", "")) end

local SIGNAL, HALF = {1, 2, 3, 4}, {10, 0, -2, 2, -2, 0}

vk.test("fft takes integers, vectors and views, and fills any out", function()
  local half = vk.fft(A("i16", SIGNAL), {real = true})
  assert(tostring(half.type) == "f32" and half.shape[1] == 3 and half.shape[2] == 2)
  close(half, HALF)
  close(vk.fft(half, {real = true, inverse = true}), SIGNAL)

  local planes = A("f32", {SIGNAL, {0, 0, 0, 0}})
  local spectrum = vk.fft(planes:permute(), {out = vk.buffer("vec2", 4)})
  close(spectrum:field "y", {0, 2, 0, -2})
  assert(vk.fft(spectrum, {inverse = true, out = spectrum}) == spectrum)
  close(spectrum:field "x", SIGNAL)
  vk.fft(spectrum, {out = planes:permute()})
  close(planes, {10, -2, -2, -2, 0, 2, 0, -2})
  close(vk.fft(A("f32", {9, 1, 0, 2, 0, 3, 0, 4, 0}):slice(1):reshape{4, 2}), {10, 0, -2, 2, -2, 0, -2, -2})
end)

vk.test("a NaN stays in its own row", function()
  local rows = vk.fft(A("f32", {SIGNAL, {0 / 0, 0, 0, 0}, SIGNAL}), {real = true})
  close(rows:narrow(0, 0, 2, 2), {10, 0, -2, 2, -2, 0, 10, 0, -2, 2, -2, 0})
end)

vk.test("maps join both ends of a transform", function()
  local function filter(x, window, gain)
    local spectrum = vk.fft(x * window, {real = true}) * gain
    return vk.fft(spectrum, {real = true, inverse = true}) + 1
  end
  local x, window, gain = A("f32", {SIGNAL, {4, 4, 4, 4}}), A("f32", {2, 2, 2, 2}), A("f32", {{0}, {1}, {1}})
  close(vk.fuse(filter)(x, window, gain), {-2, 0, 2, 4, 1, 1, 1, 1})
  assert(kernels(filter, x, window, gain) == 2)
end)

vk.test("a transform of a prime length can be recorded", function()
  local x, y = vk.buffer("f32", {37, 2}), vk.buffer("f32", {37, 2})
  local commands = vk.command_buffer{barriers = "manual"}:record(function() vk.fft(x, {out = y}) end)
  for height = 1, 2 do
    x:set(0, height)
    commands:submit()
    close(y:narrow(0, 35, 2), {height, 0, height, 0})
  end
end)

vk.test("fft of nothing", function()
  assert(#vk.fft(vk.buffer("f32", {0, 8, 2})) == 0)
  close(vk.fft(vk.buffer("f32", 0), {real = true, length = 2}), {0, 0, 0, 0})
end)

vk.test("fft says what is wrong", function()
  local x = vk.buffer("f32", {3, 4, 2})
  local function refuses(buffer, opts, message) fails(function() vk.fft(buffer, opts) end, message) end
  refuses(A("f32", SIGNAL), {}, "complex numbers need a last dimension of 2, got f32[4]; real = true")
  refuses(x, {axes = 2}, "axis must be a whole number from -2 to 1, got 2")
  refuses(x, {axes = {1, -1}}, "name axis 1 twice")
  refuses(x, {axes = {}}, "at least one axis")
  refuses(x, {length = {4, 4}}, "there are 2 lengths")
  refuses(x, {length = 0}, "must be from 1 to 268435456")
  refuses(x, {length = 2 ^ 40}, "must be from 1 to 268435456")
  refuses(x, {norm = "unitary"}, "ortho")
  refuses(x, {out = vk.buffer("f32", 5)}, "out must have 24 elements")
  refuses(x, {out = vk.buffer("i32", {3, 4, 2})}, "drop the fractions")
end)
