"""Extends a tail exchange to a CROSS exchange, by searching for a second cut in both routes.

Whole tails seldom have equal loads, so full vehicles can't exchange them. Segments that span the
same time interval often can.
"""

from gsf_gym.operators.core import work
from gsf_gym.operators.core.cost import CostWeights, compute_cost
from gsf_gym.operators.core.jit import jit_inline, jit_kernel
from gsf_gym.operators.core.problem_data import ProblemData, get_arc, get_distance
from gsf_gym.operators.core.segments import Segment, get_segment_between
from gsf_gym.operators.core.solution_state import (
    SolutionState,
    get_distance_to_next,
    get_predecessor,
    get_route,
    get_successor,
    get_visit,
)
from gsf_gym.operators.core.summaries import (
    append_customer,
    clear_time_warp,
    concatenate_summaries,
    get_prefix_summary,
    get_suffix_summary,
)
from gsf_gym.operators.core.vehicles import compute_overload, get_vehicle
from gsf_gym.operators.core.work import add_work
from gsf_gym.operators.core.workspace import Workspace

MAX_CUTS = 16
TIME_WARP_FACTOR = 0.2  # cached times only estimate the time warp at the second cut
NO_CUT = -1

Cut = tuple[int, int]  # the node before the cut, on each of the two routes


@jit_inline
def _is_late_at(data: ProblemData, solution: SolutionState, segment: Segment, head: int) -> bool:
    terminal = get_vehicle(data, get_route(solution, segment.route)).terminal
    tail = segment.before or terminal
    prefix = clear_time_warp(get_prefix_summary(None, get_visit(solution, tail)))
    return append_customer(data, prefix, tail, head or terminal).time_warp > 0


@jit_inline
def _estimate_relink_cost(
    data: ProblemData,
    workspace: Workspace,
    solution: SolutionState,
    weights: CostWeights,
    route_index: int,
    tail: int,
    head: int,
    load_delta: float,
) -> float:
    """The cost of linking `tail` to `head` instead of its successor, with `load_delta` added."""
    route, replaced = (
        get_route(solution, route_index),
        get_distance_to_next(solution, route_index, tail),
    )
    vehicle = get_vehicle(data, route)
    tail, head = tail or vehicle.terminal, head or vehicle.terminal
    distance = get_distance(data, tail, head)
    prefix = clear_time_warp(get_prefix_summary(None, get_visit(solution, tail)))
    suffix = clear_time_warp(get_suffix_summary(None, get_visit(solution, head)))
    joined = concatenate_summaries(prefix, get_arc(data, tail, head, distance), suffix)
    excess_load = compute_overload(vehicle, route.load + load_delta)
    excess_load *= workspace.penalty_factors[route_index].excess_load
    travel_cost = vehicle.distance_cost * (distance - replaced)
    return compute_cost(weights, 0, travel_cost, excess_load, joined.time_warp)


@jit_inline
def _estimate_cut_cost(
    data: ProblemData,
    workspace: Workspace,
    solution: SolutionState,
    weights: CostWeights,
    first: Segment,
    second: Segment,
    cut: Cut,
    sign: float,
) -> float:
    add_work(workspace.counter, work.TIMED_POSITION, 2)
    incoming = get_visit(solution, cut[1]).load - get_visit(solution, second.before).load
    moved = incoming - get_visit(solution, cut[0]).load + get_visit(solution, first.before).load
    head = get_successor(solution, second.route, cut[1])
    cost = _estimate_relink_cost(
        data, workspace, solution, weights, first.route, cut[0], head, sign * moved
    )
    head = get_successor(solution, first.route, cut[0])
    return cost + _estimate_relink_cost(
        data, workspace, solution, weights, second.route, cut[1], head, -sign * moved
    )


@jit_inline
def _advance_cut(solution: SolutionState, route_index: int, node: int, forwards: bool) -> int:
    if forwards:
        return get_successor(solution, route_index, node) or NO_CUT
    return get_predecessor(solution, route_index, node) if node else NO_CUT


@jit_inline
def _get_segment_to_cut(
    solution: SolutionState, tail: Segment, cut: int, forwards: bool
) -> Segment:
    before, last = (tail.before, cut) if forwards else (cut, tail.before)
    return get_segment_between(
        solution, tail.route, before, get_successor(solution, tail.route, last)
    )


@jit_kernel
def find_cross_exchange(
    data: ProblemData,
    workspace: Workspace,
    solution: SolutionState,
    weights: CostWeights,
    first: Segment,
    second: Segment,
    forwards: bool,
) -> tuple[Segment, Segment]:
    """The segments from the starts of two tails to the cheapest second cut, or else the tails.

    The candidate cuts advance along both routes in order of departure time.
    """
    first_cut = _advance_cut(solution, first.route, first.before, forwards)
    second_cut = _advance_cut(solution, second.route, second.before, forwards)
    if (
        NO_CUT in (first_cut, second_cut)
        or _is_late_at(data, solution, first, second.first)
        or _is_late_at(data, solution, second, first.first)
    ):
        return first, second
    weights = CostWeights(0.0, weights.excess_load, TIME_WARP_FACTOR * weights.time_warp)
    best_cut, ends, sign = (NO_CUT, NO_CUT), (first.last, second.last), 1.0 if forwards else -1.0
    best_cost = _estimate_cut_cost(data, workspace, solution, weights, first, second, ends, 1.0)
    for _ in range(MAX_CUTS):
        cut = first_cut, second_cut
        cost = _estimate_cut_cost(data, workspace, solution, weights, first, second, cut, sign)
        if cost < best_cost:
            best_cost, best_cut = cost, cut
        first_next = _advance_cut(solution, first.route, first_cut, forwards)
        second_next = _advance_cut(solution, second.route, second_cut, forwards)
        if first_next == second_next == NO_CUT:
            break
        if NO_CUT in (first_next, second_next):
            advance_first = second_next == NO_CUT
        elif forwards:
            departure = get_visit(solution, first_next).departure
            advance_first = departure < get_visit(solution, second_next).departure
        else:
            departure = get_visit(solution, first_cut).departure
            advance_first = departure > get_visit(solution, second_cut).departure
        if advance_first:
            first_cut = first_next
        else:
            second_cut = second_next
    if best_cut[0] == NO_CUT:
        return first, second
    return (
        _get_segment_to_cut(solution, first, best_cut[0], forwards),
        _get_segment_to_cut(solution, second, best_cut[1], forwards),
    )
