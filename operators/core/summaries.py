"""Segment summaries and their concatenation (Vidal et al. 2013): the only time propagation.

A vehicle that reaches a segment at time t leaves it at clip(t, earliest_start, latest_start) +
duration, with time_warp + max(t - latest_start, 0). Load is additive, so operators take differences
of its cached sums. After inlining, only the fields that a caller reads are computed.

Without `limits` on duration or distance, a vehicle leaves the depot as early as it may, and visits
cache only two numbers of each summary.
"""

from typing import NamedTuple

import numpy as np

from gsf_gym.operators.core import work
from gsf_gym.operators.core.jit import Record, Records, jit_inline
from gsf_gym.operators.core.problem_data import Arc, ProblemData, get_arc, get_distance
from gsf_gym.operators.core.solution_state import SolutionState, get_visit
from gsf_gym.operators.core.vehicles import Vehicle
from gsf_gym.operators.core.work import add_work


class SegmentSummary(NamedTuple):
    earliest_start: float  # an earlier arrival waits
    latest_start: float  # a later arrival adds time warp
    duration: float  # travel, service and unavoidable waiting, less time warp
    time_warp: float  # the unavoidable part
    distance: float


@jit_inline
def concatenate_summaries(
    first: SegmentSummary, arc: Arc, second: SegmentSummary
) -> SegmentSummary:
    distance, travel_time = arc
    offset = travel_time + first.duration
    latest = second.latest_start - offset  # for `first` to start, without more time warp
    start = min(max(second.earliest_start - offset, first.earliest_start), first.latest_start)
    if first.earliest_start == first.latest_start:  # implied, but lets the compiler fold a prefix
        start = first.earliest_start
    second_start = max(first.earliest_start + offset, second.earliest_start)
    return SegmentSummary(
        start,
        max(min(latest, first.latest_start), first.earliest_start),
        min(second_start, second.latest_start) + second.duration - start,
        first.time_warp + (second.time_warp + max(first.earliest_start - latest, 0.0)),
        first.distance + distance + second.distance,
    )


@jit_inline
def get_node_summary(node: Record) -> SegmentSummary:
    return SegmentSummary(node.ready, node.due, node.service, 0.0, 0.0)


@jit_inline
def clear_time_warp(summary: SegmentSummary) -> SegmentSummary:
    earliest, latest, duration, _, distance = summary
    return SegmentSummary(earliest, latest, duration, 0.0, distance)


@jit_inline
def get_prefix_summary(limits: Records | None, visit: Record) -> SegmentSummary:
    """The route from the depot up to and including `visit`."""
    if limits is None:
        return SegmentSummary(0.0, 0.0, visit.departure, visit.time_warp_before, 0.0)
    start, duration = visit.earliest_route_start, visit.departure - visit.earliest_route_start
    return SegmentSummary(
        start, visit.latest_route_start, duration, visit.time_warp_before, visit.distance_before
    )


@jit_inline
def get_suffix_summary(limits: Records | None, visit: Record) -> SegmentSummary:
    """The route from `visit` to the depot."""
    latest, time_warp = visit.latest_arrival, visit.time_warp_after
    if limits is None:
        return SegmentSummary(latest, latest, 0.0, time_warp, 0.0)
    return SegmentSummary(
        visit.earliest_arrival, latest, visit.duration_after, time_warp, visit.distance_after
    )


@jit_inline
def store_prefix_summary(limits: Records | None, visit: Record, prefix: SegmentSummary) -> bool:
    """False if the visit already had this summary, so that the later ones are valid too."""
    departure = prefix.earliest_start + prefix.duration
    is_changed = departure != visit.departure or prefix.time_warp != visit.time_warp_before
    visit.departure, visit.time_warp_before = departure, prefix.time_warp
    if limits is None:
        return bool(is_changed)
    visit.earliest_route_start, visit.latest_route_start = prefix[:2]
    visit.distance_before = prefix.distance
    return True


