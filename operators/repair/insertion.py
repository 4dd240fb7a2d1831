"""Finding the best insertion position for one customer."""

from typing import NamedTuple

import numpy as np

from gsf_gym.operators.core import work
from gsf_gym.operators.core.cost import (
    INFINITE_COST,
    CostWeights,
    compute_cost,
    get_hard_weights,
    get_route_weights,
)
from gsf_gym.operators.core.editing import insert_customer, set_vehicle_type
from gsf_gym.operators.core.jit import jit_inline, jit_kernel
from gsf_gym.operators.core.problem_data import (
    ProblemData,
    get_arc,
    get_customer_count,
    get_distance,
    get_neighbour,
)
from gsf_gym.operators.core.rng import sample_integer
from gsf_gym.operators.core.solution_state import (
    SolutionState,
    get_distance_to_next,
    get_predecessor,
    get_route,
    get_route_index,
    get_successor,
    get_visit,
)
from gsf_gym.operators.core.summaries import (
    clear_time_warp,
    compute_limit_excess,
    concatenate_summaries,
    get_node_summary,
    get_prefix_summary,
    get_suffix_summary,
)
from gsf_gym.operators.core.variant_data import NO_TYPE
from gsf_gym.operators.core.vehicles import compute_excess_load, compute_route_excess, get_vehicle
from gsf_gym.operators.core.work import add_work
from gsf_gym.operators.core.workspace import Workspace
from gsf_gym.operators.repair.vehicle_selection import Selection, find_larger_vehicle

# The search examines MIN_NEIGHBOURS, and more while they are within DISTANCE_CUTOFF times the best
# cost; beyond MAX_NEIGHBOURS, only while it has found no position.
MIN_NEIGHBOURS, MAX_NEIGHBOURS, DISTANCE_CUTOFF = 10, 28, 1.25
# The first and last arcs of this many random routes and edited routes are examined too.
RANDOM_ROUTE_COUNT, MAX_EDITED_ROUTES = 2, 8
BLINK_PERIOD = 128  # a power of two


class InsertionWeights(NamedTuple):
    """The weights in the cost of inserting c between a and b, and the search's options."""

    inbound: float  # on d(a, c)
    outbound: float  # on d(c, b) - d(a, b)
    waiting: float  # on the time spent waiting for c's window to open
    penalties: CostWeights
    prize: float  # an optional customer is inserted if that costs less than this times its prize
    blink: bool  # skip one position in BLINK_PERIOD
    exhaustive: bool  # examine every position before reporting none


Insertion = tuple[float, int, int]  # cost, route index (0 for none), and the preceding node


@jit_inline
def make_feasible_weights(
    inbound: float, outbound: float, waiting: float, prize: float, exhaustive: bool
) -> InsertionWeights:
    return InsertionWeights(
        inbound, outbound, waiting, get_hard_weights(0.0), prize, False, exhaustive
    )


@jit_inline
def compute_load_penalty(
    data: ProblemData,
    solution: SolutionState,
    penalties: CostWeights,
    route_index: int,
    customer: int,
) -> Selection:
    """The part of an insertion's cost that a route's positions share, and any larger type in it."""
    route = get_route(solution, route_index)
    added = compute_excess_load(data, get_vehicle(data, route), route, customer)
    penalty = penalties.excess_load * (added - compute_route_excess(data, route))
    return find_larger_vehicle(data.variants, data, solution.totals, route, customer, penalty)


@jit_inline
def compute_insertion_cost(
    data: ProblemData,
    solution: SolutionState,
    weights: InsertionWeights,
    penalties: CostWeights,
    customer: int,
    route_index: int,
    before: int,
    after: int,
) -> float:
    """The cost of inserting `customer` between two adjacent nodes, without the load penalty."""
    route, limits = get_route(solution, route_index), data.limits
    vehicle, replaced = (
        get_vehicle(data, route),
        get_distance_to_next(solution, route_index, before),
    )
    before, after = before or vehicle.terminal, after or vehicle.terminal
    inbound, outbound = get_distance(data, before, customer), get_distance(data, customer, after)
    distance = weights.inbound * inbound + weights.outbound * (outbound - replaced)
    if not data.params.has_deadlines:
        return vehicle.distance_cost * distance
    tail, head = get_visit(solution, before), get_visit(solution, after)
    node = get_node_summary(data.nodes[np.uint64(customer)])
    arc = get_arc(data, before, customer, inbound)
    waiting = max(node.earliest_start - (tail.departure + arc[1]), 0.0)
    # The time warp at the two new arcs replaces that at the old one.
    joined = concatenate_summaries(
        concatenate_summaries(clear_time_warp(get_prefix_summary(limits, tail)), arc, node),
        get_arc(data, customer, after, outbound),
        clear_time_warp(get_suffix_summary(limits, head)),
    )
    delta = tail.time_warp_before + head.time_warp_after - route.time_warp + joined.time_warp
    added = max(
        delta + compute_limit_excess(limits, vehicle, joined), data.params.min_time_warp_delta
    )
    cost = compute_cost(penalties, 0, vehicle.distance_cost * distance, 0.0, added)
    return cost + weights.waiting * waiting


