// Fits a curve to samples by gradient descent, with Slang's automatic differentiation.
import curve;

struct Samples {
    StructuredBuffer<float> values;
    float spacing;
}
ParameterBlock<Samples> samples;

// Each thread fits its own weights, from its own first guess.
[shader("compute")]
[numthreads(64, 1, 1)]
void fit(uint i : SV_DispatchThreadID, uniform RWStructuredBuffer<float3> weights, uniform float rate, uniform int steps) {
    if (i >= weights.getCount()) return;
    uint count = samples.values.getCount();
    float3 w = weights[i];
    for (int step = 0; step < steps; step++) {
        float3 gradient = 0;
        for (uint s = 0; s < count; s++) {
            float t = s * samples.spacing;
            var pair = diffPair(w);
            bwd_diff(decay)(pair, t, decay(w, t) - samples.values[s]);
            gradient += pair.d;
        }
        w -= rate * gradient / count;
    }
    weights[i] = w;
}
