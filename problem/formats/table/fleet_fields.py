"""Derives the fleet's arguments of Instance from a table's settings, options and vehicle types."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from gsf_gym.common.errors import InputError
from gsf_gym.problem.formats.rows import InstanceFields
from gsf_gym.problem.formats.spreadsheet.row_errors import format_names
from gsf_gym.problem.formats.spreadsheet.units import Unit
from gsf_gym.problem.formats.table.fleet_settings import FleetSettings
from gsf_gym.problem.formats.table.loads import LoadLabel, convert_capacities, parse_load_label
from gsf_gym.problem.formats.table.options import TableOptions
from gsf_gym.problem.formats.table.travel import UnitConverter
from gsf_gym.problem.formats.table.vehicle_types import (
    NO_DEMAND_CAPACITY,
    StatedFleet,
    parse_vehicle_types,
)
from gsf_gym.problem.instance import DEFAULT_VEHICLE_COST
from gsf_gym.problem.metadata import Metadata
from gsf_gym.problem.rules import FORMAT_DEFAULTS
from gsf_gym.problem.validation.values import validate_limit, validate_vehicle_count
from gsf_gym.problem.vehicle_type import VehicleType

Limits = dict[str, float]  # by the arguments max_duration and max_distance of VehicleType
APPLIED_OPTIONS = "applied_options"  # the field that lists the options which the types include


def create_fleet_fields(
    fields: InstanceFields,
    settings: FleetSettings,
    fleet: StatedFleet | None,
    demands: Sequence[LoadLabel],
    converter: UnitConverter,
    options: TableOptions,
) -> InstanceFields:
    """Return the fleet's fields, and the metadata of `fields` with the units of the loads."""
    limits = _convert_limits(settings, converter, options)
    vehicles = settings.vehicles.value if settings.vehicles else None
    if fleet:
        _reject_uniform_fleet(settings, options)
        vehicle_types, units = parse_vehicle_types(fleet, demands, converter)
        result: InstanceFields = {"vehicle_types": _apply_limits(vehicle_types, limits)}
    else:
        capacity, units = _convert_capacity(settings, demands, options)
        count = vehicles if options.vehicles is None else options.vehicles
        result = _create_uniform_fleet(fields, capacity, count, limits, converter.has_times)
    if "vehicle_types" in result:
        result[APPLIED_OPTIONS] = ("capacity", "vehicles", "route_limit")
        if not (fleet and fleet.table.headings.keys() & fleet.table.money_fields):
            result[FORMAT_DEFAULTS] = {"vehicle_cost": DEFAULT_VEHICLE_COST}
    return result | {"metadata": _add_load_labels(fields["metadata"], demands, units)}


def _add_load_labels(
    metadata: Metadata, demands: Sequence[LoadLabel], units: Sequence[Unit | None]
) -> Metadata:
    if len(demands) <= 1:
        return replace(metadata, load_unit=units[0].symbol if units[0] else None)
    names = (
        f"{demand.heading} ({unit.symbol})"
        if unit and parse_load_label(demand.heading).unit is None
        else demand.heading
        for demand, unit in zip(demands, units, strict=True)
    )
    return replace(metadata, load_names=tuple(names))


def _reject_uniform_fleet(settings: FleetSettings, options: TableOptions) -> None:
    """Only --fleet, as an option, overrides the customer table's capacity and vehicles."""
    for name in ("capacity", "vehicles"):
        if getattr(options, name) is not None:
            raise InputError(f"--{name} conflicts with the fleet table; state it only there")
    if options.fleet is None and (settings.capacities or settings.vehicles):
        raise InputError(
            "both the fleet's sheet and another one state a capacity or the number of vehicles; "
            "remove one of them"
        )


def _convert_limits(
    settings: FleetSettings, converter: UnitConverter, options: TableOptions
) -> Limits:
    """Return the limits on every route. Without times, `options.route_limit` overrides both."""
    limits, has_times = {}, converter.has_times
    if (distance := settings.max_distance) and (has_times or options.route_limit is None):
        limits["max_distance"] = distance.value * converter.get_distance_factor(distance.unit)
    if (route_limit := validate_limit("route_limit", options.route_limit)) is not None:
        limits["max_duration"] = route_limit
    elif settings.route_limit:
        minutes = converter.convert_time(np.array(settings.route_limit.value), "route limit")
        limits["max_duration"] = float(minutes)
    return limits


def _apply_limits(vehicle_types: Sequence[VehicleType], limits: Limits) -> list[VehicleType]:
    """Return copies that have the smaller of their own limits and `limits`."""
    limited_types = []
    for vehicle_type in vehicle_types:
        changes: dict[str, Any] = {
            name: min(limit, getattr(vehicle_type, name) or limit) for name, limit in limits.items()
        }
        limited_types.append(replace(vehicle_type, **changes))
    return limited_types


def _convert_capacity(
    settings: FleetSettings, demands: Sequence[LoadLabel], options: TableOptions
) -> tuple[Any, list[Unit | None]]:
    """Return the capacity of a uniform fleet, or None, and the unit of each load dimension."""
    if not demands:
        if settings.capacities or options.capacity is not None:
            raise InputError(
                "a capacity is given, but no column gives demand; assign one with "
                "--column demand=HEADING, or remove the capacity"
            )
        return NO_DEMAND_CAPACITY, [None]
    if settings.capacities and options.capacity is None:
        values, units = convert_capacities(settings.capacities, demands)
        return values[0].tolist() if len(demands) > 1 else values.item(), units
    is_sequence = isinstance(options.capacity, Sequence | np.ndarray)
    if len(demands) > 1 and not is_sequence:
        raise InputError(
            f"the columns {format_names([demand.heading for demand in demands])} each give a "
            "demand; state one capacity for each with --fleet, or with lines such as 'Capacity: "
            "6 pallets' and without --capacity, or skip a column with --column ignore=HEADING"
        )
    return options.capacity, [demand.unit for demand in demands]


def _create_uniform_fleet(
    fields: InstanceFields, capacity: Any, vehicles: Any, limits: Limits, has_times: bool
) -> InstanceFields:
    """Return the short form of the fleet where it is exact, and otherwise one type per depot."""
    depot_ids = fields["ids"][: fields["depot_count"]]
    if "max_distance" in limits and not has_times:  # travel time equals distance
        route_limit: float | None = min(limits.values())
    else:
        route_limit = limits.get("max_duration")
    ready, due = fields["time_windows"].T
    # Instance enforces `route_limit` as a closing time, which is exact only without waiting.
    can_wait = route_limit and ready.max() > ready[0] and ready[0] + route_limit < due[0]
    needs_type = can_wait or (has_times and "max_distance" in limits)
    if capacity is None or not (needs_type or len(depot_ids) > 1):
        short_form = {"capacity": capacity, "vehicles": vehicles, "route_limit": route_limit}
        return {name: value for name, value in short_form.items() if value is not None}
    count = validate_vehicle_count("vehicles", vehicles)
    if count is not None and len(depot_ids) > 1:
        raise InputError(
            f"there are {count} vehicles and {len(depot_ids)} depots ({format_names(depot_ids)}); "
            "give the count of each depot in a table for --fleet, or remove the number of vehicles"
        )
    vehicle_types = [
        VehicleType(count=count, capacity=capacity, depot=depot) for depot in range(len(depot_ids))
    ]
    return {"vehicle_types": _apply_limits(vehicle_types, limits)}
