-- Views, operators, vectors, images, and the calls that index. test/numpy tries them on random programs.
local A, close, fails = vk.array, vk.assert_close, vk.assert_error

local function is(buffer, element, shape, values)
  assert(tostring(buffer.type) == element, string.format("the type is %s, not %s", tostring(buffer.type), element))
  assert(table.concat(buffer.shape, " ") == table.concat(shape, " "), "the shape is " .. table.concat(buffer.shape, " "))
  close(buffer:read(), values, {rtol = 1e-6, atol = 0})
end

local function grid(rows, columns) return vk.range("f32", rows * columns):reshape{rows, columns} end

vk.test("operators promote as NumPy does, with f32 for its f64", function()
  local bytes, ints = A("u8", {200, 7}), A("i32", {7, -9})
  is(bytes + 100, "u8", {2}, {44, 107})
  is(bytes + A("i8", {-1, 1}), "i16", {2}, {199, 8})
  is(ints * 0.5, "f32", {2}, {3.5, -4.5})
  is(ints / 2, "f32", {2}, {3.5, -4.5})
  is(A("u32", {3, 9}) / A("i16", {2, -4}), "f32", {2}, {1.5, -2.25})
  is(ints % 4, "i32", {2}, {3, 3})
  is(ints ^ 3, "i32", {2}, {343, -729})
  is(2 - A("f16", {0.5}), "f16", {1}, {1.5})
  is(-A("f32", {{1}, {2}}) * A("f32", {10, 20}), "f32", {2, 2}, {-10, -20, -20, -40})
  is(A("i32", {1700000001}) - A("f32", {1.7e9}), "f32", {1}, {1})
  fails(function() return bytes + 300 end, "300 is out of range for u8")
  fails(function() return ints % 0 end, "divides an integer by the second operand, which is 0")
  fails(function() return ints ^ -1 end, "negative power")
  fails(function() return ints + A("f32", {1, 2, 3}) end, "the shapes {2} and {3} do not fit")
  fails(function() return ints + "1" end, "must be a buffer, a number or a boolean")
end)

vk.test("views share memory with their buffer", function()
  local x = grid(2, 3)
  is(x:permute(), "f32", {3, 2}, {0, 3, 1, 4, 2, 5})
  is(x:narrow(1, 2, 2, -2), "f32", {2, 2}, {2, 0, 5, 3})
  is(x:permute():reshape(-1), "f32", {6}, {0, 3, 1, 4, 2, 5})
  assert(x:reshape{-1, 2}:overlaps(x) and not x:permute():reshape(6):overlaps(x))
  assert(not x:narrow(1, 0, 1):overlaps(x:narrow(1, 1, 1)), "columns interleave, and share nothing")
  local column = x:narrow(1, 1, 1)
  column:fill(7):set(1, 8)
  is(x, "f32", {2, 3}, {0, 7, 2, 3, 8, 5})
  x:permute():write{{1, 2}, {3, 4}, {5, 6}}
  is(x, "f32", {2, 3}, {1, 3, 5, 2, 4, 6})
  x:narrow(1, 0, 3):copy(x:narrow(1, 2, 3, -1))
  assert(tostring(column) == "f32[2, 1] {3, 4}" and column:get(1) == 4 and x:get(0) == 5 and column.size == 8)
  assert(vk.map("2 * c", {c = column}, {out = column}) == column and x:get(4) == 8)
  fails(function() x:narrow(1, 1, 3) end, "go outside axis 1 of f32[2, 3], which has 3")
  fails(function() x:permute{0, 0} end, "name axis 0 twice")
  fails(function() x:reshape{4, -1} end, "cannot reshape f32[2, 3] to {4, -1}")
  fails(function() x:permute():slice(1) end, "strided view")
  x:free()
  fails(function() column:read() end, "freed")
end)

vk.test("a strided view saves and loads", function()
  local x, path = grid(2, 3), os.tmpname()
  vk.save(path, x:permute(), {as = "npy"})
  is(vk.load(path, {as = "npy"}), "f32", {3, 2}, {0, 3, 1, 4, 2, 5})
  local y = vk.buffer("f32", {2, 3})
  vk.load(path, {as = "npy", out = y:permute()})
  os.remove(path)
  close(y, x)
end)

for _, barriers in ipairs{"auto", "manual"} do
  vk.test("a kernel takes strided views, with " .. barriers .. " barriers", function()
    local add = vk.glsl [[
      readonly buffer X { float x[]; }; buffer Y { float y[]; };
      void main() { y[gl_GlobalInvocationID.x] += x[gl_GlobalInvocationID.x]; }]]
    local x = grid(2, 3)
    vk.command_buffer{barriers = barriers}:record(function() add(2, {x = x:narrow(1, 2, 1), y = x:narrow(1, 0, 1)}) end):submit()
    close(x, {{2, 1, 2}, {8, 4, 5}})
    add(6, {x = x:permute(), y = x})
    close(x, {{4, 9, 3}, {12, 6, 10}})
  end)
end

