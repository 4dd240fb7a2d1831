"""The one route representation: doubly linked visits with cached loads and times.

A link to 0 stands for the route's depot, whose cached times are those of its vehicle's terminal.
Routes are numbered from 1, and an unserved customer is on route 0, which is empty. Lateness is
measured as time warp (Nagata, Bräysy and Dullaert 2010), so the same caches evaluate a move in
constant time whether or not the route is feasible.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gsf_gym.operators.core import work
from gsf_gym.operators.core.jit import Record, Records, jit_inline, jit_kernel, jit_macro
from gsf_gym.operators.core.problem_data import ProblemData, get_distance, has_prizes
from gsf_gym.operators.core.variant_data import MAX_EXTRA_DIMENSIONS, MAX_VEHICLE_TYPES
from gsf_gym.operators.core.vehicles import get_vehicle, has_variants
from gsf_gym.operators.core.work import add_work

VISIT = np.dtype(
    [
        ("next", np.uint32),
        ("prev", np.uint32),
        ("route", np.uint32),
        ("position", np.uint32),  # from 1
        ("distance_to_next", np.float64),
        ("load", np.float64),  # demand up to and including this visit
        ("departure", np.float64),  # the earliest possible
        ("time_warp_before", np.float64),  # up to and including this visit
        ("latest_arrival", np.float64),  # that adds no time warp
        ("time_warp_after", np.float64),  # from this visit on
    ]
)
# Under limits on duration or distance, visits also cache the rest of their two summaries.
PREFIX_FIELDS = ("earliest_route_start", "latest_route_start", "distance_before")
SUFFIX_FIELDS = ("earliest_arrival", "duration_after", "distance_after")
LIMITED_VISIT = np.dtype(
    VISIT.descr + [(name, np.float64) for name in PREFIX_FIELDS + SUFFIX_FIELDS]
)
ROUTE = np.dtype(
    [
        ("first", np.uint32),
        ("last", np.uint32),
        ("size", np.int32),
        ("vehicle_type", np.int32),
        ("distance_to_first", np.float64),
        ("distance", np.float64),
        ("load", np.float64),
        ("time_warp", np.float64),
        ("version", np.int64),  # equal versions imply equal routes; STALE during edits
    ]
)
EXTRA_LOAD_FIELDS = [("prize", np.float64), ("extra_loads", np.float64, MAX_EXTRA_DIMENSIONS)]
VARIANT_ROUTE = np.dtype(ROUTE.descr + EXTRA_LOAD_FIELDS)
TOTALS = np.dtype(
    [
        ("cost", np.float64),  # the objective, plus `surplus_cost` for each surplus vehicle
        ("distance", np.float64),
        ("excess_load", np.float64),
        ("time_warp", np.float64),
        ("vehicle_count", np.int64),
        ("slot_count", np.int64),  # the highest route index in use; 0 before construction
        ("edit_count", np.int64),  # the valid length of `edited_routes`
        ("surplus_count", np.int64),  # the vehicles above their type's count
        ("type_count", np.int32),  # constant; 0 for a basic instance
        ("has_optional_customers", np.int32),  # constant
        ("type_counts", np.int32, MAX_VEHICLE_TYPES),  # the vehicles in use
    ]
)
STALE = -1
MAX_LINKED_COPY = 200  # up to this many visits are always copied by following links


class SolutionState(NamedTuple):
    """A solution. With a leading axis on each field, a store of solutions."""

    visits: Records
    routes: Records
    totals: Record
    edited_routes: NDArray[np.int64]  # the indices of the stale routes


def create_solution_store(data: ProblemData, count: int) -> SolutionState:
    """`count` solutions in which all customers are unserved."""
    node_count, ready, due = len(data.nodes), data.nodes["ready"], data.nodes["due"]
    visits = np.zeros((count, node_count), VISIT if data.limits is None else LIMITED_VISIT)
    for terminal in (0, *range(len(data.neighbours), node_count)):
        depot = visits[:, terminal]
        depot["departure"], depot["latest_arrival"] = ready[terminal], due[terminal]
        if data.limits is not None:
            depot["earliest_route_start"] = depot["earliest_arrival"] = ready[terminal]
            depot["latest_route_start"] = due[terminal]
    routes = np.zeros((count, node_count + 1), ROUTE if data.variants is None else VARIANT_ROUTE)
    totals = np.zeros(count, TOTALS)
    if data.variants is not None:
        totals["type_count"] = len(data.variants.vehicle_types)
        totals["has_optional_customers"] = has_prizes(data)
    return SolutionState(visits, routes, totals, np.zeros((count, node_count), np.int64))


def create_solution_state(data: ProblemData) -> SolutionState:
    return get_stored_solution(create_solution_store(data, 1), 0)


@jit_macro
def get_stored_solution(store: SolutionState, slot: int) -> SolutionState:
    return SolutionState(
        store.visits[slot], store.routes[slot], store.totals[slot], store.edited_routes[slot]
    )


@jit_inline
def get_visit(solution: SolutionState, node: int) -> Record:
    # An unsigned index avoids Numba's test for a negative one.
    return solution.visits[np.uint64(node)]


@jit_inline
def get_route(solution: SolutionState, route_index: int) -> Record:
    return solution.routes[np.uint64(route_index)]


@jit_inline
def get_route_index(solution: SolutionState, customer: int) -> int:
    return int(np.int64(get_visit(solution, customer).route))


@jit_inline
def is_unserved(data: ProblemData, solution: SolutionState, customer: int) -> bool:
    """For a solution that lacks no required customer."""
    return has_variants(data.variants) and get_route_index(solution, customer) == 0


@jit_inline
def are_on_two_routes(data: ProblemData, solution: SolutionState, first: int, second: int) -> bool:
    is_same_route = get_route_index(solution, first) == get_route_index(solution, second)
    return not (
        is_same_route or is_unserved(data, solution, first) or is_unserved(data, solution, second)
    )


@jit_inline
def get_successor(solution: SolutionState, route_index: int, node: int) -> int:
    if node:
        return int(np.int64(get_visit(solution, node).next))
    return int(np.int64(get_route(solution, route_index).first))


@jit_inline
def get_predecessor(solution: SolutionState, route_index: int, node: int) -> int:
    if node:
        return int(np.int64(get_visit(solution, node).prev))
    return int(np.int64(get_route(solution, route_index).last))


@jit_inline
def get_distance_to_next(solution: SolutionState, route_index: int, node: int) -> float:
    if node:
        return float(get_visit(solution, node).distance_to_next)
    return float(get_route(solution, route_index).distance_to_first)


@jit_inline
def find_node_at(solution: SolutionState, customer: int, position: int) -> int:
    """The node at `position` of the customer's route; position 0 is the depot."""
    route_index, start = get_route_index(solution, customer), get_visit(solution, customer).position
    node = customer
    for _ in range(start, position):
        node = get_successor(solution, route_index, node)
    for _ in range(position, start):
        node = get_predecessor(solution, route_index, node)
    return node


