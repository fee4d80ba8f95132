#version 450
// Lays out a wide dispatch from an indirect size, as tileRule.tile does on the host.
layout(binding = 0) readonly buffer Given { uvec3 counts; };
layout(binding = 1) writeonly buffer Result { uvec3 last, bits, base, groups; };
layout(push_constant) uniform Rule { uint width, row, spread; };

uvec3 room, sides = uvec3(0);
uint left;

void grow(int axis, uint most) {
    uint by = min(min(most, left), room[axis] - sides[axis]);
    sides[axis] += by;
    left -= by;
}

void main() {
    uvec3 some = max(counts, 1), whole = uvec3(findMSB(some));
    room = uvec3(findMSB(some - 1) + 1);
    left = min(width, max(whole.x + whole.y + whole.z, spread) - spread);
    grow(0, row);
    grow(1, left - min(left / 2, room.z));
    grow(2, left);
    grow(1, left);
    grow(0, left);

    last = some - 1;
    bits = sides;
    base = uvec3(0);
    groups = ((some - 1) >> sides) + min(counts, 1); // 0 on an axis that has no threads
}
