"""Removing and inserting customers, and committing or rolling back a series of such edits.

An edit updates its route's size, distance, load and times. Positions, cumulative loads and the
solution's totals are deferred to `finalize_edits`, which most series never reach.
"""

import numpy as np
from numpy.typing import NDArray

from gsf_gym.operators.core import work
from gsf_gym.operators.core.cost import (
    CostWeights,
    compute_cost,
    compute_route_cost,
    compute_route_penalty,
    get_hard_weights,
    get_route_weights,
)
from gsf_gym.operators.core.evaluation import (
    update_route_loads,
    update_route_times,
    update_solution_totals,
)
from gsf_gym.operators.core.jit import Record, jit_inline, jit_kernel
from gsf_gym.operators.core.problem_data import ProblemData, get_distance
from gsf_gym.operators.core.segments import Segment
from gsf_gym.operators.core.solution_state import (
    STALE,
    SolutionState,
    copy_route,
    copy_totals,
    get_distance_to_next,
    get_predecessor,
    get_route,
    get_route_index,
    get_successor,
    get_visit,
    is_unserved,
    link_nodes,
    release_route,
)
from gsf_gym.operators.core.variant_data import VariantData
from gsf_gym.operators.core.vehicles import (
    add_customer_load,
    count_vehicle,
    get_collected_prize,
    get_vehicle,
)
from gsf_gym.operators.core.work import add_work
from gsf_gym.operators.core.workspace import Workspace


@jit_inline
def _mark_edited(counter: Record, solution: SolutionState, route_index: int) -> None:
    route = get_route(solution, route_index)
    if route.version != STALE:
        route.version = STALE
        solution.edited_routes[solution.totals.edit_count] = route_index
        solution.totals.edit_count += 1
    add_work(counter, work.EDIT, 1)


@jit_kernel
def insert_customer(
    data: ProblemData,
    counter: Record,
    solution: SolutionState,
    route_index: int,
    before: int,
    customer: int,
) -> None:
    """Insert an unserved customer after the node `before`."""
    _mark_edited(counter, solution, route_index)
    route, after = get_route(solution, route_index), get_successor(solution, route_index, before)
    old_distance = get_distance_to_next(solution, route_index, before)
    link_nodes(data, solution, route_index, before, customer)
    link_nodes(data, solution, route_index, customer, after)
    visit = get_visit(solution, customer)
    visit.route = route_index
    count_vehicle(data.variants, solution.totals, route, int(route.size == 0))
    route.size += 1
    add_customer_load(data, route, customer, 1.0)
    new_distance = get_distance_to_next(solution, route_index, before) + visit.distance_to_next
    route.distance += new_distance - old_distance
    update_route_times(data, counter, solution, route_index, before, after)


@jit_kernel
def remove_segment(
    data: ProblemData,
    workspace: Workspace,
    solution: SolutionState,
    route_index: int,
    before: int,
    length: int,
    removed_count: int,
) -> int:
    """Append `length` customers after `before` to `workspace.removed`, and return its new size."""
    _mark_edited(workspace.counter, solution, route_index)
    route, node = get_route(solution, route_index), get_successor(solution, route_index, before)
    route.distance -= get_distance_to_next(solution, route_index, before)
    for index in range(removed_count, removed_count + length):
        visit = get_visit(solution, node)
        workspace.removed[index].customer = node
        add_customer_load(data, route, node, -1.0)
        route.distance -= visit.distance_to_next
        visit.route = 0
        node = int(np.int64(visit.next))
    link_nodes(data, solution, route_index, before, node)
    route.distance += get_distance_to_next(solution, route_index, before)
    route.size -= length
    count_vehicle(data.variants, solution.totals, route, -int(route.size == 0))
    update_route_times(data, workspace.counter, solution, route_index, before, node)
    return removed_count + length


@jit_inline
def remove_customer(
    data: ProblemData,
    workspace: Workspace,
    solution: SolutionState,
    customer: int,
    removed_count: int,
) -> int:
    """Append `customer`, which may be unserved, to `workspace.removed`. Returns its new size."""
    if is_unserved(data, solution, customer):
        workspace.removed[removed_count].customer = customer
        return removed_count + 1
    route_index = get_route_index(solution, customer)
    before = get_predecessor(solution, route_index, customer)
    return remove_segment(data, workspace, solution, route_index, before, 1, removed_count)


