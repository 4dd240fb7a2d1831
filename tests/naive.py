"""Naive twins of the kernels, on plain lists, and random instances to test them on."""

import numpy as np

import gsf_gym
from gsf_gym.operators.core.conversion import extract_tour, join_routes, load_tour, split_tour
from gsf_gym.operators.core.editing import finalize_edits, remove_segment
from gsf_gym.operators.core.jit import make_entry
from gsf_gym.operators.core.problem_data import create_problem_data
from gsf_gym.operators.core.solution_state import create_solution_state
from gsf_gym.operators.core.workspace import create_workspace
from gsf_gym.problem.limits import TOLERANCE

KINDS = ("windows", "open", "limit", "rounded", "asymmetric")


def make_instance(kind, customer_count, seed):
    """The asymmetric kind violates the triangle inequality, and has its own durations."""
    nodes = np.arange(customer_count + 1)
    if kind == "limit":
        instance = gsf_gym.generate("CMT", customer_count, seed)
        radius = instance.get_distances(0, nodes).max()
        return instance.replace(route_limit=3 * radius + 20, service_time=10, vehicles=None)
    instance = gsf_gym.generate("any", customer_count, seed).replace(vehicles=None)
    if kind != "asymmetric":
        rounding = "nearest" if kind == "rounded" else "exact"
        return instance.replace(open_routes=kind == "open", rounding=rounding)
    distances = instance.get_distances(nodes[:, None], nodes)
    factors = np.random.default_rng(seed).uniform(0.1, 3, (2, *distances.shape))
    factors[1, 0], factors[1, :, 0] = 1, 1
    return instance.replace(distances=distances * factors[0], durations=distances * factors[1])


def compute_distance(instance, *routes):
    return sum(float(instance.get_distances([0, *route], [*route, 0]).sum()) for route in routes)


def compute_excess_load(instance, *routes):
    capacity = instance.max_load
    return sum(max(instance.demand[list(route)].sum() - capacity, 0) for route in routes)


def compute_time_warp(instance, *routes):
    time_warp = 0.0
    for route in routes:
        time = instance.time_windows[0, 0]
        for tail, head in zip([0, *route], [*route, 0], strict=True):
            ready, due = instance.time_windows[head]
            due = (due if head else instance.closing_time) * (1 + TOLERANCE)
            time = max(time + instance.get_travel_times(tail, head), ready)
            time_warp += max(time - due, 0)
            time = min(time, due) + instance.service_time[head]
    return time_warp


METRICS = (compute_distance, compute_excess_load, compute_time_warp)


def compute_cost(instance, *routes):
    return compute_distance(instance, *routes) + instance.vehicle_cost * sum(map(bool, routes))


def is_feasible(instance, *routes):
    return compute_excess_load(instance, *routes) + compute_time_warp(instance, *routes) == 0


def sample_routes(instance, rng):
    """Seldom feasible."""
    order = rng.permutation(instance.num_customers) + 1
    parts = np.split(order, np.sort(rng.integers(len(order), size=rng.integers(1, 6))))
    return [part.tolist() for part in parts if len(part)]


def load_routes(instance, routes, seed=0):
    """The kernels' data, workspace and solution state."""
    data = create_problem_data(instance)
    workspace = create_workspace(data, np.random.default_rng(seed))
    solution = create_solution_state(data)
    load_tour(data, workspace, solution, join_routes(routes), np.zeros(len(routes), np.int64))
    return data, workspace, solution


def load_without_first_customer(instance, routes, seed=0):
    """As `load_routes`, and the first customer, which is unserved and removed from `routes`."""
    data, workspace, solution = load_routes(instance, routes, seed)
    make_entry(remove_segment)(data, workspace, solution, 1, 0, 1, 0)
    make_entry(finalize_edits)(data, workspace.counter, solution)
    return data, workspace, solution, routes[0].pop(0)


def extract_routes(solution):
    return split_tour(extract_tour(solution))


def assert_consistent(instance, solution):
    """Every cached value equals that of the same routes loaded anew, and the naive totals."""
    routes = extract_routes(solution)
    assert sorted(node for route in routes for node in route) == [*range(1, len(solution.visits))]
    *_, expected = load_routes(instance, routes)
    for name in set(solution.visits.dtype.names) - {"route"}:
        np.testing.assert_allclose(
            solution.visits[name], expected.visits[name], atol=1e-7, err_msg=name
        )
    totals = [compute(instance, *routes) for compute in (*METRICS, compute_cost)]
    cached = [solution.totals[name] for name in ("distance", "excess_load", "time_warp", "cost")]
    np.testing.assert_allclose(cached, totals, atol=1e-7)
    assert solution.totals["vehicle_count"] == len(routes)
