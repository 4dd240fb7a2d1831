"""Annealed moves of segments that are too long for string removal."""

import numpy as np

from gsf_gym.operators.annealing.state import (
    AnnealingParams,
    AnnealingState,
    get_weights,
    is_worth_accepting,
    sample_close_neighbour,
    sample_count,
    sample_seed_customer,
    sample_threshold,
    settle_edits,
    update_best_feasible,
)
from gsf_gym.operators.core import work
from gsf_gym.operators.core.cost import compute_cost
from gsf_gym.operators.core.editing import compute_edit_cost, reverse_segment
from gsf_gym.operators.core.evaluation import update_solution_totals
from gsf_gym.operators.core.jit import Record, jit_inline, jit_kernel
from gsf_gym.operators.core.problem_data import ProblemData, get_distance
from gsf_gym.operators.core.rng import sample_integer, sample_uniform
from gsf_gym.operators.core.sampling import sample_neighbour
from gsf_gym.operators.core.segments import Move, Segment, get_segment_between, get_tails
from gsf_gym.operators.core.solution_state import (
    SolutionState,
    copy_solution,
    get_distance_to_next,
    get_predecessor,
    get_route,
    get_route_index,
    get_successor,
    get_visit,
    is_unserved,
)
from gsf_gym.operators.core.vehicles import compute_route_excess, get_vehicle
from gsf_gym.operators.core.work import add_work
from gsf_gym.operators.core.workspace import Workspace
from gsf_gym.operators.local_search.cross_exchange import find_cross_exchange
from gsf_gym.operators.local_search.exchange import (
    compute_cost_delta,
    compute_excess_load_after,
    compute_time_warp_after,
    empties_route,
    exchange_segments,
)

REVERSAL_PROBABILITY = 0.5  # of a move within a route
LONG_ARC_PROBABILITY = 0.12  # that a move cuts only long arcs, however far apart they are
FLIP_RATE = 0.5  # per iteration, in customers


@jit_inline
def _scale_violation(delta: float, first_factor: float, second_factor: float) -> float:
    """A change in two routes' violation, times the less favourable of their factors."""
    return delta * (
        max(first_factor, second_factor) if delta > 0 else min(first_factor, second_factor)
    )


@jit_inline
def _try_exchange(
    data: ProblemData,
    workspace: Workspace,
    annealing: AnnealingState,
    first: Segment,
    second: Segment,
    delta: float,
    threshold: float,
) -> None:
    """Apply an exchange that changes the cost by `delta`, unless penalties exceed `threshold`."""
    solution, weights, counter = annealing.current, get_weights(annealing.status), workspace.counter
    first_route, second_route = get_route(solution, first.route), get_route(solution, second.route)
    first_factors = workspace.penalty_factors[first.route]
    second_factors = workspace.penalty_factors[second.route]
    is_inter_route = first.route != second.route
    excess_load = compute_excess_load_after(data, solution, first, second)
    excess_load -= compute_route_excess(data, first_route)
    excess_load -= compute_route_excess(data, second_route) * is_inter_route
    excess_load = _scale_violation(
        excess_load, first_factors.excess_load, second_factors.excess_load
    )
    slack = threshold - compute_cost(weights, 0, delta, excess_load, 0.0)
    if slack < 0:
        return
    old_time_warp = first_route.time_warp + second_route.time_warp * is_inter_route
    weight = weights.time_warp * max(first_factors.time_warp, second_factors.time_warp)
    limit = old_time_warp + slack / weight
    time_warp = compute_time_warp_after(data, counter, solution, first, second, limit)
    if time_warp <= limit:
        exchange_segments(data, counter, solution, first, second)
        update_solution_totals(data, counter, solution)
        copy_solution(counter, solution, annealing.snapshot)
        update_best_feasible(counter, annealing)


@jit_inline
def _sample_long_arc_head(rng: Record, annealing: AnnealingState) -> int:
    tail = annealing.long_arc_tails[sample_integer(rng, annealing.status.long_arc_count)]
    return int(np.int64(get_visit(annealing.current, tail).next) or tail)


@jit_inline
def _get_relocation(solution: SolutionState, tail: int, head: int, second_head: int) -> Move:
    """The exchange of two adjacent segments that links `tail` to `head` and cuts at `second_head`.

    It is the only 3-opt move that reverses nothing.
    """
    route_index = get_route_index(solution, tail)
    first, second = tail, get_predecessor(solution, route_index, head)
    third = get_predecessor(solution, route_index, second_head)
    i, j = get_visit(solution, first).position, get_visit(solution, second).position
    k = get_visit(solution, third).position
    is_in_cyclic_order = (i < j) + (j < k) + (k < i) == 2
    is_valid = is_in_cyclic_order and get_route_index(solution, second_head) == route_index
    if j < i and j < k:
        first, second, third = second, third, first
    elif k < i:
        first, second, third = third, first, second
    after = get_successor(solution, route_index, second)
    return (
        is_valid,
        get_segment_between(solution, route_index, first, after),
        get_segment_between(
            solution, route_index, second, get_successor(solution, route_index, third)
        ),
    )


@jit_kernel
def _try_reversal(
    data: ProblemData,
    workspace: Workspace,
    annealing: AnnealingState,
    segment: Segment,
    threshold: float,
) -> None:
    """Reverse a segment, and keep that if the true change in cost is below `threshold`."""
    solution, snapshot = annealing.current, annealing.snapshot
    reverse_segment(data, workspace.counter, solution, segment)
    delta = compute_edit_cost(data, workspace, solution, snapshot, get_weights(annealing.status))
    settle_edits(data, workspace, annealing, delta < threshold)


