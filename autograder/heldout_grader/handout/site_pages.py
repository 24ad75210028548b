"""The pages of the static book, in Markdown: each lesson as students get it, with a reference run's plots."""

import html
import re
import subprocess
from collections.abc import Iterator, Sequence
from datetime import datetime
from typing import Any, NamedTuple

from heldout_grader.course import cells
from heldout_grader.course.cells import Notebook
from heldout_grader.course.errors import UsageError
from heldout_grader.course.source import Source

BROWSER_SLOWDOWN = 12  # numpy has no fast matrix product there: see docs/figures.md
SLOW_SECONDS = 15


class Run(NamedTuple):
    """By the experiment's code."""

    outputs: dict[str, list[dict[str, Any]]]
    seconds: dict[str, float]


def reference_run(source: Source) -> Run:
    import nbformat
    from nbclient import NotebookClient
    from nbclient.exceptions import CellExecutionError

    code = [nbformat.v4.new_code_cell(text) for text in source.solved_code]
    notebook = nbformat.v4.new_notebook(cells=code)
    with source.support_folder() as folder:
        client = NotebookClient(notebook, resources={"metadata": {"path": str(folder)}})
        try:
            client.execute(stderr=subprocess.DEVNULL)  # the kernel's own log
        except CellExecutionError as error:
            raise UsageError(f"{source.id} does not run: {error.ename}: {error.evalue}") from error
    run = Run({}, {})
    for cell in notebook.cells:
        if cell.source in source.experiments:
            times = [
                datetime.fromisoformat(cell.metadata.execution[f"iopub.status.{s}"])
                for s in ("busy", "idle")
            ]
            run.outputs[cell.source], run.seconds[cell.source] = (
                cell.outputs,
                (times[1] - times[0]).total_seconds(),
            )
    return run


def fenced(kind: str, text: str) -> str:
    return f"`````{kind}\n{text}\n`````"


def shown(output: dict[str, Any], title: str) -> str:
    data = output.get("data", {})
    if "heldout-slider" in data.get("text/html", ""):
        return fenced("{raw} html", data["text/html"])
    if png := data.get("image/png"):
        alt = html.escape(f"A plot from the experiment above, in {title}")
        return fenced(
            "{raw} html", f'<img alt="{alt}" src="data:image/png;base64,{"".join(png.split())}">'
        )
    # Without progress lines.
    printed = re.sub(r"\r[^\n]*\r", "", output.get("text", "")).strip("\n")
    printed = "\n".join(line for line in printed.split("\n") if "\r" not in line)
    return fenced("text", printed) if printed.strip() and output.get("name") == "stdout" else ""


def lesson_page(source: Source, student: Notebook, run: Run) -> str:
    links = (
        f'<p class="heldout-links"><a href="../files/{source.id}.ipynb" download>Download notebook</a> '
        f'<a href="../lite/notebooks/index.html?path={source.id}.ipynb">Run in the browser</a></p>'
    )
    blocks = []
    for cell in student["cells"]:
        text = cells.text(cell)
        if cell["cell_type"] == "markdown":
            blocks.append(text)
        elif not cells.is_test(cell) and cells.name(cell) != "setup":
            blocks.append(fenced("python", re.sub(r'\Aassert "check" in globals.*\n', "", text)))
            blocks += [shown(output, source.title) for output in run.outputs.get(text, [])]
    heading, _, rest = "\n\n".join(filter(None, blocks)).partition("\n")
    return "\n\n".join([heading, fenced("{raw} html", links), rest])


def for_the_browser(one_file: Notebook, run: Run) -> Notebook:
    """With a word of warning above each slow experiment."""
    made: list[cells.Cell] = []
    for cell in one_file["cells"]:
        if (seconds := run.seconds.get(cells.text(cell), 0) * BROWSER_SLOWDOWN) > SLOW_SECONDS:
            words = f"*In the browser, the next cell may take {round(seconds, -1):.0f} seconds or more. It is much faster on your own machine.*"
            made.append(cells.new("markdown", words) | {"id": f"slow-{len(made)}"})
        made.append(cell)
    kernel = {"display_name": "Python (Pyodide)", "language": "python", "name": "python"}
    return one_file | {"cells": made, "metadata": one_file["metadata"] | {"kernelspec": kernel}}


def front_page(sources: Sequence[Source]) -> Iterator[str]:
    yield "# Regularization in deep learning\n"
    yield (
        "A network that is perfect on its training set can be useless on anything else. In this course "
        "you write, in numpy, the methods that close that gap, and measure when they work and when "
        "they do not. A check after each exercise names your mistake.\n"
    )
    yield (
        "Each lesson is one notebook. Read it here, download it, or run it in your browser with nothing "
        "to install. Work in the browser is kept in that browser alone. ★ marks the short path.\n"
    )
    parts: dict[str, list[Source]] = {}
    for source in sources:
        parts.setdefault(source.about.get("part", "More lessons"), []).append(source)
    for part, lessons in parts.items():
        yield f"## {part}\n"
        for source in lessons:
            star, minutes = (
                " ★" if source.about.get("short_path") else "",
                source.about.get("minutes", "?"),
            )
            yield f"- [{source.title}]({source.id}/index.md){star} ({minutes} min): {source.about.get('summary', '')}"
        entries = "\n".join(f"{source.id}/index" for source in lessons)
        yield "\n" + fenced("{toctree}", f":caption: {part}\n:hidden:\n\n{entries}") + "\n"
