"""What the reload rows share."""

import os
import random
import statistics
import time
from collections.abc import Callable
from pathlib import Path

EDITS = 21
PAUSE = 0.1  # seconds between saves, so that each one finds the program idle

SLANG = """RWStructuredBuffer<float> y;
[shader("compute")] [numthreads(256, 1, 1)]
void main(uint3 id : SV_DispatchThreadID, uniform float add) { y[id.x] = VALUE.0 + add; }
"""


def scratch(name: str) -> Path:
    return Path(os.environ["BENCH_SCRATCH"]) / name


def milliseconds_per_edit(path: Path, template: str, result: Callable[[], float]) -> float:
    """Saves template with a random number for VALUE, which no cache has seen, and times result() until it gives that."""
    times = []
    for value in random.sample(range(1, 1 << 23), 1 + EDITS):
        time.sleep(PAUSE)
        start = time.perf_counter()
        path.write_text(template.replace("VALUE", str(value)))
        got = result()
        times.append(time.perf_counter() - start)
        if got != value:
            raise ValueError(f"got {got} after saving {value}")
    return 1e3 * statistics.median(times[1:])
