// A module: the curve that fit.slang imports. Slang derives its gradient.
module curve;

[Differentiable]
public float decay(float3 weights, no_diff float t) { return weights.x * exp(-weights.y * t) + weights.z; }
