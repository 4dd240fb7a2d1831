"""The state, the controls and the acceptance test that all annealed operators share."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gsf_gym.operators.annealing.penalties import PenaltyScales, adapt_weight
from gsf_gym.operators.core import work
from gsf_gym.operators.core.aggregates import pass_as_aggregate
from gsf_gym.operators.core.cost import (
    INFINITE_COST,
    CostWeights,
    get_lexicographic_cost,
)
from gsf_gym.operators.core.editing import (
    commit_edits,
    rollback_edits,
)
from gsf_gym.operators.core.jit import Record, create_record, jit_entry, jit_inline, jit_kernel
from gsf_gym.operators.core.problem_data import ProblemData, get_customer_count, get_neighbour
from gsf_gym.operators.core.rng import sample_integer, sample_uniform
from gsf_gym.operators.core.sampling import (
    sample_customer,
)
from gsf_gym.operators.core.solution_state import (
    SolutionState,
    copy_solution,
    create_solution_state,
    get_visit,
    is_feasible,
    is_unserved,
)
from gsf_gym.operators.core.work import add_work, get_work_seconds
from gsf_gym.operators.core.workspace import Workspace

MIN_WEIGHT_FACTOR = 3.0  # on the `PenaltyScales`
MIN_COST_CHANGE = 1e-7  # relative to the temperature
CLOSE_NEIGHBOUR_COUNT = 7
MAX_LONG_ARCS, LONG_ARC_RATIO = 256, 5.0  # to the mean arc
SERVED_SEED_PROBABILITY, MAX_SEED_ATTEMPTS = 0.4, 8  # where a candidate is unserved

ANNEALING_STATUS = np.dtype(
    [
        ("vehicle_weight", np.float64),  # 0 where fleet minimization sets the fleet size
        ("excess_load_weight", np.float64),
        ("time_warp_weight", np.float64),
        ("min_excess_load_weight", np.float64),
        ("min_time_warp_weight", np.float64),
        ("penalty_multiplier", np.float64),  # on both minimum weights
        ("fleet_size", np.int64),  # routes may be opened up to this, or to `best_feasible`'s count
        ("long_arc_count", np.int64),  # the valid length of `long_arc_tails`
        ("focus_count", np.int64),  # the valid length of `focus`
        ("iteration_count", np.int64),
        ("accepted_count", np.int64),
        ("feasible_count", np.int64),  # iterations that ended on a feasible solution
    ]
)
ITERATION_COUNTERS = ("iteration_count", "accepted_count", "feasible_count")


@pass_as_aggregate
class AnnealingState(NamedTuple):
    current: SolutionState
    snapshot: SolutionState  # `current` before the ruin
    best_feasible: SolutionState  # by `get_lexicographic_cost`
    long_arc_tails: NDArray[np.int64]  # as of the start of the slice
    focus: NDArray[np.int64]  # unless empty, moves start only at these customers
    status: Record


class AnnealingControls(NamedTuple):
    """What a caller may set for each slice of annealing. An iteration has one ruin."""

    initial_temperature: float  # in mean arc lengths; the stage interpolates geometrically
    final_temperature: float
    mean_removed: float
    max_string_length: float
    segment_attempts: float  # per iteration
    reversal_rate: float  # from 0 to 1: scales the moves within a route and the reversals of routes
    swap_attempts: float  # of SWAP*, per iteration
    violation_target: float  # the fraction of routes that may be infeasible at the start
    penalty_factor: float  # on the minimum penalty weights
    # Only variants use the rest.
    prize_bonus: float  # the fraction by which prizes are overrated at the start
    route_removal_rate: float  # the fraction of ruins that remove a whole route
    route_opening_rate: float  # the fraction of ruins that open a route


class AnnealingParams(NamedTuple):
    temperature: float
    prize_factor: float  # on the prizes
    controls: AnnealingControls
    route_violation_target: float  # the fraction of iterations in which a route may be infeasible
    route_adaptation_rate: float
    violation_target: float  # the same for the whole solution
    adaptation_rate: float
    repair_probability: float  # that a ruin starts on an infeasible route


def create_annealing_state(data: ProblemData, scales: PenaltyScales) -> AnnealingState:
    status = create_record(ANNEALING_STATUS)
    status["min_excess_load_weight"] = MIN_WEIGHT_FACTOR * scales.excess_load
    status["min_time_warp_weight"] = MIN_WEIGHT_FACTOR * scales.time_warp
    current, snapshot, best_feasible = (create_solution_state(data) for _ in range(3))
    long_arc_tails, focus = np.zeros(MAX_LONG_ARCS, np.int64), np.zeros(len(data.nodes), np.int64)
    return AnnealingState(current, snapshot, best_feasible, long_arc_tails, focus, status)


@jit_entry
def start_annealing(
    workspace: Workspace,
    annealing: AnnealingState,
    solution: SolutionState,
    penalty_multiplier: float,
) -> float:
    """Continue from `solution` with minimum penalty weights. Returns the work so far."""
    copy_solution(workspace.counter, solution, annealing.current)
    copy_solution(workspace.counter, solution, annealing.snapshot)
    copy_solution(workspace.counter, solution, annealing.best_feasible)
    if not is_feasible(solution):
        annealing.best_feasible.totals.cost = INFINITE_COST  # any feasible solution replaces it
    annealing.status.excess_load_weight = annealing.status.time_warp_weight = 0.0
    annealing.status.penalty_multiplier = penalty_multiplier
    factors = workspace.penalty_factors
    for route_index in range(len(factors)):
        factors[route_index].excess_load = factors[route_index].time_warp = 1.0
    return get_work_seconds(workspace.counter)


@jit_kernel
def update_best_feasible(counter: Record, annealing: AnnealingState) -> None:
    current, best, fleet_size = (
        annealing.current,
        annealing.best_feasible,
        annealing.status.fleet_size,
    )
    cost = get_lexicographic_cost(current.totals, fleet_size)
    if is_feasible(current) and cost < get_lexicographic_cost(best.totals, fleet_size):
        copy_solution(counter, current, best)


@jit_inline
def get_weights(status: Record) -> CostWeights:
    return CostWeights(status.vehicle_weight, status.excess_load_weight, status.time_warp_weight)


def get_min_penalties(status: Record, multiplier: float) -> CostWeights:
    names = "min_excess_load_weight", "min_time_warp_weight"
    return CostWeights(0.0, *(multiplier * float(status[name]) for name in names))


@jit_inline
def get_max_vehicles(annealing: AnnealingState) -> int:
    return int(max(annealing.status.fleet_size, annealing.best_feasible.totals.vehicle_count))


@jit_inline
def sample_threshold(rng: Record, temperature: float) -> float:
    """The Metropolis criterion: a cost increase below the threshold is accepted."""
    return float(-temperature * np.log(1 - sample_uniform(rng)))


@jit_inline
def adapt_global_weights(status: Record, totals: Record, params: AnnealingParams) -> None:
    target, rate = params.violation_target, params.adaptation_rate
    minimum = (
        params.controls.penalty_factor * status.penalty_multiplier * status.min_excess_load_weight
    )
    status.excess_load_weight = adapt_weight(
        status.excess_load_weight, minimum, totals.excess_load > 0, target, rate
    )
    minimum = (
        params.controls.penalty_factor * status.penalty_multiplier * status.min_time_warp_weight
    )
    status.time_warp_weight = adapt_weight(
        status.time_warp_weight, minimum, totals.time_warp > 0, target, rate
    )


@jit_inline
def is_worth_accepting(delta: float, threshold: float, params: AnnealingParams) -> bool:
    """A result of equal cost is nearly always the same solution, and a rollback is cheaper."""
    return abs(delta) > MIN_COST_CHANGE * params.temperature and delta <= threshold


@jit_kernel
def settle_edits(
    data: ProblemData, workspace: Workspace, annealing: AnnealingState, is_accepted: bool
) -> None:
    """Commit the edits, or roll them back."""
    if is_accepted:
        commit_edits(data, workspace.counter, annealing.current, annealing.snapshot)
        update_best_feasible(workspace.counter, annealing)
    else:
        rollback_edits(workspace.counter, annealing.current, annealing.snapshot)


@jit_inline
def sample_count(rng: Record, mean: float) -> int:
    """One of the two integers next to `mean`."""
    return int(mean + sample_uniform(rng))


@jit_inline
def sample_close_neighbour(data: ProblemData, rng: Record, customer: int) -> int:
    count = min(data.neighbours.shape[1] - 1, CLOSE_NEIGHBOUR_COUNT)
    return get_neighbour(data, customer, count - sample_integer(rng, count))


@jit_inline
def _sample_candidate(data: ProblemData, workspace: Workspace, annealing: AnnealingState) -> int:
    if annealing.status.focus_count == 0:
        return sample_customer(data, workspace)
    add_work(workspace.counter, work.SAMPLE, 1)
    return int(annealing.focus[sample_integer(workspace.rng, annealing.status.focus_count)])


@jit_inline
def sample_seed_customer(data: ProblemData, workspace: Workspace, annealing: AnnealingState) -> int:
    """Of two random customers, the one with the longer outgoing arc; served ones are preferred."""
    solution = annealing.current
    first = _sample_candidate(data, workspace, annealing)
    second = _sample_candidate(data, workspace, annealing)
    if is_unserved(data, solution, first) or is_unserved(data, solution, second):
        is_resampled = sample_uniform(workspace.rng) < SERVED_SEED_PROBABILITY
        for _ in range(MAX_SEED_ATTEMPTS * is_resampled):
            if not is_unserved(data, solution, first):
                break
            first = _sample_candidate(data, workspace, annealing)
        return first
    first_distance = get_visit(solution, first).distance_to_next
    return first if first_distance >= get_visit(solution, second).distance_to_next else second


@jit_kernel
def survey_arcs(data: ProblemData, counter: Record, annealing: AnnealingState) -> float:
    """List the long arcs between customers, and return the mean length of those above 0.

    If there are none, it returns the distance per customer.
    """
    solution, status, customer_count = annealing.current, annealing.status, get_customer_count(data)
    total, arc_count, status.long_arc_count = 0.0, 0, 0
    for customer in range(1, customer_count + 1):
        visit = get_visit(solution, customer)
        if visit.route and visit.next:
            total, arc_count = (
                total + visit.distance_to_next,
                arc_count + (visit.distance_to_next > 0),
            )
    min_length = LONG_ARC_RATIO * total / customer_count
    for customer in range(1, customer_count + 1):
        visit = get_visit(solution, customer)
        if (
            visit.distance_to_next > min_length
            and visit.next
            and status.long_arc_count < MAX_LONG_ARCS
        ):
            annealing.long_arc_tails[status.long_arc_count] = customer
            status.long_arc_count += 1
    add_work(counter, work.SCAN, 6 * customer_count)
    return float(total / arc_count if arc_count else solution.totals.distance / customer_count)
