"""The eight low-level heuristics of Tyasnurita et al., after HyFlex (Walker et al. 2012).

Each changes `solution`, which is feasible and equals `snapshot` before and after.
"""

from gsf_gym.operators.core import work
from gsf_gym.operators.core.cost import INFINITE_COST
from gsf_gym.operators.core.editing import (
    commit_if_acceptable,
    compute_removal_gain,
    insert_customer,
    remove_customer,
)
from gsf_gym.operators.core.evaluation import update_solution_totals
from gsf_gym.operators.core.jit import jit_inline, jit_kernel
from gsf_gym.operators.core.problem_data import ProblemData, get_neighbour
from gsf_gym.operators.core.sampling import sample_customer, sample_neighbour
from gsf_gym.operators.core.segments import get_segment_after, get_segment_from
from gsf_gym.operators.core.solution_state import (
    SolutionState,
    copy_solution,
    get_route,
    get_route_index,
    get_visit,
    is_unserved,
)
from gsf_gym.operators.core.vehicles import compute_excess_load, get_vehicle
from gsf_gym.operators.core.work import add_work
from gsf_gym.operators.core.workspace import Workspace
from gsf_gym.operators.local_search.exchange import (
    compute_cost_delta,
    exchange_segments,
    is_exchange_feasible,
)
from gsf_gym.operators.local_search.random_moves import (
    MAX_ATTEMPTS,
    TWO_OPT_STAR,
    get_inter_route_attempts,
    sample_inter_route_move,
    sample_intra_route_move,
)
from gsf_gym.operators.low_level_ruin_recreate import apply_low_level_ruin
from gsf_gym.operators.repair.insertion import (
    apply_insertion,
    find_best_insertion,
    make_feasible_weights,
)

HEURISTICS = (
    "swap_adjacent",
    "or_opt",
    "shift_mutation",
    "location_ruin",
    "time_ruin",
    "shift",
    "two_opt_star",
    "geni",
)
SWAP_ADJACENT, OR_OPT, SHIFT_MUTATION, LOCATION_RUIN, TIME_RUIN, SHIFT, TAILS, GENI = range(8)

MAX_MUTATIONS = 5  # at intensity 1
MAX_LOCAL_SEARCH_STEPS = 50  # at depth 1
TOURNAMENT_SIZE = 3  # in the choice of a costly customer
GENI_NEIGHBOUR_COUNT = 40


@jit_inline
def _compute_saving(data: ProblemData, solution: SolutionState, customer: int) -> float:
    """The cost that removing the customer saves."""
    if is_unserved(data, solution, customer):
        return -INFINITE_COST
    route = get_route(solution, get_route_index(solution, customer))
    vehicle = get_vehicle(data, route)
    saving = vehicle.distance_cost * compute_removal_gain(data, solution, customer)
    return float(saving + (data.params.vehicle_cost + vehicle.fixed_cost) * (route.size == 1))


@jit_inline
def _sample_costly_customer(
    data: ProblemData, workspace: Workspace, solution: SolutionState
) -> int:
    """The winner of a tournament on the gain from removing the customer."""
    worst = sample_customer(data, workspace)
    for _ in range(TOURNAMENT_SIZE - 1):
        other = sample_customer(data, workspace)
        gain = _compute_saving(data, solution, other)
        if gain > _compute_saving(data, solution, worst):
            worst = other
    return worst


@jit_kernel
def _reorder_route(
    data: ProblemData, workspace: Workspace, solution: SolutionState, is_or_opt: bool
) -> None:
    """Swap two adjacent customers or, as Or-opt, move an adjacent pair within its route."""
    for _ in range(MAX_ATTEMPTS):
        customer = sample_customer(data, workspace)
        if is_unserved(data, solution, customer):
            continue
        if is_or_opt:
            is_valid, first, second = sample_intra_route_move(workspace, solution, customer, 2, 0)
            is_valid &= first.size + second.size == 2
        else:
            first = get_segment_from(solution, customer, 1)
            second = get_segment_after(solution, first.route, customer, 1)
            is_valid = second.size == 1
        if is_valid and is_exchange_feasible(data, workspace.counter, solution, first, second):
            exchange_segments(data, workspace.counter, solution, first, second)
            return


