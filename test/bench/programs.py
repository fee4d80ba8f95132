"""Times whole programs: written plainly beside eager PyTorch, and fused and recorded beside compiled PyTorch in a CUDA graph.

programs.lua and programs_torch.py hold them. A call starts a program afresh and takes some steps, and a figure is the
call's time over their number. Each result is checked against PyTorch's.
"""

from dataclasses import dataclass

import contest
import report
from contest import Case, Team
from sweep_code import table


@dataclass(frozen=True)
class Program:
    name: str
    what: str
    steps: int
    tolerance: float
    size: dict[str, int]
    small: dict[str, int]  # for a device that is no GPU

    def case(self, small: bool) -> Case:
        size = self.small if small else self.size
        lua = f'return require "programs".prepare("{self.name}", {table(**size)}, {self.steps}, "FORM")\n'
        python = "from programs_torch import prepare\ninputs = list\n"
        python += f'call = prepare(data, "{self.name}", {size}, {self.steps}, "FORM")\n'
        templates = {"plain": lua, "recorded": lua, "eager": python, "graph": python}
        sources = {form: template.replace("FORM", form) for form, template in templates.items()}
        return Case(self.what.format(**size), sources, self.tolerance)


DECODER = {
    "vocab_size": 128256, "hidden_size": 2048, "intermediate_size": 8192, "num_hidden_layers": 16,
    "num_attention_heads": 32, "num_key_value_heads": 8, "context": 512,
}  # fmt: skip
SMALL_DECODER = DECODER | {"vocab_size": 500, "hidden_size": 128, "intermediate_size": 256, "num_hidden_layers": 2, "context": 32}
PROGRAMS = [
    Program("decoder", "a token of a bf16 decoder, {num_hidden_layers} layers of {hidden_size}", 8, 0.1, DECODER, SMALL_DECODER),
    Program("poisson", "conjugate gradients on {side}^2", 50, 0.01, {"side": 256}, {"side": 32}),
    Program("poisson", "conjugate gradients on {side}^2", 50, 0.01, {"side": 2048}, {"side": 100}),
    Program("kmeans", "k-means, {points} points of {width} into {k}", 5, 0.01,
            {"points": 10**6, "width": 32, "k": 64}, {"points": 5000, "width": 8, "k": 6}),
    Program("fluid", "a spectral fluid step on {side}^2", 20, 0.001, {"side": 1024}, {"side": 64}),
    Program("particles", "a step of {side}^2 particles with a spatial hash", 10, 0.001, {"side": 512}, {"side": 32}),
    Program("photo", "blur, edges and equalization of {width} x {height}", 5, 0.01,
            {"width": 3840, "height": 2160}, {"width": 160, "height": 90}),
]  # fmt: skip


def main(arguments: list[str]) -> int:
    parser = contest.new_parser("programs", __doc__)
    parser.add_argument("--only", metavar="LIST", help=f"some of {','.join(dict.fromkeys(each.name for each in PROGRAMS))}")
    parser.add_argument("--small", action="store_true", help="sizes that suit a software device")
    parser.set_defaults(milliseconds=30)
    options = parser.parse_args(arguments)
    programs = [each for each in PROGRAMS if not options.only or each.name in options.only.split(",")]
    if not programs:
        parser.error("no program is left to run")
    cases, cores = [each.case(options.small) for each in programs], options.cores
    peers = [Team("torch", ["graph"], cores // 2), Team("torch", ["eager"], cores // 8)]
    code = contest.run(cases, peers, Team("vkscript", ["plain", "recorded"], cores // 4), options)

    rows = [["us a step", "plain", "eager PyTorch", "ratio", "fused and recorded", "compiled, in a graph", "ratio"]]
    pairs, means = [("plain", "eager"), ("recorded", "graph")], ["geometric mean"]
    for program, case in zip(programs, cases, strict=True):
        rows.append([case.name])
        for ours, peer in pairs:
            rows[-1] += [report.microseconds((case.seconds(each) or 0) / program.steps) for each in (ours, peer)]
            rows[-1].append(report.ratio(case.ratio(ours, [peer])))
    for ours, peer in pairs:
        ratios = list(filter(None, (case.ratio(ours, [peer]) for case in cases)))
        means += ["", "", report.ratio(contest.geometric_mean(ratios) if len(ratios) == len(cases) else None)]
    report.print_table([*rows, means])
    return code
