"""Batches: NumPy .npz archives whose arrays have one leading axis over instances."""

import zipfile
import zlib
from functools import lru_cache
from pathlib import Path
from tokenize import TokenError
from typing import Any

from numpy.lib.npyio import NpzFile
from numpy.typing import NDArray

from gsf_gym.common.errors import InputError
from gsf_gym.common.files import validate_file_size
from gsf_gym.problem.formats.rows import InstanceFields, quote_text
from gsf_gym.problem.limits import MAX_MATRIX_FILE_BYTES
from gsf_gym.problem.rules import FORMAT_DEFAULTS

BATCH_SUFFIX = ".npz"
MAX_BATCH_BYTES = MAX_MATRIX_FILE_BYTES  # of the file, and of its arrays when decompressed
MAX_BATCH_SIZE = 100_000
REQUIRED_ARRAYS = ("coords", "demand")
# Instance argument -> its valid shapes, in B instances and N nodes.
SHAPES: dict[str, list[tuple[str | int, ...]]] = {
    "coords": [("B", "N", 2)],
    "demand": [("B", "N")],
    "capacity": [("B",), ()],
    "time_windows": [("B", "N", 2)],
    "service_time": [("B", "N"), ("B",), ()],
}
_NUMERIC_DTYPE_KINDS = "iuf"


def count_batch_members(path: Path) -> int:
    return len(_read_arrays(path)["coords"])


def parse_batch_member(path: Path, index: int | None) -> InstanceFields:
    """Return the fields of the instance `index`, which may be None in a batch of one."""
    member_count = count_batch_members(path)
    if index is None and member_count == 1:
        index = 0
    if index is None or index >= member_count:
        raise InputError(
            f"the batch has {member_count} instances; name one, from {path.name}:0 to "
            f"{path.name}:{member_count - 1}"
        )
    fields = {
        name: array[index if array.ndim else ()] for name, array in _read_arrays(path).items()
    }
    return fields | {"name": get_member_name(path, index), FORMAT_DEFAULTS: {"vehicle_cost": 0.0}}


def get_member_name(path: Path, index: int) -> str:
    return f"{path.stem}-{index}"


def _read_arrays(path: Path) -> dict[str, NDArray[Any]]:
    """Call it inside `translate_read_errors`."""
    validate_file_size(path, MAX_BATCH_BYTES)
    status = path.stat()
    return _read_version(path.absolute(), (status.st_ino, status.st_mtime_ns, status.st_size))


@lru_cache(1)  # the members are read one by one
def _read_version(path: Path, version: tuple[int, ...]) -> dict[str, NDArray[Any]]:
    """`version` is only a part of the cache key."""
    try:
        with path.open("rb") as stream, NpzFile(stream, allow_pickle=False) as archive:
            assert archive.zip is not None
            if sum(member.file_size for member in archive.zip.infolist()) > MAX_BATCH_BYTES:
                raise InputError(
                    f"the arrays exceed the limit of {MAX_BATCH_BYTES:,} bytes; split the batch"
                )
            _validate_names(archive.files)
            arrays = dict(archive)
    except InputError:
        raise
    except (
        *(ValueError, EOFError, MemoryError, OverflowError, RuntimeError, TokenError),
        *(zipfile.BadZipFile, zlib.error),
    ) as error:
        raise InputError(
            f"the file is not a valid archive of numeric arrays ({error}); save it with numpy.savez"
        ) from None
    _validate_arrays(arrays)
    return arrays


def _validate_names(names: list[str]) -> None:
    for name in names:
        if name not in SHAPES:
            raise InputError(
                f"the array {quote_text(name)} may state a constraint that is not supported; "
                f"rename or remove it. A batch has the arrays {', '.join(SHAPES)}"
            )
    for name in REQUIRED_ARRAYS:
        if name not in names:
            raise InputError(f"the array {name} is missing; add it, with the depot as node 0")


def _validate_arrays(arrays: dict[str, NDArray[Any]]) -> None:
    for name, array in arrays.items():
        # NpzFile returns a member that is not an array as bytes.
        if isinstance(array, bytes) or array.dtype.kind not in _NUMERIC_DTYPE_KINDS:
            raise InputError(f"{name} is not numeric; save it as an array of integers or floats")
    sizes: dict[str | int, int] = dict(zip("BN", arrays["coords"].shape, strict=False))
    for name, shapes in SHAPES.items():
        expected = [tuple(sizes.get(axis, axis) for axis in shape) for shape in shapes]
        if name in arrays and arrays[name].shape not in expected:
            options = " or ".join(f"({', '.join(map(str, shape))})" for shape in shapes)
            raise InputError(
                f"{name} has the shape {arrays[name].shape}; give {options}, for B instances of N "
                f"nodes including the depot (coords has the shape {arrays['coords'].shape})"
            )
    if not 1 <= sizes["B"] <= MAX_BATCH_SIZE:
        raise InputError(f"there are {sizes['B']:,} instances; give 1 to {MAX_BATCH_SIZE:,}")
