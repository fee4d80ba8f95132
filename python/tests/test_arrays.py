import numpy as np
import pytest
from numpy.testing import assert_array_equal

import vkscript
from vkscript import _arrays

BODIES = """
struct Body { vec3 pos; float mass; mat3 spin; uint id; };
buffer B { Body bodies[]; };
buffer P { vec3 points[]; };
void main() { uint i = gl_GlobalInvocationID.x; points[i] = bodies[i].spin * bodies[i].pos + bodies[i].id; }
"""


@pytest.fixture(scope="module", params=["direct", "through a file"])
def vk(request):
    with pytest.MonkeyPatch.context() as patch:
        if request.param != "direct":
            offer = _arrays.Memory.offer
            patch.setattr(_arrays.Memory, "offer", lambda memory: (0, *offer(memory)[1:]))
        module = vkscript.open()
    with module:
        yield module


def same(got, want):
    assert_array_equal(np.asarray(got), want, strict=True)


@pytest.mark.parametrize("code", "i1 u1 i2 u2 i4 u4 i8 u8 f2 f4 f8".split())
def test_types_shapes_and_strides(vk, code):
    cube = np.arange(24).astype(code).reshape(2, 3, 4)
    for array in cube, cube.T, cube[:, ::-1, 1::2], cube[:0], cube[1, 1, 1, ...], np.broadcast_to(cube[0, 0], (5, 4)):
        same(vk.array(array), array)
    same(vk.array(cube.astype(">" + code)), cube)


def test_types_that_buffers_lack(vk):
    same(vk.array(np.array([True, False])), np.uint8([1, 0]))
    same(vk.array(np.complex64([1 + 2j])), np.float32([[1, 2]]))
    same(vk.array("bf16", [1.5]), np.float32([1.5]))
    with pytest.raises(TypeError, match="astype"):
        vk.array(np.array(["text"]))
    with pytest.raises(TypeError, match="mask"):
        vk.array(np.ma.array([1, 2], mask=[0, 1]))


def test_large_arrays_keep_every_byte(vk):
    array = np.random.default_rng(1).integers(0, 2**63, 3_000_001, np.uint64)
    buffer, out = vk.array(array, name="large"), np.zeros_like(array)
    assert buffer.numpy(out) is out and buffer.name == "large"
    same(out, array)


def test_numbers_convert_and_are_never_reinterpreted(vk):
    x = vk.array("f32", np.arange(4))
    same(x.write(np.array([7.0, 8.0]), 1), np.float32([0, 7, 8, 3]))
    vk.recorder().update(x, np.int8([-1]), 3)
    same(x.numpy(np.zeros(8)[::2]), np.float64([0, 7, 8, -1]))
    with pytest.raises(vkscript.Error, match="whole numbers"):
        vk.array("i32", np.array([1.5]))
    with pytest.raises(vkscript.Error):
        x.write(np.zeros(5))


def test_structs_go_by_field_names(vk):
    kernel = vk.glsl(BODIES)
    given = np.zeros(2, [("id", "i8"), ("spin", "f8", (3, 3)), ("pos", "f4", 3), ("mass", "f4")])
    given["id"], given["pos"], given["spin"] = [10, 20], [1, 2, 3], np.arange(9).reshape(3, 3)
    bodies, points = vk.array(kernel.type("bodies"), given), vk.buffer(kernel.type("points"), 2)
    kernel(2, bodies=bodies, points=points)
    same(points, np.float32([[34, 40, 46], [44, 50, 56]]))
    back = np.asarray(bodies)
    assert back.itemsize == kernel.type("bodies").size
    for name in given.dtype.names:
        assert_array_equal(back[name], given[name])
    same(vk.array(given), given)
    with pytest.raises(vkscript.Error, match="mass"):
        vk.array(kernel.type("bodies"), given[["id", "spin", "pos"]])


def test_images(vk):
    texels = np.arange(24, dtype="u1").reshape(2, 3, 4)
    image = vk.image("rgba8", (3, 2)).write(texels)
    same(image, texels)
    assert image._repr_png_().startswith(b"\x89PNG")
    same(vk.image("r32f", (3, 2)).write(np.ones((2, 3))), np.ones((2, 3), "f4"))
    for wrong in texels.reshape(3, 2, 4), np.ones((2, 3, 4)):
        with pytest.raises(vkscript.Error, match="rgba8 image 3x2 takes"):
            image.write(wrong)


def test_other_arguments_are_lists_and_never_lost_buffers(vk, saxpy):
    x = vk.buffer("f32", np.array([2, 1])).fill(np.float32(2))
    assert vk.assert_close(x, np.full((2, 1), 2.0))
    with pytest.raises(vkscript.Error, match=r"vk\.array\(a\)"):
        saxpy(2, x=x, y=np.zeros(2, "f4"), a=1, start=0)


def test_a_script_gets_buffers(vk, tmp_path):
    (tmp_path / "double.lua").write_text('return vk.map("x * k", {x = x, k = ...}), x.type')
    doubled, name = vk.run(tmp_path / "double.lua", 2, x=np.float32([1, 2]))
    same(doubled, np.float32([2, 4]))
    assert name == "f32"


def test_pytorch(vk):
    torch = pytest.importorskip("torch", reason="PyTorch is too large to install for every run")
    tensor = torch.arange(6.0, requires_grad=True).reshape(2, 3).T
    assert torch.equal(torch.from_dlpack(vk.array(tensor)), tensor)
    halves = vk.array(tensor.bfloat16())
    assert halves.type == "bf16" and torch.equal(torch.from_numpy(halves.numpy()), tensor)
    same(vk.array(torch.tensor([1 + 2j]).conj()), np.float32([[1, -2]]))


def test_operators_views_and_fusion(vk):
    a = np.arange(6, dtype="f4").reshape(2, 3)
    x = vk.array(a)
    same(-x * 2 + (a + x) ** 2 % 5 - 4 / vk.array(np.float32([1, 2, 4])), -a * 2 + (a + a) ** 2 % 5 - np.float32([4, 2, 1]))
    same(x.permute(), a.T)
    centred = vk.fuse(lambda x: x - vk.reduce(x, "max", axis=-1, keepdims=True))
    same(centred(x), a - a.max(-1, keepdims=True))
    x.permute().write(a.reshape(3, 2))
    same(x, a.reshape(3, 2).T)