@jit_inline
def find_empty_route(counter: Record, solution: SolutionState) -> int:
    """The index of an empty route; a new slot if there is none."""
    totals = solution.totals
    add_work(counter, work.SCAN, totals.slot_count)
    if totals.vehicle_count < totals.slot_count:
        for route_index in range(1, totals.slot_count + 1):
            if get_route(solution, route_index).size == 0:
                return route_index
    totals.slot_count += 1
    return int(totals.slot_count)


@jit_inline
def open_route(
    data: ProblemData, counter: Record, solution: SolutionState, type_index: int, customer: int
) -> int:
    """Serve `customer` alone by a vehicle of the given type. Returns the route's index."""
    route_index = find_empty_route(counter, solution)
    get_route(solution, route_index).vehicle_type = type_index
    insert_customer(data, counter, solution, route_index, 0, customer)
    return route_index


@jit_kernel
def set_vehicle_type(
    variants: VariantData | None,
    data: ProblemData,
    counter: Record,
    solution: SolutionState,
    route_index: int,
    type_index: int,
) -> None:
    """Give a route another vehicle, and with it that vehicle's depot."""
    if variants is None:
        return
    _mark_edited(counter, solution, route_index)
    route, totals = get_route(solution, route_index), solution.totals
    count_vehicle(variants, totals, route, -int(route.size > 0))
    route.vehicle_type = type_index
    count_vehicle(variants, totals, route, int(route.size > 0))
    if route.size:
        last = get_visit(solution, route.last)
        route.distance -= route.distance_to_first + last.distance_to_next
        link_nodes(data, solution, route_index, 0, get_successor(solution, route_index, 0))
        link_nodes(data, solution, route_index, get_predecessor(solution, route_index, 0), 0)
        route.distance += route.distance_to_first + last.distance_to_next
        update_route_times(data, counter, solution, route_index, 0, 0)


