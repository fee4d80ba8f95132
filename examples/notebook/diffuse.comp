// One step of heat flow on a plate that wraps at its edges.
layout(r32f) readonly uniform image2D before;
layout(r32f) writeonly uniform image2D after;
layout(push_constant) uniform Step { float rate; };

float at(ivec2 p) { return imageLoad(before, (p + imageSize(before)) % imageSize(before)).r; }

void main() {
  ivec2 p = ivec2(gl_GlobalInvocationID.xy);
  float around = at(p + ivec2(1, 0)) + at(p - ivec2(1, 0)) + at(p + ivec2(0, 1)) + at(p - ivec2(0, 1));
  imageStore(after, p, vec4(mix(at(p), around / 4, rate)));
}
