"""The savings construction of Clarke and Wright (1964) on neighbour lists, in O(n log n)."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from gsf_gym.operators.core.conversion import load_tour
from gsf_gym.operators.core.jit import Records, jit_entry, jit_inline
from gsf_gym.operators.core.neighbours import find_nearest_in_space
from gsf_gym.operators.core.problem_data import (
    ProblemData,
    get_arc,
    get_customer_count,
    get_distance,
    has_prizes,
)
from gsf_gym.operators.core.solution_state import SolutionState, get_visit
from gsf_gym.operators.core.summaries import (
    SegmentSummary,
    compute_joined_time_warp,
    concatenate_summaries,
    get_node_summary,
    get_prefix_summary,
)
from gsf_gym.operators.core.vehicles import (
    add_customer_load,
    add_route_loads,
    compute_excess_load,
    copy_loads,
    get_vehicle,
)
from gsf_gym.operators.core.workspace import Workspace

MAX_PAIR_COUNT, MIN_NEIGHBOUR_COUNT = 1_000_000, 25
MAX_ROUND_COUNT = 20

Nodes = NDArray[np.int64]


class Fragments(NamedTuple):
    """The routes under construction. Each is stored at the index of one of its customers."""

    routes: Records
    summaries: NDArray[np.float64]  # of its customers, without the depot
    indices: Nodes  # per customer: its route if it is the first or last there, or else 0
    links: Nodes  # per customer: the adjacent customers in no order, or 0


def supports_savings(data: ProblemData) -> bool:
    """Whether all routes are alike, and every customer can start with one of its own."""
    has_one_type = data.variants is None or len(data.variants.vehicle_types) == 1
    is_metric = data.params["min_time_warp_delta"] == 0
    return bool(has_one_type and is_metric and not has_prizes(data))


@jit_inline
def _get_summary(fragments: Fragments, index: int) -> SegmentSummary:
    row = fragments.summaries[index]
    return SegmentSummary(row[0], row[1], row[2], row[3], row[4])


@jit_inline
def _set_summary(fragments: Fragments, index: int, summary: SegmentSummary) -> None:
    for field, value in enumerate(summary):
        fragments.summaries[index, field] = value


@jit_entry
def _initialize_fragments(data: ProblemData, fragments: Fragments) -> None:
    for customer in range(1, len(fragments.indices)):
        route = fragments.routes[customer]
        route.first = route.last = fragments.indices[customer] = customer
        add_customer_load(data, route, customer, 1.0)
        _set_summary(fragments, customer, get_node_summary(data.nodes[customer]))


@jit_entry
def _compute_savings(
    data: ProblemData, pairs: Nodes, savings: NDArray[np.float64], distances: NDArray[np.float64]
) -> None:
    for index in range(len(pairs)):
        tail, head = pairs[index, 0], pairs[index, 1]
        depot_arcs = get_distance(data, tail, 0) + get_distance(data, 0, head)
        distances[index] = get_distance(data, tail, head)
        savings[index] = depot_arcs - distances[index]


@jit_entry
def _merge_pairs(
    data: ProblemData,
    solution: SolutionState,
    fragments: Fragments,
    pairs: Nodes,
    is_reversible: bool,
    max_merge_count: int,
) -> int:
    """Link each pair's tail to its head where the merged route is feasible. Returns the count."""
    routes, indices, links = fragments.routes, fragments.indices, fragments.links
    merged, vehicle, merge_count = routes[0], get_vehicle(data, routes[0]), 0
    depot = get_prefix_summary(data.limits, get_visit(solution, 0))
    for pair_index in range(len(pairs)):
        tail, head = pairs[pair_index, 0], pairs[pair_index, 1]
        first_index, second_index = indices[tail], indices[head]
        if first_index == 0 or second_index == 0 or first_index == second_index:
            continue
        first, second = routes[first_index], routes[second_index]
        if merge_count == max_merge_count:
            break
        if not (is_reversible or (first.last == tail and second.first == head)):
            continue
        start = np.int64(first.first) + np.int64(first.last) - tail
        end = np.int64(second.first) + np.int64(second.last) - head
        copy_loads(data.variants, first, merged)
        add_route_loads(data.variants, second, merged)
        summary = concatenate_summaries(
            _get_summary(fragments, first_index),
            get_arc(data, tail, head, get_distance(data, tail, head)),
            _get_summary(fragments, second_index),
        )
        prefix = concatenate_summaries(
            depot, get_arc(data, 0, start, get_distance(data, 0, start)), summary
        )
        time_warp = compute_joined_time_warp(data, solution, vehicle, prefix, end, 0)
        if compute_excess_load(data, vehicle, merged, 0) + time_warp == 0:
            copy_loads(data.variants, merged, first)
            _set_summary(fragments, first_index, summary)
            first.first, first.last = start, end
            indices[tail] = indices[head] = 0
            indices[start] = indices[end] = first_index
            links[tail, int(links[tail, 0] > 0)], links[head, int(links[head, 0] > 0)] = head, tail
            merge_count += 1
    return merge_count


