"""Draws cases of the library from a seed, and times each beside the best of CuPy, PyTorch and torch.compile.

A case's call, types, shapes, axes and views are all drawn, so there is no list to tune to. Tune on some seeds, and
report on others. A ratio is our speed over the best peer's.
"""

import argparse
import random
from collections.abc import Callable
from dataclasses import dataclass

import contest
import report
import sweep_calls as calls
import sweep_chains as chains
from contest import Case, Team
from sweep_code import Code
from sweep_draft import Draft

Kind = Callable[[Draft], Code]

# How many of each 200 cases a kind gets.
CALLS: dict[Kind, int] = {
    calls.operator: 14, calls.map_: 8, calls.cast: 5, calls.copy: 5, calls.fill: 3, calls.transpose: 8, calls.reduce: 28,
    calls.scan: 9, calls.sort: 7, calls.argsort: 3, calls.topk: 5, calls.filter_: 5, calls.histogram: 4, calls.take: 6,
    calls.put: 6, calls.concat: 4, calls.random: 3, calls.range_: 1, calls.matmul: 30, calls.fft: 16,
}  # fmt: skip
CHAINS: dict[Kind, int] = {
    chains.elementwise: 5, chains.reduced: 4, chains.scanned: 1, chains.counted: 1, chains.taken: 1, chains.dot: 1,
    chains.distances: 2, chains.softmax: 3, chains.log_sum_exp: 1, chains.layer_norm: 2, chains.rms_norm: 2,
    chains.standardize: 1, chains.stencil: 2, chains.dense_layer: 3, chains.monte_carlo: 1,
}  # fmt: skip
PEERS = ["cupy", "cupy_fuse", "torch", "torch_native", "torch_compile", "wgpu", "slangpy"]


@dataclass
class Row:
    number: int
    kind: str
    target: str  # the group whose mean it counts in
    case: Case

    @property
    def ratio(self) -> float | None:
        return self.case.ratio("vkscript", PEERS)

    def cells(self) -> list[str]:
        best = min(PEERS, key=lambda peer: self.case.seconds(peer) or float("inf"))
        times = [report.microseconds(self.case.seconds(contender)) for contender in ("vkscript", best)]
        return [self.case.name, *times, best if self.case.seconds(best) else "-", report.ratio(self.ratio)]


def draw(seed: int, count: int, largest: float) -> list[Row]:
    deck = [kind for kind, share in (CALLS | CHAINS).items() for _ in range(share)]
    random.Random(seed).shuffle(deck)
    rows = []
    for number in range(count):
        kind, draft = deck[number % len(deck)], Draft(f"{seed} {number}", largest)
        name, fused = kind.__name__.rstrip("_"), kind in CHAINS
        case = draft.case(f"{number} {name}", kind(draft), fused)
        rows.append(Row(number, name, draft.target or ("fused" if fused else "library"), case))
    return rows


def summary(title: str, ratios: list[float | None]) -> list[str]:
    known = list(filter(None, ratios))
    figures = [contest.geometric_mean(known), min(known)] if known else [0, 0]
    cases = str(len(ratios)) if len(known) == len(ratios) else f"{len(known)} of {len(ratios)}"
    return [title, cases, *map(report.ratio, figures), str(sum(ratio < 1 for ratio in known))]


def print_report(rows: list[Row], options: argparse.Namespace) -> None:
    def means(groups: Callable[[Row], str]) -> list[list[str]]:
        return [summary(name, [row.ratio for row in rows if groups(row) == name]) for name in sorted(set(map(groups, rows)))]

    head = ["cases", "geometric mean", "least", "slower"]
    over_operators = [row.case.ratio("vkscript", ["torch"]) for row in rows if row.target == "fused"]
    report.print_table([["call", *head], *means(lambda row: row.kind)])
    report.print_table([["group", *head], *means(lambda row: row.target), summary("fused, over PyTorch's operators", over_operators)])
    worst = sorted(rows, key=lambda row: row.ratio or float("inf"))[: options.worst]
    report.print_table([["worst cases", "vkscript, us", "peer, us", "peer", "ratio"], *(row.cells() for row in worst)])


def main(arguments: list[str]) -> int:
    parser = contest.new_parser("sweep", __doc__)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--count", type=int, default=200, help="of cases (default: %(default)s)")
    parser.add_argument("--largest", type=float, default=1e8, metavar="ELEMENTS", help="about (default: %(default)g)")
    parser.add_argument("--only", metavar="LIST", help="numbers of cases, calls, or library and fused, with commas between")
    parser.add_argument("--worst", type=int, default=10, metavar="N", help="cases to print (default: %(default)s)")
    parser.add_argument("--no-cuda", action="store_true", help="beside wgpu-py and SlangPy, on the cases that they can do")
    parser.add_argument("--show", action="store_true", help="print the cases' sources, and run nothing")
    options = parser.parse_args(arguments)
    rows = draw(options.seed, options.count, options.largest)
    if options.only:
        rows = [row for row in rows if {str(row.number), row.kind, row.target} & set(options.only.split(","))]
    if options.no_cuda:
        rows = [row for row in rows if "wgpu" in row.case.sources]
    if not rows:
        parser.error("no case is left to run")
    if options.show:
        for row in rows:
            print(*(f"== {row.case.name}: {contender}\n{source}" for contender, source in row.case.sources.items()), sep="\n")
        return 0
    cores = options.cores
    peers = [
        Team("torch", ["torch_compile"], cores // 2),
        Team("cupy", ["cupy", "cupy_fuse"], cores // 2),
        Team("torch", ["torch", "torch_native"], cores // 8),
    ]
    if options.no_cuda:
        peers = [Team(library, [library], 1) for library in ("wgpu", "slangpy")]
    ours = Team("vkscript", ["vkscript"], cores // (2 if options.reuse_peers else 4))
    code = contest.run([row.case for row in rows], peers, ours, options)
    print_report(rows, options)
    return code
