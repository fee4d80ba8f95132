import signal

import pytest

import vkscript

# A job that a shell starts in the background ignores Ctrl-C, so the tests of it would never end.
signal.signal(signal.SIGINT, signal.default_int_handler)

SAXPY = """
buffer X { float x[]; };
buffer Y { float y[]; };
layout(push_constant) uniform P { float a; uint start; };
void main() { uint i = gl_GlobalInvocationID.x + start; if (i < y.length()) y[i] += a * x[i]; }
"""


@pytest.fixture(scope="session")
def vk():
    with vkscript.open() as module:
        yield module


@pytest.fixture
def saxpy(vk):
    return vk.glsl(SAXPY)
