"""The squeeze of Nagata and Bräysy (2009): a forced insertion, then a penalized local search."""

import numpy as np

from gsf_gym.operators.annealing.penalties import PenaltyScales
from gsf_gym.operators.core import work
from gsf_gym.operators.core.cost import (
    INFINITE_COST,
    CostWeights,
    compute_cost,
    compute_route_penalty,
)
from gsf_gym.operators.core.editing import finalize_edits
from gsf_gym.operators.core.jit import jit_kernel
from gsf_gym.operators.core.problem_data import ProblemData, get_neighbour
from gsf_gym.operators.core.sampling import sample_infeasible_route
from gsf_gym.operators.core.segments import Segment
from gsf_gym.operators.core.solution_state import (
    SolutionState,
    copy_solution,
    get_route,
    get_route_index,
    get_successor,
    get_visit,
)
from gsf_gym.operators.core.summaries import compute_joined_time_warp, get_prefix_summary
from gsf_gym.operators.core.vehicles import compute_route_excess, get_vehicle
from gsf_gym.operators.core.work import add_work
from gsf_gym.operators.core.workspace import Workspace
from gsf_gym.operators.fleet.ejection_pool import EjectionPoolState
from gsf_gym.operators.local_search.exchange import (
    compute_excess_load_after,
    compute_time_warp_after,
    exchange_segments,
)
from gsf_gym.operators.local_search.neighbour_moves import (
    MOVE_KIND_COUNT,
    TAILS_AFTER,
    get_neighbour_move,
)
from gsf_gym.operators.repair.insertion import (
    InsertionWeights,
    apply_insertion,
    find_best_insertion,
)

SQUEEZE_NEIGHBOUR_COUNT = 12
MAX_REPAIR_MOVES = 100
# As fractions of the route's penalty: the least gain that counts, and one that ends the search.
MIN_GAIN, SUFFICIENT_GAIN = 1e-6, 0.999
ROUNDING_MARGIN = 1e-9
DISTANCE_WEIGHT = 1e-3  # in the forced insertion
WEIGHT_DECAY, WEIGHT_RANGE = 0.99, 100  # of the time warp weight, per failure and in all


def set_squeeze_weights(pool: EjectionPoolState, scales: PenaltyScales) -> None:
    pool.status["excess_load_weight"] = scales.excess_load
    pool.status["time_warp_weight"] = pool.status["initial_time_warp_weight"] = scales.time_warp


@jit_kernel
def _apply_best_repair(
    data: ProblemData,
    workspace: Workspace,
    solution: SolutionState,
    weights: CostWeights,
    route_index: int,
) -> bool:
    """Apply the neighbour move from this route that lowers the penalty most, if any does."""
    route, counter = get_route(solution, route_index), workspace.counter
    vehicle, penalty = get_vehicle(data, route), compute_route_penalty(data, weights, route)
    best_first = best_second = Segment(0, 0, 0, 0, 0, 0)
    best_gain, time_warp = MIN_GAIN * penalty, route.time_warp * (1 - ROUNDING_MARGIN)
    is_overloaded = compute_route_excess(data, route) > 0
    customer = get_successor(solution, route_index, 0)
    while customer and best_gain < SUFFICIENT_GAIN * penalty:
        visit = get_visit(solution, customer)
        before, after = int(np.int64(visit.prev)), int(np.int64(visit.next))
        prefix = get_prefix_summary(data.limits, get_visit(solution, before or vehicle.terminal))
        # Only a change inside the segment that causes the time warp can reduce it.
        try_removal = (
            is_overloaded
            or compute_joined_time_warp(data, solution, vehicle, prefix, before, after) < time_warp
        )
        try_cut_after = (
            is_overloaded
            or visit.time_warp_before + get_visit(solution, after).time_warp_after < time_warp
        )
        try_cut_before = is_overloaded or prefix.time_warp + visit.time_warp_after < time_warp
        for rank in range(1, min(data.neighbours.shape[1], SQUEEZE_NEIGHBOUR_COUNT)):
            neighbour = get_neighbour(data, customer, rank)
            other_index = get_route_index(solution, neighbour)
            if other_index == 0 or not (try_removal or try_cut_after or try_cut_before):
                continue
            old_penalty, try_relocation = penalty, try_removal and not is_overloaded
            if other_index != route_index:
                old_penalty += compute_route_penalty(
                    data, weights, get_route(solution, other_index)
                )
                try_relocation = try_removal
            for kind in range(MOVE_KIND_COUNT):
                try_cut = try_cut_after if kind == TAILS_AFTER else try_cut_before
                if not (try_cut if kind >= TAILS_AFTER else try_relocation):
                    continue
                is_valid, first, second = get_neighbour_move(solution, customer, neighbour, kind)
                if not is_valid:
                    continue
                add_work(counter, work.MOVE, 1)
                excess_load = compute_excess_load_after(data, solution, first, second)
                gain = old_penalty - compute_cost(weights, 0, 0.0, excess_load, 0.0)
                if gain > best_gain:
                    limit = (gain - best_gain) / weights.time_warp
                    new_warp = compute_time_warp_after(
                        data, counter, solution, first, second, limit
                    )
                    gain -= compute_cost(weights, 0, 0.0, 0.0, new_warp)
                    if gain > best_gain:
                        best_gain, best_first, best_second = gain, first, second
        customer = after
    if best_first.route:
        exchange_segments(data, counter, solution, best_first, best_second)
    return best_first.route != 0


@jit_kernel
def squeeze_customer(
    data: ProblemData, workspace: Workspace, pool: EjectionPoolState, customer: int
) -> bool:
    """True if `pool.partial` now serves the customer and is feasible; else it is unchanged."""
    solution, status = pool.partial, pool.status
    copy_solution(workspace.counter, solution, pool.snapshot)
    penalties = CostWeights(0.0, status.excess_load_weight, status.time_warp_weight)
    weights = InsertionWeights(DISTANCE_WEIGHT, DISTANCE_WEIGHT, 0.0, penalties, 1.0, False, True)
    _, route_index, before = find_best_insertion(
        data, workspace, solution, weights, customer, INFINITE_COST, 0
    )
    apply_insertion(data, workspace, solution, penalties, route_index, before, customer)
    finalize_edits(data, workspace.counter, solution)
    for _ in range(MAX_REPAIR_MOVES):
        route_index = sample_infeasible_route(data, workspace, solution)
        if route_index == 0:
            return True
        if not _apply_best_repair(data, workspace, solution, penalties, route_index):
            break
    # The constraint that could not be repaired gets more weight in the next squeeze.
    route = get_route(solution, route_index)
    is_overloaded = compute_route_excess(data, route) > 0
    if is_overloaded != (route.time_warp > 0):
        weight = status.time_warp_weight * (WEIGHT_DECAY if is_overloaded else 1 / WEIGHT_DECAY)
        initial = status.initial_time_warp_weight
        status.time_warp_weight = min(max(weight, initial / WEIGHT_RANGE), initial * WEIGHT_RANGE)
    copy_solution(workspace.counter, pool.snapshot, solution)
    get_visit(solution, customer).route = 0
    return False
