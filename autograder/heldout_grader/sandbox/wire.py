"""Messages between the judge and a student's process.

The judge is trusted, so its requests are pickled. Replies are plain data, of bounded size.
"""

import pickle
from typing import IO, Any

from heldout.judging import plain_data

MAX_REPLY = 16 * 2**20
MAX_CHECKS = 500  # calls of check() and summary() that are heard in one run


def request(stream: IO[bytes], *message: Any) -> None:
    write(stream, pickle.dumps(message))


def next_request(stream: IO[bytes]) -> Any:
    return pickle.loads(read(stream))


def reply(stream: IO[bytes], *message: Any) -> None:
    write(stream, plain_data.encode(message))


def next_reply(stream: IO[bytes]) -> Any:
    """Raises ValueError on a bad message."""
    return plain_data.decode(read(stream, MAX_REPLY))


def write(stream: IO[bytes], data: bytes) -> None:
    stream.write(len(data).to_bytes(8, "little") + data)
    stream.flush()


def read(stream: IO[bytes], limit: int | None = None) -> bytes:
    """Raises EOFError when the other side has gone."""
    header = stream.read(8)
    size = int.from_bytes(header, "little")
    if limit and size > limit:
        raise ValueError("the message is too long")
    data = stream.read(size)
    if len(header) < 8 or len(data) < size:
        raise EOFError
    return data
