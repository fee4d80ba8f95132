#version 450
// Copies bytes between any offsets, or repeats a pattern. A group writes 512 blocks of 16 bytes.
layout(local_size_x = 128) in;
layout(binding = 0) writeonly buffer Destination { uvec4 dst[]; };
layout(binding = 0) buffer DestinationWords { uint words[]; };

#ifdef FILL
layout(push_constant) uniform Fill {
    uvec4 pattern;
    uint first, end; // the bytes of dst to write
};

uvec4 load(uint block) { return pattern; }
#else
layout(binding = 1) readonly buffer Source { uvec4 src[]; };
layout(push_constant) uniform Copy {
    uint first, end; // the bytes of dst to write
    int skew;        // byte i of dst comes from byte i + skew of src
    uint repeats;    // if not 0, src is a pattern that starts again after its last block
};

// Returns the bytes for a block of dst. Those that lie outside src are never written, so they may be anything.
uvec4 load(uint block) {
    int last = src.length() - 1, at = int(block) + (skew >> 4);
    if (repeats != 0) return src[block % uint(last + 1)];
    uvec4 low = src[clamp(at, 0, last)];
    if ((skew & 15) == 0) return low;
    uvec4 high = src[clamp(at + 1, 0, last)];
    if ((skew & 8) != 0) {
        low = uvec4(low.zw, high.xy);
        high.xy = high.zw;
    }
    if ((skew & 4) != 0) {
        low = uvec4(low.yzw, high.x);
        high.x = high.y;
    }
    uint bits = 8 * (skew & 3);
    return bits == 0 ? low : low >> bits | uvec4(low.yzw, high.x) << 32 - bits;
}
#endif

// Returns the bits of a word that lie before a byte.
uint maskBefore(uint byte, uint word) {
    int bytes = int(byte) - int(4 * word);
    return bytes <= 0 ? 0 : bytes >= 4 ? ~0u : (1u << 8 * bytes) - 1;
}

// Writes part of a block. Atomics leave the other bytes of a word alone, whoever is writing those.
void storeEdge(uint block, uvec4 value) {
    for (uint i = 0; i < 4; i++) {
        uint word = 4 * block + i, mask = maskBefore(end, word) & ~maskBefore(first, word);
        if (mask == 0) continue;
        atomicAnd(words[word], ~mask);
        atomicOr(words[word], value[i] & mask);
    }
}

void main() {
    uint start = gl_WorkGroupID.x * 512 + gl_LocalInvocationIndex;
    uvec4 values[4];
    for (uint i = 0; i < 4; i++) values[i] = load(start + 128 * i);
    for (uint i = 0; i < 4; i++) {
        uint block = start + 128 * i;
        if (16 * block >= first && 16 * block + 16 <= end) {
            dst[block] = values[i];
        } else if (16 * block < end) {
            storeEdge(block, values[i]);
        }
    }
}
