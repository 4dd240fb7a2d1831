"""Converts the rows of a fleet table to vehicle types, in the units of the customer table."""

import math
import unicodedata
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from gsf_gym.common.errors import InputError
from gsf_gym.problem.formats.rows import quote_text
from gsf_gym.problem.formats.spreadsheet.row_errors import format_names
from gsf_gym.problem.formats.spreadsheet.units import Unit, compute_conversion_factor
from gsf_gym.problem.formats.table.fleet_columns import find_cost_unit
from gsf_gym.problem.formats.table.fleet_settings import Quantity
from gsf_gym.problem.formats.table.fleet_table import FleetTable
from gsf_gym.problem.formats.table.loads import LoadLabel, convert_capacities, parse_load_columns
from gsf_gym.problem.formats.table.time_windows import TimeWindows, parse_durations
from gsf_gym.problem.formats.table.travel import UnitConverter
from gsf_gym.problem.geometry import FloatArray
from gsf_gym.problem.vehicle_type import VehicleType

MAX_AMBIGUOUS_DURATION = 24  # without a unit, up to this value may be hours
NO_DEMAND_CAPACITY = 1.0
_UNLIMITED_COUNTS = ("", "unlimited", "inf", "∞")


class FleetTimes(NamedTuple):
    """One row per row of the fleet table, in the units that it states."""

    hours: TimeWindows
    max_durations: FloatArray
    duration_unit: Unit | None

    def get_stated_units(self) -> dict[str, Unit | None]:
        units = {"shift start or end": self.hours.unit} if self.hours.is_bounded else {}
        if np.isfinite(self.max_durations).any():
            units["maximum duration"] = self.duration_unit
        return units


class StatedFleet(NamedTuple):
    table: FleetTable
    times: FleetTimes
    depot_labels: list[tuple[str, ...]]  # each depot's id, and its name if it has one


def parse_fleet_times(table: FleetTable, hours: TimeWindows) -> FleetTimes:
    with table.report_errors():
        durations, unit = parse_durations(table, "max_duration", default=math.inf)
        if unit is None and hours.has_clock_times and durations.min() <= MAX_AMBIGUOUS_DURATION:
            raise InputError(
                f"{quote_text(table.headings['max_duration'])} is {durations.min():g}, which may "
                "be hours or minutes; add its unit to the heading, as in 'max duration (h)'"
            )
    return FleetTimes(hours, durations, unit)


def parse_fleet_speed(table: FleetTable, stated_speed: Quantity | None) -> Quantity | None:
    """Return the speed that all types and the customer table's `stated_speed` share."""
    if "speed" not in table.headings:
        return stated_speed
    with table.report_errors():
        values, unit = table.parse_column("speed")
        table.raise_errors()
        speeds = {Quantity(value, unit) for value in values.tolist()} | {stated_speed} - {None}
        if len(speeds) > 1:
            raise InputError(
                "a speed per vehicle type is not supported; give one speed, in one unit, or skip "
                f"{quote_text(table.headings['speed'])} with --column ignore=HEADING"
            )
    return speeds.pop()


def parse_vehicle_types(
    fleet: StatedFleet, demands: Sequence[LoadLabel], converter: UnitConverter
) -> tuple[list[VehicleType], list[Unit | None]]:
    """Return the types that have vehicles, and the unit of each load dimension."""
    table, times, depot_labels = fleet
    with table.report_errors():
        capacities, load_units = _parse_capacities(table, demands)
        hours = converter.convert_time(times.hours.values, "shift start or end").tolist()
        max_durations = converter.convert_time(times.max_durations, "maximum duration")
        max_distances, distance_unit = table.parse_column("max_distance", default=math.inf)
        if "max_distance" in table.headings:
            max_distances = max_distances * converter.get_distance_factor(distance_unit)
        columns: dict[str, list[Any]] = {
            "name": _get_names(table),
            "count": _parse_counts(table),
            "capacity": capacities.tolist(),
            "fixed_cost": table.parse_column("fixed_cost", default=0.0)[0].tolist(),
            "distance_cost": _parse_distance_costs(table, converter.distance_unit).tolist(),
            "depot": _parse_depots(table, depot_labels),
            "time_window": [None if pair == [0, math.inf] else tuple(pair) for pair in hours],
            "max_duration": _replace_infinities(max_durations),
            "max_distance": _replace_infinities(max_distances),
        }
        table.raise_errors()
        vehicle_types = []
        for index, row in enumerate(table.rows):
            arguments = {name: column[index] for name, column in columns.items()}
            try:
                vehicle_types += [VehicleType(**arguments)] if arguments["count"] != 0 else []
            except InputError as error:
                table.errors.append(f"line {row.line_number}: {error}")
        if not vehicle_types and not table.errors:
            raise InputError("the count of every vehicle type is 0; give at least one vehicle")
    return vehicle_types, load_units


