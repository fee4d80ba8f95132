"""Each reader beside the format's usual Python library, on files that it wrote, and that library on our files."""

import cv2
import gguf
import imagecodecs
import numpy as np
import OpenEXR
import pytest
import tifffile
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image
from safetensors import safe_open

import vkscript

RANDOM = np.random.default_rng(5)
LIGHT = np.exp(RANDOM.normal(0, 2, (37, 70, 4))).repeat(2, axis=1).astype("f4")  # with runs, and no whole number of chunks


def same(got, want):
    assert_array_equal(np.asarray(got), want, strict=True)


def with_alpha(rgb, alpha):
    return np.dstack([rgb, np.full(rgb.shape[:2], alpha, rgb.dtype)])


def write_exr(path, channels, compression="ZIP", **header):
    header = {"compression": getattr(OpenEXR, compression + "_COMPRESSION"), "type": OpenEXR.scanlineimage, **header}
    OpenEXR.File(header, {name: np.ascontiguousarray(pixels) for name, pixels in channels.items()}).write(str(path))
    return path


def read_exr(path, name):
    return OpenEXR.File(str(path)).channels()[name].pixels


@pytest.mark.parametrize("code", ["f2", "f4"])
@pytest.mark.parametrize("compression", "NO RLE ZIPS ZIP PIZ PXR24 B44 B44A DWAA DWAB".split())
def test_exr_compressions(vk, tmp_path, compression, code):
    path = write_exr(tmp_path / "a.exr", {"RGBA": LIGHT.astype(code)}, compression)
    image = vk.load(path)
    assert np.asarray(image).dtype == code
    assert_allclose(image, read_exr(path, "RGBA"), rtol=0.01 if compression.startswith("DWA") else 0)
    path.write_bytes(path.read_bytes()[:-100])
    with pytest.raises(vkscript.Error):
        vk.load(path)


def test_exr_tiles_windows_and_channels(vk, tmp_path):
    tiles = OpenEXR.TileDescription()
    tiles.xSize, tiles.ySize = 32, 16
    window = (np.int32([-3, 5]), np.int32([136, 41]))
    for header in {"type": OpenEXR.tiledimage, "tiles": tiles}, {"dataWindow": window, "lineOrder": OpenEXR.DECREASING_Y}:
        same(vk.load(write_exr(tmp_path / "a.exr", {"RGB": LIGHT[..., :3]}, **header)), with_alpha(LIGHT[..., :3], 1))
    path = write_exr(tmp_path / "a.exr", {"depth.Z": LIGHT[..., 0], "mist": LIGHT[..., 1].astype("f2")})
    assert vk.peek(path).channels == ["depth.Z", "mist"]
    same(vk.load(path, channels="depth.Z", format="r32f"), LIGHT[..., 0])
    with pytest.raises(vkscript.Error, match="option 'channels'"):
        vk.load(path)


@pytest.mark.parametrize("code", ["f2", "f4"])
def test_saved_exr(vk, tmp_path, code):
    pixels = LIGHT.astype(code)
    pixels[0, 0] = [np.nan, np.inf, -1, 0]
    for name, array in {"RGBA": pixels, "RGB": pixels[..., :3], "Y": pixels[..., 0]}.items():
        vk.save(tmp_path / "a.exr", vk.array(array))
        same(read_exr(tmp_path / "a.exr", name), array)


def test_radiance(vk, tmp_path):
    path = str(tmp_path / "a.hdr")
    for rgb in LIGHT[..., :3], LIGHT[:, :5, :3]:  # narrow rows have no runs
        cv2.imwrite(path, rgb[..., ::-1])
        same(vk.load(path), with_alpha(cv2.imread(path, cv2.IMREAD_UNCHANGED)[..., ::-1], 1))
        vk.save(path, vk.array(rgb))
        assert (abs(cv2.imread(path, cv2.IMREAD_UNCHANGED)[..., ::-1] - rgb) <= rgb.max(2, keepdims=True) / 255).all()
    with pytest.raises(vkscript.Error, match="not negative"):
        vk.save(path, vk.array(-rgb))


@pytest.mark.parametrize("code", ["u1", "u2"])
@pytest.mark.parametrize(
    "options",
    [{"byteorder": ">"}, {"compression": "lzw", "predictor": True}, {"compression": "zlib", "tile": (16, 32)}, {"compression": "packbits"}],
)
def test_tiff(vk, tmp_path, code, options):
    path, top = tmp_path / "a.tif", np.iinfo(code).max
    pixels = RANDOM.integers(0, top, (21, 45, 4), code)
    tifffile.imwrite(path, pixels[..., :3], **options)
    same(vk.load(path), with_alpha(pixels[..., :3], top))
    tifffile.imwrite(path, pixels[..., 0], **options)
    same(vk.load(path, format=f"r{8 * pixels.itemsize}"), pixels[..., 0])
    tifffile.imwrite(path, pixels, extrasamples=["unassalpha"], **options)
    vk.save(path, vk.load(path))
    same(tifffile.imread(path), pixels)


