// Returns the direction through the centre of a cube's texel; p.z is the face.
vec3 direction_of(ivec3 p, int side) {
    vec2 t = (vec2(p.xy) + 0.5) / side * 2 - 1;
    vec3 faces[6] = {
        vec3(1, -t.y, -t.x), vec3(-1, -t.y, t.x), vec3(t.x, 1, t.y), vec3(t.x, -1, -t.y), vec3(t.x, -t.y, 1), vec3(-t.x, -t.y, -1),
    };
    return normalize(faces[p.z]);
}