@jit_kernel
def apply_insertion(
    data: ProblemData,
    workspace: Workspace,
    solution: SolutionState,
    penalties: CostWeights,
    route_index: int,
    before: int,
    customer: int,
) -> None:
    """Insert `customer` as it was priced: on a larger vehicle, if that beats the penalty."""
    penalties = get_route_weights(workspace, penalties, route_index)
    _, type_index = compute_load_penalty(data, solution, penalties, route_index, customer)
    if type_index != NO_TYPE:
        set_vehicle_type(data.variants, data, workspace.counter, solution, route_index, type_index)
    insert_customer(data, workspace.counter, solution, route_index, before, customer)


@jit_inline
def _select_better(
    best: Insertion, cost: float, route_index: int, before: int, blink: int
) -> Insertion:
    is_better = cost < best[0] and before & (BLINK_PERIOD - 1) != blink
    return (cost, route_index, before) if is_better else best


@jit_kernel
def find_best_insertion(
    data: ProblemData,
    workspace: Workspace,
    solution: SolutionState,
    weights: InsertionWeights,
    customer: int,
    max_cost: float,
    excluded_route: int,
) -> Insertion:
    """The cheapest position below `max_cost` next to a neighbour or the depot."""
    best = (max_cost, 0, 0)
    blink = sample_integer(workspace.rng, BLINK_PERIOD) if weights.blink else -1
    position_count, cutoff_weight = 0, weights.inbound * data.params.distance_cost
    for rank in range(1, data.neighbours.shape[1]):
        node = get_neighbour(data, customer, rank)
        if rank > MIN_NEIGHBOURS and (
            cutoff_weight * get_distance(data, customer, node) > DISTANCE_CUTOFF * best[0]
            or (rank > MAX_NEIGHBOURS and best[1])
        ):
            break
        index = get_route_index(solution, node)
        position_count += 1
        if index == 0 or index == excluded_route:
            continue
        penalties = get_route_weights(workspace, weights.penalties, index)
        load_penalty = compute_load_penalty(data, solution, penalties, index, customer)[0]
        if load_penalty < best[0]:
            before, after = (
                get_predecessor(solution, index, node),
                get_successor(solution, index, node),
            )
            cost = compute_insertion_cost(
                data, solution, weights, penalties, customer, index, before, node
            )
            best = _select_better(best, load_penalty + cost, index, before, blink)
            cost = compute_insertion_cost(
                data, solution, weights, penalties, customer, index, node, after
            )
            best = _select_better(best, load_penalty + cost, index, node, blink)
            position_count += 2

    # Arcs to and from the depot are long, and pass customers that are far from both their ends.
    slot_count = solution.totals.slot_count
    route_count = RANDOM_ROUTE_COUNT + min(solution.totals.edit_count, MAX_EDITED_ROUTES)
    index = sample_integer(workspace.rng, slot_count)
    for turn in range(min(slot_count, route_count)):
        if slot_count > route_count and turn >= RANDOM_ROUTE_COUNT:
            index = solution.edited_routes[turn - RANDOM_ROUTE_COUNT]
        else:
            index = index + 1 if index < slot_count else 1
        route, penalties = (
            get_route(solution, index),
            get_route_weights(workspace, weights.penalties, index),
        )
        load_penalty = compute_load_penalty(data, solution, penalties, index, customer)[0]
        position_count += 1
        if load_penalty < best[0] and route.size and index != excluded_route:
            last, first = get_predecessor(solution, index, 0), get_successor(solution, index, 0)
            cost = compute_insertion_cost(
                data, solution, weights, penalties, customer, index, 0, first
            )
            best = _select_better(best, load_penalty + cost, index, 0, blink)
            cost = compute_insertion_cost(
                data, solution, weights, penalties, customer, index, last, 0
            )
            best = _select_better(best, load_penalty + cost, index, last, blink)
            position_count += 2

    has_unexamined = data.neighbours.shape[1] < get_customer_count(data)
    if weights.exhaustive and best[0] >= INFINITE_COST and has_unexamined:
        for index in range(1, slot_count + 1):
            route, penalties = (
                get_route(solution, index),
                get_route_weights(workspace, weights.penalties, index),
            )
            load_penalty, before = (
                compute_load_penalty(data, solution, penalties, index, customer)[0],
                0,
            )
            for _ in range(route.size + 1 if route.size and index != excluded_route else 0):
                if load_penalty >= best[0]:
                    break
                after = get_successor(solution, index, before)
                cost = compute_insertion_cost(
                    data, solution, weights, penalties, customer, index, before, after
                )
                best = _select_better(best, load_penalty + cost, index, before, -1)
                before = after
                position_count += 1
        position_count += slot_count
    counter, kind = (
        workspace.counter,
        work.TIMED_POSITION if data.params.has_deadlines else work.POSITION,
    )
    add_work(counter, work.INSERTION_SEARCH, 1)
    add_work(counter, kind, position_count)
    add_work(counter, work.COMPUTED_ARC, 0 if len(data.distances) else position_count)
    return best
