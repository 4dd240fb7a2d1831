"""Naive twins of the kernels for instances that combine all variants, and a brute-force solver."""

import math
from collections import Counter
from functools import cache
from itertools import combinations, permutations

import numpy as np

import gsf_gym
from gsf_gym.operators.core.conversion import (
    extract_solution,
    join_routes,
    load_tour,
    renumber_customers,
)
from gsf_gym.operators.core.problem_data import create_problem_data
from gsf_gym.operators.core.solution_state import create_solution_state
from gsf_gym.operators.core.workspace import create_workspace

DEPOT_COUNT = 2


def make_instance(customer_count, seed, has_limits=True, max_count=None):
    """Two depots, four types, two load dimensions and prizes. Type 0 can serve any customer."""
    rng, node_count = np.random.default_rng(seed), customer_count + DEPOT_COUNT
    coords = rng.uniform(0, 50, (node_count, 2))
    ready = rng.uniform(0, 150, node_count)
    windows = np.column_stack([ready, ready + rng.uniform(100, 200, node_count)])
    demand, service = rng.integers(1, 10, (node_count, 2)), rng.uniform(0, 8, node_count)
    windows[:DEPOT_COUNT], demand[:DEPOT_COUNT], service[:DEPOT_COUNT] = [(5, 500), (0, 450)], 0, 0
    prize = np.where(rng.random(node_count) < 0.5, rng.uniform(0, 60, node_count), np.inf)
    prize[:DEPOT_COUNT] = np.inf
    types = [
        gsf_gym.VehicleType(
            count=int(rng.integers(1, 3)) if index else max_count or customer_count,
            capacity=rng.integers(9, 35, 2).tolist(),
            fixed_cost=rng.uniform(0, 30 if index else 60),
            distance_cost=rng.uniform(0.5, 1.5),
            depot=int(rng.integers(DEPOT_COUNT)),
            time_window=(rng.uniform(10, 60), rng.uniform(200, 400)) if index == 1 else None,
            max_duration=rng.uniform(60 if index else 160, 170)
            if has_limits and index != 2
            else None,
            max_distance=rng.uniform(50, 120) if has_limits and index >= 2 else None,
        )
        for index in range(4)
    ]
    nodes = np.arange(node_count)
    distances = np.hypot(*(coords[nodes[:, None]] - coords).T) * rng.uniform(
        0.8, 1, (node_count, 1)
    )
    return gsf_gym.Instance(
        coords=coords,
        distances=distances if seed % 3 == 1 else None,
        demand=demand,
        time_windows=windows,
        service_time=service,
        prize=prize,
        vehicle_types=types,
        depot_count=DEPOT_COUNT,
        open_routes=seed % 4 == 3,
    )


def compute_distance(instance, route, type_index):
    depot = instance.vehicle_types[type_index].depot
    return float(instance.get_distances([depot, *route], [*route, depot]).sum())


def compute_route_cost(instance, route, type_index):
    vehicle = instance.vehicle_types[type_index]
    distance = compute_distance(instance, route, type_index)
    fixed_cost = instance.vehicle_cost + vehicle.fixed_cost
    return (fixed_cost + vehicle.distance_cost * distance) * bool(route)


def compute_excess_load(instance, route, type_index):
    """Each dimension is scaled to the total demand of the first."""
    excess = instance.demand[list(route)].sum(axis=0) - instance.vehicle_types[type_index].capacity
    totals = instance.demand.sum(axis=0)
    return float((np.maximum(excess, 0) * totals[0] / totals).sum())


def _simulate_route(instance, route, vehicle, departure):
    """The end time and the time warp."""
    closing = min(instance.time_windows[vehicle.depot, 1], (vehicle.time_window or (0, np.inf))[1])
    time, time_warp = departure, 0.0
    for tail, head in zip([vehicle.depot, *route], [*route, vehicle.depot], strict=True):
        ready, due = (0, closing) if head == vehicle.depot else instance.time_windows[head]
        time = max(time + float(instance.get_travel_times(tail, head)), ready)
        time_warp += max(time - due, 0)
        time = min(time, due) + instance.service_time[head]
    return time, time_warp


