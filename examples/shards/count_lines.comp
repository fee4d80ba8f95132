// Counts the line breaks in a text, with one atomic addition for each subgroup.
layout(local_size_x = 256) in;

readonly buffer Text { uint8_t text[]; };
buffer Count { uint lines; };

void main() {
    uint at = gl_GlobalInvocationID.x;
    uint found = subgroupAdd(uint(at < text.length() && uint(text[at]) == 10));
    if (subgroupElect() && found > 0) atomicAdd(lines, found);
}
