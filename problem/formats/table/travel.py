"""Derives a table's distances and travel times, and converts its times to minutes."""

from dataclasses import replace
from typing import NamedTuple

from gsf_gym.common.arguments import validate_number
from gsf_gym.common.errors import InputError
from gsf_gym.problem.formats.rows import InstanceFields
from gsf_gym.problem.formats.spreadsheet.units import (
    KILOMETRE,
    MINUTE,
    MINUTES_PER_HOUR,
    Unit,
    compute_conversion_factor,
)
from gsf_gym.problem.formats.table.fleet_settings import Quantity
from gsf_gym.problem.formats.table.locations import Locations, compute_distance_matrix
from gsf_gym.problem.formats.table.matrix import Matrix
from gsf_gym.problem.formats.table.options import TableOptions
from gsf_gym.problem.geometry import FloatArray

GREAT_CIRCLE_LABEL = "great-circle"  # for Instance.rounding
_KILOMETRES_PER_HOUR = Unit("km/h", "speed")
_METRE = Unit("m", "length")


class UnitConverter(NamedTuple):
    """Converts the values that a table states to the units of its instance."""

    minute_factors: dict[str, float]  # by the kind of time
    distance_unit: Unit | None
    has_times: bool  # the input states a time, a speed or durations

    def convert_time(self, values: FloatArray, kind: str) -> FloatArray:
        return values * self.minute_factors.get(kind, 1)

    def get_distance_factor(self, unit: Unit | None) -> float:
        """Return the instance's distance units per `unit` of a maximum distance."""
        if self.distance_unit == MINUTE:
            raise InputError("a maximum distance needs distances; give coordinates or --distances")
        if unit is not None and unit.dimension != "length":
            raise InputError(f"the maximum distance is in {unit.symbol!r}; give a length")
        return compute_conversion_factor(unit, self.distance_unit, "the maximum distance")


def compute_travel_fields(
    fields: InstanceFields,
    time_units: dict[str, Unit | None],
    locations: Locations,
    matrices: dict[str, Matrix],
    stated_speed: Quantity | None,
    options: TableOptions,
) -> tuple[InstanceFields, UnitConverter]:
    """Return the distances, the durations and the converted times of `fields`.

    `time_units` has the unit of each kind of time that the table states.
    """
    durations = matrices.get("durations")
    distances = _get_distances(locations, matrices, options)
    distance_unit = distances.unit if distances else locations.unit
    speed = stated_speed if options.speed is None else Quantity(options.speed, None)
    if speed and durations:
        raise InputError("both a speed and durations give the travel times; remove one of them")
    # In the heading of a time, "m" abbreviates minutes.
    time_units = {name: MINUTE if unit == _METRE else unit for name, unit in time_units.items()}
    if options.format1_rules:  # units were not converted, and travel time equalled distance
        time_units = dict.fromkeys(time_units)
    # Geographic kilometres and a matrix with a unit are never implicit times.
    has_real_distances = distances is not None and distance_unit is not None
    has_times = bool(time_units) or options.route_limit is not None
    if not (speed or durations) and (
        any(time_units.values()) or (has_times and has_real_distances)
    ):
        raise InputError(
            "the table has times, but nothing converts distances to times; give --speed in "
            f"{'km/h' if distance_unit else 'distance units per hour'}, or --durations"
        )
    duration_unit = durations.unit if durations else None
    if durations and duration_unit is None:
        time_units["duration matrix"] = None
    factors = _compute_minute_factors(time_units, duration_unit, fields["metadata"].has_clock_times)

    travel_times, units_per_hour = None, None
    if durations:
        travel_times = durations.values
        travel_times *= compute_conversion_factor(duration_unit, MINUTE, "a duration")
    elif speed:
        units_per_hour = validate_number("speed", _convert_speed(speed, distance_unit))
        if units_per_hour != MINUTES_PER_HOUR:  # otherwise travel times equal distances
            matrix = distances or compute_distance_matrix(locations, options.rounding)
            travel_times = matrix.values * MINUTES_PER_HOUR / units_per_hour
    is_great_circle = locations.is_geographic and "distances" not in matrices
    has_minutes = bool(speed or durations)
    if distances is None and locations.coords is None:  # the objective is then travel time
        assert travel_times is not None
        distances, distance_unit, travel_times = Matrix(travel_times, MINUTE), MINUTE, None
    converter = UnitConverter(factors, distance_unit, bool(time_units) or has_minutes)
    travel_fields = {
        "coords": locations.coords,
        "distances": distances.values if distances else None,
        "durations": travel_times,
        "time_windows": converter.convert_time(fields["time_windows"], "time window"),
        "service_time": converter.convert_time(fields["service_time"], "service time"),
        "metadata": replace(
            fields["metadata"],
            distance_unit=distance_unit.symbol if distance_unit else None,
            time_unit=MINUTE.symbol if has_minutes else None,
            speed=units_per_hour,
        ),
    } | ({"rounding": GREAT_CIRCLE_LABEL} if is_great_circle else {})
    return travel_fields, converter


def _get_distances(
    locations: Locations, matrices: dict[str, Matrix], options: TableOptions
) -> Matrix | None:
    """Return the stated or great-circle distances, or None if neither applies."""
    if locations.coords is None and not matrices:
        raise InputError(
            "no columns give x and y, or latitude and longitude; assign them with --column, "
            "or give a matrix with --distances"
        )
    is_planar = locations.coords is not None and not locations.is_geographic
    if options.rounding not in (None, "exact") and ("distances" in matrices or not is_planar):
        raise InputError("--rounding applies only to distances between x and y; remove it")
    if "distances" not in matrices and locations.is_geographic:
        return compute_distance_matrix(locations, None)
    return matrices.get("distances")


def _convert_speed(speed: Quantity, distance_unit: Unit | None) -> float:
    """Return distance units per hour. A speed without a unit is in km/h if distances have one."""
    factor = compute_conversion_factor(speed.unit, _KILOMETRES_PER_HOUR, "the speed")
    if distance_unit is None and factor != 1:
        raise InputError(
            "the speed has a unit, but the distances have none; add it to the headings, "
            "as in 'x (km)'"
        )
    return speed.value * factor / compute_conversion_factor(distance_unit, KILOMETRE, "a distance")


def _compute_minute_factors(
    units: dict[str, Unit | None], duration_unit: Unit | None, has_clock_times: bool
) -> dict[str, float]:
    """Return minutes per unit for each named time in `units`.

    A time without a unit is in minutes, unless only other units surround it. `duration_unit`,
    the unit of the duration matrix, counts as such only if the table itself states none.
    """
    stated_units = set(filter(None, units.values())) or set(filter(None, [duration_unit]))
    factors = {
        name: compute_conversion_factor(unit, MINUTE, f"the {name}") for name, unit in units.items()
    }
    other_symbols = sorted(unit.symbol for unit in stated_units - {MINUTE})
    unitless_names = [name for name, unit in units.items() if unit is None]
    if unitless_names and other_symbols and not has_clock_times:
        raise InputError(
            f"the {unitless_names[0]} has no unit, but other times are in {other_symbols[0]!r}; "
            "add its unit to the heading, as in 'service (min)'"
        )
    return factors
