"""Between `SolutionState` and lists of routes, via a tour: all routes, each terminated by a 0."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from gsf_gym.operators.core.evaluation import update_route, update_solution_totals
from gsf_gym.operators.core.jit import Record, jit_entry, jit_kernel
from gsf_gym.operators.core.problem_data import ProblemData
from gsf_gym.operators.core.solution_state import (
    SolutionState,
    get_route,
    get_successor,
    link_nodes,
)
from gsf_gym.operators.core.workspace import Workspace
from gsf_gym.problem.instance import Instance
from gsf_gym.problem.solution import Solution

Tour = NDArray[np.int64]


@jit_kernel
def clear_solution(data: ProblemData, counter: Record, solution: SolutionState) -> None:
    """Make every customer unserved."""
    totals = solution.totals
    for route_index in range(1, totals.slot_count + 1):
        link_nodes(data, solution, route_index, 0, 0)
        update_route(data, counter, solution, route_index)
    for customer in range(1, len(solution.visits)):
        solution.visits[customer].route = 0
    totals.slot_count = totals.edit_count = 0
    update_solution_totals(data, counter, solution)


@jit_entry
def load_tour(
    data: ProblemData, workspace: Workspace, solution: SolutionState, tour: Tour, types: Tour
) -> None:
    """Set `solution` to `tour`, which repeats no customer and need not be feasible.

    `types` holds the vehicle type of each route that the tour terminates, also of an empty one.
    """
    clear_solution(data, workspace.counter, solution)
    totals, tail, route_count = solution.totals, 0, 0
    for node in tour:
        if tail or node:
            totals.slot_count += tail == 0
            get_route(solution, totals.slot_count).vehicle_type = types[route_count]
            link_nodes(data, solution, totals.slot_count, tail, node)
            if node == 0:
                update_route(data, workspace.counter, solution, totals.slot_count)
        tail, route_count = node, route_count + (node == 0)
    totals.slot_count = max(totals.slot_count, 1)
    update_solution_totals(data, workspace.counter, solution)


@jit_entry
def _write_tour(solution: SolutionState, tour: Tour) -> int:
    index = 0
    for route_index in range(1, solution.totals.slot_count + 1):
        node = get_successor(solution, route_index, 0)
        while node:
            tour[index] = node
            node = get_successor(solution, route_index, node)
            index += 1 if node else 2
    return index


def extract_tour(solution: SolutionState) -> Tour:
    tour = np.zeros(len(solution.visits) - 1 + solution.totals["vehicle_count"], np.int64)
    return tour[: _write_tour(solution, tour)]


def extract_vehicle_types(solution: SolutionState) -> Tour:
    routes = solution.routes[1 : solution.totals["slot_count"] + 1]
    return np.asarray(routes["vehicle_type"][routes["size"] > 0], np.int64)


def renumber_customers(tour: Tour, offset: int) -> Tour:
    """An instance numbers its customers from `depot_count`, and the kernels from 1."""
    return np.where(tour == 0, 0, tour + offset) if offset else tour


def join_routes(routes: Sequence[Sequence[int]]) -> Tour:
    nodes = np.array([node for route in routes for node in (*route, 0)] or [0])
    return nodes.astype(np.int64, casting="safe")


def split_tour(tour: Tour) -> list[list[int]]:
    nodes, ends = tour.tolist(), np.flatnonzero(tour == 0).tolist()
    bounds = zip([-1, *ends], ends, strict=False)
    return [nodes[start + 1 : end] for start, end in bounds if end > start + 1]


def extract_solution(instance: Instance, data: ProblemData, solution: SolutionState) -> Solution:
    totals, is_unserved = solution.totals, solution.visits["route"][1 : len(data.neighbours)] == 0
    return Solution(
        routes=split_tour(renumber_customers(extract_tour(solution), instance.depot_count - 1)),
        vehicles=int(totals["vehicle_count"]),
        distance=float(totals["distance"]),
        cost=float(totals["cost"] - data.params["surplus_cost"] * totals["surplus_count"]),
        vehicle_types=extract_vehicle_types(solution).tolist(),
        unserved=(np.flatnonzero(is_unserved) + instance.depot_count).tolist(),
    )
