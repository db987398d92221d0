"""How a notebook shows a report and a table. It needs no script, and a name stays text."""

from collections.abc import Iterable, Iterator, Sequence
from html import escape
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from ktsim.report import Region, Report

_MOST_ROWS = 12
_VERDICT_COLOURS = {"sound": "#007a5a", "wrong": "#c81e1e", "unchecked": "#a86400"}


def table_html(heads: Sequence[str], rows: Iterable[Sequence[str]], texts: Sequence[int]) -> str:
    """The columns numbered in `texts` are aligned to the left."""

    def row(tag: str, cells: Sequence[str]) -> str:
        style = 'style="text-align:{};white-space:pre-wrap"'
        return "".join(
            f"<{tag} {style.format('left' if at in texts else 'right')}>{escape(cell)}</{tag}>"
            for at, cell in enumerate(cells)
        )

    lines = [row("th", heads), *(row("td", cells) for cells in rows)]
    return "<table>" + "".join(f"<tr>{line}</tr>" for line in lines) + "</table>"


def _region_rows(regions: Sequence["Region"], whole: int, indent: str = "") -> Iterator[list[str]]:
    for each in regions[:_MOST_ROWS]:
        path = each.critical_path
        yield [
            indent + each.name,
            f"{each.cycles:,}",
            f"{each.cycles / whole:.1%}",
            f"{each.units:.1f}",
            f"{each.share_of_peak:.1%}",
            f"{each.bytes_read + each.bytes_written:,}",
            max(path, key=path.__getitem__, default=""),
        ]
        yield from _region_rows(each.regions, whole, indent + "    ")
    if rest := regions[_MOST_ROWS:]:
        cycles = sum(each.cycles for each in rest)
        yield [f"{indent}({len(rest)} more)", f"{cycles:,}", f"{cycles / whole:.1%}"]


def report_html(report: "Report") -> str:
    timed = "" if report.cycles is None else f", {report.cycles:,} cycles"
    saturated = f", {report.saturated:,} saturated" * bool(report.saturated)
    html = (
        f'<p><b style="color:{_VERDICT_COLOURS[report.verdict]}">{report.verdict}</b>'
        f"{timed}{saturated}{escape(report.cause and ': ' + report.cause)}</p>"
    )
    if report.problems:
        html += f"<pre>{escape(report.problems)}</pre>"
    if not report.cycles:
        return html
    html += f"<p>{escape(report.data['profile']['bottleneck'])}</p>"
    heads = ("region", "cycles", "share", "units", "of peak", "bytes moved", "mostly")
    html += table_html(heads, _region_rows(report.regions, report.cycles), (0, 6))
    advice = [
        (
            each.id,
            f"{each.cycles_saved:,}",
            "estimated" if each.estimate else "measured",
            each.message,
        )
        for each in report.advice
    ]
    return html + table_html(("advice", "cycles saved", "", ""), advice, (0, 2, 3)) * bool(advice)
