// Frustum culling, as a Direct3D engine has it.
struct Sphere { float3 centre; float radius; };

StructuredBuffer<Sphere> spheres : register(t0);
AppendStructuredBuffer<uint> visible : register(u0);
cbuffer Camera : register(b0) { float4 planes[6]; uint count; };

[numthreads(64, 1, 1)]
void CullCS(uint3 id : SV_DispatchThreadID) {
    if (id.x >= count) return;
    Sphere sphere = spheres[id.x];
    bool inside = true;
    [unroll] for (int i = 0; i < 6; i++) inside = inside && dot(planes[i], float4(sphere.centre, 1)) > -sphere.radius;
    if (inside) visible.Append(id.x);
}