@jit_entry
def _write_fragments(fragments: Fragments, tour: Nodes) -> None:
    index = 0
    for customer in range(1, len(fragments.indices)):
        if (
            fragments.indices[customer]
            and fragments.routes[fragments.indices[customer]].first == customer
        ):
            previous, node = 0, customer
            while node:
                tour[index] = node
                previous, node = (
                    node,
                    fragments.links[node, 0] + fragments.links[node, 1] - previous,
                )
                index += 1 if node else 2


def _list_pairs(nearest: NDArray[Any], is_reversible: bool) -> Nodes:
    """In order of rank, so that equal savings chain the customers of one address."""
    tails, heads = np.broadcast_arrays(nearest.T[:1], nearest.T[1:])
    pairs = np.stack([tails.ravel(), heads.ravel()], axis=1, dtype=np.int64)
    return pairs if is_reversible else np.concatenate([pairs, pairs[:, ::-1]])


def construct_savings(
    data: ProblemData, workspace: Workspace, solution: SolutionState, fleet_size: int
) -> None:
    """Merge routes in order of saving, and at a loss only while they exceed `fleet_size`.

    Neighbour lists miss the pairs that join clusters, so later rounds pair the remaining ends.
    """
    count, params = get_customer_count(data), data.params
    fragments = Fragments(
        np.zeros(count + 1, solution.routes.dtype),
        np.zeros((count + 1, len(SegmentSummary._fields))),
        np.zeros(count + 1, np.int64),
        np.zeros((count + 1, 2), np.int64),
    )
    _initialize_fragments(data, fragments)
    is_reversible, route_count = bool(params["is_reversible"]), count
    width = max(MAX_PAIR_COUNT // count, MIN_NEIGHBOUR_COUNT)
    nearest: NDArray[Any] = data.neighbours[1:, :width]
    for round_index in range(MAX_ROUND_COUNT):
        pairs, old_count = _list_pairs(nearest, is_reversible), route_count
        savings, distances = np.empty((2, len(pairs)))
        _compute_savings(data, pairs, savings, distances)
        if round_index == 0 and np.count_nonzero(distances == 0) > count:
            # The lists hold few pairs between two shared addresses, and seldom those of the ends.
            pairs, savings, old_count = pairs[distances == 0], savings[distances == 0], 0
        pairs = pairs[np.argsort(-savings, kind="stable")]
        gain_count = np.count_nonzero(params["distance_cost"] * savings >= -params["vehicle_cost"])
        for part, min_count in (pairs[:gain_count], 1), (pairs[gain_count:], fleet_size):
            max_merge_count = max(route_count - min_count, 0)
            route_count -= _merge_pairs(
                data, solution, fragments, part, is_reversible, max_merge_count
            )
        ends = np.flatnonzero(fragments.indices)
        loads = fragments.routes["load"][fragments.indices[ends]]
        ends = ends[loads + loads.min() <= params["capacity"]]
        if route_count == old_count or len(ends) < 2:
            break
        nearest = find_nearest_in_space(
            data.nodes, data.distances, ends, min(len(ends), data.neighbours.shape[1])
        )
    tour = np.zeros(count + route_count, np.int64)
    _write_fragments(fragments, tour)
    load_tour(data, workspace, solution, tour, np.zeros(route_count, np.int64))
