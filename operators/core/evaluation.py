"""Updates of the cached values of a route and of a solution."""

import numpy as np

from gsf_gym.operators.core import work
from gsf_gym.operators.core.cost import (
    compute_cost,
    compute_route_cost,
    get_objective_weights,
)
from gsf_gym.operators.core.jit import Record, jit_inline, jit_kernel
from gsf_gym.operators.core.problem_data import ProblemData, get_arc
from gsf_gym.operators.core.solution_state import (
    SolutionState,
    get_distance_to_next,
    get_predecessor,
    get_route,
    get_successor,
    get_visit,
)
from gsf_gym.operators.core.summaries import (
    append_node,
    compute_limit_excess,
    concatenate_summaries,
    get_node_summary,
    get_prefix_summary,
    get_suffix_summary,
    store_prefix_summary,
    store_suffix_summary,
)
from gsf_gym.operators.core.vehicles import (
    add_extra_loads,
    compute_route_excess,
    copy_loads,
    count_vehicle,
    get_collected_prize,
    get_vehicle,
)
from gsf_gym.operators.core.work import add_work


@jit_inline
def update_route_times(
    data: ProblemData,
    counter: Record,
    solution: SolutionState,
    route_index: int,
    before: int,
    after: int,
) -> None:
    """Propagate a change between the nodes `before` and `after` as far as it has an effect."""
    if data.params.has_deadlines:
        visit_count = _update_prefixes(data, solution, route_index, before, after)
        visit_count += _update_suffixes(data, solution, route_index, before, after)
        add_work(counter, work.TIME_UPDATE, visit_count)


@jit_inline
def _update_prefixes(
    data: ProblemData, solution: SolutionState, route_index: int, before: int, after: int
) -> int:
    route = get_route(solution, route_index)
    vehicle = get_vehicle(data, route)
    tail, node = before or vehicle.terminal, get_successor(solution, route_index, before)
    prefix = get_prefix_summary(data.limits, get_visit(solution, tail))
    distance = get_distance_to_next(solution, route_index, before)
    visit_count, is_past_change = 0, False
    while node:
        visit = get_visit(solution, node)
        prefix = append_node(data, prefix, get_arc(data, tail, node, distance), node)
        is_past_change |= node == after
        if not store_prefix_summary(data.limits, visit, prefix) and is_past_change:
            return visit_count
        tail, node, distance = node, int(np.int64(visit.next)), visit.distance_to_next
        visit_count += 1
    depot = get_suffix_summary(data.limits, get_visit(solution, vehicle.terminal))
    whole = concatenate_summaries(prefix, get_arc(data, tail, vehicle.terminal, distance), depot)
    route.time_warp = whole.time_warp + compute_limit_excess(data.limits, vehicle, whole)
    return visit_count


@jit_inline
def _update_suffixes(
    data: ProblemData, solution: SolutionState, route_index: int, before: int, after: int
) -> int:
    head = after or get_vehicle(data, get_route(solution, route_index)).terminal
    suffix = get_suffix_summary(data.limits, get_visit(solution, head))
    node = get_predecessor(solution, route_index, after)
    visit_count, is_past_change = 0, False
    while node:
        visit, summary = get_visit(solution, node), get_node_summary(data.nodes[np.uint64(node)])
        arc = get_arc(data, node, head, visit.distance_to_next)
        suffix = concatenate_summaries(summary, arc, suffix)
        is_past_change |= node == before
        if not store_suffix_summary(data.limits, visit, suffix) and is_past_change:
            break
        head, node = node, int(np.int64(visit.prev))
        visit_count += 1
    return visit_count


@jit_inline
def update_route_loads(
    data: ProblemData, counter: Record, solution: SolutionState, route_index: int
) -> None:
    """Recompute the route's loads, positions and distance, and give it a new version."""
    route = get_route(solution, route_index)
    copy_loads(data.variants, get_route(solution, 0), route)
    size, load, distance = 0, 0.0, route.distance_to_first
    node = route.first
    while node:
        visit = solution.visits[node]
        size += 1
        load += data.nodes[node].demand
        add_extra_loads(data.variants, route, node, 1.0)
        distance += visit.distance_to_next
        visit.route, visit.position, visit.load = route_index, size, load
        node = visit.next
    counter.route_version += 1
    route.size, route.load, route.distance = size, load, distance
    route.version = counter.route_version
    add_work(counter, work.LOAD_UPDATE, size + 2)


@jit_kernel
def update_route(
    data: ProblemData, counter: Record, solution: SolutionState, route_index: int
) -> None:
    """Recompute all cached values of a route from its links."""
    update_route_loads(data, counter, solution, route_index)
    update_route_times(data, counter, solution, route_index, 0, 0)


@jit_kernel
def update_solution_totals(data: ProblemData, counter: Record, solution: SolutionState) -> None:
    totals = solution.totals
    totals.vehicle_count = totals.surplus_count = 0
    for type_index in range(totals.type_count):
        totals.type_counts[type_index] = 0
    distance, travel_cost, prize, excess_load, time_warp = 0.0, 0.0, 0.0, 0.0, 0.0
    for route_index in range(1, totals.slot_count + 1):
        route = get_route(solution, route_index)
        count_vehicle(data.variants, totals, route, int(route.size > 0))
        distance += route.distance
        travel_cost += compute_route_cost(data, route)
        prize += get_collected_prize(data.variants, route)
        excess_load += compute_route_excess(data, route)
        time_warp += route.time_warp
    totals.distance, totals.excess_load, totals.time_warp = distance, excess_load, time_warp
    weights, params = get_objective_weights(data), data.params
    totals.cost = compute_cost(weights, totals.vehicle_count, travel_cost, 0.0, 0.0)
    totals.cost += max(params.total_prize - prize, 0.0) + params.surplus_cost * totals.surplus_count
    add_work(counter, work.SCAN, 2 * totals.slot_count)
