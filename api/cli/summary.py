"""The solution summary that `gsf solve` and `gsf check` print."""

import math
from dataclasses import asdict
from typing import Any

import numpy as np

from gsf_gym.problem.catalog.benchmarks import compute_gap
from gsf_gym.problem.instance import Instance
from gsf_gym.problem.metadata import Metadata
from gsf_gym.problem.solution import Solution

MAX_LISTED_UNSERVED = 100


def build_summary(instance: Instance, solution: Solution) -> dict[str, Any]:
    """Return the solution's totals with the constraints and objective that they refer to."""
    metadata = instance.metadata or Metadata()
    prizes = np.full(len(instance.ids), np.inf) if instance.prize is None else instance.prize
    route_types = [instance.vehicle_types[index] for index in solution.vehicle_types]
    return {
        "instance": instance.name,
        "customers": instance.num_customers,
        "open_routes": instance.open_routes,
        "capacity": instance.capacity,
        "route_limit": instance.route_limit,
        "rounding": instance.rounding,
        "vehicle_cost": instance.vehicle_cost,
        "objective": _describe_objective(instance),
        "depot": instance.ids[0],
        "depots": list(instance.ids[: instance.depot_count]),
        "fleet_size": instance.vehicles,
        "fleet": None if _has_plain_fleet(instance) else _describe_fleet(instance, solution),
        "total_demand": instance.demand.sum(axis=0).tolist(),
        "optional_customers": int(np.isfinite(prizes).sum()),
        "distance_unit": metadata.distance_unit,
        "time_unit": metadata.time_unit,
        "load_unit": metadata.load_unit,
        "load_names": list(metadata.load_names),
        "speed": metadata.speed,
        "has_durations": instance.durations is not None,
        "vehicles": solution.vehicles,
        "distance": solution.distance,
        "cost": solution.cost,
        "route_depots": [instance.ids[vehicle_type.depot] for vehicle_type in route_types],
        "unserved_ids": instance.label([solution.unserved])[0],
        "uncollected_prizes": math.fsum(prizes[solution.unserved]),
        "gap": compute_gap(instance, solution.cost, solution.vehicles),
    }


def format_routes(instance: Instance, solution: Solution, noun: str) -> str:
    """Return one line per route, with its type and depot where the instance has several."""
    lines = []
    typed_routes = zip(instance.label(solution.routes), solution.vehicle_types, strict=True)
    for number, (ids, index) in enumerate(typed_routes, 1):
        vehicle_type, details = instance.vehicle_types[index], []
        if vehicle_type.name or instance.has_several_types:
            details.append(vehicle_type.name or f"type {index}")
        if instance.depot_count > 1:
            details.append(f"depot {instance.ids[vehicle_type.depot]}")
        suffix = f" ({', '.join(details)})" if details else ""
        lines.append(f"{noun} {number}{suffix}: {', '.join(ids)}\n")
    return "".join(lines)


def format_summary(summary: dict[str, Any]) -> str:
    route_type = "open" if summary["open_routes"] else "closed"
    limit = "none" if summary["route_limit"] is None else f"{summary['route_limit']:.12g}"
    rules = [f"{summary['customers']} customers", f"{route_type} routes"]
    if summary["fleet"] is None:  # otherwise each type's line has its capacity and limits
        rules.append(
            f"capacity {summary['capacity']:.12g}" if summary["total_demand"] else "no loads"
        )
    if summary["fleet"] is None or summary["route_limit"] is not None:
        rules.append(f"route limit {limit}")
    rules += [f"rounding {summary['rounding']}", f"vehicle cost {summary['vehicle_cost']:.12g}"]
    lines = [
        f"{summary['instance']}: {', '.join(rules)}",
        f"Objective: {summary['objective']}; "
        f"depot{'s' if len(summary['depots']) > 1 else ''}: {', '.join(summary['depots'])}; "
        f"units: {_format_units(summary)}; speed: {_format_speed(summary)}",
        *(_format_type(index, item, summary) for index, item in enumerate(summary["fleet"] or [])),
        *([_format_unserved(summary)] if summary["optional_customers"] else []),
        "Vehicles {vehicles}, distance {distance:.2f}, cost {cost:.2f}".format(**summary),
    ]
    text = "\n".join(lines)
    if summary["gap"] is not None:
        # Adding 0 converts -0.0 to 0.0.
        text += f", gap to the best known {round(summary['gap'], 2) + 0:.2f}%"
    return text


