"""Ordering the removed customers, and reinserting each at its best position."""

import numpy as np

from gsf_gym.operators.core.cost import INFINITE_COST, CostWeights, compute_route_cost
from gsf_gym.operators.core.editing import (
    finalize_edits,
    open_route,
    remove_customer,
)
from gsf_gym.operators.core.jit import jit_entry, jit_inline, jit_kernel
from gsf_gym.operators.core.problem_data import ProblemData, get_distance
from gsf_gym.operators.core.rng import sample_integer, sample_uniform
from gsf_gym.operators.core.solution_state import SolutionState, get_route
from gsf_gym.operators.core.sorting import sort_by_key
from gsf_gym.operators.core.variant_data import NO_TYPE
from gsf_gym.operators.core.vehicles import get_prize
from gsf_gym.operators.core.workspace import Workspace
from gsf_gym.operators.repair.insertion import (
    InsertionWeights,
    apply_insertion,
    find_best_insertion,
)
from gsf_gym.operators.repair.vehicle_selection import find_new_vehicle, select_best_vehicles

# The orders of Christiaens and Vanden Berghe (2020), as the cumulative weights 4:4:2:1.
RANDOM_ORDER, DEMAND_ORDER, FAR_ORDER, ORDER_WEIGHT_SUM = 4, 8, 10, 11
WINDOW_ORDER_PROBABILITY = 0.15  # after string removal
TIE_NOISE = 1e-6
RAISED_PRIZE_PROBABILITY, PRIZE_RANGE, NEW_ROUTE_PRIZE_RANGE = 0.4, 2.5, 4.5


@jit_kernel
def sort_removed(
    data: ProblemData, workspace: Workspace, count: int, window_probability: float
) -> None:
    """Sort by window width with `window_probability`; else at random, by size or by distance.

    The size of a customer is its prize or, if it is required, its demand.
    """
    rng = workspace.rng
    by_window = data.params.has_deadlines and sample_uniform(rng) < window_probability
    order = 0 if by_window else sample_integer(rng, ORDER_WEIGHT_SUM)
    for index in range(count):
        item = workspace.removed[index]
        node, noise = data.nodes[item.customer], sample_uniform(rng)
        if by_window:
            item.key = (min(node.due, INFINITE_COST) - node.ready) * (1 + noise)
        elif order < RANDOM_ORDER:
            item.key = noise
        elif order < DEMAND_ORDER:
            prize = get_prize(data.variants, item.customer)
            item.key = -(prize if prize < np.inf else node.demand) * (1 + TIE_NOISE * noise)
        else:
            item.key = get_distance(data, 0, item.customer) * (-1 if order < FAR_ORDER else 1)
    sort_by_key(workspace.removed, count, workspace.counter)


@jit_kernel
def reinsert_removed(
    data: ProblemData,
    workspace: Workspace,
    solution: SolutionState,
    weights: InsertionWeights,
    count: int,
    max_delta: float,
) -> bool:
    """Reinsert `count` removed customers, opening a route for any that fits nowhere.

    An optional customer that costs too much stays unserved, which adds its prize to the cost.
    Returns False as soon as the cost has increased by more than `max_delta`.
    """
    vehicle_cost, penalties = data.params.vehicle_cost, weights.penalties
    is_distance = weights.outbound == 1 and weights.waiting == 0
    for index in range(count):
        customer = workspace.removed[index].customer
        # If the insertion cost is the added distance, a position above `max_delta` is of no use.
        max_cost = max_delta if is_distance and max_delta < vehicle_cost else INFINITE_COST
        _, route_index, before = find_best_insertion(
            data, workspace, solution, weights, customer, max_cost, 0
        )
        prize, remaining_delta = get_prize(data.variants, customer), max_delta
        if route_index:
            remaining_delta += compute_route_cost(data, get_route(solution, route_index))
            apply_insertion(data, workspace, solution, penalties, route_index, before, customer)
        else:
            max_cost = INFINITE_COST if prize < np.inf else np.inf
            _, type_index = find_new_vehicle(
                data.variants, data, solution, penalties, customer, max_cost, True
            )
            if type_index != NO_TYPE:
                route_index = open_route(data, workspace.counter, solution, type_index, customer)
                remaining_delta -= vehicle_cost
        remaining_delta -= compute_route_cost(data, get_route(solution, route_index))
        if prize < np.inf and (
            route_index == 0 or max_delta - remaining_delta > weights.prize * prize
        ):
            remove_customer(data, workspace, solution, customer, index)
            remaining_delta = max_delta - prize
        max_delta = remaining_delta
        if max_delta < 0:
            return False
    select_best_vehicles(data.variants, data, workspace, solution, penalties)
    return True


@jit_entry
def complete_solution(
    data: ProblemData,
    workspace: Workspace,
    solution: SolutionState,
    penalties: CostWeights,
    prize_weight: float,
    count: int,
) -> None:
    """Insert `count` removed customers where they cost least, and finalize the edits."""
    weights = InsertionWeights(1.0, 1.0, 0.0, penalties, prize_weight, False, True)
    reinsert_removed(data, workspace, solution, weights, count, INFINITE_COST)
    solution.totals.slot_count = max(solution.totals.slot_count, 1)
    finalize_edits(data, workspace.counter, solution)


@jit_inline
def sample_prize_weight(data: ProblemData, workspace: Workspace, has_new_route: bool) -> float:
    """Above 1, customers are inserted that pay off only together with their neighbours."""
    if not data.params.total_prize:
        return 1.0
    if has_new_route:
        return 1 + NEW_ROUTE_PRIZE_RANGE * sample_uniform(workspace.rng)
    is_raised = sample_uniform(workspace.rng) < RAISED_PRIZE_PROBABILITY
    return 1 + is_raised * PRIZE_RANGE * sample_uniform(workspace.rng)


@jit_inline
def sum_removed_prizes(data: ProblemData, workspace: Workspace, count: int) -> float:
    total = 0.0
    for index in range(count):
        prize = get_prize(data.variants, workspace.removed[index].customer)
        total += prize if prize < np.inf else 0.0
    return total