@pytest.mark.parametrize("photometric", [0, 1])
def test_fax_tiff(vk, tmp_path, photometric):
    Image.fromarray(LIGHT[..., 0] > 1).save(tmp_path / "a.tif", compression="group4", tiffinfo={262: photometric})
    same(vk.load(tmp_path / "a.tif", format="r8"), np.asarray(Image.open(tmp_path / "a.tif").convert("L")))


def test_tiffs_that_would_be_misread(vk, tmp_path):
    path, stack = tmp_path / "a.tif", RANDOM.integers(0, 255, (3, 8, 9), "u1")
    for array, options, message in [
        (stack[0].astype("f4"), {}, "hold floats"),
        (stack[0].astype("i2"), {}, "unsigned integers"),
        (stack, {"photometric": "rgb", "planarconfig": "separate"}, "plane"),
        (stack[0], {"bigtiff": True}, "BigTIFF"),
        (stack, {"photometric": "minisblack"}, "3 pages"),
    ]:
        tifffile.imwrite(path, array, **options)
        with pytest.raises(vkscript.Error, match=message):
            vk.load(path)
    same(vk.load(path, page=2, format="r8"), stack[1])
    tifffile.imwrite(path, stack[0], extratags=[(274, "H", 1, 6)])
    same(vk.load(path, format="r8"), np.rot90(stack[0], -1))


@pytest.mark.parametrize("options", [{"subsampling": "411"}, {"subsampling": "440"}, {"outcolorspace": "RGB"}])
def test_jpeg(vk, tmp_path, options):
    path, ramp = tmp_path / "a.jpg", np.arange(50, dtype="u1")
    path.write_bytes(imagecodecs.jpeg8_encode(np.dstack(np.broadcast_arrays(ramp, ramp[:, None] * 2, np.uint8(90))), 95, **options))
    assert_allclose(np.asarray(vk.load(path))[..., :3].astype(int), np.asarray(Image.open(path)), atol=5)


def test_gguf(vk, tmp_path):
    path, weights = tmp_path / "a.gguf", RANDOM.normal(size=(3, 64)).astype("f4")
    writer = gguf.GGUFWriter(path, "toy")
    writer.add_uint64("seed", 2**64 - 1)
    writer.add_float32("scale", 0.5)
    writer.add_array("tokens", ["a", "é"])
    writer.add_tensor("plain", weights.astype("f2"))
    for kind in gguf.GGMLQuantizationType:
        numbers, size = gguf.GGML_QUANT_SIZES[kind]
        if numbers > 1 and kind.name != "Q8_1":  # which no file holds, and whose size ggml has changed
            blocks = gguf.quantize(weights, kind) if kind.name == "Q8_0" else RANDOM.integers(0, 255, (3, 2 * size), "u1")
            writer.add_tensor(kind.name.lower(), blocks, raw_dtype=kind)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()

    assert vk.metadata(path) == {"general.architecture": "toy", "seed": str(2**64 - 1), "scale": 0.5, "tokens": ["a", "é"]}
    loaded, info = vk.load(path), vk.peek(path)
    for tensor in gguf.GGUFReader(path).tensors:
        same(loaded[tensor.name], tensor.data)
        if tensor.name != "plain":
            assert (info[tensor.name].stored, info[tensor.name].stored_shape) == (tensor.name, list(tensor.shape[::-1]))
    decode = vk.glsl("""
        #extension GL_EXT_shader_explicit_arithmetic_types : require
        struct Block { float16_t d; int8_t q[32]; };
        buffer W { Block w[]; };
        buffer Y { float y[]; };
        void main() { uint i = gl_GlobalInvocationID.x; y[i] = float(w[i / 32].d) * float(w[i / 32].q[i % 32]); }""")
    y = vk.buffer("f32", weights.shape)
    decode(len(y), w=vk.load(path, names="q8_0", type=decode.type("w")).q8_0, y=y)
    same(y, gguf.dequantize(np.asarray(loaded.q8_0), gguf.GGMLQuantizationType.Q8_0))


def test_saved_safetensors(vk, tmp_path):
    pairs = LIGHT[0, :, :2]
    vk.save(tmp_path / "a.safetensors", {"z": vk.array(pairs)}, complex=True, metadata={"format": "np"})
    with safe_open(tmp_path / "a.safetensors", "np") as file:
        assert file.metadata() == {"format": "np"}
        same(file.get_tensor("z"), pairs[:, 0] + np.complex64(1j) * pairs[:, 1])