@jit_kernel
def _shift_customer(
    data: ProblemData,
    workspace: Workspace,
    solution: SolutionState,
    snapshot: SolutionState,
    max_delta: float,
) -> None:
    """Move a costly customer to its best position on another route."""
    customer = _sample_costly_customer(data, workspace, solution)
    if is_unserved(data, solution, customer):
        return
    max_cost = min(_compute_saving(data, solution, customer) + max_delta, INFINITE_COST)
    weights, own_route = (
        make_feasible_weights(1.0, 1.0, 0.0, 1.0, False),
        get_route_index(solution, customer),
    )
    _, route_index, before = find_best_insertion(
        data, workspace, solution, weights, customer, max_cost, own_route
    )
    if route_index:
        remove_customer(data, workspace, solution, customer, 0)
        apply_insertion(data, workspace, solution, weights.penalties, route_index, before, customer)
        commit_if_acceptable(data, workspace, solution, snapshot, max_delta)


@jit_kernel
def _apply_two_opt_star(data: ProblemData, workspace: Workspace, solution: SolutionState) -> None:
    """Exchange the tails of two routes, if one of a few attempts lowers the cost."""
    rng, counter = workspace.rng, workspace.counter
    for _ in range(get_inter_route_attempts(solution)):
        customer = sample_customer(data, workspace)
        neighbour = sample_neighbour(data, rng, customer)
        if is_unserved(data, solution, customer) or is_unserved(data, solution, neighbour):
            continue
        is_valid, first, second = sample_inter_route_move(
            rng, solution, TWO_OPT_STAR, customer, neighbour
        )
        if (
            is_valid
            and compute_cost_delta(data, counter, solution, first, second) < 0
            and is_exchange_feasible(data, counter, solution, first, second)
        ):
            exchange_segments(data, counter, solution, first, second)
            return


@jit_kernel
def _apply_geni(
    data: ProblemData, workspace: Workspace, solution: SolutionState, snapshot: SolutionState
) -> None:
    """Insert a customer between its two nearest on another route, which need not be adjacent."""
    customer = _sample_costly_customer(data, workspace, solution)
    route_index = first = second = 0
    for rank in range(1, min(data.neighbours.shape[1], GENI_NEIGHBOUR_COUNT)):
        neighbour = get_neighbour(data, customer, rank)
        neighbour_route = get_route_index(solution, neighbour)
        add_work(workspace.counter, work.SCAN, 3)
        if route_index and neighbour_route == route_index:
            second = neighbour
            break
        if route_index == 0 and neighbour_route != get_route_index(solution, customer):
            route_index, first = neighbour_route, neighbour
    route = get_route(solution, route_index)
    if second == 0 or compute_excess_load(data, get_vehicle(data, route), route, customer) > 0:
        return
    if get_visit(solution, second).position < get_visit(solution, first).position:
        first, second = second, first
    remove_customer(data, workspace, solution, customer, 0)
    remove_customer(data, workspace, solution, second, 1)
    insert_customer(data, workspace.counter, solution, route_index, first, second)
    insert_customer(data, workspace.counter, solution, route_index, first, customer)
    commit_if_acceptable(data, workspace, solution, snapshot, 0.0)


@jit_kernel
def apply_heuristic(
    data: ProblemData,
    workspace: Workspace,
    solution: SolutionState,
    snapshot: SolutionState,
    heuristic: int,
    intensity: float,
    depth: float,
) -> None:
    if heuristic in (LOCATION_RUIN, TIME_RUIN):
        apply_low_level_ruin(data, workspace, solution, snapshot, heuristic == TIME_RUIN, intensity)
        return
    is_mutation = heuristic <= SHIFT_MUTATION
    repetitions = MAX_MUTATIONS * intensity if is_mutation else MAX_LOCAL_SEARCH_STEPS * depth
    for _ in range(max(int(0.5 + repetitions), 1)):
        if heuristic in (SWAP_ADJACENT, OR_OPT):
            _reorder_route(data, workspace, solution, heuristic == OR_OPT)
        elif heuristic in (SHIFT_MUTATION, SHIFT):
            _shift_customer(
                data, workspace, solution, snapshot, INFINITE_COST if is_mutation else 0.0
            )
        elif heuristic == TAILS:
            _apply_two_opt_star(data, workspace, solution)
        else:
            _apply_geni(data, workspace, solution, snapshot)
    if heuristic in (SWAP_ADJACENT, OR_OPT, TAILS):
        update_solution_totals(data, workspace.counter, solution)
        copy_solution(workspace.counter, solution, snapshot)
