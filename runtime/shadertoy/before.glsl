// What Shadertoy puts before a shader. rewrite.go gives some of the shader's words the prefix toy_, and a trace hides
// the variables that have it.
#extension GL_EXT_null_initializer : require
#extension GL_KHR_shader_subgroup_basic : require
#ifdef TOY_EXCHANGE_IN_QUAD
#extension GL_KHR_shader_subgroup_quad : require
#endif
#define HW_PERFORMANCE 1

layout(local_size_x = 64) in;

layout(binding = 0) uniform toy_Inputs {
  vec3 iResolution;
  float iTime, iTimeDelta, iFrameRate, iSampleRate;
  int iFrame;
  vec4 iMouse, iDate;
  float iChannelTime[4];
  vec3 iChannelResolution[4];
};
layout(binding = 1) uniform sampler2D iChannel0;
layout(binding = 2) uniform sampler2D iChannel1;
layout(binding = 3) uniform sampler2D iChannel2;
layout(binding = 4) uniform sampler2D iChannel3;
#ifdef TOY_BUFFER
layout(binding = 5, rgba32f) writeonly uniform image2D toy_target;
#else
layout(binding = 5, rgba8) writeonly uniform image2D toy_target;
#endif

// Four threads in a row shade 2 by 2 pixels, as a fragment shader's do. Those past the edge run too, for their neighbours' sake.
uint toy_thread = gl_LocalInvocationIndex;
ivec2 toy_pixel = ivec2(8u * gl_WorkGroupID.xy + 2u * uvec2(toy_thread / 4u % 4u, toy_thread / 16u) + uvec2(toy_thread % 2u, toy_thread / 2u % 2u));
vec4 toy_gl_FragCoord = vec4(vec2(toy_pixel) + 0.5, 0.5, 1.0);
bool toy_discarded = false;

// toy_neighbour returns the value of the thread beside this one, along x for 1 and along y for 2.
#ifdef TOY_EXCHANGE_IN_QUAD
vec4 toy_neighbour(vec4 value, uint axis) { return axis == 1u ? subgroupQuadSwapHorizontal(value) : subgroupQuadSwapVertical(value); }
#else
shared vec4 toy_exchanged[64];
void toy_wait() {
#ifdef TOY_EXCHANGE_IN_SUBGROUP
  subgroupBarrier();  // unlike barrier(), it is safe in a branch that only some pixels take
#else
  barrier();
#endif
}
vec4 toy_neighbour(vec4 value, uint axis) {
  toy_exchanged[toy_thread] = value;
  toy_wait();
  value = toy_exchanged[toy_thread ^ axis];
  toy_wait();
  return value;
}
#endif

vec4 toy_derivative(vec4 value, uint axis) {
  vec4 other = toy_neighbour(value, axis);
  return (toy_thread & axis) == 0u ? other - value : value - other;
}
#define TOY_DERIVATIVES(T, widened) \
  T toy_dFdx(T toy_v) { return T(toy_derivative(widened, 1u)); } \
  T toy_dFdy(T toy_v) { return T(toy_derivative(widened, 2u)); } \
  T toy_fwidth(T toy_v) { return abs(toy_dFdx(toy_v)) + abs(toy_dFdy(toy_v)); }
TOY_DERIVATIVES(float, vec4(toy_v))
TOY_DERIVATIVES(vec2, toy_v.xyxy)
TOY_DERIVATIVES(vec3, toy_v.xyzx)
TOY_DERIVATIVES(vec4, toy_v)

// A compute shader's own texture() always reads level 0.
float toy_level(sampler2D s, vec2 at) {
  if (textureQueryLevels(s) == 1) return 0.0;
  vec2 texel = at * vec2(textureSize(s, 0));
  return log2(max(max(length(toy_dFdx(texel)), length(toy_dFdy(texel))), 1e-20));
}
vec4 toy_texture(sampler2D s, vec2 toy_at, float toy_bias) { return textureLod(s, toy_at, toy_level(s, toy_at) + toy_bias); }
vec4 toy_texture(sampler2D s, vec2 toy_at) { return toy_texture(s, toy_at, 0.0); }

void toy_store(vec4 colour) {
  ivec2 size = imageSize(toy_target);
  if (toy_discarded || any(greaterThanEqual(toy_pixel, size))) return;
#ifdef TOY_BUFFER
  imageStore(toy_target, toy_pixel, colour);
#else
  imageStore(toy_target, ivec2(toy_pixel.x, size.y - 1 - toy_pixel.y), vec4(colour.rgb, 1.0));
#endif
}

// The shader's macros cannot touch these names, and after.glsl uses no others.
vec4 toy_colour = vec4(0.0);
vec2 toy_centre = toy_gl_FragCoord.xy;
