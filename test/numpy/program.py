"""A Lua program as a list of statements, with the bounds of each value at its end, and its text in three forms."""

import math
from dataclasses import dataclass, field
from pathlib import Path

import dtypes
from bounds import Bounds, Shape

FORMS = ("unfused", "fused", "recorded")
# A longer input is loaded from a file.
LONGEST_INLINE = 96


@dataclass(eq=False)
class Value:
    """A buffer or a view. Its bounds are a NumPy view in the same way, so a write shows in all that share memory."""

    name: str
    bounds: Bounds
    viewed: "Value | None" = None

    @property
    def owner(self) -> "Value":
        return self.viewed.owner if self.viewed else self

    @property
    def type(self) -> str:
        return self.bounds.type

    @property
    def shape(self) -> Shape:
        return self.bounds.shape

    @property
    def rank(self) -> int:
        return len(self.shape)

    @property
    def size(self) -> int:
        return math.prod(self.shape)


@dataclass(eq=False)
class Statement:
    text: str
    uses: list[Value]
    defines: list[Value] = field(default_factory=list)
    writes: list[Value] = field(default_factory=list)


def lua(value: object) -> str:
    """Writes a value in Lua. A table leaves out entries that are None or False."""
    if isinstance(value, Value):
        return value.name
    if isinstance(value, dict):
        return "{" + ", ".join(f"{key} = {lua(item)}" for key, item in value.items() if item is not None and item is not False) + "}"
    if isinstance(value, list | tuple):
        return "{" + ", ".join(map(lua, value)) + "}"
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, str) or (isinstance(value, int) and abs(value) > 2**53):
        return f'"{value}"'
    return {"nan": "0/0", "inf": "1/0", "-inf": "-1/0"}.get(str(value), str(value))


@dataclass
class Program:
    inputs: dict[Value, bytes] = field(default_factory=dict)
    statements: list[Statement] = field(default_factory=list)
    # What the fused forms return. Their other results need never exist.
    results: list[Value] = field(default_factory=list)

    def returned(self, form: str) -> list[Value]:
        return [value for each in self.statements for value in each.defines] if form == "unfused" else self.results

    def checked(self, form: str) -> list[Value]:
        """Whole inputs are checked too, which finds a write beside a view."""
        return self.returned(form) + list(self.inputs)

    def part(self, statement: Statement) -> "Program":
        """Returns the least part of the program that leaves a statement's values as the whole one does."""
        needed = set(statement.uses + statement.defines)
        kept: list[Statement] = []
        for _ in self.statements:
            owners = {value.owner for value in needed}
            kept = [
                each for each in self.statements if needed.intersection(each.defines) or any(value.owner in owners for value in each.writes)
            ]
            needed.update(value for each in kept for value in each.uses + each.defines)
        return Program({value: data for value, data in self.inputs.items() if value in needed}, kept, statement.defines)

    def text(self, form: str, folder: Path) -> str:
        """Returns a script that returns the checked values. It writes long inputs into the folder."""
        lines = [f"local {value.name} = {_input_text(value, data, folder)}" for value, data in self.inputs.items()]
        body = [each.text for each in self.statements]
        names = ", ".join(value.name for value in self.returned(form))
        if form == "unfused":
            lines += body
        else:
            lines += ["local fused = vk.fuse(function()", *(f"  {line}" for line in [*body, f"return {names}"]), "end)"]
            lines += [f"local {names or '_'}", *self._call_text(f"{names or '_'} = fused()", form)]
        return "\n".join([*lines, "return " + ", ".join(value.name for value in self.checked(form)), ""])

    def _call_text(self, call: str, form: str) -> list[str]:
        if form == "fused":
            return [call]
        # A second submission finds what the first one left in the library's temporaries.
        written = [value.name for value in self.inputs if any(value is w.owner for s in self.statements for w in s.writes)]
        return [
            *(f"local saved_{name} = {name}:clone()" for name in written),
            f"local commands = vk.command_buffer():record(function() {call} end)",
            "commands:submit()",
            *(f"{name}:copy(saved_{name})" for name in written),
            "commands:submit()",
        ]


def _input_text(value: Value, data: bytes, folder: Path) -> str:
    if value.size <= LONGEST_INLINE:
        return f"vk.array({lua(value.type)}, {lua(dtypes.decode(data, value.type).tolist())})"
    path = folder / f"{value.name}.bin"
    path.write_bytes(data)
    return f"vk.load({lua(path.as_posix())}, {lua({'type': value.type})})"
