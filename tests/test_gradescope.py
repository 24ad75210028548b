import json
import os
import subprocess
import sys
import sysconfig
import tempfile
import zipfile
from pathlib import Path

import pytest

from support import FULL, cell_of, configure, heldout, no_half

SYSTEM_PYTHON = Path(f"/usr/bin/python3.{sys.version_info.minor}")


@pytest.mark.parametrize("landlock", [True, False])
def test_the_gradescope_autograder_scores_and_keeps_its_references(course, landlock):
    if not landlock and (os.geteuid() != 0 or not SYSTEM_PYTHON.exists()):
        pytest.skip(f"needs root, as Gradescope has, and {SYSTEM_PYTHON}")
    configure(course.root, "c.Heldout.late_percent_per_day = 10")
    heldout(course, "gradescope", "02_l2", "out.zip")
    with tempfile.TemporaryDirectory() as folder:
        root = Path(folder)
        root.chmod(0o755)
        zipfile.ZipFile(course.root / "out.zip").extractall(root / "source")
        # Stands for what setup.sh installs. The system's Python is one that nobody can read.
        python = sys.executable if landlock else SYSTEM_PYTHON
        subprocess.run([python, "-m", "venv", "--without-pip", root / "venv"], check=True)
        [packages] = root.glob("venv/lib/*/site-packages")
        (packages / "ours.pth").write_text(sysconfig.get_path("purelib"))
        times = {
            "created_at": "2027-03-02T09:00:00-08:00",
            "assignment": {"due_date": "2027-03-01T23:59:00-08:00"},
        }
        (root / "submission_metadata.json").write_text(json.dumps(times))
        (root / "source/requirements.txt").write_text("nbgrader")
        if not landlock:
            (root / "source/lib/landlock.py").write_text("raise ImportError")
        notebook = no_half()
        secret = root / "source/course/solutions/02_l2/02_l2.ipynb"
        anyones = f"{tempfile.gettempdir()}/heldout-*/**/mine"  # as a neighbour would look for it
        cell_of(notebook, "deep_cost")["source"] = (
            "import glob\ndef deep_cost(*a):\n    open('mine', 'w').close()\n"
            f"    assert not glob.glob({anyones!r}, recursive=True)\n    open({str(secret)!r})"
        )
        (root / "submission").mkdir()
        (root / "submission/mine.ipynb").write_text(json.dumps(notebook))
        (root / "run_autograder").write_bytes((root / "source/run_autograder").read_bytes())
        for script in ("source/setup.sh", "run_autograder"):
            subprocess.run(["bash", root / script], check=True)
        results = json.loads((root / "results/results.json").read_text())
    tests = {test["name"]: test for test in results["tests"]}
    assert sum(test["score"] for test in tests.values()) == FULL - 2.25 - 2
    assert results["score"] == pytest.approx(FULL - 2.25 - 2 - 2.4) and "late" in results["output"]
    assert "PermissionError" in tests["deep_cost"]["output"]
    assert tests["question_1"]["visibility"] == "after_published"
