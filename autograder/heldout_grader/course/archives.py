"""Read zip files within stated limits. Entries are only ever named, never extracted in place."""

import io
import time
import unicodedata
import zipfile
import zlib
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from pathlib import Path
from typing import NamedTuple

from heldout_grader.course import files


class ArchiveProblem(Exception):
    """The message continues a sentence that starts with the archive's name."""


class Entry(NamedTuple):
    name: str
    size: int
    read: Callable[[], bytes]
    modified: float = 0

    @classmethod
    def of_file(cls, name: str, path: Path) -> "Entry":
        status = path.stat()
        return cls(name, status.st_size, path.read_bytes, status.st_mtime)


# What zipfile raises on damaged, encrypted and oddly compressed archives.
DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, OSError, RuntimeError, ValueError)


def safe_name(name: str) -> str:
    """A relative path that cannot leave its folder, on any system."""
    name = unicodedata.normalize("NFC", name).replace("\\", "/")
    name = "".join("_" if c in '<>:"|?*' or c < " " else c for c in name)
    parts = [part.strip(" ").rstrip(". ") for part in name.split("/")]
    return "/".join(part.encode()[-200:].decode(errors="ignore") for part in parts if part)


def entries(archive: Path | bytes, max_count: int, max_mb: float) -> Iterator[Entry]:
    def read(info: zipfile.ZipInfo) -> bytes:
        try:
            with opened.open(info) as stream:
                return stream.read(info.file_size + 1)  # a false size cannot inflate it further
        except DAMAGE as error:
            raise ArchiveProblem(f"is damaged or has a password ({info.filename[:80]})") from error

    try:
        opened = zipfile.ZipFile(io.BytesIO(archive) if isinstance(archive, bytes) else archive)
    except DAMAGE as error:
        raise ArchiveProblem("is not a zip file, or was cut short") from error
    infos = [info for info in opened.infolist() if not info.filename.endswith(("/", "\\"))]
    if len(infos) > max_count:
        raise ArchiveProblem(f"holds {len(infos):,} files; the limit is {max_count:,}")
    if (size := sum(info.file_size for info in infos) / 2**20) > max_mb:
        raise ArchiveProblem(f"unpacks to {size:,.0f} MB; the limit is {max_mb:,g} MB")
    if any(info.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED) for info in infos):
        raise ArchiveProblem("uses an unusual compression; zip it again with the default one")
    for info in infos:
        name = safe_name(info.filename)
        if name and not any(files.matches(part, files.LITTER) for part in name.split("/")):
            yield Entry(
                name, info.file_size, partial(read, info), time.mktime((*info.date_time, 0, 0, -1))
            )


def make(contents: Iterable[tuple[str, bytes]], level: int = 6) -> bytes:
    """A zip of these files. Those that start with #! are executable."""
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, data in contents:
            info = zipfile.ZipInfo(name, (2027, 1, 1, 0, 0, 0))
            info.external_attr = (0o100755 if data.startswith(b"#!") else 0o100644) << 16
            packed = name.endswith((".npz", ".bin"))
            method = zipfile.ZIP_STORED if packed else zipfile.ZIP_DEFLATED
            archive.writestr(info, data, method, level)
    return buffer.getvalue()
