"""The hyper-heuristic's step and its compiled episode loop (Algorithm 1 of Tyasnurita et al.)."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gsf_gym.operators.core import work
from gsf_gym.operators.core.aggregates import pass_as_aggregate
from gsf_gym.operators.core.jit import Record, jit_entry, jit_inline, jit_kernel
from gsf_gym.operators.core.problem_data import ProblemData, get_customer_count
from gsf_gym.operators.core.solution_state import SolutionState, copy_solution, get_route, get_visit
from gsf_gym.operators.core.work import add_work, get_work_seconds
from gsf_gym.operators.core.workspace import Workspace
from gsf_gym.operators.low_level_heuristics import apply_heuristic
from gsf_gym.operators.repair.construction import construct_cheapest_insertion
from gsf_gym.policies.kernel import select_action, update_policy
from gsf_gym.policies.state import PolicyState
from gsf_gym.search.usage import record_action_usage

DELAY_LINE_LENGTH = 8
SHORT_LOOP_LENGTH = 200  # the first iterations of a loop cost twice as much as later ones

HYPER_HEURISTIC_STATUS = np.dtype(
    [
        ("intensity", np.float64),
        ("depth", np.float64),
        ("max_work", np.float64),
        ("max_steps", np.float64),
        ("inverse_initial_cost", np.float64),
        ("inverse_mean_arc", np.float64),  # of the initial solution
        ("cost", np.float64),  # before the step
        ("work", np.float64),  # before the step
        ("step_count", np.int64),
        ("previous_action", np.int64),  # -1 before the first step
    ]
)


@pass_as_aggregate
class HyperHeuristicState(NamedTuple):
    """A single solution under all-moves acceptance."""

    current: SolutionState
    snapshot: SolutionState
    sequence_indices: NDArray[np.int64]  # per customer, in the concatenated routes before the step
    route_offsets: NDArray[np.int64]  # per route: the customers on the routes before it
    delay_line: NDArray[np.float32]  # the last cost changes, then distances; newest first
    status: Record


StepResult = tuple[float, float, float, float]  # reward, improvement, work, progress


@jit_inline
def _update_solution_distance(counter: Record, state: HyperHeuristicState) -> int:
    """Equation 3: the positions at which the customer sequence differs from the previous one."""
    solution, customer_count, differing_count = state.current, len(state.sequence_indices) - 1, 0
    offsets = state.route_offsets
    for route_index in range(1, solution.totals.slot_count):
        offsets[route_index + 1] = offsets[route_index] + get_route(solution, route_index).size
    for customer in range(1, customer_count + 1):  # following the links would stall on each load
        visit = get_visit(solution, customer)
        index = offsets[visit.route] + visit.position * (visit.route > 0)
        differing_count += state.sequence_indices[np.uint64(customer)] != index
        state.sequence_indices[np.uint64(customer)] = index
    add_work(counter, work.SCAN, customer_count + min(customer_count, SHORT_LOOP_LENGTH))
    return differing_count


@jit_entry
def initialize_solution(
    data: ProblemData, workspace: Workspace, state: HyperHeuristicState, best: SolutionState
) -> None:
    if best.totals.slot_count:
        copy_solution(workspace.counter, best, state.current)
    else:
        construct_cheapest_insertion(data, workspace, state.current)
    copy_solution(workspace.counter, state.current, state.snapshot)
    copy_solution(workspace.counter, state.current, best)
    _update_solution_distance(workspace.counter, state)
    status, cost, distance = state.status, best.totals.cost, best.totals.distance
    status.cost, status.previous_action = cost, -1
    status.inverse_initial_cost = 1 / cost if cost else 0.0
    distance *= data.params.distance_cost
    status.inverse_mean_arc = get_customer_count(data) / distance if distance else 1.0


@jit_kernel
def accept_move(counter: Record, state: HyperHeuristicState, best: SolutionState) -> StepResult:
    """All-moves acceptance: update the delay line and the best solution."""
    status, delay_line, cost = state.status, state.delay_line, state.current.totals.cost
    add_work(counter, work.HEURISTIC, 1)
    for lag in range(2 * DELAY_LINE_LENGTH - 1, 0, -1):
        delay_line[lag] = delay_line[lag - 1]
    change = (cost - status.cost) * status.inverse_mean_arc
    delay_line[0] = change / (1 + abs(change))  # a vehicle's cost would dominate all other changes
    customer_count = len(state.sequence_indices) - 1
    delay_line[DELAY_LINE_LENGTH] = _update_solution_distance(counter, state) / customer_count
    reward = max(best.totals.cost - cost, 0.0) * status.inverse_initial_cost
    if cost < best.totals.cost:
        copy_solution(counter, state.current, best)
    total_work = get_work_seconds(counter)
    improvement, step_work = (
        (status.cost - cost) * status.inverse_initial_cost,
        total_work - status.work,
    )
    status.cost, status.work, status.step_count = cost, total_work, status.step_count + 1
    progress = max(status.work / status.max_work, status.step_count / status.max_steps)
    return reward, improvement, step_work, min(progress, 1.0)


@jit_entry
def take_step(
    data: ProblemData,
    workspace: Workspace,
    state: HyperHeuristicState,
    best: SolutionState,
    heuristic: int,
) -> StepResult:
    intensity, depth = state.status.intensity, state.status.depth
    apply_heuristic(data, workspace, state.current, state.snapshot, heuristic, intensity, depth)
    state.status.previous_action = heuristic
    return accept_move(workspace.counter, state, best)


@jit_entry
def write_observation(
    state: HyperHeuristicState, feature_count: int, observation: NDArray[np.float32]
) -> None:
    """Write `feature_count` values of the delay line, then the one-hot previous action."""
    for index in range(feature_count):
        observation[index] = state.delay_line[index]
    for action in range(len(observation) - feature_count):
        observation[feature_count + action] = action == state.status.previous_action


@jit_entry
def run_policy_steps(
    data: ProblemData,
    workspace: Workspace,
    state: HyperHeuristicState,
    best: SolutionState,
    policy: PolicyState,
    feature_count: int,
    observation: NDArray[np.float32],
    clock_progress: float,
    usage: NDArray[np.float64],
    limits: tuple[float, float],
) -> tuple[float, float]:
    """Step up to `limits` on the work and the step count. Returns the reward sum and progress."""
    status, total_reward = state.status, 0.0
    while True:
        write_observation(state, feature_count, observation)
        action = select_action(policy, observation)
        reward, improvement, step_work, progress = take_step(data, workspace, state, best, action)
        update_policy(policy, action, reward, improvement, step_work, max(progress, clock_progress))
        record_action_usage(usage, action, improvement, step_work)
        total_reward += reward
        if status.work >= limits[0] or status.step_count >= limits[1] or progress >= 1:
            return total_reward, progress