def compute_time_warp(instance, route, type_index):
    """Including the excess duration at the latest departure that adds none, and excess distance."""
    if not route:
        return 0.0
    vehicle = instance.vehicle_types[type_index]
    early = max(instance.time_windows[vehicle.depot, 0], (vehicle.time_window or (0, 0))[0])
    time_warp = _simulate_route(instance, route, vehicle, early)[1]
    # Each unit of delay beyond the latest such departure adds one unit of time warp.
    departure = 1000 - (_simulate_route(instance, route, vehicle, 1000)[1] - time_warp)
    duration = _simulate_route(instance, route, vehicle, departure)[0] - departure
    excess_distance = compute_distance(instance, route, type_index) - (
        vehicle.max_distance or np.inf
    )
    return time_warp + max(duration - (vehicle.max_duration or np.inf), 0) + max(excess_distance, 0)


METRICS = (compute_route_cost, compute_excess_load, compute_time_warp)


def is_feasible(instance, route, type_index):
    return (
        compute_excess_load(instance, route, type_index) == 0
        and compute_time_warp(instance, route, type_index) < 1e-9
    )


def get_customers(instance):
    return range(instance.depot_count, len(instance.demand))


def compute_cost(instance, routes, types):
    unserved = set(get_customers(instance)) - {customer for route in routes for customer in route}
    costs = (compute_route_cost(instance, *pair) for pair in zip(routes, types, strict=True))
    return sum(costs) + sum(instance.prize[customer] for customer in unserved)


def solve_by_brute_force(instance):
    @cache
    def compute_best_route_cost(customers, type_index):
        if compute_excess_load(instance, customers, type_index):
            return math.inf
        costs = sorted(
            (compute_route_cost(instance, route, type_index), route)
            for route in permutations(customers)
        )
        feasible = (cost for cost, route in costs if is_feasible(instance, route, type_index))
        return next(feasible, math.inf)

    @cache
    def compute_best_cost(customers, counts):
        if not customers:
            return 0.0
        first, *others = customers
        best = instance.prize[first] + compute_best_cost(tuple(others), counts)
        for type_index in np.flatnonzero(counts).tolist():
            remaining_counts = tuple(
                count - (index == type_index) for index, count in enumerate(counts)
            )
            for size in range(len(customers)):
                for subset in combinations(others, size):
                    remaining = tuple(customer for customer in others if customer not in subset)
                    cost = compute_best_route_cost((first, *subset), type_index)
                    if cost < best:
                        best = min(best, cost + compute_best_cost(remaining, remaining_counts))
        return best

    counts = tuple(vehicle.count for vehicle in instance.vehicle_types)
    return compute_best_cost(tuple(get_customers(instance)), counts)


def sample_routes(instance, rng):
    """Routes, seldom feasible, that omit some optional customers; and a type for each."""
    order = [
        customer
        for customer in rng.permutation(get_customers(instance)).tolist()
        if instance.prize[customer] == np.inf or rng.random() < 0.7
    ]
    parts = np.split(order, np.sort(rng.integers(len(order), size=rng.integers(1, 6))))
    routes = [part.tolist() for part in parts if len(part)]
    return routes, rng.integers(len(instance.vehicle_types), size=len(routes)).tolist()


def load_routes(instance, routes, types, data=None):
    data = data or create_problem_data(instance)
    workspace = create_workspace(data, np.random.default_rng(0))
    solution = create_solution_state(data)
    tour = renumber_customers(join_routes(routes), 1 - instance.depot_count)
    load_tour(data, workspace, solution, tour, np.array(types, np.int64))
    return data, workspace, solution


def assert_consistent(instance, data, solution):
    """Every cached value equals that of the same routes loaded anew, and the naive totals."""
    result = extract_solution(instance, data, solution)
    routes, types = result.routes, result.vehicle_types
    served = [customer for route in routes for customer in route]
    assert sorted(served + result.unserved) == [*get_customers(instance)]
    *_, expected = load_routes(instance, routes, types, data)
    is_served = expected.visits["route"] > 0
    for name in set(solution.visits.dtype.names) - {"route"}:
        actual_values, expected_values = solution.visits[name], expected.visits[name]
        np.testing.assert_allclose(
            actual_values[is_served], expected_values[is_served], atol=1e-7, err_msg=name
        )
    totals = [
        sum(compute(instance, *pair) for pair in zip(routes, types, strict=True))
        for compute in (compute_distance, compute_excess_load, compute_time_warp)
    ]
    cached = [solution.totals[name] for name in ("distance", "excess_load", "time_warp")]
    np.testing.assert_allclose(cached, totals, atol=1e-6)
    np.testing.assert_allclose(result.cost, compute_cost(instance, routes, types), atol=1e-6)
    counts = [vehicle.count for vehicle in instance.vehicle_types]
    surplus = sum(max(used - counts[index], 0) for index, used in Counter(types).items())
    assert solution.totals["surplus_count"] == surplus
