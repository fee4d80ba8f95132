-- What HLSL must give through either compiler. `make test` runs this with glslang, and `make test-compilers` with Slang.
local t = require "support"
local test, same = t.test, t.same

local function hlsl(source, opts)
  opts = opts or {}
  opts.language = "hlsl"
  return vk.glsl(source, opts)
end

-- f, i and u hide a number from the compiler's folding. nan is made of bits, since a driver may turn x / x into 1.
local HEAD = [[
  RWStructuredBuffer<float> o; RWStructuredBuffer<uint> n; RWByteAddressBuffer b; cbuffer Z { int zero; };
  float f(float x) { return x + zero; } int i(int x) { return x + zero; } uint u(uint x) { return x + zero; }
  float nan() { return asfloat(u(0x7fc00000u)); }
  [numthreads(1, 1, 1)] void main() { uint w; int s; n[0] = u(5); b.Store(0, 5); ]]

local function evaluate(cases, head)
  local body, o = (head or "") .. HEAD, vk.buffer("f32", #cases)
  for index, case in ipairs(cases) do body = body .. ("o[%d] = %s;\n"):format(index - 1, case[1]) end
  hlsl(body .. "}")(1, {o = o, n = t.word(), b = vk.buffer("u32", 4), zero = 0})
  local wrong = {}
  for index, got in ipairs(o:read()) do
    local close = math.abs(got - cases[index][2]) < 1e-4
    if not close then wrong[#wrong + 1] = ("%s is %s, not %s"):format(cases[index][1], got, cases[index][2]) end
  end
  assert(#wrong == 0, table.concat(wrong, "; "))
end

test("intrinsics and operators follow HLSL's rules, not GLSL's", function()
  evaluate{
    {"mad(u(8), 3u, 1u)", 25}, {"mad(int2(i(-1), 2), int2(3, 4), int2(5, 6)).x", 2}, {"abs(u(4000000000u)) > 2100000000u", 1},
    {"fmod(f(-7.5), 2)", -1.5}, {"fmod(-7.5, 2.0)", -1.5}, {"fmod(float2(f(7.5), 1), -2).x", 1.5}, {"f(-7.5) % f(2)", -1.5},
    {"-7.5 % 2.0", -1.5}, {"i(-7) % 3", -1}, {"sign(f(-2.5)) / 2", 0}, {"ldexp(f(3), 2.0)", 12}, {"lit(f(0.5), 0.5, 2).z", 0.25},
    {"((float2x2)3)[0][1]", 3}, {"select(float2(f(1), -1) > 0, float2(1, 2), float2(3, 4)).y", 4},
    {"and(bool2(true, f(1) > 0), bool2(true, false)).y", 0}, {"or(bool2(false, f(1) > 0), bool2(false, false)).y", 1},
    {"(int2(i(7), 0) % i(-3)).x", 1}, {"(float2(f(7.5), 0) % f(-2)).x", 1.5}, {"(half)f(2049)", 2049}, {"(min16int)i(-3)", -3},
    {"min(2, nan())", 2}, {"saturate(nan())", 0}, {"round(f(2.5))", 2}, {"u(1) << u(33)", 2},
    {"(int2(i(-256), 0) >> int2(i(36), 0)).x", -16}, {"0xFFFFFFFF >> 28", 15}, {"4294967295 * f(1) > 0", 1},
    {"-2147483648 < i(0)", 1}, {"dot(int3(i(-2), 3, 4), int3(5, 6, -7))", -20}, {"dot(uint2(u(2), 3), uint2(4, 5))", 23},
  }
end)

test("a remainder of constants has the dividend's sign too, and may be an array's length", function()
  local o = vk.buffer("f32", 4)
  local k = hlsl [=[
    RWStructuredBuffer<float> o;
    static const float x = -7.5, y = 2;
    #if 5 % 2
    [numthreads(1, 1, 1)] void main() { int a = -7, b = 7; b %= -3; o[0] = a % 3;
      o[1] = b; o[2] = x % y; o[3] = 20u - 9u % 5u * 2u; }
    #endif]=]
  k(1, {o = o})
  same({o:read(), k.constants}, {{-1, 1, -1.5, 12}, {}})
  hlsl "RWStructuredBuffer<float> o; [numthreads(1, 1, 1)] void main() { float two[5 % 3] = {8, 9}; o[0] = two[1]; }"(1, {o = o})
  same(o:get(0), 9)
end)

test("beside such a length, a remainder of constant floats is right or an error", function()
  local function run(expression)
    local o = vk.array("f32", {-7.5})
    hlsl([[
      RWStructuredBuffer<float> o;
      #define WRAP(a, b) ((a) % (b))
      static const int N = WRAP(5, 3);
      [numthreads(1, 1, 1)] void main() { float two[N] = {8, 9}; o[0] = two[1] - 9 + (]] .. expression .. "); }")(1, {o = o})
    return o:get(0)
  end
  same({run "WRAP(o[0], 2.0)", run "int(o[0]) % 4", run "-7 % 3", run "fmod(-7.5, 2.0)"}, {-1.5, -3, -1, -1.5})
  for expression, right in pairs{["-7.5 % 2.0"] = -1.5, ["WRAP(7.5, 2)"] = 1.5, ["7.5 % 2 > 1.6 ? 1 : 2"] = 2} do
    local ok, got = pcall(run, expression)
    assert(ok and got == right or not ok and got:find "%% of constant floats", expression .. ": " .. got)
  end
end)

test("atomic operations and sizes follow them as well", function()
  evaluate{
    {"(b.InterlockedAdd(0, 1), b.Load(0))", 6}, {"(b.InterlockedCompareExchange(0, 6, 7, w), w + b.Load(0))", 13},
    {"(b.InterlockedCompareStore(0, 7, 9), b.Load(0))", 9}, {"(InterlockedCompareStore(n[0], 5, 8), n[0])", 8},
    {"(b.GetDimensions(w), w)", 16},
  }
end)

test("a prefix over a wave leaves out its own lane", function()
  if not vk.device().features.subgroup_arithmetic then return end
  evaluate{{"WavePrefixSum(f(3))", 0}, {"WavePrefixProduct(u(3))", 1}, {"WavePrefixCountBits(f(1) > 0)", 0}}
end)

test("* on matrices is by element, or an error", function()
  local head = [[
    #define TIMES(x, y) ((x) * (y))
    #define MUL mul
    typedef float2x2 mat2;
    struct Pair { mat2 m; };
    static const mat2 A = {1, 2, 3, 4}, B = A;
    static const Pair pair = {A};
    groupshared float2x2 unused[2 * 2];
    #define SQUARE (B * B)
    #define M float2x2(f(1), 2, 3, 4)
  ]]
  for _, product in ipairs{
    "M * M", "mul(float2x2(1, 0, 0, f(1)), M * M)", "mul(M, M) * 0 + M * M", "TIMES(M, M)",
    "A * B", "mat2(1, 2, 3, 4) * mat2(1, 2, 3, 4)", "SQUARE", "pair.m * pair.m",
  } do
    local ok, problem = pcall(evaluate, {{"(" .. product .. ")[1][0]", 9}}, head)
    assert(ok or problem:find "element by element", product .. ": " .. tostring(problem))
  end
  evaluate({
    {"2 * mul(M, M)[1][0]", 30}, {"mul(mul(A, M), B * 2)[0][0]", 74}, {"MUL(M, M)[1][0] * 2", 30}, {"mul(M, float2(1, 2)).y", 11},
    {"mul(int2(i(1), 2), int2(3, 4)) / 2", 5}, {"(2 * A)[1][0]", 6},
  }, head)
end)

test("a number that is cast to a struct fills all of it", function()
  evaluate({{"((Pair)2).b.y", 2}, {"((Pair)0).b.y", 0}, {"((Pair)f(3)).b.x", 3}}, "struct Pair { float a; int2 b; };\n")
end)

test("an integer is multiplied by a fraction before it is cut", function()
  evaluate({
    {"(s = i(7), s *= 0.5, s)", 3}, {"(s = i(7), s -= f(0.5) + 1, s)", 5}, {"(n[0] = 9, n[0] /= f(1.5), n[0])", 6},
    {"(size.wh = uint2(5, u(9)), size.wh *= 0.5, size.wh.y)", 4}, {"(s = 0, n[0] = 4, n[s++] += u(1), s)", 1},
  }, "struct Size { uint2 wh; }; static Size size;\n")
end)

test("msad4 gives the sums of Microsoft's example", function()
  local sums = "msad4(u(0xA100B2C3u), uint2(0xD7B0C372u, 0x4F57C2A3u), uint4(1, 2, 3, 4))"
  evaluate{{sums .. ".x", 153}, {sums .. ".y", 6}, {sums .. ".z", 92}, {sums .. ".w", 113}}
end)

test("a byte buffer's minimum and maximum of ints are signed, or an error", function()
  evaluate{{"(b.InterlockedMax(0, u(0xfffffff0u), w), b.Load(0) >> 28)", 15}, {"(b.InterlockedMin(0, 7, w), b.Load(0))", 7}}
  local ok, problem = pcall(evaluate, {
    {"(b.InterlockedMax(0, i(-3)), b.Load(0))", 5}, {"(b.InterlockedMin(0, -3, w), w + asint(b.Load(0)))", 2},
    {"(b.InterlockedMax(0, i(2), s), s * asint(b.Load(0)))", -6}, {"(b.InterlockedMin(0, u(-1), s), s + b.Load(0))", 4},
  })
  assert(ok or not problem:find ", not ", problem)
end)

test("a shader's own select and mad stay its own", function()
  local o = vk.buffer("f32", 1)
  hlsl [[
    RWStructuredBuffer<float> o;
    float select(float a, float b) { return a - b; }
    #define mad(a) (2 * (a))
    [numthreads(1, 1, 1)] void main() { o[0] = mad(select(5.0, 2.0)); }]](1, {o = o})
  same(o, {6})
end)

test("layouts and names are the same through both compilers", function()
  local k = hlsl [[
    struct Item { float a; float3 b; float2 c; float d[2]; bool e; half f; };
    RWStructuredBuffer<Item> items : register(u1);
    StructuredBuffer<float3> points : register(t1);
    AppendStructuredBuffer<uint> list : register(u2);
    cbuffer Params : register(b0) { float gain; float3 tint; bool on; };
    cbuffer Placed : register(b1) { float first : packoffset(c0); float3 second : packoffset(c1); };
    uniform float loose;
    [numthreads(1, 1, 1)] void main() {
      items[1].b = points[1] * tint + gain + loose + first + second;
      items[1].e = on;
      items[1].f = 2049;
      list.Append(7);
    }]]
  same({k.args.tint.offset, k.args.on.offset, k.args.second.offset, k.args.list.binding}, {4, 16, 16, 2})
  local items, list, count = vk.buffer(k:type "items", 2), vk.buffer("u32", 1), t.word()
  local points = vk.array(k:type "points", {{0, 0, 0}, {1, 2, 3}})
  k(1, {
    items = items, points = points, list = list, list_count = count, Params = {gain = 1, tint = {2, 2, 2}, on = true},
    loose = 10, first = 0, second = {0, 0, 0},
  })
  same({items.size, points.size, list:read(), count:read()}, {128, 32, {7}, {1}})
  local words = items:view "raw":slice(64, 64):view "f32":read()
  same({words[2], words[3], words[4], words[10], items:get(1).e}, {13, 15, 17, 2049, 1})
end)

test("an RWTexture2D<float4> takes any float format", function()
  local k = hlsl [[
    RWTexture2D<float4> from; RWTexture2D<float4> to;
    [numthreads(1, 1, 1)] void main() { to[uint2(0, 0)] = from[uint2(0, 0)].abgr; }]]
  for _, formats in ipairs{{"rgba8", "rgba16f"}, {"rgba32f", "rgba8"}, {"rgba16f", "rgba16f"}} do
    local to = vk.image(formats[2], {1, 1})
    k(1, {from = vk.image(formats[1], {1, 1}):fill{1, 1, 0, 0}, to = to})
    vk.assert_close(to, {0, 0, 1, 1})
  end
end)

test("either compiler's attribute declares an image's format", function()
  for _, attribute in ipairs{"[[spv::format_rgba8]]", '[[vk::image_format("rgba8")]]'} do
    local k = hlsl(attribute .. " RWTexture2D<float4> to; [numthreads(1, 1, 1)] void main() { to[uint2(0, 0)] = 1; }")
    same(k.args.to.type, "rgba8")
  end
  same(hlsl "RWBuffer<float4> to; [numthreads(1, 1, 1)] void main() { to[0] = 1; }".args.to.type, "rgba32f")
end)

test("the only kernel needs no name, and #pragma kernel gives one its macros", function()
  local o = t.word()
  hlsl "RWStructuredBuffer<uint> o; [numthreads(1, 1, 1)] void CSMain() { o[0] = 3; }"(1, {o = o})
  same(o, {3})
  local source = [[
    #pragma kernel Fast NAME=Fast STEP=10 QUICK
    #pragma kernel Slow NAME=Slow STEP=1
    RWStructuredBuffer<uint> o;
    [numthreads(1, 1, 1)] void NAME() {
      o[0] += STEP;
    #if QUICK
      o[0] += 100;
    #endif
    }]]
  for _, opts in ipairs{{entry = "Fast"}, {entry = "Slow"}, {entry = "Slow", defines = {STEP = 1000}}} do
    hlsl(source, opts)(1, {o = o})
  end
  same(o, {1114})
  t.refuses(function() vk.glsl(source, {language = "hlsl"}) end, "several entry points", "Fast, Slow")
end)

test("#pragma pack_matrix sets the order of a matrix's numbers", function()
  for rows, second in pairs{[true] = 1, [false] = 4} do
    local o = vk.buffer("f32", 1)
    hlsl([[
      #if ROWS
      #pragma pack_matrix(row_major)
      #endif
      cbuffer C { float4x4 m; }; RWStructuredBuffer<float> o;
      [numthreads(1, 1, 1)] void main() { o[0] = m[0][1]; }]], {defines = {ROWS = rows and 1 or 0}})(
      1, {o = o, C = vk.range("f32", 16)})
    same(o, {second})
  end
end)
