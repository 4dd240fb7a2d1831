"""The timetable of a solution: one row per visit, in the ids and times of the user's input."""

import math
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from gsf_gym.common.csv_files import write_csv
from gsf_gym.problem.geometry import FloatArray
from gsf_gym.problem.instance import Instance
from gsf_gym.problem.metadata import Metadata
from gsf_gym.problem.route_times import compute_route_times
from gsf_gym.problem.solution import Solution, get_typed_routes

TIME_COLUMNS = ("arrival", "start", "departure")
ROUTE_COLUMNS = ("vehicle_type", "depot", "route_start", "route_end")  # unless `is_basic`
CSV_DECIMALS = 6

Row = dict[str, Any]


def compute_schedule(instance: Instance, solution: Solution) -> list[Row]:
    """Return one row per visit: vehicle, id, TIME_COLUMNS, load, demand and descriptive columns.

    Vehicles are numbered from 1. `start` is the start of service, and `load` what remains on board
    after it. Times are strings if the input had clock times, and otherwise numbers.

    On a basic instance vehicles leave at the depot's ready time. On others they leave at
    `route_start`, the earliest time that minimizes the route's duration. Their rows also have
    ROUTE_COLUMNS and a load and a demand per dimension. Unserved customers come last, with None
    for the vehicle.
    """
    typed_routes, visits = get_typed_routes(instance, solution), []
    for vehicle, (route, type_index) in enumerate(typed_routes, 1):
        rows = _compute_route_rows(instance, route, type_index)
        visits += [
            (node, row | {"vehicle": vehicle}) for node, row in zip(route, rows, strict=True)
        ]
    if instance.prize is not None:
        served = {customer for customer, _ in visits}
        visits += [(node, {}) for node in instance.customers if node not in served]
    columns = ["vehicle", "id", *TIME_COLUMNS]
    for quantity in ("load", "demand"):
        columns += _get_load_columns(instance, quantity)
    columns += [] if instance.is_basic else ROUTE_COLUMNS
    text_columns: dict[str, tuple[str, ...]] = {}
    for heading, cells in (instance.metadata or Metadata()).columns:
        while heading in columns or heading in text_columns:
            heading += " (input)"
        text_columns[heading] = cells
    schedule = []
    for customer, row in visits:
        row["id"] = instance.ids[customer]
        row |= _label_loads(instance, "demand", instance.demand_matrix[customer])
        texts = {heading: cells[customer] for heading, cells in text_columns.items()}
        schedule.append({column: row.get(column) for column in columns} | texts)
    return schedule


def write_schedule(path: str | Path, instance: Instance, solution: Solution) -> None:
    """Write `compute_schedule` as CSV. Text that a spreadsheet would evaluate is escaped."""
    rows = compute_schedule(instance, solution)
    write_csv(path, [{key: _round_cell(cell) for key, cell in row.items()} for row in rows])


def _compute_route_rows(instance: Instance, route: list[int], type_index: int) -> Iterator[Row]:
    """Yield each visit's times, remaining loads and ROUTE_COLUMNS."""
    vehicle_type = instance.vehicle_types[type_index]
    depot, route_start = vehicle_type.depot, instance.working_hours[type_index][0]
    service_times = instance.service_time[route].tolist()
    travel_times = instance.get_travel_times([depot, *route], [*route, depot]).tolist()
    arguments = travel_times, instance.time_windows[route].tolist(), service_times
    if not instance.is_basic:
        route_start += compute_route_times(route_start, *arguments).departure_delay
    times = compute_route_times(route_start, *arguments)
    has_clock_times = instance.metadata is not None and instance.metadata.has_clock_times
    convert_time = instance.format_time if has_clock_times else float
    route_cells = (
        vehicle_type.name or type_index,
        instance.ids[depot],
        *map(convert_time, (route_start, times.end)),
    )
    demands = instance.demand_matrix[route]
    loads = np.zeros_like(demands)
    loads[:-1] = demands[:0:-1].cumsum(axis=0)[::-1]
    for arrival, start, service_time, load in zip(
        times.arrivals, times.starts, service_times, loads, strict=True
    ):
        cells = *route_cells, *map(convert_time, (arrival, start, start + service_time))
        row = dict(zip(ROUTE_COLUMNS + TIME_COLUMNS, cells, strict=True))
        yield row | _label_loads(instance, "load", load)


def _label_loads(instance: Instance, quantity: str, values: FloatArray) -> Row:
    return dict(zip(_get_load_columns(instance, quantity), values.tolist(), strict=True))


def _get_load_columns(instance: Instance, quantity: str) -> list[str]:
    """Return `quantity`, or one heading per load dimension, such as "load Pallets"."""
    dimensions = range(instance.demand_matrix.shape[1])
    if len(dimensions) == 1:
        return [quantity]
    names = (instance.metadata or Metadata()).load_names
    has_names = len(set(names)) == len(names) == len(dimensions)
    return [f"{quantity} {names[index] if has_names else index}" for index in dimensions]


def _round_cell(cell: Any) -> Any:
    if not isinstance(cell, float) or not math.isfinite(cell):
        return cell
    rounded = round(cell, CSV_DECIMALS)
    return int(rounded) if rounded.is_integer() else rounded
