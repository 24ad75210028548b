"""Verdicts as HTML and as plain text. Colours are translucent, so they suit any theme."""

import html
import keyword
import math
import re
from collections.abc import Sequence
from functools import lru_cache

from heldout.judging.locate import family_of, layer_of
from heldout.judging.verdict import Verdict

MARKS = {
    "passed": "✓",
    "failed": "✗",
    "not attempted": "○",
    "recorded": "●",
    "excused": "–",
    "not run": "○",
}
GREEN, ORANGE, BLUE, GREY = "0,158,115", "213,94,0", "0,114,178", "128,128,128"
COLOURS = {
    "passed": GREEN,
    "failed": ORANGE,
    "not attempted": GREY,
    "recorded": BLUE,
    "excused": GREY,
    "not run": GREY,
}
CODE = "background:rgba(128,128,128,.16);color:inherit;border-radius:3px"
BLOCK = f"{CODE};padding:6px 8px;margin:2px 0;white-space:pre-wrap;font-size:92%"
INPUT_LINES = 8  # more are folded
SYNTAX = {"comment": "#808a93", "string": "#2e9960", "keyword": "#a35fd1", "number": "#2f86d6"}
TOKENS = re.compile(
    r"(?P<comment>#.*)|(?P<string>(?s:\"{3}.*?\"{3})|\"[^\"\n]*\"|'[^'\n]*')"
    rf"|(?P<keyword>\b(?:{'|'.join(keyword.kwlist)})\b)|(?P<number>\b\d[\d.]*(?:e-?\d+)?)|[<>&\"']"
)


@lru_cache(maxsize=1024)  # a class's pages say the same things often
def inline(text: str) -> str:
    """Escape text, and set what stands in backticks as code."""
    return re.sub(r"`([^`]+)`", rf'<code style="{CODE};padding:0 3px">\1</code>', html.escape(text))


def paragraph(text: str, style: str = "") -> str:
    return f'<div style="margin-top:4px;white-space:pre-wrap;{style}">{inline(text)}</div>'


def block(code: str) -> str:
    return f'<pre style="{BLOCK}">{html.escape(code)}</pre>'


def coloured(code: str) -> str:
    """Python, in mid tones that read on light and on dark."""

    def span(found: re.Match[str]) -> str:
        text = html.escape(found[0])
        if found.lastgroup:
            return f'<span style="color:{SYNTAX[found.lastgroup]}">{text}</span>'
        return text

    return TOKENS.sub(span, code)


def listing(code: str, first: int = 1, marked: int | None = None) -> str:
    """With line numbers, and the line at fault marked."""
    lines, open_colour = [], ""
    for number, line in enumerate(coloured(code).split("\n"), first):
        line = open_colour + line  # a docstring's colour goes on over its lines
        still_open = re.search(r"<span[^>]*>(?!.*</span>)", line)
        open_colour = still_open[0] if still_open else ""
        line = (
            f'<span style="opacity:.55">{number:3}</span>  {line}{"</span>" if still_open else ""}'
        )
        lines.append(
            f'<mark style="background:rgba({ORANGE},.22);color:inherit">{line}</mark>'
            if number == marked
            else line
        )
    return f'<pre style="{BLOCK}">' + "\n".join(lines) + "</pre>"


def box(colour: str, title: str, body: str) -> str:
    # The two classes keep MathJax away from dollar signs in students' text.
    return (
        f'<div class="heldout tex2jax_ignore mathjax_ignore" style="border-left:4px solid '
        f"rgb({colour});background:rgba({colour},.09);padding:8px 12px;max-width:52em;"
        f'line-height:1.45"><b>{inline(title)}</b>{body}</div>'
    )