@jit_inline
def store_suffix_summary(limits: Records | None, visit: Record, suffix: SegmentSummary) -> bool:
    """False if the visit already had this summary, so that the earlier ones are valid too."""
    latest, time_warp = suffix.latest_start, suffix.time_warp
    is_changed = latest != visit.latest_arrival or time_warp != visit.time_warp_after
    visit.latest_arrival, visit.time_warp_after = latest, time_warp
    if limits is None:
        return bool(is_changed)
    visit.earliest_arrival, visit.duration_after = suffix.earliest_start, suffix.duration
    visit.distance_after = suffix.distance
    return True


@jit_inline
def compute_limit_excess(limits: Records | None, vehicle: Vehicle, route: SegmentSummary) -> float:
    """A whole route's duration and distance above their limits. Both count as time warp."""
    if limits is None:
        return 0.0
    limit = limits[np.uint64(vehicle.type_index)]
    excess_distance = max(route.distance - limit.max_distance, 0.0) * limit.time_per_distance
    return float(max(route.duration - limit.max_duration, 0.0) + excess_distance)


@jit_inline
def _fix_start(limits: Records | None, prefix: SegmentSummary) -> SegmentSummary:
    """The same summary, with constants that the compiler can fold in a loop."""
    if limits is None:
        return SegmentSummary(0.0, 0.0, prefix.duration, prefix.time_warp, 0.0)
    return prefix


@jit_inline
def append_node(data: ProblemData, prefix: SegmentSummary, arc: Arc, node: int) -> SegmentSummary:
    summary = get_node_summary(data.nodes[np.uint64(node)])
    return _fix_start(data.limits, concatenate_summaries(prefix, arc, summary))


@jit_inline
def append_customer(
    data: ProblemData, prefix: SegmentSummary, tail: int, customer: int
) -> SegmentSummary:
    """Extend `prefix`, which ends at the customer or terminal `tail`, by one customer."""
    arc = get_arc(data, tail, customer, get_distance(data, tail, customer))
    return append_node(data, prefix, arc, customer)


@jit_inline
def append_customers(
    data: ProblemData,
    counter: Record,
    solution: SolutionState,
    prefix: SegmentSummary,
    tail: int,
    node: int,
    count: int,
    limit: float,
) -> tuple[SegmentSummary, int]:
    """Extend `prefix`, which ends at `tail`, by `count` customers from `node` on.

    Stops once the time warp exceeds `limit`. Returns the new prefix and its last node.
    """
    appended_count = 0
    while appended_count < count and prefix.time_warp <= limit:
        prefix = append_customer(data, prefix, tail, node)
        tail, node = node, int(np.int64(get_visit(solution, node).next))
        appended_count += 1
    add_work(counter, work.MOVE_VISIT, appended_count + 1)
    return prefix, tail


@jit_inline
def compute_joined_time_warp(
    data: ProblemData,
    solution: SolutionState,
    vehicle: Vehicle,
    prefix: SegmentSummary,
    tail: int,
    head: int,
) -> float:
    """The time warp of `prefix`, which ends at `tail`, followed by the route from `head` on."""
    tail, head = tail or vehicle.terminal, head or vehicle.terminal
    arc = get_arc(data, tail, head, get_distance(data, tail, head))
    suffix = get_suffix_summary(data.limits, get_visit(solution, head))
    route = concatenate_summaries(prefix, arc, suffix)
    return route.time_warp + compute_limit_excess(data.limits, vehicle, route)


@jit_inline
def compute_single_customer_time_warp(
    data: ProblemData, solution: SolutionState, vehicle: Vehicle, customer: int
) -> float:
    """The time warp of a route that serves only `customer`."""
    start = get_prefix_summary(data.limits, get_visit(solution, vehicle.terminal))
    prefix = append_customer(data, start, vehicle.terminal, customer)
    return compute_joined_time_warp(data, solution, vehicle, prefix, customer, 0)
