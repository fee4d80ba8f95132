struct Inner { turns: array<mat2x2f, 2> }
struct Params { a: f32, m: mat2x2f, @align(16) inner: Inner, unread: f32 }
struct List { length: u32, items: array<u32> }
struct State { steps: u32, at: vec2f }
struct Push { offset: f32 }

@group(0) @binding(0) var<storage, read_write> result: array<f32>;
@group(0) @binding(1) var<uniform> params: Params;
@group(0) @binding(2) var<uniform> scale: f32;
@group(0) @binding(3) var<uniform> turn: mat2x2f;
@group(1) @binding(0) var<storage, read_write> list: List;
@group(1) @binding(1) var<storage, read_write> state: State;
@group(1) @binding(2) var<storage> idle: array<f32>;
var<immediate> push: Push;

override WIDTH: u32 = 1;
@id(7) override GAIN: f32 = 1.5;
override ON = true;
override SPARE = 3;

@compute @workgroup_size(1)
fn step() {
    result[0] = params.a;
    result[1] = params.m[1][0];
    result[2] = params.inner.turns[1][1][1];
    result[3] = scale;
    result[4] = turn[0][1];
    result[5] = push.offset + GAIN;
    list.items[list.length - 1] = arrayLength(&list.items);
    state.steps++;
}

@compute @workgroup_size(WIDTH)
fn fill(@builtin(local_invocation_index) i: u32) { result[i] = select(-GAIN, GAIN, ON); }