@jit_inline
def link_nodes(
    data: ProblemData, solution: SolutionState, route_index: int, tail: int, head: int
) -> None:
    """Make `head` the successor of `tail`."""
    terminal = get_vehicle(data, get_route(solution, route_index)).terminal
    distance = get_distance(data, tail or terminal, head or terminal)
    if tail:
        visit = get_visit(solution, tail)
        visit.next, visit.distance_to_next = head, distance
    else:
        route = get_route(solution, route_index)
        route.first, route.distance_to_first = head, distance
    if head:
        get_visit(solution, head).prev = tail
    else:
        get_route(solution, route_index).last = tail


@jit_inline
def is_feasible(solution: SolutionState) -> bool:
    return bool(solution.totals.excess_load == 0 and solution.totals.time_warp == 0)


@jit_inline
def copy_totals(source: Record, target: Record) -> None:
    target.cost, target.distance = source.cost, source.distance
    target.excess_load, target.time_warp = source.excess_load, source.time_warp
    target.vehicle_count, target.slot_count = source.vehicle_count, source.slot_count
    target.edit_count, target.surplus_count = 0, source.surplus_count
    for type_index in range(source.type_count):
        target.type_counts[type_index] = source.type_counts[type_index]


@jit_inline
def release_route(counter: Record, solution: SolutionState, route_index: int) -> None:
    """Mark a route's customers as unserved, since the routes that replace it may omit some."""
    node = solution.routes[route_index].first
    while node:
        solution.visits[node].route = 0
        node = solution.visits[node].next
    add_work(counter, work.COPY, solution.routes[route_index].size)


@jit_inline
def copy_route(
    counter: Record, source: SolutionState, target: SolutionState, route_index: int
) -> None:
    target.routes[route_index] = source.routes[route_index]
    node = source.routes[route_index].first
    while node:
        target.visits[node] = source.visits[node]
        node = source.visits[node].next
    add_work(counter, work.COPY, source.routes[route_index].size + 2)


@jit_kernel
def copy_solution(counter: Record, source: SolutionState, target: SolutionState) -> None:
    """Copy the routes that differ. Required customers that `source` lacks are left unchanged."""
    slot_count = max(source.totals.slot_count, target.totals.slot_count)
    for route_index in range(1, slot_count + 1 if source.totals.has_optional_customers else 0):
        if get_route(source, route_index).version != get_route(target, route_index).version:
            release_route(counter, target, route_index)
    for route_index in range(1, slot_count + 1):
        if get_route(source, route_index).version != get_route(target, route_index).version:
            copy_route(counter, source, target, route_index)
    copy_totals(source.totals, target.totals)
    add_work(counter, work.SCAN, slot_count)


@jit_kernel
def copy_complete_solution(counter: Record, source: SolutionState, target: SolutionState) -> None:
    """`copy_solution` for a source that lacks no required customer and may lie outside the cache.

    Following links would then miss the cache at each visit, so many are copied in memory order.
    """
    node_count, differing_count = len(source.visits), 0
    slot_count = max(source.totals.slot_count, target.totals.slot_count)
    for route_index in range(1, slot_count + 1 if node_count > MAX_LINKED_COPY else 0):
        if get_route(source, route_index).version != get_route(target, route_index).version:
            differing_count += get_route(source, route_index).size
    if differing_count > max(node_count // 4, MAX_LINKED_COPY):
        for customer in range(1, node_count):
            target.visits[np.uint64(customer)] = get_visit(source, customer)
        for route_index in range(1, slot_count + 1):
            target.routes[np.uint64(route_index)] = get_route(source, route_index)
        add_work(counter, work.SCAN, 4 * (node_count + slot_count))
    copy_solution(counter, source, target)
