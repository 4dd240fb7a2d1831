"""Ruin and recreate by string removal, under annealing."""

from gsf_gym.operators.annealing.penalties import adapt_route_factors
from gsf_gym.operators.annealing.state import (
    AnnealingParams,
    AnnealingState,
    adapt_global_weights,
    get_max_vehicles,
    get_weights,
    is_worth_accepting,
    sample_seed_customer,
    sample_threshold,
    settle_edits,
)
from gsf_gym.operators.annealing.variant_ruin import extend_ruin
from gsf_gym.operators.core import work
from gsf_gym.operators.core.editing import (
    compute_edit_cost,
    compute_lost_prize,
    open_route,
    rollback_reinsertions,
)
from gsf_gym.operators.core.jit import jit_inline, jit_kernel
from gsf_gym.operators.core.problem_data import ProblemData
from gsf_gym.operators.core.rng import sample_integer, sample_uniform
from gsf_gym.operators.core.sampling import (
    sample_infeasible_route,
)
from gsf_gym.operators.core.solution_state import (
    SolutionState,
    find_node_at,
    get_route,
    get_successor,
    get_visit,
    is_feasible,
)
from gsf_gym.operators.core.variant_data import NO_TYPE
from gsf_gym.operators.core.vehicles import get_prize, has_variants
from gsf_gym.operators.core.work import add_work
from gsf_gym.operators.core.workspace import Workspace
from gsf_gym.operators.destroy.string_removal import remove_strings
from gsf_gym.operators.repair.insertion import (
    InsertionWeights,
    apply_insertion,
    find_best_insertion,
)
from gsf_gym.operators.repair.reinsertion import (
    WINDOW_ORDER_PROBABILITY,
    sample_prize_weight,
    sort_removed,
    sum_removed_prizes,
)
from gsf_gym.operators.repair.vehicle_selection import find_new_vehicle, select_best_vehicles

MAX_SEED_OFFSET = 6  # positions before the first late customer


@jit_inline
def _compute_ruin_cost(
    data: ProblemData, workspace: Workspace, annealing: AnnealingState, prize_factor: float
) -> float:
    solution, snapshot = annealing.current, annealing.snapshot
    cost = compute_edit_cost(data, workspace, solution, snapshot, get_weights(annealing.status))
    return cost + (prize_factor - 1) * compute_lost_prize(data, solution, snapshot)


@jit_inline
def _reinsert_with_penalties(
    data: ProblemData,
    workspace: Workspace,
    annealing: AnnealingState,
    count: int,
    threshold: float,
    prize_factor: float,
) -> bool:
    """Reinsert the removed customers. False once the cost increase exceeds `threshold`."""
    solution, penalties, totals = (
        annealing.current,
        get_weights(annealing.status),
        annealing.current.totals,
    )
    has_new_route = totals.vehicle_count > annealing.snapshot.totals.vehicle_count
    prize_weight = sample_prize_weight(data, workspace, has_new_route)
    weights = InsertionWeights(1.0, 1.0, 0.0, penalties, prize_weight, True, False)
    # A removed customer's prize counts as lost only once the customer is left unserved.
    max_delta = threshold + prize_factor * sum_removed_prizes(data, workspace, count)
    max_delta -= _compute_ruin_cost(data, workspace, annealing, prize_factor)
    for index in range(count):
        customer, type_index = workspace.removed[index].customer, NO_TYPE
        prize = prize_factor * get_prize(data.variants, customer)
        cost = min(prize_weight * prize, max_delta)
        if totals.vehicle_count < get_max_vehicles(annealing):
            allow_surplus = totals.surplus_count < annealing.best_feasible.totals.surplus_count
            cost, type_index = find_new_vehicle(
                data.variants, data, solution, penalties, customer, cost, allow_surplus
            )
        cost, route_index, before = find_best_insertion(
            data, workspace, solution, weights, customer, cost, 0
        )
        if route_index:
            apply_insertion(data, workspace, solution, penalties, route_index, before, customer)
        elif type_index != NO_TYPE:
            open_route(data, workspace.counter, solution, type_index, customer)
        elif prize < max_delta:
            cost = prize
        else:
            return False
        max_delta -= cost
    select_best_vehicles(data.variants, data, workspace, solution, penalties)
    return True


@jit_inline
def _sample_violating_customer(
    workspace: Workspace, solution: SolutionState, route_index: int
) -> int:
    """A customer shortly before the route's first late one; any customer if none is late."""
    size = get_route(solution, route_index).size
    first = node = get_successor(solution, route_index, 0)
    while node and get_visit(solution, node).time_warp_before == 0:
        node = get_successor(solution, route_index, node)
    add_work(workspace.counter, work.SCAN, 2 * size)
    if node == 0:
        return find_node_at(solution, first, 1 + sample_integer(workspace.rng, size))
    position = get_visit(solution, node).position - sample_integer(workspace.rng, MAX_SEED_OFFSET)
    return find_node_at(solution, node, max(position, 1))


@jit_kernel
def anneal_strings(
    data: ProblemData, workspace: Workspace, annealing: AnnealingState, params: AnnealingParams
) -> None:
    """One ruin-and-recreate iteration, after which the penalty weights adapt."""
    solution, snapshot, status = annealing.current, annealing.snapshot, annealing.status
    controls = params.controls
    if is_feasible(solution) or sample_uniform(workspace.rng) >= params.repair_probability:
        seed_customer = sample_seed_customer(data, workspace, annealing)
    else:
        route_index = sample_infeasible_route(data, workspace, solution)
        seed_customer = _sample_violating_customer(workspace, solution, route_index)
    count = remove_strings(
        data, workspace, solution, seed_customer, controls.mean_removed, controls.max_string_length
    )
    ruined_route_count = solution.totals.edit_count
    count = extend_ruin(data.variants, data, workspace, annealing, controls, seed_customer, count)
    sort_removed(data, workspace, count, WINDOW_ORDER_PROBABILITY)
    threshold = sample_threshold(workspace.rng, params.temperature)
    is_accepted = _reinsert_with_penalties(
        data, workspace, annealing, count, threshold, params.prize_factor
    )
    if is_accepted:
        delta = _compute_ruin_cost(data, workspace, annealing, params.prize_factor)
        is_accepted = is_worth_accepting(delta, threshold, params)
    if is_accepted or data.params.has_deadlines or has_variants(data.variants):
        settle_edits(data, workspace, annealing, is_accepted)
    else:
        rollback_reinsertions(workspace, solution, snapshot, count)
    status.accepted_count += is_accepted
    status.iteration_count += 1
    status.feasible_count += is_feasible(solution)
    target, rate = params.route_violation_target, params.route_adaptation_rate
    for index in range(ruined_route_count):
        route_index = solution.edited_routes[index]
        factors = workspace.penalty_factors[route_index]
        adapt_route_factors(data, get_route(solution, route_index), factors, target, rate)
    adapt_global_weights(status, solution.totals, params)