def _has_plain_fleet(instance: Instance) -> bool:
    """Return whether one capacity and a fleet size describe the vehicles."""
    return instance.is_short_form and instance.demand.ndim == 1


def _describe_objective(instance: Instance) -> str:
    types = instance.vehicle_types
    terms = [f"{instance.vehicle_cost:.12g} x vehicles"] if instance.vehicle_cost else []
    if any(item.fixed_cost for item in types):
        terms.append("fixed costs")
    has_distance_costs = any(item.distance_cost != 1 for item in types)
    terms.append("distance cost x distance" if has_distance_costs else "distance")
    if instance.prize is not None:
        terms.append("uncollected prizes")
    return ("most customers served, then " if instance.allow_unserved else "") + " + ".join(terms)


def _describe_fleet(instance: Instance, solution: Solution) -> list[dict[str, Any]]:
    """Return each type's fields with its depot's id, and the number of its vehicles in use."""
    descriptions = []
    for index, vehicle_type in enumerate(instance.vehicle_types):
        window = vehicle_type.time_window
        bounds = [None if bound == math.inf else bound for bound in window or ()]  # JSON has no inf
        changes = {
            "depot": instance.ids[vehicle_type.depot],
            "time_window": bounds or None,
            "hours": " to ".join(map(instance.format_time, window)) if window else None,
            "used": solution.vehicle_types.count(index),
        }
        descriptions.append(asdict(vehicle_type) | changes)
    return descriptions


def _format_type(index: int, vehicle_type: dict[str, Any], summary: dict[str, Any]) -> str:
    parts = [f"{vehicle_type['used']} of {vehicle_type['count'] or 'unlimited'} used"]
    if len(summary["depots"]) > 1:
        parts.append(f"depot {vehicle_type['depot']}")
    if np.any(summary["total_demand"]):
        parts.append("capacity " + " / ".join(f"{v:.12g}" for v in vehicle_type["capacity"]))
    if vehicle_type["hours"]:
        parts.append(f"hours {vehicle_type['hours']}")
    defaults = {"fixed_cost": 0, "distance_cost": 1, "max_duration": None, "max_distance": None}
    parts += [
        f"{field.replace('_', ' ')} {vehicle_type[field]:.12g}"
        for field, default in defaults.items()
        if vehicle_type[field] != default
    ]
    name = f" ({vehicle_type['name']})" if vehicle_type["name"] else ""
    return f"Type {index}{name}: {', '.join(parts)}"


def _format_unserved(summary: dict[str, Any]) -> str:
    ids = summary["unserved_ids"]
    text = f"Unserved {len(ids)} of {summary['optional_customers']} optional customers"
    if not ids:
        return text
    omitted_count = len(ids) - MAX_LISTED_UNSERVED
    return (
        f"{text}, uncollected prizes {summary['uncollected_prizes']:.2f}: "
        + ", ".join(ids[:MAX_LISTED_UNSERVED])
        + (f" and {omitted_count:,} more" if omitted_count > 0 else "")
    )


def _format_units(summary: dict[str, Any]) -> str:
    units = {quantity: summary[f"{quantity}_unit"] for quantity in ("distance", "time", "load")}
    stated_units = [f"{quantity} in {unit}" for quantity, unit in units.items() if unit]
    if summary["load_names"]:
        stated_units.append(f"loads {' / '.join(summary['load_names'])}")
    return ", ".join(stated_units) or "not stated"


def _format_speed(summary: dict[str, Any]) -> str:
    if summary["speed"] is not None:
        return f"{summary['speed']:.12g} {summary['distance_unit'] or 'distance units'} per hour"
    return "from the durations" if summary["has_durations"] else "travel time equals distance"
