"""The ruin-and-recreate operator of Table VII in Yi et al."""

from gsf_gym.operators.core import work
from gsf_gym.operators.core.cost import compute_route_cost
from gsf_gym.operators.core.editing import finalize_edits, remove_customer
from gsf_gym.operators.core.jit import jit_inline, jit_kernel
from gsf_gym.operators.core.problem_data import ProblemData, get_neighbour
from gsf_gym.operators.core.rng import sample_integer, sample_uniform
from gsf_gym.operators.core.sampling import sample_customer
from gsf_gym.operators.core.solution_state import (
    SolutionState,
    find_node_at,
    get_route,
    get_route_index,
    get_successor,
    is_feasible,
    is_unserved,
)
from gsf_gym.operators.core.vehicles import get_prize
from gsf_gym.operators.core.work import add_work
from gsf_gym.operators.core.workspace import Workspace
from gsf_gym.operators.repair.insertion import make_feasible_weights
from gsf_gym.operators.repair.reinsertion import reinsert_removed, sample_prize_weight, sort_removed

MIN_REMOVED, MAX_REMOVED = 2, 20
RANDOM_BASE_PROBABILITY = 0.5
RADIAL_WINDOW_ORDER_PROBABILITY = 0.6
TIE_BREAK_WEIGHT = 1e-9


@jit_inline
def _sample_base_customer(data: ProblemData, workspace: Workspace, solution: SolutionState) -> int:
    """Any customer, or one of the shortest route, which is the easiest to eliminate."""
    base = sample_customer(data, workspace)
    if sample_uniform(workspace.rng) < RANDOM_BASE_PROBABILITY or is_unserved(data, solution, base):
        return base
    shortest = get_route_index(solution, base)
    for route_index in range(1, solution.totals.slot_count + 1):
        if 0 < get_route(solution, route_index).size < get_route(solution, shortest).size:
            shortest = route_index
    add_work(workspace.counter, work.SCAN, 2 * solution.totals.slot_count)
    position = 1 + sample_integer(workspace.rng, get_route(solution, shortest).size)
    return find_node_at(solution, get_successor(solution, shortest, 0), position)


@jit_kernel
def apply_radial_ruin_recreate(
    data: ProblemData,
    workspace: Workspace,
    solution: SolutionState,
    minimize_waiting: bool,
    max_cost: float,
) -> bool:
    """Remove the customers within a radius of a base customer, and reinsert each.

    True if the result is feasible. It is abandoned once its cost exceeds `max_cost`.
    """
    add_work(workspace.counter, work.ITERATION, 1)
    rng, totals, base = (
        workspace.rng,
        solution.totals,
        _sample_base_customer(data, workspace, solution),
    )
    count = MIN_REMOVED + sample_integer(rng, MAX_REMOVED - MIN_REMOVED + 1)
    count = min(count, data.neighbours.shape[1])
    max_delta = max_cost - totals.cost + data.params.vehicle_cost * totals.vehicle_count
    max_delta += data.params.surplus_cost * totals.surplus_count
    for rank in range(count):
        customer = get_neighbour(data, base, rank)
        route = get_route(solution, get_route_index(solution, customer))
        is_offered = is_unserved(data, solution, customer)
        max_delta += (
            get_prize(data.variants, customer) if is_offered else compute_route_cost(data, route)
        )
        remove_customer(data, workspace, solution, customer, rank)
        max_delta -= compute_route_cost(data, route)
    max_delta -= data.params.vehicle_cost * totals.vehicle_count
    sort_removed(data, workspace, count, RADIAL_WINDOW_ORDER_PROBABILITY)
    prize = sample_prize_weight(data, workspace, False)
    if minimize_waiting:
        weights = make_feasible_weights(TIE_BREAK_WEIGHT, TIE_BREAK_WEIGHT, 1.0, prize, True)
    else:
        weights = make_feasible_weights(
            1.0, 1.0, max(2 * sample_uniform(rng) - 1, 0.0), prize, True
        )
    if not reinsert_removed(data, workspace, solution, weights, count, max_delta):
        return False
    finalize_edits(data, workspace.counter, solution)
    return is_feasible(solution)
