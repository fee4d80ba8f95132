// From pixels to a plane that is 0 in the middle and 1 at the top edge.
vec2 plane(vec2 pixel, vec2 size) { return (2.0 * pixel - size) / size.y; }

// A flow with no sources or sinks, since each wave moves across its own direction.
vec2 flow(vec2 p, float time) {
  vec2 velocity = vec2(0.0);
  for (float k = 1.0; k <= 5.0; k++) {
    vec2 across = vec2(cos(2.4 * k), sin(2.4 * k));
    velocity += vec2(-across.y, across.x) * cos(dot(p, across) * (1.0 + 1.3 * k) + 0.3 * k * time) / k;
  }
  return velocity;
}
