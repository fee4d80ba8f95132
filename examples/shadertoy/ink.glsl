// Buffer A: ink that the flow carries along. iChannel0 is this buffer's previous frame.
void mainImage(out vec4 fragColor, in vec2 fragCoord) {
  vec2 size = iResolution.xy, p = plane(fragCoord, size);
  vec2 upstream = fragCoord - 0.25 * size.y * min(iTimeDelta, 0.05) * flow(p, iTime);
  vec3 ink = texture(iChannel0, upstream / size).rgb * exp(-0.25 * iTimeDelta);

  for (float k = 0.0; k < 3.0; k++) {
    vec2 nozzle = vec2(1.1 * sin(0.7 * iTime + 2.1 * k), 0.6 * cos(0.9 * iTime + 4.0 * k));
    vec3 colour = 0.55 + 0.45 * cos(2.1 * k + vec3(0.0, 1.3, 2.9));
    ink = mix(colour, ink, smoothstep(0.04, 0.17, distance(p, nozzle)));
  }
  if (iMouse.z > 0.0) ink = mix(vec3(1.0), ink, smoothstep(0.02, 0.12, distance(p, plane(iMouse.xy, size))));
  fragColor = vec4(ink, 1.0);
}
