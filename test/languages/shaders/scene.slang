import math.twice_over;

#ifndef BIAS
#define BIAS 0
#endif

struct Light { float gain; StructuredBuffer<float> table; }
struct Material { float3 albedo; bool on; float weights[2]; RWStructuredBuffer<uint> extra; Light light; }
struct Camera { float2x2 view; }

ParameterBlock<Material> material;
ConstantBuffer<Camera> camera;
uniform Light sun;
uniform float scale;
uniform float2x3 wide;
StructuredBuffer<float> idle;
[vk::constant_id(0)] const uint COUNT = 1;

// Also the name of a built-in function.
[shader("compute")]
[numthreads(1, 1, 1)]
void step(uniform RWStructuredBuffer<float> result, uniform float a) {
    result[0] = twice(a) + BIAS;
    result[1] = scale;
    result[2] = wide[1][2];
    result[3] = material.albedo.y;
    result[4] = material.weights[1];
    result[5] = material.light.gain * material.light.table[0];
    result[6] = sun.gain * sun.table[0];
    result[7] = camera.view[1][0];
    material.extra[0] = material.on ? 1 : 0;
}

[shader("compute")]
[numthreads(1, 1, 1)]
void fill(uint i : SV_GroupIndex, uniform RWStructuredBuffer<uint> result) { result[i] = COUNT; }
