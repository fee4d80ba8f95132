local t = require "support"
local test, same, refuses = t.test, t.same, t.refuses

local function slang(source, opts)
  opts = opts or {}
  opts.language = opts.language or "slang"
  return vk.glsl(source, opts)
end

test("arguments go by the names in the source", function()
  local k, o, extra = vk.kernel("shaders/scene.slang", {entry = "step", defines = {BIAS = 100}}), vk.buffer("f32", 8), t.word()
  local light = {gain = 3, table = vk.array("f32", {4})}
  k(1, {
    result = o, a = 1, scale = 2, wide = {{1, 2, 3}, {4, 5, 6}}, idle = o,
    material = {albedo = {0, 7, 0}, on = true, weights = {8, 9}, extra = extra, light = light}, sun = light,
    camera = {view = {{1, 2}, {3, 4}}},
  })
  same({o:read(), extra:read()}, {{102, 2, 6, 7, 9, 12, 12, 3}, {1}})
  refuses(function() k(1, {material = {albdeo = 1}}) end, "material.albdeo", "did you mean 'material.albedo'")
  refuses(function() k(1, {result = o}) end, "missing argument")
end)

test("each entry point has its own parameters and constants", function()
  local k, o = vk.kernel("shaders/scene.slang", {entry = "fill", constants = {COUNT = 3}, local_size = 2}), vk.buffer("u32", 2)
  k(1, {result = o})
  same({o:read(), k.constants, k.local_size}, {{3, 3}, {COUNT = 3}, {2, 1, 1}})
  refuses(function() vk.kernel "shaders/scene.slang" end, "several entry points", "step", "fill")
  refuses(function() k:with{entry = "flil"} end, "no function 'flil'", "fill")
end)

