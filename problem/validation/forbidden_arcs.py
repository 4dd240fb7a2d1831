"""Recognizes the matrix entries that mean "no route may use this arc"."""

import math

import numpy as np
from numpy.typing import NDArray

from gsf_gym.common.arguments import MAX_VALUE
from gsf_gym.problem.geometry import FloatArray

MIN_SENTINEL = 9999.0
MIN_SENTINEL_RATIO = 50.0  # smallest sentinel / largest regular entry


def mark_forbidden_arcs(matrices: list[FloatArray], depot_count: int = 1) -> bool:
    """Set each arc that any matrix forbids to inf in all, in place; return whether there is one."""
    if all(matrix.max() < MIN_SENTINEL for matrix in matrices):
        return False
    is_forbidden = np.logical_or.reduce([matrix > MAX_VALUE for matrix in matrices])
    # Removing one matrix's sentinels can open a gap in the other. Iterating to a fixed point
    # makes this function idempotent, which `Instance.replace` relies on.
    while True:
        for matrix in matrices:
            matrix[is_forbidden] = math.inf
        thresholds = [_find_min_sentinel(matrix, depot_count) for matrix in matrices]
        if min(thresholds) == math.inf:
            return bool(is_forbidden.any())
        for matrix, threshold in zip(matrices, thresholds, strict=True):
            is_forbidden |= matrix >= threshold


def _find_min_sentinel(matrix: FloatArray, depot_count: int) -> float:
    """Return the smallest finite sentinel, or inf.

    Sentinels lie above a gap in the sorted entries, and the arcs below the gap keep the graph
    strongly connected. No metric has such a gap: along a path of short arcs, the distance from
    the first node grows by at most one short arc per step.
    """
    # A dummy depot, at distance 0 from all customers, would connect distant clusters.
    is_real = np.ones(len(matrix), bool)
    is_real[:depot_count] = matrix[:depot_count, depot_count:].any(axis=1)
    is_real[:depot_count] |= matrix[depot_count:, :depot_count].any(axis=0)
    if not is_real.all():
        matrix = matrix[np.ix_(is_real, is_real)]
    lower_bound = MIN_SENTINEL
    while (candidate := matrix.min(where=matrix >= lower_bound, initial=math.inf)) < math.inf:
        is_regular = matrix < candidate
        has_gap = candidate >= MIN_SENTINEL_RATIO * matrix.max(where=is_regular, initial=0.0)
        if has_gap and _reaches_all_nodes(is_regular) and _reaches_all_nodes(is_regular.T):
            return float(candidate)
        lower_bound = MIN_SENTINEL_RATIO * candidate
    return math.inf


def _reaches_all_nodes(adjacency: NDArray[np.bool_]) -> bool:
    """Breadth-first search from node 0."""
    is_reached = is_frontier = np.arange(len(adjacency)) == 0
    while is_frontier.any():
        is_frontier = adjacency[is_frontier].any(axis=0) & ~is_reached
        is_reached = is_reached | is_frontier
    return bool(is_reached.all())
