// HLSL arrives inlined and optimized, and may declare its ids as signed.
RWStructuredBuffer<float> y : register(u0);
ByteAddressBuffer raw : register(t1);
RWTexture2D<float4> img : register(u2);

[numthreads(8, 8, 1)]
void main(int3 id : SV_DispatchThreadID) {
  for (int k = 0; y[k] > 0; k++) y[id.x] += raw.Load(4 * k);
  img[id.xy] = y[id.y];
}
