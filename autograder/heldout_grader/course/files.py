"""Reading folders and writing files, the same way everywhere."""

import fnmatch
import hashlib
import json
import os
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import Any

from heldout_grader.course.errors import UsageError

LITTER = (".ipynb_checkpoints", "__pycache__", "*.pyc", "__MACOSX", "._*", ".DS_Store", "Thumbs.db")


@cache
def any_of(patterns: tuple[str, ...]) -> re.Pattern[str]:
    return re.compile("|".join(map(fnmatch.translate, patterns)) or "(?!)")


def matches(name: str, patterns: Sequence[str]) -> bool:
    return bool(any_of(tuple(patterns)).match(name))


def walk(
    folder: Path, skip: Sequence[str] = LITTER, follow_links: bool = False, prefix: str = ""
) -> Iterator[tuple[str, Path]]:
    """(relative name, path) of each regular file. A student's link could point anywhere."""
    for entry in sorted(os.scandir(folder), key=lambda entry: entry.name):
        if matches(entry.name, skip):
            continue
        if entry.is_dir(follow_symlinks=follow_links):
            yield from walk(Path(entry.path), skip, follow_links, f"{prefix}{entry.name}/")
        elif entry.is_file(follow_symlinks=follow_links):
            yield prefix + entry.name, Path(entry.path)


def digest(files: Mapping[str, bytes]) -> str:
    total = hashlib.sha256()
    for name in sorted(files):
        total.update(f"{name!a} {len(files[name])}\n".encode())
        total.update(files[name])
    return total.hexdigest()


def digest_of_code(paths: Iterable[Path]) -> str:
    """Of some of Heldout's own files, wherever it is installed."""
    return digest({f"{path.parent.name}/{path.name}": path.read_bytes() for path in paths})


def with_parents(path: Path) -> Path:
    path.parent.mkdir(parents=True, exist_ok=True)
    return path


def read_json(path: Path) -> dict[str, Any]:
    """One of Heldout's own records, which is empty until it is first written."""
    try:
        return json.loads(path.read_bytes()) if path.exists() else {}
    except ValueError as error:
        raise UsageError(f"{path} is damaged ({error}). Restore it from a backup.") from error


def write(path: Path, content: bytes | str) -> None:
    """Replace a file in one step, so that a killed run never leaves half of one."""
    partial = with_parents(path).with_name(f"._{path.name}")
    partial.write_bytes(content.encode(errors="replace") if isinstance(content, str) else content)
    partial.replace(path)