vk.test("vectors and structs", function()
  local kernel = vk.glsl [[
    struct Particle { vec3 pos; float mass; vec3 vel; };
    buffer P { Particle p[]; }; buffer V { vec3 v[]; };
    void main() { v[gl_GlobalInvocationID.x] += p[gl_GlobalInvocationID.x].pos; }]]
  local particles = A(kernel:type "p", {{pos = {1, 2, 3}, mass = 2, vel = {3, 4, 0}},
                                        {pos = {0, 0, 1}, mass = 5, vel = {0, 0, 2}}})
  is(vk.map("length(p.vel) * p.mass", {p = particles}), "f32", {2}, {10, 10})
  local pos = particles:field "pos"
  vk.map("p.pos + p.vel * dt", {p = particles, dt = 0.5}, {out = pos})
  close(particles:get(0), {pos = {2.5, 4, 3}, mass = 2, vel = {3, 4, 0}})
  local v = vk.buffer("vec3", 2)
  kernel(2, {p = particles, v = v})
  is(v * particles:field "mass", "vec3", {2}, {{5, 8, 6}, {0, 0, 10}})
  is(vk.reduce(pos, "sum"), "vec3", {1}, {{2.5, 4, 5}})
  is(vk.map("cross(v, vec3(0, 0, 1)).yx", {v = v}), "vec2", {2}, {{-2.5, 4}, {0, 0}})
  is(v:field "z":cast "i16", "i16", {2}, {3, 2})
  assert(vk.take(particles, A("u8", {1})):get(0).mass == 5 and vk.concat{particles, particles}:get(2).mass == 2)
  fails(function() vk.map("p.velocity", {p = particles}) end, "unknown field 'velocity'")
  fails(function() vk.map("p + 1", {p = particles}) end, "name a member")
end)

vk.test("a buffer that starts in the middle of an element", function()
  local bytes = vk.buffer("u8", 11)
  local x = bytes:slice(1, 8):view "f32"
  vk.map("i + 0.5", {}, {out = x})
  assert(x:sum() == 2 and bytes:get(0) == 0 and bytes:get(9) == 0)
end)

vk.test("an image is {height, width, channels}, with the values that a shader sees", function()
  local image = vk.image("rgba8", {2, 1}):write{0, 0.2, 0.4, 1, 1, 1, 1, 1}
  is(vk.reduce(image, "mean", {axis = {0, 1}}), "f32", {4}, {0.5, 0.6, 0.7, 1})
  assert(vk.map("1 - x", {x = image}, {out = image}) == image)
  close(image:read(), {1, 0.8, 0.6, 0, 0, 0, 0, 0})
  local heights = vk.image("r32f", {3, 2})
  vk.map("x", {x = grid(2, 3)}, {out = heights})
  is(heights * 2, "f32", {2, 3, 1}, {0, 2, 4, 6, 8, 10})
end)

vk.test("an expression looks elements up", function()
  local x = grid(2, 2)
  is(vk.map("a[i - 1] + a[i + 1]", {a = x}), "f32", {2, 2}, {1, 2, 4, 2})
  is(vk.map("a[k]", {a = x:permute(), k = A("i64", {1, -1, 4, 2 ^ 32 + 1})}), "f32", {4}, {2, 0, 0, 0})
  is(vk.map("a[i] + x", {a = vk.buffer("f32", 0), x = x}), "f32", {2, 2}, {0, 1, 2, 3})
  vk.map("a[3 - i]", {a = x}, {out = x})
  close(x, {{3, 2}, {1, 0}})
end)

vk.test("take and put", function()
  local x = grid(3, 2)
  is(vk.take(x, A("i32", {{-1, 0}}), {axis = 0}), "f32", {1, 2, 2}, {4, 5, 0, 1})
  is(vk.take(x:permute(), A("u16", {1, 3})), "f32", {2}, {2, 1})
  fails(function() vk.take(x, A("i32", {3}), {axis = 0}) end, "vk.take: the index 3 is out of range")
  fails(function() vk.put(x, A("i32", {-7}), 1) end, "vk.put: the index -7 is out of range")
  fails(function() vk.take(x, x) end, "indices must hold integers")
  assert(vk.put(x, A("u32", {2, 2, 0}), A("f32", {{1}, {2}, {3}}), {axis = 0}) == x)
  close(x, {{3, 3}, {2, 3}, {2, 2}})
  vk.put(x, A("u32", {1, 1}), 10, {axis = 1, op = "add"})
  vk.put(x, A("u32", {0, 0}), A("f32", {-1, 9}), {op = "min"})
  close(x, {{-1, 23}, {2, 23}, {2, 22}})
end)

vk.test("adding many floats at few positions gives the same bits each time", function()
  local n = 50021
  local values, slots = vk.random("f32", n, {seed = 1}), vk.map("i * 7 % 3", {}, {out = vk.buffer("u32", n)})
  local function add() return vk.put(vk.buffer("f32", 3), slots, values, {op = "add"}) end
  assert(add():bytes() == add():bytes())
  close(add():get(1), vk.map("s == 1 ? v : 0", {s = slots, v = values}):sum(), {rtol = 1e-5})
end)