def layer_picture(layers: dict[str, float]) -> str:
    """The network from input to output, with a tile for each gradient."""
    columns = []
    for layer in sorted(set(map(layer_of, layers))):
        tiles = []
        for name in sorted((n for n in layers if layer_of(n) == layer), key=family_of):
            error = layers[name]
            colour, border = (ORANGE, "2px solid") if error else (GREEN, "1px dashed")
            tiles.append(
                f'<div style="margin-top:3px;padding:2px 8px;border-radius:4px;border:{border} '
                f'rgb({colour});background:rgba({colour},.15)">{html.escape(off_by(name, error))}</div>'
            )
        columns.append(f'<div style="text-align:center">layer {layer}{"".join(tiles)}</div>')
    row = "<div>←</div>".join(columns)
    style = "display:flex;flex-wrap:wrap;align-items:center;gap:8px;margin-top:8px;font-size:92%"
    return f'<div style="{style}">{row}<div>← cost</div></div>'


def off_by(name: str, error: float) -> str:
    if not error:
        return f"✓ {name}"
    return f"✗ {name} off by {max(1, math.ceil(100 * error)):,}%"


def findings_html(verdict: Verdict) -> str:
    parts = [
        paragraph(text) for text in (verdict.diagnosis, verdict.seen, verdict.about_credit) if text
    ]
    if verdict.code:
        parts.append(listing(verdict.code, verdict.line or 1, verdict.line))
    if verdict.criteria:
        parts.append(paragraph(criteria_text(verdict), "font-size:92%"))
    if verdict.layers:
        parts.append(layer_picture(verdict.layers))
    if example := verdict.example:
        inputs = f'<pre style="{BLOCK}">{coloured(example.given)}</pre>'
        if example.given.count("\n") >= INPUT_LINES:
            inputs = f"<details><summary>its inputs</summary>{inputs}</details>"
        parts += [
            paragraph("On a small case,", "opacity:.8"),
            inputs,
            paragraph(f"{example.part}:", "opacity:.8"),
        ]
        sides = [("yours", example.yours), ("expected", example.expected)]
        cells = "".join(f"<div>{label}{block(text)}</div>" for label, text in sides)
        parts.append(f'<div style="display:flex;flex-wrap:wrap;gap:12px">{cells}</div>')
    return "".join(parts)


def criteria_text(verdict: Verdict) -> str:
    marked = [f"{'✓' if met else '✗'} {name}" for name, met in verdict.criteria]
    return ("   " if verdict.passed else "\n").join(marked)


def title(name: str, verdict: Verdict) -> str:
    return f"{MARKS[verdict.status]} `{name}`: {verdict.status}"


def verdict_text(name: str, verdict: Verdict, remarks: Sequence[str]) -> str:
    lines = [
        verdict.diagnosis,
        verdict.seen,
        verdict.about_credit,
        verdict.code and f"line {verdict.line}: {verdict.code}",
    ]
    lines += criteria_text(verdict).splitlines()
    lines.append("   ".join(off_by(*layer) for layer in verdict.layers.items()))
    if example := verdict.example:
        lines += [
            "On a small case,",
            *(f"  {line}" for line in example.given.split("\n")),
            f"{example.part}:",
        ]
        for label, text in [("yours:    ", example.yours), ("expected: ", example.expected)]:
            lines.append(label + text.replace("\n", "\n" + " " * 12))
    return "\n  ".join([title(name, verdict), *filter(None, lines), *remarks])


def show(text: str, markup: str) -> None:
    from IPython import get_ipython
    from IPython.display import display

    if get_ipython():
        display({"text/plain": text, "text/html": markup}, raw=True)
    else:
        print(text)


def show_verdict(name: str, verdict: Verdict, remarks: Sequence[str], printed: str = "") -> None:
    heading = "On this case it printed:"
    output = paragraph(heading, "opacity:.8") + block(printed) if printed else ""
    footer = paragraph(" ".join(remarks), "opacity:.75;font-size:88%") if remarks else ""
    markup = box(
        COLOURS[verdict.status], title(name, verdict), findings_html(verdict) + output + footer
    )
    show(verdict_text(name, verdict, [heading, printed, *remarks] if printed else remarks), markup)


def show_note(heading: str, lines: Sequence[str], code: str = "") -> None:
    body = "".join(map(paragraph, lines)) + (listing(code) if code else "")
    show("\n".join(filter(None, [heading, *lines, code])), box(BLUE, heading, body))
