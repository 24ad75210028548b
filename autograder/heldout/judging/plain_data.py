"""Plain data as bytes: a JSON tree followed by raw array buffers. Decoding never runs code."""

import json
import numbers
from collections.abc import Callable, Iterator, Mapping, Sequence, Set, ValuesView
from dataclasses import dataclass
from itertools import islice
from typing import Any

import numpy as np

MAX_ITEMS = 100_000
DTYPES = {np.dtype(code).str: np.dtype(code) for code in "?bBhHiIqQefd"}
NAMES = {dtype: name for name, dtype in DTYPES.items()}
SCALARS = {str, float, int, bool, type(None)}
from_json = json.JSONDecoder().raw_decode
to_json = json.JSONEncoder(separators=(",", ":"), check_circular=False).encode


@dataclass(frozen=True)
class Opaque:
    """Stands in for an object that is not plain data."""

    type_name: str


def encode(value: Any, number_of: Callable[[Any], int] | None = None) -> bytes:
    """With `number_of`, a function is encoded as the number that it is given."""
    buffers: list[bytes] = []

    # Every JSON list starts with a tag, so that tuples and non-string keys survive.
    def tree(value: Any) -> Any:
        if type(value) in SCALARS:
            return value
        if isinstance(value, np.ndarray):
            if not (dtype := NAMES.get(value.dtype)):
                return tree(value.tolist())
            buffers.append(data := value.tobytes())
            return ["array", dtype, value.shape, len(data)]
        if isinstance(value, (str, float, int)):
            return value
        if isinstance(value, bytes):
            buffers.append(value)
            return ["bytes", len(value)]
        if isinstance(value, tuple):
            return ["tuple", [tree(item) for item in value]]
        if isinstance(value, (dict, Mapping)):
            keys = [key if type(key) is str else tree(key) for key in value]
            return ["dict", keys, [tree(item) for item in value.values()]]
        if isinstance(value, (list, Sequence, Iterator, Set, ValuesView)):
            return ["list", [tree(item) for item in islice(value, MAX_ITEMS)]]
        if isinstance(value, (np.bool_, np.integer)):
            return value.item()
        if isinstance(value, numbers.Real):
            return float(value)
        if isinstance(value, np.random.Generator):  # crosses as a fresh stream, seeded from it
            return ["rng", int(value.integers(2**62))]
        if number_of and callable(value):
            return ["function", number_of(value)]
        return ["opaque", value.type_name if isinstance(value, Opaque) else type(value).__name__]

    head = to_json(tree(value)).encode()
    return b"".join([len(head).to_bytes(4, "little"), head, *buffers])


def decode(
    data: bytes, function_of: Callable[[int], Any] | None = None, names_types: bool = True
) -> Any:
    """Raises ValueError on anything that encode() could not have written."""
    position = 4 + int.from_bytes(data[:4], "little")

    def values(nodes: Any) -> list[Any]:
        return [value(node) if type(node) is list else node for node in nodes]

    def value(node: list[Any]) -> Any:
        nonlocal position
        tag = node[0]
        if tag == "array":
            array = np.ndarray(node[2], DTYPES[node[1]], data, position)
            position += array.nbytes
            return array.copy()
        if tag == "dict":
            return dict(zip(values(node[1]), values(node[2])))
        if tag == "list":
            return values(node[1])
        if tag == "tuple":
            return tuple(values(node[1]))
        if tag == "bytes":
            if node[1] < 0:
                raise ValueError("negative size")
            position += node[1]
            return data[position - node[1] : position]
        if tag == "rng":
            return np.random.default_rng(int(node[1]))
        if tag == "function" and function_of:
            return function_of(int(node[1]))
        return Opaque(str(node[1])[:60] if names_types else "different object")

    try:
        return values([from_json(data[4:position].decode())[0]])[0]
    except (LookupError, TypeError, RecursionError, OverflowError) as error:
        raise ValueError("not plain data") from error
