"""Checks the feasibility and recomputes the cost of routes, independently of the kernels."""

import math
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from numbers import Integral

import numpy as np

from gsf_gym.problem.assignment import assign_cheapest_types
from gsf_gym.problem.geometry import FloatArray
from gsf_gym.problem.instance import Instance
from gsf_gym.problem.route_times import compute_route_times
from gsf_gym.problem.solution import Solution, validate_route_types
from gsf_gym.problem.validation.constraints import format_number


@dataclass(frozen=True)
class CheckResult:
    """The routes with their recomputed cost, and one message per violated constraint."""

    solution: Solution
    violations: list[str]


def check(
    instance: Instance,
    routes: Solution | Iterable[Iterable[int]],
    *,
    vehicle_types: Iterable[int] | None = None,
    fleet: bool = True,
) -> CheckResult:
    """Check `routes`. An empty route uses no vehicle; `fleet=False` skips the vehicle counts.

    `vehicle_types` has a type index for each route. It defaults to those of a `Solution`, and
    otherwise to `assign_vehicle_types`.
    """
    if isinstance(routes, Solution):
        if vehicle_types is None and instance.has_several_types:
            vehicle_types = routes.vehicle_types
        routes = routes.routes
    visits_by_route = [list(visits) for visits in routes]
    if vehicle_types is None:
        vehicle_types = assign_vehicle_types(instance, visits_by_route)
    type_indices = validate_route_types(instance, vehicle_types, len(visits_by_route))
    violations: list[str] = []
    used_routes, used_types = [], []
    time_windows, customers = instance.relative_time_windows, instance.customers
    for number, (visits, type_index) in enumerate(
        zip(visits_by_route, type_indices, strict=True), 1
    ):
        route = _select_customers(instance, visits)
        if len(route) < len(visits):
            violations += [
                f"route {number} visits {node}, which is not a customer "
                f"(customers are {customers[0]} to {customers[-1]})"
                for node in visits
                if not _select_customers(instance, [node])
            ]
        if route:
            used_routes.append(route)
            used_types.append(type_index)
            name = f"route {number}"
            if instance.has_several_types:
                name += f" of {instance.describe_vehicle_type(type_index)}"
            for violation in _find_route_violations(instance, route, type_index, time_windows):
                violations.append(f"{name} {violation}")
    visit_violations, unserved = _check_visits(instance, used_routes)
    violations += visit_violations
    if fleet:
        violations += instance.describe_fleet_excess(used_types)
    return CheckResult(_build_solution(instance, used_routes, used_types, unserved), violations)


def assign_vehicle_types(instance: Instance, routes: Iterable[Iterable[int]]) -> list[int]:
    """Return a type index for each route; 0 for an empty one.

    The assignment minimizes the violations on the routes, then the vehicles above the types'
    counts, then the cost. So it is the cheapest feasible assignment if there is one.
    """
    if not instance.has_several_types:
        return [0 for _ in routes]
    customer_routes = [_select_customers(instance, visits) for visits in routes]
    used_routes, time_windows = list(filter(None, customer_routes)), instance.relative_time_windows
    costs = np.zeros((len(used_routes), len(instance.vehicle_types)))
    for route, route_costs in zip(used_routes, costs, strict=True):
        violation_counts = np.zeros(len(route_costs))
        for index, vehicle_type in enumerate(instance.vehicle_types):
            violations = _find_route_violations(instance, route, index, time_windows)
            violation_counts[index] = len(list(violations))
            arcs = filter(math.isfinite, _get_arc_distances(instance, route, index))
            route_costs[index] = vehicle_type.fixed_cost + vehicle_type.distance_cost * sum(arcs)
        route_costs[violation_counts > violation_counts.min()] = np.inf
    used_types = iter(assign_cheapest_types(costs, instance.fleet.counts))
    return [next(used_types) if route else 0 for route in customer_routes]


def _select_customers(instance: Instance, visits: Iterable[int]) -> list[int]:
    customers = instance.customers
    return [int(node) for node in visits if isinstance(node, Integral) and int(node) in customers]


