"""Figures and tables as the benchmarks print them."""


def figure(value: float) -> str:
    return f"{value:.0f}" if value >= 100 else f"{value:#.3g}".rstrip(".")


def microseconds(seconds: float | None) -> str:
    return figure(seconds * 1e6) if seconds else "-"


def ratio(value: float | None) -> str:
    return f"{value:.2f}" if value else "-"


def print_table(table: list[list[str]]) -> None:
    """Prints a Markdown table, whose first row is its head."""
    widths = [max(map(len, column)) for column in zip(*table, strict=True)]
    for line in [table[0], ["-" * width for width in widths], *table[1:]]:
        print("| " + " | ".join(cell.ljust(width) for cell, width in zip(line, widths, strict=True)) + " |")
    print(flush=True)
