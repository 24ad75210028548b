"""`heldout site`: the course as a static book, on Sphinx, that also runs in JupyterLite."""

import json
import shutil
import subprocess
import sys
import tempfile
from argparse import Namespace
from importlib.util import find_spec
from pathlib import Path

from heldout_grader.answer_key.recording import released, require_built
from heldout_grader.course import files, pools, versions
from heldout_grader.course.errors import UsageError
from heldout_grader.course.folder import Course
from heldout_grader.course.source import Source
from heldout_grader.handout import site_pages
from heldout_grader.handout.bundle import one_file

NEEDED = (
    "sphinx",
    "furo",
    "myst_parser",
    "latex2mathml",
    "jupyterlite_core",
    "jupyterlite_pyodide_kernel",
)
# JupyterLite copies every extension that is installed, and nbgrader's need a server.
LITE = {"appName": "Heldout", "disabledExtensions": ["@jupyter/nbgrader"]}
MARK = ".heldout-site"
CONFIG = """\
project = html_title = "Heldout"
extensions = ["myst_parser", "heldout_grader.handout.site_maths"]
myst_enable_extensions = ["dollarmath"]
myst_dmath_double_inline = True
html_theme, html_math_renderer = "furo", "mathml"
html_static_path, html_css_files = ["static"], ["heldout.css"]
html_copy_source = html_show_copyright = False
"""
STYLE = """\
.heldout-links a { display: inline-block; margin: 0 .5em .4em 0; padding: .35em .9em; border-radius: 6px;
  border: 1px solid var(--color-brand-primary); text-decoration: none }
.heldout-formula { overflow-x: auto; overflow-y: hidden; padding: .3em 0 }
math { font-size: 1.08em }
article img { height: auto }
"""


def run_tool(folder: Path, *arguments: str | Path) -> None:
    done = subprocess.run(
        [sys.executable, "-m", *arguments], cwd=folder, capture_output=True, text=True
    )
    if done.returncode:
        raise UsageError(f"{arguments[0]} failed: {(done.stderr + done.stdout).strip()[-600:]}")


def write_sources(course: Course, sources: list[Source], folder: Path, jobs: int) -> None:
    with pools.local(min(jobs, len(sources))) as pool:
        runs = list(pool.executor.map(site_pages.reference_run, sources))
    for source, run in zip(sources, runs):
        student = released(course, source, source.id).student
        versions.remember(course, source.id, source.id, student)
        packed, name = one_file(course, source, student), f"{source.id}.ipynb"
        files.write(
            folder / "book" / source.id / "index.md", site_pages.lesson_page(source, student, run)
        )
        # Sphinx copies the pictures that it shows.
        for path, data in source.support(course.ignore).items():
            if not path.endswith((".md", ".rst")):
                files.write(folder / "book" / source.id / path, data)
        files.write(folder / "site/files" / name, json.dumps(packed, indent=1))
        files.write(folder / "contents" / name, json.dumps(site_pages.for_the_browser(packed, run)))
    files.write(folder / "book/index.md", "\n".join(site_pages.front_page(sources)))
    files.write(folder / "book/conf.py", CONFIG)
    files.write(folder / "jupyter-lite.json", json.dumps({"jupyter-config-data": LITE}))
    files.write(folder / "book/static/heldout.css", STYLE)


def command(args: Namespace) -> int:
    if not all(map(find_spec, NEEDED)):
        raise UsageError(
            'The site needs more packages: install Heldout with its extra, as in pip install ".[site]".'
        )
    if args.pyodide and not (args.pyodide / "pyodide-lock.json").is_file():
        raise UsageError(f"{args.pyodide} is no copy of Pyodide: it lacks pyodide-lock.json.")
    course, out = Course.find(Path.cwd()), args.out.resolve()
    if out.exists() and any(out.iterdir()) and not (out / MARK).exists():
        raise UsageError(f"{args.out} is already in use. Name a new or empty folder.")
    every = (Source.read(course.path("source", ".", name)) for name in course.chosen(args.ids))
    if not (sources := [source for source in every if source.is_lesson]):
        raise UsageError("There is no Heldout lesson to put on a site.")
    for source in sources:
        require_built(course, source)
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        write_sources(course, sources, folder, args.jobs)
        run_tool(folder, "sphinx", "-q", "-d", "doctrees", "book", "site")
        lite = ["build", "--contents", "contents", "--output-dir", "site/lite", "--no-sourcemaps"]
        if args.pyodide:
            shutil.copytree(args.pyodide, folder / "static/pyodide")  # where JupyterLite looks
        run_tool(folder, "jupyterlite_core", *lite)
        for name in (MARK, ".nojekyll"):
            files.write(folder / "site" / name, "")
        shutil.rmtree(out, ignore_errors=True)
        shutil.move(folder / "site", files.with_parents(out))
    print(
        f"Wrote {args.out}. To see it: python -m http.server --bind 127.0.0.1 --directory {args.out}"
    )
    return 0
