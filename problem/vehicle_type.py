"""The VehicleType type: the capacity, costs, depot and limits of identical vehicles."""

import math
from collections.abc import Iterable, Mapping, Sequence, Set
from dataclasses import dataclass, replace
from typing import Any

from numpy.typing import ArrayLike

from gsf_gym.common.arguments import validate_integer, validate_number
from gsf_gym.common.errors import InputError
from gsf_gym.problem.limits import MAX_CUSTOMERS, MAX_LOAD_DIMENSIONS, MAX_VEHICLE_TYPES
from gsf_gym.problem.validation import tolerances, values


@dataclass(frozen=True, init=False)
class VehicleType:
    """`count` identical vehicles, or any number if it is None. Immutable and always valid.

    `capacity` has one value per load dimension. A route starts and ends at the node `depot`,
    within `time_window`, and costs `fixed_cost` + `distance_cost` x distance. `max_duration`
    bounds the time from departure to return, including waiting; a vehicle may leave late.
    """

    count: int | None
    capacity: tuple[float, ...]
    fixed_cost: float
    distance_cost: float
    depot: int
    time_window: tuple[float, float] | None
    max_duration: float | None
    max_distance: float | None
    name: str

    input_epsilon = 0.0  # of the narrowest float type among the limits; not a dataclass field

    def __init__(
        self,
        *,
        count: int | None = None,
        capacity: ArrayLike,
        fixed_cost: float = 0.0,
        distance_cost: float = 1.0,
        depot: int = 0,
        time_window: ArrayLike | None = None,
        max_duration: float | None = None,
        max_distance: float | None = None,
        name: str = "",
    ) -> None:
        name = values.CONTROL_CHARACTERS.sub(" ", "" if name is None else str(name))
        try:
            state: dict[str, Any] = {
                "count": values.validate_vehicle_count("count", count),
                "capacity": _validate_capacity(capacity),
                "fixed_cost": _validate_non_negative("fixed_cost", fixed_cost),
                "distance_cost": _validate_non_negative("distance_cost", distance_cost),
                "depot": validate_integer("depot", depot, 0, MAX_CUSTOMERS),
                "time_window": _validate_time_window(time_window),
                "max_duration": values.validate_limit("max_duration", max_duration),
                "max_distance": values.validate_limit("max_distance", max_distance),
            }
        except InputError as error:
            raise InputError(f"vehicle type {name!r}: {error}" if name else str(error)) from None
        input_epsilon = max(
            tolerances.detect_epsilon(capacity, state["capacity"]),
            tolerances.detect_epsilon(time_window, state["time_window"]),
            tolerances.detect_epsilon(max_duration, state["max_duration"]),
            tolerances.detect_epsilon(max_distance, state["max_distance"]),
        )
        vars(self).update(state, name=name, input_epsilon=input_epsilon)


def validate_vehicle_types(vehicle_types: object) -> tuple[VehicleType, ...]:
    types = _convert_sequence(vehicle_types)
    if not types or not all(isinstance(item, VehicleType) for item in types):
        raise InputError("vehicle_types must be a list of at least one VehicleType")
    if len(types) > MAX_VEHICLE_TYPES:
        raise InputError(
            f"{len(types):,} vehicle types exceed the limit of {MAX_VEHICLE_TYPES}; "
            "merge identical vehicles into one type with a count"
        )
    return types


def apply_short_form(
    types: Sequence[VehicleType], changes: Mapping[str, Any], instance_name: str
) -> list[VehicleType]:
    """Return `types` with the `capacity` and the `vehicles` of `changes`, unless ambiguous."""
    type_changes = {}
    for name, field, is_ambiguous in (
        ("capacity", "capacity", len({item.capacity for item in types}) > 1),
        ("vehicles", "count", len(types) > 1 and changes.get("vehicles") is not None),
    ):
        if name in changes:
            if is_ambiguous:
                raise InputError(
                    f"{name} is ambiguous for the {len(types)} vehicle types of {instance_name}; "
                    f"change each type's {field} instead"
                )
            type_changes[field] = changes[name]
    return [replace(item, **type_changes) for item in types]


def _convert_sequence(value: object) -> tuple[Any, ...] | None:
    """Return the items of an ordered collection, or None for any other value."""
    is_sequence = isinstance(value, Iterable) and not isinstance(value, str | bytes | Mapping | Set)
    return tuple(value) if is_sequence and getattr(value, "ndim", 1) else None  # type: ignore[arg-type]


def _validate_non_negative(name: str, value: object) -> float:
    return validate_number(name, values.convert_scalar(value), allow_zero=True)


def _validate_capacity(capacity: object) -> tuple[float, ...]:
    items = _convert_sequence(capacity)
    if items is None:
        return (validate_number("capacity", values.convert_scalar(capacity)),)
    if not 1 <= len(items) <= MAX_LOAD_DIMENSIONS:
        raise InputError(
            f"capacity has {len(items)} values; give one per load dimension, "
            f"from 1 to {MAX_LOAD_DIMENSIONS}"
        )
    capacities = tuple(_validate_non_negative("capacity", item) for item in items)
    if not any(capacities):
        raise InputError("capacity is 0 in every load dimension; give a value above 0")
    return capacities


def _validate_time_window(time_window: object) -> tuple[float, float] | None:
    if time_window is None:
        return None
    items = _convert_sequence(time_window)
    if items is None or len(items) != 2:
        raise InputError(f"time_window is {time_window!r}; give (start, end) or None")
    start = _validate_non_negative("the start of time_window", items[0])
    end = values.validate_limit("the end of time_window", items[1]) or math.inf
    if start > end:
        raise InputError(f"time_window starts at {start:.14g}, after it ends at {end:.14g}")
    return start, end
