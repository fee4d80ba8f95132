-- Prints the device's time for a few typical kernels. Run it with no flag and with each check, and compare.
local n = vk.device().type == "cpu" and 256 or 2048

local function time(name, work) print(string.format("%-16s %10.1f us", name, vk.bench(work).median * 1e6)) end

local function report(name, source, size, args, check)
  local kernel = vk.glsl(source)
  time(name, function(cmd) cmd:dispatch(kernel, size, args) end)
  assert(check(), name .. " is wrong")
end

local x, y = vk.buffer("f32", n * n):fill(1), vk.buffer("f32", n * n)
local arrays = "readonly buffer X { float x[]; }; writeonly buffer Y { float y[]; };" ..
  "layout(push_constant) uniform P { uint n; };\n"
local args = {x = x, y = y, n = n}

report("elementwise", arrays .. [[
  layout(local_size_x = 256) in;
  void main() { uint i = gl_GlobalInvocationID.x; if (i < n * n) y[i] = sqrt(3 * x[i] + 1); }
]], n * n, args, function() return math.abs(y:get(7) - 2) < 1e-5 end)

report("stencil", arrays .. [[
  layout(local_size_x = 16, local_size_y = 16) in;
  void main() {
    uint i = gl_GlobalInvocationID.y * n + gl_GlobalInvocationID.x;
    if (i >= n && i < n * n - n) y[i] = x[i - n] + x[i - 1] + x[i + 1] + x[i + n] - x[i];
  }
]], {n, n}, args, function() return y:get(2 * n) == 3 end)

report("reduction", arrays .. [[
  layout(local_size_x = 256) in;
  shared float sums[256];
  void main() {
    uint t = gl_LocalInvocationID.x;
    sums[t] = x[gl_GlobalInvocationID.x];
    for (uint gap = 128; gap > 0; gap /= 2) { barrier(); if (t < gap) sums[t] += sums[t + gap]; }
    if (t == 0) y[gl_WorkGroupID.x] = sums[0];
  }
]], n * n, args, function() return y:get(1) == 256 end)

args.n = n / 2
report("tiled product", arrays .. [[
  layout(local_size_x = 16, local_size_y = 16) in;
  shared float a[16][16], b[16][16];
  void main() {
    uvec2 t = gl_LocalInvocationID.xy, at = gl_GlobalInvocationID.xy;
    float sum = 0;
    for (uint k = 0; k < n; k += 16) {
      a[t.y][t.x] = x[at.y * n + k + t.x];
      b[t.y][t.x] = x[(k + t.y) * n + at.x];
      barrier();
      for (uint j = 0; j < 16; j++) sum += a[t.y][j] * b[j][t.x];
      barrier();
    }
    y[at.y * n + at.x] = sum;
  }
]], {n / 2, n / 2}, args, function() return y:get(5) == n / 2 end)

report("two-tile product", arrays .. [[
  layout(local_size_x = 16, local_size_y = 16) in;
  shared float a[2][16][16], b[2][16][16];
  void main() {
    uvec2 t = gl_LocalInvocationID.xy, at = gl_GlobalInvocationID.xy;
    float sum = 0;
    for (uint k = 0; k < n; k += 16) {
      uint side = k / 16 % 2;
      a[side][t.y][t.x] = x[at.y * n + k + t.x];
      b[side][t.y][t.x] = x[(k + t.y) * n + at.x];
      barrier();
      for (uint j = 0; j < 16; j++) sum += a[side][t.y][j] * b[side][j][t.x];
    }
    y[at.y * n + at.x] = sum;
  }
]], {n / 2, n / 2}, args, function() return y:get(5) == n / 2 end)

report("4 × 4 product", "#extension GL_EXT_control_flow_attributes : require\n" .. arrays .. [=[
  #define FOR(i, count) [[unroll]] for (uint i = 0; i < count; i++)
  layout(local_size_x = 16, local_size_y = 16) in;
  shared float a[64][17], b[16][64];
  void main() {
    uvec2 t = gl_LocalInvocationID.xy, corner = gl_WorkGroupID.xy * 64;
    float sums[4][4];
    FOR(i, 4) FOR(j, 4) sums[i][j] = 0;
    for (uint k = 0; k < n; k += 16) {
      FOR(i, 4) a[16 * i + t.y][t.x] = x[(corner.y + 16 * i + t.y) * n + k + t.x];
      FOR(j, 4) b[t.y][16 * j + t.x] = x[(k + t.y) * n + corner.x + 16 * j + t.x];
      barrier();
      FOR(d, 16) {
        float column[4], row[4];
        FOR(i, 4) column[i] = a[16 * i + t.y][d], row[i] = b[d][16 * i + t.x];
        FOR(i, 4) FOR(j, 4) sums[i][j] += column[i] * row[j];
      }
      barrier();
    }
    FOR(i, 4) FOR(j, 4) y[(corner.y + 16 * i + t.y) * n + corner.x + 16 * j + t.x] = sums[i][j];
  }
]=], {n / 8, n / 8}, args, function() return y:get(5) == n / 2 end)

local a, keys = vk.random("f32", {n / 2, n / 2}, {seed = 1}), vk.random("u32", n * n / 4, {seed = 1})
local product, sorted = vk.matmul(a, a), vk.sort(keys)
time("vk.matmul", function() vk.matmul(a, a, {out = product}) end)
time("vk.sort", function() vk.sort(keys, {out = sorted}) end)
