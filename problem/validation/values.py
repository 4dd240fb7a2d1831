"""Converts single arguments of Instance to validated arrays, ids and scalars."""

import re
from collections import Counter
from collections.abc import Iterable
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from gsf_gym.common.arguments import validate_number
from gsf_gym.common.errors import InputError
from gsf_gym.problem.geometry import ROUNDING_RULES, FloatArray
from gsf_gym.problem.limits import INT64_MAX, MAX_CUSTOMERS, MAX_LOAD_DIMENSIONS
from gsf_gym.problem.metadata import Metadata

# C0 and C1 control codes, which terminals interpret, and surrogates, which UTF-8 cannot encode.
CONTROL_CHARACTERS = re.compile(r"[\x00-\x1f\x7f-\x9f\ud800-\udfff]")
MAX_VEHICLES = MAX_CUSTOMERS**2
_FLOAT64 = np.dtype(np.float64)


def count_nodes(name: str, values: ArrayLike) -> int:
    try:
        return len(values)  # type: ignore[arg-type]
    except TypeError:
        raise InputError(f"{name} must be an array with one entry per node, depot first") from None


def validate_node_arrays(
    arguments: dict[str, Any], node_count: int, depot_count: int
) -> dict[str, Any]:
    """Convert the array arguments of Instance, with defaults for time windows and service times."""
    arguments = dict(arguments)
    if arguments["time_windows"] is None:
        arguments["time_windows"] = np.full((node_count, 2), [0.0, np.inf])
    service_time = convert_scalar(arguments["service_time"])
    if service_time is None or np.isscalar(service_time):
        uniform_time = validate_number("service_time", service_time or 0, allow_zero=True)
        arguments["service_time"] = np.full(node_count, uniform_time)
        arguments["service_time"][:depot_count] = 0.0
    if np.isscalar(arguments["prize"]):
        arguments["prize"] = np.full(node_count, arguments["prize"])
    row_shapes: dict[str, tuple[int, ...]] = {"coords": (2,), "time_windows": (2,)}
    row_shapes |= {"demand": _get_load_shape(arguments["demand"]), "service_time": (), "prize": ()}
    arrays: dict[str, Any] = dict.fromkeys(arguments)
    for name, argument in arguments.items():
        if argument is not None:
            shape = (node_count, *row_shapes.get(name, (node_count,)))
            arrays[name] = validate_array(name, argument, shape)
            if name not in row_shapes:
                np.fill_diagonal(arrays[name], 0.0)  # input matrices often hold a sentinel there
    if row_shapes["demand"] == (1,):
        arrays["demand"] = arrays["demand"].flatten()
    due = arrays["time_windows"][:, 1]
    due[due >= INT64_MAX] = np.inf
    if (prize := arrays["prize"]) is not None:
        prize[:depot_count] = np.inf
        arrays["prize"] = None if (prize == np.inf).all() else prize
    return arrays


def _get_load_shape(demand: Any) -> tuple[int, ...]:
    """Return (load dimensions,) if `demand` has rows, and otherwise ()."""
    if hasattr(demand, "shape"):
        shape = tuple(demand.shape[1:2])
    else:
        first_row = next(iter(demand))
        is_row = isinstance(first_row, list | tuple) or getattr(first_row, "shape", ()) != ()
        shape = (len(first_row),) if is_row else ()
    if shape and not 1 <= shape[0] <= MAX_LOAD_DIMENSIONS:
        raise InputError(
            f"demand has {shape[0]} load dimensions; give one row per node, "
            f"with 1 to {MAX_LOAD_DIMENSIONS} values"
        )
    return shape


def validate_array(name: str, values: ArrayLike, shape: tuple[int, ...]) -> FloatArray:
    """Return a C-contiguous float64 copy of `values`, which must have `shape`."""
    try:
        if getattr(values, "dtype", None) is not _FLOAT64 and np.iscomplexobj(values):
            raise TypeError("complex numbers")
        array = np.array(values, dtype=np.float64, order="C")
    except (TypeError, ValueError, OverflowError) as error:
        raise InputError(f"{name} must be real numbers in the shape {shape} ({error})") from None
    if array.shape != shape:
        raise InputError(
            f"{name} has the shape {array.shape}, but the {shape[0]} nodes of demand "
            f"need {shape}, depot first"
        )
    return array


def convert_scalar(value: object) -> object:
    """Return a NumPy scalar as a Python one; comparing float16 with MAX_VALUE would overflow."""
    return value.item() if isinstance(value, np.generic) else value


def validate_metadata(metadata: object, node_count: int) -> Metadata | None:
    if not isinstance(metadata, Metadata | None):
        raise InputError(f"metadata must be a Metadata or None, not {type(metadata).__name__}")
    for heading, cells in metadata.columns if metadata else ():
        if len(cells) != node_count:
            raise InputError(
                f"the metadata column {heading!r} has {len(cells)} values for {node_count} nodes; "
                "give one per node, or metadata=None"
            )
    return metadata


def validate_ids(values: Iterable[object] | None, node_count: int) -> tuple[str, ...]:
    """Return one unique string per node. None gives the node indices."""
    if values is None:
        return _format_indices(node_count)
    ids = tuple(map(str, values)) if isinstance(values, Iterable) else ()
    if len(ids) != node_count:
        raise InputError(
            f"there are {len(ids)} ids for {node_count} nodes; give one per node, depot first"
        )
    if len(set(ids)) < node_count:
        duplicate, count = Counter(ids).most_common(1)[0]
        raise InputError(f"the id {duplicate!r} is repeated ({count} times); ids must be unique")
    if CONTROL_CHARACTERS.search("".join(ids)):
        invalid_id = next(filter(CONTROL_CHARACTERS.search, ids))
        raise InputError(f"the id {invalid_id!r} contains a control character; remove it")
    return ids


@lru_cache(maxsize=8)  # training generates many instances of few sizes
def _format_indices(node_count: int) -> tuple[str, ...]:
    return tuple(map(str, range(node_count)))


def validate_vehicle_count(name: str, count: float | None) -> int | None:
    if count is None:
        return None
    if not validate_number(name, convert_scalar(count), maximum=MAX_VEHICLES).is_integer():
        raise InputError(f"{name} is {count}; it must be an integer")
    return int(count)


def validate_flag(name: str, value: object) -> bool:
    if not isinstance(value, int | np.bool_):
        raise InputError(f"{name} is {value!r}; give True or False")
    return bool(value)


def validate_limit(name: str, limit: object) -> float | None:
    """Return a positive float, or None if `limit` is None, infinite or the int64 maximum."""
    limit = convert_scalar(limit)
    if limit is None or (isinstance(limit, int | float) and limit >= INT64_MAX):
        return None
    return validate_number(name, limit)


def validate_rounding(rounding: object, *, has_matrix: bool = False) -> str:
    """A distance matrix is never rounded; with one, the result only labels the matrix's origin."""
    if isinstance(rounding, str) and has_matrix:
        return "explicit" if rounding in ROUNDING_RULES else rounding
    if not isinstance(rounding, str) or rounding not in ROUNDING_RULES:
        raise InputError(f"unknown rounding {rounding!r}; choose from {', '.join(ROUNDING_RULES)}")
    return rounding
