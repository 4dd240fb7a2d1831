"""The vehicle keys of PyVRP's VRPLIB dialect: one value for all vehicles, or a row for each."""

from itertools import groupby
from typing import Any

from gsf_gym.common.errors import InputError
from gsf_gym.problem.formats.rows import Row, parse_float, parse_integer, parse_matrix, split_rows
from gsf_gym.problem.formats.vrplib.entries import VEHICLE_KEYS, Entry
from gsf_gym.problem.limits import INT64_MAX
from gsf_gym.problem.vehicle_type import VehicleType

Values = tuple[float, ...]  # the cells of a vehicle's row after its id


def has_vehicle_keys(entries: dict[str, Entry]) -> bool:
    """Return whether the file states more about its fleet than CAPACITY and VEHICLES."""
    return any(
        key != "CAPACITY" and key.removesuffix("_SECTION") in VEHICLE_KEYS for key in entries
    )


def count_load_dimensions(entries: dict[str, Entry]) -> int:
    entry = entries.get("CAPACITY_SECTION")
    first_row = next(split_rows(entry.text, entry.line_number), None) if entry else None
    return max(len(first_row.cells) - 1, 1) if first_row else 1


def parse_vehicle_types(entries: dict[str, Entry], depot_ids: list[str]) -> list[VehicleType]:
    """Return one type for each run of equal consecutive vehicles.

    Equal vehicles that are not consecutive stay separate types, because route k of a solution
    file belongs to vehicle k.
    """
    shared: dict[str, Values] = {}
    columns: dict[str, list[Values]] = {}
    count = None
    if entry := entries.get("VEHICLES"):
        count = parse_integer(entry.value, entry.line_number, "VEHICLES")
    for key in VEHICLE_KEYS:
        section_key = f"{key}_SECTION"
        if key in entries and section_key in entries:
            raise InputError(f"both {key} and {section_key} are given; remove one")
        if entry := entries.get(key):
            shared[key] = (parse_float(entry.value, entry.line_number, key),)
        elif entry := entries.get(section_key):
            rows = entry.get_rows()
            count = len(rows) if count is None else count
            value_count = count_load_dimensions(entries) if key == "CAPACITY" else 1
            columns[key] = _parse_vehicle_section(section_key, rows, value_count, count)
    stated_keys = shared.keys() | columns.keys()
    if "CAPACITY" not in stated_keys:
        raise InputError("no vehicle capacity is stated; add CAPACITY or CAPACITY_SECTION")
    if len(depot_ids) > 1 and "VEHICLES_DEPOT" not in stated_keys:
        if count is not None:
            raise InputError(
                f"DEPOT_SECTION lists {len(depot_ids)} depots, but the {count} vehicles are not "
                "assigned to them; add a VEHICLES_DEPOT_SECTION with rows 'vehicle depot'"
            )
        return [
            _create_type(shared | {"VEHICLES_DEPOT": (float(depot_id),)}, None, depot_ids)
            for depot_id in depot_ids
        ]
    if not columns:
        return [_create_type(shared, count, depot_ids)]
    vehicle_types, first_vehicle = [], 1
    for values, run in groupby(zip(*columns.values(), strict=True)):
        run_length = len(list(run))
        try:
            values_by_key = shared | dict(zip(columns, values, strict=True))
            vehicle_types.append(_create_type(values_by_key, run_length, depot_ids))
        except InputError as error:
            raise InputError(f"vehicle {first_vehicle}: {error}") from None
        first_vehicle += run_length
    return vehicle_types


def _parse_vehicle_section(
    key: str, rows: list[Row], value_count: int, vehicle_count: int
) -> list[Values]:
    """Return the values of the vehicles 1..`vehicle_count`, in that order."""
    if not rows or len(rows) != vehicle_count:
        raise InputError(
            f"{key} has {len(rows)} rows for {vehicle_count} vehicles; "
            "give each vehicle one row, and state their number as VEHICLES"
        )
    try:
        matrix = parse_matrix(rows, ("the vehicle", *["a value"] * value_count))
    except InputError as error:
        raise InputError(f"{key}, {error}") from None
    values = {row[0]: tuple(row[1:]) for row in matrix.tolist()}
    vehicles = range(1, vehicle_count + 1)
    for vehicle in vehicles:
        if vehicle not in values:
            raise InputError(
                f"vehicle {vehicle} is missing from {key}; number its rows 1 to {vehicle_count}"
            )
    return [values[vehicle] for vehicle in vehicles]


def _create_type(
    values_by_key: dict[str, Values], count: int | None, depot_ids: list[str]
) -> VehicleType:
    arguments: dict[str, Any] = {
        VEHICLE_KEYS[key]: values if key == "CAPACITY" else values[0]
        for key, values in values_by_key.items()
    }
    for name in ("max_duration", "max_distance"):
        if arguments.get(name, 0) >= INT64_MAX:  # PyVRP's value for no limit
            del arguments[name]
    if "depot" in arguments:
        depot_id = f"{arguments['depot']:.15g}"
        if depot_id not in depot_ids:
            raise InputError(
                f"VEHICLES_DEPOT names node {depot_id}, which is not a depot; "
                "give an id from DEPOT_SECTION"
            )
        arguments["depot"] = depot_ids.index(depot_id)
    return VehicleType(count=count, **arguments)