@jit_inline
def _estimate_reversal(data: ProblemData, solution: SolutionState, segment: Segment) -> float:
    """The change in cost at the segment's ends, which is all of it under symmetric distances."""
    vehicle = get_vehicle(data, get_route(solution, segment.route))
    delta = get_distance(data, segment.before or vehicle.terminal, segment.last)
    delta += get_distance(data, segment.first, segment.after or vehicle.terminal)
    delta -= get_distance_to_next(solution, segment.route, segment.before)
    return float(
        vehicle.distance_cost * (delta - get_visit(solution, segment.last).distance_to_next)
    )


@jit_inline
def _get_reversal(solution: SolutionState, first: int, second: int, cuts_after: bool) -> Segment:
    """The segment whose reversal links two customers of one route."""
    route_index = get_route_index(solution, first)
    if get_visit(solution, first).position > get_visit(solution, second).position:
        first, second = second, first
    if cuts_after:
        second = get_successor(solution, route_index, second)
    else:
        first = get_predecessor(solution, route_index, first)
    return get_segment_between(solution, route_index, first, second)


@jit_inline
def _sample_intra_route_move(
    data: ProblemData, rng: Record, annealing: AnnealingState, customer: int, long_arc_head: int
) -> tuple[bool, bool, Segment, Segment]:
    """Whether the move is valid, whether it reverses its first segment, and its two segments.

    It cuts at close neighbours or, unless `long_arc_head` is 0, at long arcs.
    """
    solution = annealing.current
    route_index = get_route_index(solution, customer)
    head = long_arc_head or sample_close_neighbour(data, rng, customer)
    before = get_predecessor(solution, route_index, head)
    is_valid, first = get_route_index(solution, head) == route_index, Segment(0, 0, 0, 0, 0, 0)
    if not is_valid:
        return False, False, first, first
    if before == 0 or sample_uniform(rng) < REVERSAL_PROBABILITY:
        if long_arc_head and before:
            first = _get_reversal(solution, customer, before, True)
        else:
            first = _get_reversal(solution, customer, head, sample_uniform(rng) < 0.5)
        return first.size > 1, True, first, first
    if long_arc_head:
        second_head = _sample_long_arc_head(rng, annealing)
    else:
        second_head = sample_close_neighbour(data, rng, before)
    is_valid, first, second = _get_relocation(solution, customer, head, second_head)
    return is_valid, False, first, second


@jit_kernel
def anneal_segments(
    data: ProblemData, workspace: Workspace, annealing: AnnealingState, params: AnnealingParams
) -> None:
    """Try 2-opt* and CROSS between routes, and 2-opt and Or-opt of any length within a route.

    Whole routes are reversed at random, so that 2-opt* meets both of their orientations.
    """
    solution, status, reversal_rate = (
        annealing.current,
        annealing.status,
        params.controls.reversal_rate,
    )
    rng, counter = workspace.rng, workspace.counter
    threshold = sample_threshold(rng, params.temperature)
    long_arc_probability = LONG_ARC_PROBABILITY * reversal_rate * (status.long_arc_count > 1)
    for attempt in range(sample_count(rng, params.controls.segment_attempts)):
        customer, long_arc_head = sample_seed_customer(data, workspace, annealing), 0
        if long_arc_probability and sample_uniform(rng) < long_arc_probability:
            customer = annealing.long_arc_tails[sample_integer(rng, status.long_arc_count)]
            long_arc_head = _sample_long_arc_head(rng, annealing)
        neighbour = long_arc_head or sample_neighbour(data, rng, customer)
        if is_unserved(data, solution, customer) or is_unserved(data, solution, neighbour):
            continue
        route_index = get_route_index(solution, customer)
        size = get_route(solution, route_index).size
        if attempt == 0 and sample_uniform(rng) * size < FLIP_RATE * reversal_rate:
            segment = get_segment_between(solution, route_index, 0, 0)
            _try_reversal(data, workspace, annealing, segment, threshold)
            continue
        if route_index != get_route_index(solution, neighbour):
            first, second = get_tails(solution, customer, neighbour)
        elif reversal_rate and sample_uniform(rng) < reversal_rate:
            is_valid, is_reversal, first, second = _sample_intra_route_move(
                data, rng, annealing, customer, long_arc_head
            )
            add_work(counter, work.SAMPLE, 1)
            if is_valid and is_reversal:
                delta = _estimate_reversal(data, solution, first)
                if is_worth_accepting(delta, threshold, params):
                    _try_reversal(data, workspace, annealing, first, threshold)
            if is_reversal or not is_valid:
                continue
        else:
            continue
        delta = compute_cost_delta(data, counter, solution, first, second)
        if delta <= threshold and data.params.has_deadlines and first.route != second.route:
            forwards = sample_uniform(rng) < 0.5
            first, second = find_cross_exchange(
                data, workspace, solution, get_weights(status), first, second, forwards
            )
            delta = compute_cost_delta(data, counter, solution, first, second)
        if is_worth_accepting(delta, threshold, params) and not empties_route(
            solution, first, second
        ):
            _try_exchange(data, workspace, annealing, first, second, delta, threshold)