def _parse_capacities(
    table: FleetTable, demands: Sequence[LoadLabel]
) -> tuple[FloatArray, list[Unit | None]]:
    capacities = parse_load_columns(table, "capacity", default=None)
    if not capacities and not demands:
        return np.full((len(table.rows), 1), NO_DEMAND_CAPACITY), [None]
    if not demands:
        raise InputError(
            "a capacity is given, but no column of the customer table gives demand; assign one "
            "with --column demand=HEADING, or skip the capacity with --column ignore=HEADING"
        )
    return convert_capacities(capacities, demands)


def _get_names(table: FleetTable) -> list[str]:
    names = table.get_cells("name") or table.get_cells("id") or [""] * len(table.rows)
    return list(map(str, names))


def _parse_counts(table: FleetTable) -> list[int | None]:
    def parse_count(cell: str, line_number: int) -> int | None:
        if cell.lower() in _UNLIMITED_COUNTS:
            return None
        count = table.parse_number(cell, line_number, "count")
        if count < 0 or not count.is_integer():
            raise InputError(
                f"line {line_number}: {quote_text(table.headings['count'])} is "
                f"{quote_text(cell)}; write a non-negative integer, or 'unlimited'"
            )
        return int(count)

    counts = table.map_cells(parse_count, table.get_cells("count") or [""] * len(table.rows), None)
    is_sequence = len(counts) > 2 and counts == list(range(1, len(counts) + 1))
    if is_sequence and table.headings["count"].lower() == "number":
        raise InputError(
            f"{quote_text(table.headings['count'])} may number the rows instead of counting "
            "vehicles; rename it 'count' or 'id'"
        )
    return counts


def _parse_distance_costs(table: FleetTable, distance_unit: Unit | None) -> FloatArray:
    """Return the cost per `distance_unit`."""
    if "distance_cost" not in table.headings:
        return np.ones(len(table.rows))
    heading = table.headings["distance_cost"]
    factor = compute_conversion_factor(find_cost_unit(heading), distance_unit, quote_text(heading))
    return table.parse_column("distance_cost")[0] / factor


def _parse_depots(table: FleetTable, depot_labels: Sequence[tuple[str, ...]]) -> list[int]:
    depot_ids = format_names([labels[0] for labels in depot_labels])
    if "depot" not in table.headings and len(depot_labels) > 1:
        raise InputError(
            f"there are {len(depot_labels)} depots ({depot_ids}); add a column 'depot' with the "
            "id of each vehicle type's depot"
        )

    def find_depot(cell: str, line_number: int) -> int:
        if not cell and len(depot_labels) == 1:
            return 0
        for matches in (
            [index for index, labels in enumerate(depot_labels) if cell == labels[0]],
            [
                index
                for index, labels in enumerate(depot_labels)
                if cell and _normalize_label(cell) in map(_normalize_label, labels)
            ],
        ):
            if len(matches) == 1:
                return matches[0]
        raise InputError(
            f"line {line_number}: the depot is {quote_text(cell) if cell else 'empty'}, but the "
            f"depots are {depot_ids}; write one of them, or declare all depots with --depot"
        )

    return table.map_cells(find_depot, table.get_cells("depot") or [""] * len(table.rows), 0)


def _normalize_label(label: str) -> str:
    """Two files may differ in case, and in how they compose accented letters."""
    return unicodedata.normalize("NFKC", label).casefold()


def _replace_infinities(values: FloatArray) -> list[float | None]:
    return [None if value == math.inf else value for value in values.tolist()]
