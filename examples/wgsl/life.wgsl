// Conway's Life on a torus.
struct Grid { width: u32, height: u32 }

@group(0) @binding(0) var<uniform> grid: Grid;
@group(0) @binding(1) var<storage, read> cells: array<u32>;
@group(0) @binding(2) var<storage, read_write> next: array<u32>;

// Bit n is set if a cell is born, or survives, with n neighbours.
override BORN: u32 = 8;
override SURVIVES: u32 = 12;

fn alive(x: u32, y: u32) -> u32 { return cells[(y % grid.height) * grid.width + x % grid.width]; }

@compute @workgroup_size(8, 8)
fn step(@builtin(global_invocation_id) id: vec3u) {
    if id.x >= grid.width || id.y >= grid.height { return; }
    var around = 0u;
    for (var i = 0u; i < 9u; i++) {
        if i != 4u { around += alive(id.x + grid.width + i % 3u - 1u, id.y + grid.height + i / 3u - 1u); }
    }
    next[id.y * grid.width + id.x] = (select(BORN, SURVIVES, alive(id.x, id.y) == 1u) >> around) & 1u;
}
