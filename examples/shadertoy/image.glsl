// Three tabs as Shadertoy has them. Run this in their folder, open the address that it prints, drag, and edit any file:
//
//   vkscript toy image.glsl --common common.glsl --buffer-a ink.glsl
//
// Add -o ink.gif for a film.
void mainImage(out vec4 fragColor, in vec2 fragCoord) {
  vec3 ink = texture(iChannel0, fragCoord / iResolution.xy).rgb;

  // The ink is lit as if it had a height.
  float height = 0.02 * iResolution.y * length(ink);
  vec3 normal = normalize(vec3(-dFdx(height), -dFdy(height), 1.0));
  float light = dot(normal, normalize(vec3(-0.4, 0.6, 0.7)));

  fragColor = vec4(vec3(0.03, 0.04, 0.09) + ink * (0.45 + 0.8 * light), 1.0);
}
