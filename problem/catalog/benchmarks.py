"""Benchmark names, sets and best known values. data/sets.toml credits the sources."""

import csv
import hashlib
import math
import tomllib
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache
from importlib.resources import files
from typing import Any, NamedTuple

import numpy as np

from gsf_gym.problem.instance import DEFAULT_VEHICLE_COST, Instance

# The 18 Solomon instances that Yi et al. report on.
PAPER_INSTANCES = tuple(
    f"{layout}{series}0{number}"
    for layout in ("C", "R", "RC")
    for series in (1, 2)
    for number in (1, 2, 5)
)
FINGERPRINT_LENGTH = 16  # hexadecimal digits


@dataclass(frozen=True)
class Benchmark:
    name: str
    set: str
    file: str  # relative to GSF_DATA or the cache directory
    url: str
    sha256: str  # of the file
    fingerprint: str  # of the parsed data; see compute_fingerprint


@dataclass(frozen=True)
class BestKnown:
    vehicles: int
    distance: float
    cost: float


class _RecordKey(NamedTuple):
    """The data and rules to which a best known solution applies."""

    fingerprint: str
    objective: str  # minimized first: "vehicles" or "distance"
    rounding: str
    open_routes: bool
    route_limit: float | None


@cache
def load_benchmarks() -> dict[str, Benchmark]:
    """Return every benchmark, keyed by its lower-case name."""
    benchmarks = {}
    for row in csv.DictReader(_read_data_file("benchmarks.csv").splitlines()):
        name, templates = row["name"], _load_set_tables()[row["set"]]
        upstream_name = name.removeprefix(templates.get("name_prefix", ""))
        file = templates["file"].format(name=name)
        url = templates["url"].format(name=upstream_name, lower=upstream_name.lower())
        benchmarks[name.lower()] = Benchmark(file=file, url=url, **row)
    return benchmarks


@cache
def get_instance_sets() -> dict[str, tuple[str, ...]]:
    """Return the instance names in each set, keyed by the set's name."""
    instance_sets = {"paper": PAPER_INSTANCES}
    for benchmark in load_benchmarks().values():
        superset = _load_set_tables()[benchmark.set].get("subset_of")
        for name in filter(None, (benchmark.set, superset)):
            instance_sets[name] = (*instance_sets.get(name, ()), benchmark.name)
    return instance_sets


@cache
def get_cost_scales() -> dict[str, float]:
    """Return, by fingerprint, the factor by which a file states its record's vehicle costs."""
    return {
        benchmark.fingerprint: scale
        for benchmark in load_benchmarks().values()
        if (scale := _load_set_tables()[benchmark.set].get("cost_scale"))
    }


def compute_fingerprint(instance: Instance) -> str:
    """Hash the node data and the fleet, independently of file format and name; "" for a matrix."""
    if instance.coords is None or instance.distances is not None or instance.durations is not None:
        return ""
    arrays = (instance.coords, instance.demand, instance.time_windows, instance.service_time)
    values = np.concatenate([*(array.ravel() for array in arrays), _list_fleet_values(instance)])
    # Adding 0.0 normalizes -0.0 to 0.0.
    return hashlib.sha256((values + 0.0).astype("<f8").tobytes()).hexdigest()[:FINGERPRINT_LENGTH]


def _list_fleet_values(instance: Instance) -> list[float]:
    """A single type's count is omitted: its record applies to any fleet that is large enough."""
    types = instance.vehicle_types
    if instance.is_basic and not types[0].fixed_cost:
        return list(types[0].capacity)
    values = [instance.depot_count, *(() if instance.prize is None else instance.prize)]
    for vehicle_type in types:
        values += [
            (vehicle_type.count or math.inf) if len(types) > 1 else math.inf,
            *vehicle_type.capacity,
            vehicle_type.fixed_cost,
            vehicle_type.distance_cost,
            vehicle_type.depot,
            *(vehicle_type.time_window or (0, math.inf)),
            vehicle_type.max_duration or math.inf,
            vehicle_type.max_distance or math.inf,
        ]
    return values


def get_best_known(instance: Instance) -> BestKnown | None:
    """Return the record for the same data, objective, rounding, open_routes and route_limit."""
    if instance.vehicle_cost == 0:
        objective = "distance"
    elif instance.vehicle_cost in (DEFAULT_VEHICLE_COST, instance.vehicles_first_cost):
        objective = "vehicles"
    else:
        return None
    key = _RecordKey(
        compute_fingerprint(instance),
        objective,
        instance.rounding,
        instance.open_routes,
        instance.route_limit,
    )
    record = _load_records().get(key)
    if record is None or instance.exceeds_fleet(record.vehicles):
        return None
    return replace(record, cost=instance.vehicle_cost * record.vehicles + record.cost)


def compute_gap(
    instance: Instance, cost: float, vehicle_count: int, vehicle_types: Sequence[int] = ()
) -> float | None:
    """Return 100 x (cost - best known cost) / best known cost.

    The result is None without a record, and if `vehicle_count` exceeds the instance's fleet or
    the routes' `vehicle_types` exceed a type's count.
    """
    best_known = get_best_known(instance)
    if best_known is None or instance.exceeds_fleet(vehicle_count):
        return None
    if instance.describe_fleet_excess(vehicle_types):
        return None
    return 100 * (cost - best_known.cost) / best_known.cost


def get_published_rules(
    fingerprint: str, *, open_routes: bool, route_limit: float | None
) -> dict[str, Any]:
    """Return the Instance arguments under which published data has a record; {} for other data.

    `route_limit` is the file's. If it is that of the closed record, open routes get the shorter
    limit of the open record (0.9 x for CMT).
    """
    # Of two records for one route type, the later one wins: Yi et al.'s objective.
    keys = sorted(
        (key for key in _load_records() if key.fingerprint == fingerprint),
        key=lambda key: key.objective == "vehicles",
    )
    if not keys:
        return {}
    keys_by_route_type = {key.open_routes: key for key in keys}
    closed_key = keys_by_route_type[False]
    key = keys_by_route_type.get(True, closed_key) if open_routes else closed_key
    return {
        "vehicle_cost": DEFAULT_VEHICLE_COST if key.objective == "vehicles" else 0.0,
        "rounding": key.rounding,
        "route_limit": key.route_limit if route_limit == closed_key.route_limit else route_limit,
    }


@cache
def _load_records() -> dict[_RecordKey, BestKnown]:
    """Return each best known solution's totals, with its cost at `vehicle_cost` 0."""
    return {
        _RecordKey(
            load_benchmarks()[row["name"].lower()].fingerprint,
            row["objective"],
            row["rounding"],
            row["routes"] == "open",
            float(row["limit"]) if row["limit"] else None,
        ): BestKnown(
            int(row["vehicles"]), float(row["distance"]), float(row["cost"] or row["distance"])
        )
        for row in csv.DictReader(_read_data_file("records.csv").splitlines())
    }


@cache
def _load_set_tables() -> dict[str, dict[str, Any]]:
    return tomllib.loads(_read_data_file("sets.toml"))


def _read_data_file(name: str) -> str:
    return (files("gsf_gym.problem.catalog") / "data" / name).read_text(encoding="utf-8")