@jit_inline
def reverse_segment(
    data: ProblemData, counter: Record, solution: SolutionState, segment: Segment
) -> None:
    """Reverse a non-empty segment, in time linear in its size."""
    _mark_edited(counter, solution, segment.route)
    route, head, node = get_route(solution, segment.route), segment.after, segment.first
    route.distance -= get_distance_to_next(solution, segment.route, segment.before)
    for _ in range(segment.size):
        visit = get_visit(solution, node)
        successor, old_distance = int(np.int64(visit.next)), visit.distance_to_next
        link_nodes(data, solution, segment.route, node, head)
        route.distance += visit.distance_to_next - old_distance
        head, node = node, successor
    link_nodes(data, solution, segment.route, segment.before, head)
    route.distance += get_distance_to_next(solution, segment.route, segment.before)
    add_work(counter, work.LOAD_UPDATE, segment.size // 2)
    update_route_times(data, counter, solution, segment.route, segment.before, segment.after)


@jit_inline
def compute_removal_gain(data: ProblemData, solution: SolutionState, customer: int) -> float:
    """The distance that removing a served customer saves."""
    route_index, visit = get_route_index(solution, customer), get_visit(solution, customer)
    before, after = int(np.int64(visit.prev)), int(np.int64(visit.next))
    terminal = get_vehicle(data, get_route(solution, route_index)).terminal
    detour = get_distance_to_next(solution, route_index, before) + visit.distance_to_next
    return float(detour - get_distance(data, before or terminal, after or terminal))


@jit_inline
def _copy_edited_routes(
    counter: Record,
    edited: NDArray[np.int64],
    count: int,
    source: SolutionState,
    target: SolutionState,
) -> None:
    for index in range(count if source.totals.has_optional_customers else 0):
        release_route(counter, target, edited[index])
    for index in range(count):
        copy_route(counter, source, target, edited[index])
    copy_totals(source.totals, target.totals)


@jit_kernel
def finalize_edits(data: ProblemData, counter: Record, solution: SolutionState) -> None:
    """Update the deferred values of the edited routes, and the totals."""
    for index in range(solution.totals.edit_count):
        update_route_loads(data, counter, solution, solution.edited_routes[index])
    solution.totals.edit_count = 0
    update_solution_totals(data, counter, solution)


@jit_kernel
def commit_edits(
    data: ProblemData, counter: Record, solution: SolutionState, snapshot: SolutionState
) -> None:
    """Finalize the edits since `solution` equalled `snapshot`, and copy them to it."""
    edit_count = solution.totals.edit_count
    finalize_edits(data, counter, solution)
    _copy_edited_routes(counter, solution.edited_routes, edit_count, solution, snapshot)


@jit_kernel
def rollback_edits(counter: Record, solution: SolutionState, snapshot: SolutionState) -> None:
    """Revert the edits since `solution` equalled `snapshot`."""
    edited, edit_count = solution.edited_routes, solution.totals.edit_count
    _copy_edited_routes(counter, edited, edit_count, snapshot, solution)


@jit_inline
def rollback_reinsertions(
    workspace: Workspace, solution: SolutionState, snapshot: SolutionState, removed_count: int
) -> None:
    """`rollback_edits` in time independent of the routes' lengths, if no times are cached.

    Removing and then reinserting `workspace.removed` changes only them and the links to them.
    """
    visits, saved, removed = solution.visits, snapshot.visits, workspace.removed
    for index in range(removed_count):  # the next loop overwrites these links
        removed[index].key = get_visit(solution, removed[index].customer).next
    for index in range(removed_count):
        before = get_visit(solution, removed[index].customer).prev
        visits[before].next = saved[before].next
        visits[before].distance_to_next = saved[before].distance_to_next
    for index in range(removed_count):
        customer = np.uint64(removed[index].customer)
        for node in (
            np.uint32(customer),
            saved[customer].prev,
            saved[customer].next,
            np.uint32(removed[index].key),
        ):
            visits[node] = saved[node]
    for index in range(solution.totals.edit_count):
        route_index = np.uint64(solution.edited_routes[index])
        solution.routes[route_index] = snapshot.routes[route_index]
    copy_totals(snapshot.totals, solution.totals)
    add_work(workspace.counter, work.COPY, 2 * removed_count)


@jit_inline
def compute_lost_prize(
    data: ProblemData, solution: SolutionState, snapshot: SolutionState
) -> float:
    """The decrease in the collected prizes since `solution` equalled `snapshot`."""
    lost_prize = 0.0
    for index in range(solution.totals.edit_count):
        route_index = solution.edited_routes[index]
        lost_prize += get_collected_prize(data.variants, get_route(snapshot, route_index))
        lost_prize -= get_collected_prize(data.variants, get_route(solution, route_index))
    return lost_prize


@jit_kernel
def compute_edit_cost(
    data: ProblemData,
    workspace: Workspace,
    solution: SolutionState,
    snapshot: SolutionState,
    weights: CostWeights,
) -> float:
    """The change in penalized cost since `solution` equalled `snapshot`."""
    vehicle_delta = solution.totals.vehicle_count - snapshot.totals.vehicle_count
    surplus_delta = solution.totals.surplus_count - snapshot.totals.surplus_count
    delta = compute_cost(weights, vehicle_delta, data.params.surplus_cost * surplus_delta, 0.0, 0.0)
    for index in range(solution.totals.edit_count):
        route_index = solution.edited_routes[index]
        new, old = get_route(solution, route_index), get_route(snapshot, route_index)
        route_weights = get_route_weights(workspace, weights, route_index)
        delta += compute_route_cost(data, new) - compute_route_cost(data, old)
        new_penalty = compute_route_penalty(data, route_weights, new)
        delta += new_penalty - compute_route_penalty(data, route_weights, old)
    return delta + compute_lost_prize(data, solution, snapshot)


@jit_kernel
def commit_if_acceptable(
    data: ProblemData,
    workspace: Workspace,
    solution: SolutionState,
    snapshot: SolutionState,
    max_delta: float,
) -> None:
    """Commit the edits if they are feasible and cost at most `max_delta`; else roll back."""
    weights = get_hard_weights(data.params.vehicle_cost)
    if compute_edit_cost(data, workspace, solution, snapshot, weights) > max_delta:
        rollback_edits(workspace.counter, solution, snapshot)
    else:
        commit_edits(data, workspace.counter, solution, snapshot)
