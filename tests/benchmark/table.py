"""Turns measurements into Markdown. A ratio is the median of the turns' ratios, with the lowest and the highest."""

import statistics

from tests.benchmark.measuring import Run


def heading(title):
    return f"\n| {title} | irdump | time ratio | memory ratio |\n|---|---|---|---|"


def line(row, measurement):
    """The row's line, and whether it meets its targets and its check."""
    ours, theirs, fault = measurement
    seconds, megabytes = map(statistics.median, zip(*ours, strict=True))
    cells = [row.work + (f": **{fault}**" if fault else ""), f"{seconds:.2f} s, {megabytes:.0f} MB"]
    is_met = not fault
    for field, unit, most in zip(Run._fields, (" s", " MB"), (row.most_time, row.most_memory), strict=True):
        figures = [getattr(run, field) for run in ours]
        if theirs:
            figures, unit = [figure / getattr(run, field) for figure, run in zip(figures, theirs, strict=True)], ""
        cell = _with_spread(figures) + unit if theirs or most else ""
        if most:
            is_within = statistics.median(figures) <= most
            cell += f" ≤{most:g}" if is_within else f" **misses {most:g}**"
            is_met &= is_within
        cells.append(cell)
    return f"| {' | '.join(cells)} |", is_met


def _with_spread(figures):
    median = statistics.median(figures)
    digits = 2 if median < 3 else 1
    low, high = f"{min(figures):.{digits}f}", f"{max(figures):.{digits}f}"
    return f"{median:.{digits}f}" + (f" ({low}-{high})" if low != high else "")
