"""Writes this folder's fixtures with each format's usual library, and cjpeg. Run it here; the tests only read the files."""

import json
import struct
import subprocess
from typing import Any

import cv2
import gguf
import ml_dtypes
import numpy as np
import OpenEXR
import tifffile
from numpy.lib import format as npy
from PIL import Image
from safetensors.numpy import save_file

CODES = ["i1", "u1", "i2", "u2", "i4", "u4", "i8", "u8", "f2", "f4", "f8"]


def write_arrays() -> None:
    """Every array counts up from 0 in row-major order."""
    cube = np.arange(24).reshape(2, 3, 4)
    for major in (1, 2, 3):
        with open(f"version{major}.npy", "wb") as file:
            npy.write_array(file, cube.astype("<f4"), version=(major, 0))
    np.save("objects.npy", np.array([{}, 1], dtype=object))

    typed: dict[str, Any] = {}
    for code in CODES:
        typed[f"little_{code}"] = cube.astype("<" + code)
        typed[f"big_fortran_{code}"] = np.asfortranarray(cube.astype(">" + code))
    np.savez_compressed("types.npz", **typed)

    pairs = np.arange(12, dtype="f4").view("c8").reshape(2, 3)
    np.savez(
        "odd.npz",
        scalar=np.float64(0),
        empty=np.zeros((0, 3), "i4"),
        empty_fortran=np.zeros((2, 0, 3), "i4", order="F"),
        flags=np.array([False, True]),
        complex64=np.asfortranarray(pairs.astype(">c8")),
        complex128=np.asfortranarray(pairs.astype("c16")),
        text=np.array(["a"]),
        dates=np.array(["2024-01-02"], "M8[D]"),
        records=np.zeros(2, [("x", "f4"), ("é, (y)", "i2", (2,))]),
    )
    save_file(
        {"weight": cube.astype("f2"), "bias": np.arange(3, dtype="i8"), "flags": np.array([False, True]),
         "scalar": np.array(0, "f4"), "empty": np.zeros((0, 3), "f4")},
        "model.safetensors",
        metadata={"format": "np"},
    )


def write_float8s() -> None:
    """The header is written here, since safetensors takes these types only from PyTorch."""
    names = {"e4m3": "e4m3fn", "e5m2": "e5m2", "e4m3fnuz": "e4m3fnuz", "e5m2fnuz": "e5m2fnuz", "e8m0": "e8m0fnu"}
    header, data = {}, b""
    for name, numpy_name in names.items():
        codes = np.arange(256, dtype="u1").view(getattr(ml_dtypes, "float8_" + numpy_name))
        for key, dtype, array in (f"f8_{name}", f"F8_{name.upper()}", codes), (f"f8_{name}.value", "F32", codes.astype("f4")):
            header[key] = {"dtype": dtype, "shape": [256], "data_offsets": [len(data), len(data) + array.nbytes]}
            data += array.tobytes()
    text = json.dumps(header).encode()
    with open("float8.safetensors", "wb") as file:
        file.write(struct.pack("<Q", len(text)) + text + data)


def write_pictures() -> None:
    Image.fromarray(np.array([[0, 128]], "u1")).save("grey.png")
    Image.fromarray(np.array([[1, 65534]], "u2")).save("grey16.png")
    Image.fromarray(np.array([[False, True]])).save("bits.png")
    Image.fromarray(np.array([[[200, 0], [100, 3]]], "u1")).save("grey_alpha.png")
    Image.fromarray(np.array([[[255, 128, 7, 0], [9, 8, 7, 1]]], "u1")).save("alpha.png")
    Image.fromarray(np.array([[[255, 128, 7], [9, 8, 7]]], "u1")).save("colour_key.png", transparency=(9, 8, 7))
    palette = Image.frombytes("P", (2, 1), bytes([0, 1]))
    palette.putpalette([255, 128, 7, 9, 8, 7])
    palette.save("palette.png", transparency=bytes([0, 1]))
    Image.new("CMYK", (1, 1), (10, 100, 200, 77)).save("cmyk.jpg", quality=100)  # as RGB, (171, 108, 38)

    # Upright, the quarters are red and green above blue and white.
    quarters = np.array([[[255, 0, 0], [0, 255, 0]], [[0, 0, 255], [255, 255, 255]]], "u1")
    upright = Image.fromarray(quarters.repeat(8, axis=0).repeat(16, axis=1))
    turn = Image.Transpose
    stored_as = [None, turn.FLIP_LEFT_RIGHT, turn.ROTATE_180, turn.FLIP_TOP_BOTTOM,
                 turn.TRANSPOSE, turn.ROTATE_90, turn.TRANSVERSE, turn.ROTATE_270]
    for tag, method in enumerate(stored_as, start=1):
        exif = Image.Exif()
        exif.endian = "<>"[tag % 2]
        exif[0x112] = tag
        stored = upright if method is None else upright.transpose(method)
        stored.save(f"orientation{tag}.jpg", exif=exif, quality=95, subsampling=0, optimize=True, progressive=tag > 6)


def write_small_files() -> None:
    """Seeds for the fuzzers. python/tests/test_formats.py compares these formats with their libraries."""
    ramp = np.arange(60, dtype="f4").reshape(2, 10, 3) // 12
    OpenEXR.File({"type": OpenEXR.scanlineimage}, {"RGB": ramp}).write("ramp.exr")
    cv2.imwrite("ramp.hdr", ramp)
    tifffile.imwrite("ramp.tif", ramp.astype("u1"), compression="lzw")
    writer = gguf.GGUFWriter("model.gguf", "toy")
    writer.add_array("tokens", ["a", "b"])
    writer.add_tensor("w", gguf.quantize(np.ones(512, "f4"), gguf.GGMLQuantizationType.Q8_0), raw_dtype=gguf.GGMLQuantizationType.Q8_0)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()
    quarters = b"P6 32 16 255\n" + Image.open("orientation1.jpg").tobytes()
    subprocess.run(["cjpeg", "-sample", "2x2,2x1,1x1", "-quality", "95", "-optimize", "-outfile", "chroma.jpg"], input=quarters, check=True)


write_arrays()
write_float8s()
write_pictures()
write_small_files()