vk.test("each of put's methods gives what a loop does", function()
  local combine = {set = function(_, b) return b end, add = function(a, b) return a + b end, max = math.max}
  -- Rows, slots and columns.
  for _, size in ipairs{{1, 4, 600}, {7, 3, 8}, {300, 40, 5}, {300, 2, 1}, {3000, 70, 3}, {1100, 70001, 1}, {1200, 900, 136}} do
    local count, length, width = unpack(size)
    local slots = vk.map("(i * i * 7 + i) % length", {length = length}, {out = vk.buffer("u32", count), type = "u32"})
    for _, case in ipairs{{"set", "u8"}, {"add", "f32"}, {"max", "i16"}} do
      local op, element = unpack(case)
      local values = vk.map("i * 13 % 31", {}, {out = vk.buffer(element, {count, width}), type = element})
      local target = vk.buffer(element, {length, width}):fill(20)
      local want, given = target:read(), values:read()
      for row, slot in ipairs(slots:read()) do
        for column = 1, width do
          local at = slot * width + column
          want[at] = combine[op](want[at], given[(row - 1) * width + column])
        end
      end
      is(vk.put(target, slots, values, {axis = 0, op = op}), element, {length, width}, want)
    end
  end
end)

vk.test("put reads values and indices that are its own target as they were before", function()
  for _, element in ipairs{"f32", "i16", "i32"} do
    for _, count in ipairs{200, 3000} do
      for _, op in ipairs{"set", "add", "max"} do
        local x = vk.map("(i * 7 + 1) % count", {count = count}, {out = vk.buffer(element, count), type = element})
        local slots = element == "f32" and x:cast "i32" or x
        local want = vk.put(x:clone(), slots:clone(), x:clone(), {op = op})
        close(vk.put(x, slots, x, {op = op}), want, {rtol = 0, atol = 0})
      end
    end
  end
end)

vk.test("many floats add up at their own scales, with infinities and NaN", function()
  local inf = math.huge
  local pairs_ = {{2 ^ 100, 2 ^ 99}, {-2 ^ -100, 2 ^ -102}, {inf, 1}, {1, -inf}, {inf, -inf}, {0 / 0, 1}, {65536, -65535}, {0, 0}}
  local values = (A("f32", pairs_) * vk.buffer("f32", {512, 1, 1}):fill(1)):reshape{-1}
  local slots = vk.map("i // 2 % 8", {}, {out = vk.buffer("u32", #values)})
  local sums = vk.put(vk.buffer("f32", 8), slots, values, {op = "add"}):read()
  assert(sums[1] == 3 * 2 ^ 108 and sums[2] == -3 * 2 ^ -93 and sums[3] == inf and sums[4] == -inf)
  assert(sums[5] ~= sums[5] and sums[6] ~= sums[6] and sums[7] == 512 and sums[8] == 0)
end)

vk.test("concat, topk, and the new axes and reductions", function()
  local x = A("i32", {{3, 1, 3}, {0, 5, 2}})
  is(vk.concat({x, A("f32", {{0.5}, {1.5}})}, {axis = -1}), "f32", {2, 4}, {3, 1, 3, 0.5, 0, 5, 2, 1.5})
  local values, positions = vk.topk(x, 2)
  is(values, "i32", {2, 2}, {3, 3, 5, 2})
  is(positions, "u32", {2, 2}, {0, 2, 1, 2})
  is(vk.sort(x, {axis = 0}), "i32", {2, 3}, {0, 1, 2, 3, 5, 3})
  is(vk.sort(x, {bits = 3}), "i32", {6}, {0, 1, 2, 3, 3, 5})
  fails(function() vk.sort(x, {bits = 2}) end, "has more bits than the option bits says")
  is(vk.scan(x, {axis = 1}), "i64", {2, 3}, {3, 4, 7, 0, 5, 7})
  is(vk.reduce(x, "prod", {axis = 1, keepdims = true}), "i64", {2, 1}, {9, 0})
  is(vk.reduce(x, "all", {axis = 1}), "u8", {2}, {1, 0})
  is(vk.reduce(A("f32", {1e6 + 1, 1e6 + 3}), "var"), "f32", {1}, {1})
  is(vk.matmul(A("f32", {1, 2}), A("f32", {3, 4})), "f32", {1}, {11})
  is(vk.matmul(A("bf16", {{1, 2}, {3, 4}}), A("f32", {1, 0.5})), "f32", {2}, {2, 5})
end)

vk.test("numbers without a seed are new at each submission", function()
  local x, y = vk.buffer("u32", 4), vk.buffer("u32", 4)
  local commands = vk.command_buffer{barriers = "manual"}:record(function()
    vk.random("u32", 4, {out = x})
    vk.random("u32", 4, {out = y, seed = 1})
  end)
  commands:submit()
  local unseeded, seeded = x:bytes(), y:bytes()
  commands:submit()
  assert(x:bytes() ~= unseeded and y:bytes() == seeded)
end)