def _get_arc_distances(instance: Instance, route: list[int], type_index: int) -> list[float]:
    depot = instance.vehicle_types[type_index].depot
    return instance.get_distances([depot, *route], [*route, depot]).tolist()  # type: ignore[no-any-return]


def _build_solution(
    instance: Instance, routes: list[list[int]], type_indices: list[int], unserved: list[int]
) -> Solution:
    arc_distances, costs = [], []
    for route, type_index in zip(routes, type_indices, strict=True):
        vehicle_type = instance.vehicle_types[type_index]
        arcs = _get_arc_distances(instance, route, type_index)
        arc_distances += arcs
        costs += [vehicle_type.fixed_cost, *(vehicle_type.distance_cost * arc for arc in arcs)]
    if instance.prize is not None:
        costs += instance.prize[unserved].tolist()
    distance = math.fsum(arc_distances)
    # A forbidden arc has an infinite cost, also where the distance cost is 0.
    cost = (
        instance.vehicle_cost * len(routes) + math.fsum(costs) if distance < math.inf else math.inf
    )
    return Solution(routes, len(routes), distance, cost, type_indices, unserved)


def _find_route_violations(
    instance: Instance, route: list[int], type_index: int, time_windows: FloatArray
) -> Iterator[str]:
    """Yield the violations of one route. `time_windows` is `instance.relative_time_windows`."""
    vehicle_type, fleet = instance.vehicle_types[type_index], instance.fleet
    for dimension, demands in enumerate(instance.demand_matrix[route].T.tolist()):
        if (load := math.fsum(demands)) > fleet.max_loads[type_index, dimension]:
            yield (
                f"carries {format_number(load)}{instance.describe_load_dimension(dimension)}, "
                f"above the capacity {format_number(vehicle_type.capacity[dimension])}"
            )
    tails, heads = [vehicle_type.depot, *route], [*route, vehicle_type.depot]
    travel_times = instance.get_travel_times(tails, heads).tolist()
    if math.inf in travel_times:
        for tail, head, travel_time in zip(tails, heads, travel_times, strict=True):
            if travel_time == math.inf:
                arc = " to ".join(map(instance.describe_node, (tail, head)))
                yield f"uses the forbidden arc from {arc}"
        return  # the route has no schedule
    departure, latest_end = fleet.time_windows[type_index].tolist()
    windows = time_windows[route].tolist()
    times = compute_route_times(
        departure, travel_times, windows, instance.service_time[route].tolist()
    )
    for customer, start_time, (_, due) in zip(route, times.starts, windows, strict=True):
        if start_time > due:
            yield (
                f"reaches {instance.describe_node(customer)} at "
                f"{instance.format_time(instance.opening_time + start_time)}, after its "
                f"time window closes at {instance.format_time(instance.time_windows[customer, 1])}"
            )
    if times.end > latest_end:
        yield instance.describe_late_end(times.end, type_index)
    duration = times.end - departure - times.departure_delay
    if vehicle_type.max_duration and duration > fleet.max_durations[type_index]:
        # `departure_delay` includes the tolerance of a due time, so the last digits are noise.
        limit = format_number(vehicle_type.max_duration)
        yield f"takes {duration:.10g}, above the maximum duration {limit}"
    if vehicle_type.max_distance:
        distance = math.fsum(_get_arc_distances(instance, route, type_index))
        if distance > fleet.max_distances[type_index]:
            limit = format_number(vehicle_type.max_distance)
            yield f"travels {format_number(distance)}, above the maximum distance {limit}"


def _check_visits(instance: Instance, routes: list[list[int]]) -> tuple[list[str], list[int]]:
    """Return messages on missing and repeated visits, and the unserved optional customers."""
    visit_counts = Counter(customer for route in routes for customer in route)
    violations, unserved = [], []
    for customer in instance.customers:
        if (count := visit_counts[customer]) > 1:
            violations.append(f"{instance.describe_node(customer)} is visited {count} times")
        elif count == 0:
            if instance.prize is not None and instance.prize[customer] < math.inf:
                unserved.append(customer)
            else:
                name = instance.describe_node(customer)
                violations.append(f"{name} is missing: no route visits it")
    return violations, unserved