test("a lone function needs no attribute", function()
  local y = vk.buffer("u32", 1000)
  slang "RWStructuredBuffer<uint> y; void main(uint i : SV_DispatchThreadID) { y[i] = mad(i, 2u, 1u); }"(#y, {y = y})
  same(y, t.list(#y, function(i) return 2 * i + 1 end))
end)

test("a byte buffer takes words, whatever is stored in it", function()
  local b = vk.buffer("u32", 2)
  slang "RWByteAddressBuffer b; [numthreads(1, 1, 1)] void main() { b.Store(0, 1.0); b.Store(4, 7); }"(1, {b = b})
  same(b, {0x3f800000, 7})
end)

test("errors give the file and line", function()
  local _, message = pcall(vk.kernel, "shaders/scene.slang", {entry = "fill", defines = {BROKEN = true}})
  assert(message:find "languages/shaders/math/twice%-over%.slang:3: undefined identifier 'oops'", message)
  refuses(function() slang "import gone; void main() {}" end, "gone")
  refuses(function() vk.glsl("void blur() {}", {language = "slang"}) end, "no function 'main'")
end)

test("packing = 'd3d' leaves no gaps in a structured buffer", function()
  for _, language in ipairs{"slang", "hlsl"} do
    local k = slang([[
      struct Vertex { float3 position; float2 uv; };
      StructuredBuffer<float3> points; RWStructuredBuffer<Vertex> vertices;
      [numthreads(2, 1, 1)] void main(uint i : SV_GroupIndex) { vertices[i].position = points[i]; vertices[i].uv = 9; }]],
      {language = language, packing = "d3d"})
    local vertices = vk.buffer("f32", 10)
    k(1, {points = vk.array("f32", {1, 2, 3, 4, 5, 6}), vertices = vertices})
    same(vertices, {1, 2, 3, 9, 9, 4, 5, 6, 9, 9})
  end
end)

test("HLSL may be today's, or use what only glslang takes", function()
  local o, count = vk.buffer("u32", 1), t.word(5)
  slang([[
    RWByteAddressBuffer o; RWByteAddressBuffer unused;
    [numthreads(1, 1, 1)] void main() { o.Store<uint>(0, o.Load<uint>(0) + 3); }]], {language = "hlsl"})(1, {o = o, unused = o})
  slang("RWStructuredBuffer<uint> o; [numthreads(1, 1, 1)] void main() { o[0] += o.IncrementCounter(); }", {language = "hlsl"})(
    1, {o = o, o_count = count})
  same({o:read(), count:read()}, {{8}, {6}})
end)

test("an unused byte buffer may be given, wherever it is declared", function()
  local o = t.word()
  local source = [[
    struct Mesh { ByteAddressBuffer indices; uint count; };
    ParameterBlock<Mesh> mesh;
    RWByteAddressBuffer o; ByteAddressBuffer idle; ByteAddressBuffer several[2]; RWByteAddressBuffer elsewhere;
    void clear(RWByteAddressBuffer words) { words.Store(0, 0); }
    void spare() { clear(elsewhere); }
    [numthreads(1, 1, 1)] void main(uniform RWByteAddressBuffer parameter) { o.Store(0, mesh.count); }]]
  for count, opts in ipairs{{}, {entry = "main"}} do
    local k = slang(source, opts)
    k(1, {o = o, mesh = {indices = o, count = count}, idle = o, several = {o, o}, elsewhere = o, parameter = o})
    same(o, {count})
    k(1, {o = o, mesh = {count = 7}})
    same(o, {7})
  end
end)

test("msad4 is mended, and HLSL has a byte buffer's signed maximum", function()
  local o = vk.buffer("u32", 4)
  slang [[RWStructuredBuffer<uint4> o;
    void main() { o[0] = msad4(0xA100B2C3u, uint2(0xD7B0C372u, 0x4F57C2A3u), uint4(1, 2, 3, 4)); }]](1, {o = o})
  same(o, {153, 6, 92, 113})
  slang("RWByteAddressBuffer o; [numthreads(1, 1, 1)] void main() { o.InterlockedMax(0, -1); o.InterlockedMin(4, -1); }",
    {language = "hlsl"})(1, {o = o})
  same(o:view "i32", {153, -1, 92, 113})
end)

test("beside today's HLSL, a method may change its struct and a vector may be cut short", function()
  local o = vk.array("f32", {1, 2, 3, 4})
  slang([[
    struct Counter {
      float n;
      float peek() { return n; }
      float next() { n += 1; return n; }
      float twice() {
        next();
        return next();
      }
    };
    static const Counter ten = {10};
    RWByteAddressBuffer o;
    [numthreads(1, 1, 1)] void main() {
      float2 two = o.Load<float4>(0);
      float one = two;
      Counter counter = {two.y};
      o.Store<float3>(0, float3(counter.twice(), counter.n + ten.peek(), one));
    }]], {language = "hlsl"})(1, {o = o:view "u32"})
  same(o, {4, 14, 1, 4})
  refuses(function() slang("template <typename T> T f(T x) { return x; }", {language = "hlsl"}) end, "has no templates")
end)

test("constants set extern constants, and entry takes generic arguments", function()
  local o = vk.buffer("f32", 1)
  local k = slang([=[
    import shaders.math.gain;
    extern static const int SHIFT;
    extern static const bool ON = false;
    [vk::constant_id(0)] const uint BASE = 100;
    RWStructuredBuffer<float> o;
    [numthreads(1, 1, 1)] void fill<let N : int>() { o[0] = ON ? N * GAIN + SHIFT + BASE : 0; }]=],
    {entry = "fill<4>", constants = {SHIFT = -1, GAIN = 0.5, ON = true}})
  k(1, {o = o})
  same({o:get(0), k.constants}, {101, {SHIFT = -1, GAIN = 0.5, ON = true, BASE = 100}})
  k:with{constants = {GAIN = 2, BASE = 0}}(1, {o = o})
  same(o, {7})
  refuses(function() k:with{constants = {SHIFT = 0.5}} end, "SHIFT", "whole")
end)

test("a file may hold other stages too, and import glsl", function()
  local o = vk.buffer("f32", 1)
  slang [[
    import glsl;
    RWStructuredBuffer<float> o;
    [shader("vertex")] float4 corner(uint id : SV_VertexID) : SV_Position { return id; }
    [shader("compute")] [numthreads(1, 1, 1)] void fill() { o[0] = mod(-1.0, 3.0); }]](1, {o = o})
  same(o, {2})
end)

test("an array of structs that hold resources takes a list of tables", function()
  local o, one, two = vk.buffer("f32", 1), vk.array("f32", {1}), vk.array("f32", {2})
  local k = slang [[
    struct Layer { StructuredBuffer<float> w; float bias; };
    struct Net { Layer layers[2]; float gain; };
    ParameterBlock<Net> net;
    Layer loose[2];
    [numthreads(1, 1, 1)] void main(uniform RWStructuredBuffer<float> o, uniform Layer given[2]) {
      o[0] = (net.layers[0].w[0] + net.layers[1].w[0] * net.layers[1].bias) * net.gain + loose[1].w[0] * loose[0].bias;
      o[0] += given[1].w[0] * given[1].bias;
    }]]
  local layers = {{w = one, bias = 1000}, {w = two, bias = 10}}
  local function with(list)
    return function() k(1, {o = o, net = {layers = list, gain = 2}, loose = layers, given = layers}) end
  end
  with(layers)()
  same(o, {2062})
  for problem, list in pairs{
    ["expected a list of 2"] = {layers[1]}, ["[2]: missing member 'bias'"] = {layers[1], {w = one}},
    ["expected 2 of 'net.layers.w'"] = {layers[1], {bias = 1}}, ["did you mean 'bias'"] = {layers[1], {w = one, bais = 1}},
    ["expected a table"] = {one, two},
  } do
    local ok, message = pcall(with(list))
    assert(not ok and message:find(problem, 1, true), message)
  end
end)
