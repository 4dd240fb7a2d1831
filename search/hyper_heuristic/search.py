"""The selection hyper-heuristic of Tyasnurita, Özcan and John: one heuristic per step."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gsf_gym.common.arguments import validate_fraction, validate_integer
from gsf_gym.operators.core.jit import bypass_dispatch, create_record, make_entry
from gsf_gym.operators.core.solution_state import (
    SolutionState,
    copy_solution,
    create_solution_state,
)
from gsf_gym.operators.custom_operators import CustomOperator
from gsf_gym.operators.low_level_heuristics import HEURISTICS
from gsf_gym.policies.state import PolicyState
from gsf_gym.search.base import Features, Search
from gsf_gym.search.hyper_heuristic.kernels import (
    DELAY_LINE_LENGTH,
    HYPER_HEURISTIC_STATUS,
    HyperHeuristicState,
    StepResult,
    accept_move,
    initialize_solution,
    run_policy_steps,
    take_step,
    write_observation,
)

MAX_STEP_LIMIT = 10**15


@cache
def _get_step_kernels(is_basic: bool, is_limited: bool) -> tuple[Callable[..., Any], ...]:
    """The arguments select among compilations, which differ in their argument types."""
    return bypass_dispatch(take_step), bypass_dispatch(write_observation)


@dataclass(frozen=True, kw_only=True)
class HyperHeuristicSettings:
    intensity: float = 0.2  # of mutation and ruin
    depth: float = 0.2  # of local search
    distances: bool = True  # whether the features include solution distances
    previous_action: bool = False  # whether they include the one-hot previous action
    max_steps: int | None = None

    def __post_init__(self) -> None:
        validate_fraction("intensity", self.intensity)
        validate_fraction("depth", self.depth)
        validate_integer("distances", self.distances, 0, 1)
        validate_integer("previous_action", self.previous_action, 0, 1)
        if self.max_steps is not None:
            validate_integer("max_steps", self.max_steps, 1, MAX_STEP_LIMIT)

    @property
    def feature_count(self) -> int:
        return 2 * DELAY_LINE_LENGTH if self.distances else DELAY_LINE_LENGTH


class HyperHeuristicSearch(Search):
    builtin_actions = HEURISTICS
    default_settings = HyperHeuristicSettings()
    settings: HyperHeuristicSettings

    def _initialize_state(self) -> None:
        status, node_count = create_record(HYPER_HEURISTIC_STATUS), len(self.data.neighbours)
        status["intensity"], status["depth"] = self.settings.intensity, self.settings.depth
        status["max_work"] = self.budget.max_work
        status["max_steps"] = self.settings.max_steps or math.inf
        self.state = HyperHeuristicState(
            current=create_solution_state(self.data),
            snapshot=create_solution_state(self.data),
            sequence_indices=np.zeros(node_count, np.int64),
            route_offsets=np.zeros(node_count + 1, np.int64),
            delay_line=np.zeros(2 * DELAY_LINE_LENGTH, np.float32),
            status=status,
        )
        self._compilation = self.data.variants is None, self.data.limits is not None
        one_hot_size = self.settings.previous_action * (len(HEURISTICS) + len(self.operators))
        self._observation = np.zeros(self.settings.feature_count + one_hot_size, np.float32)
        self.best_improvement = 0.0  # the last step's decrease in the best cost, normalized
        initialize_solution(self.data, self.workspace, self.state, self.best)

    def step(self, action: int) -> None:
        if self.budget.is_wall_clock:
            self.budget.resume_clock()
        if 0 <= action < len(HEURISTICS):
            result = _get_step_kernels(*self._compilation)[0](
                self.data, self.workspace, self.state, self.best, action
            )
        else:
            result = self._take_custom_step(self.operators[action - len(HEURISTICS)])
            self.state.status["previous_action"] = action
        self.best_improvement, self.improvement, self.work, self.progress = result
        self.steps += 1
        if self.budget.is_wall_clock:
            self.progress = min(max(self.progress, self.budget.measure_used_fraction()), 1.0)

    def compute_features(self) -> Features:
        """Equation 2: the delay line, and optionally the one-hot previous action."""
        if self.settings.previous_action:
            _get_step_kernels(*self._compilation)[1](
                self.state, self.settings.feature_count, self._observation
            )
            return self._observation.copy()
        delay_line = self.state.delay_line
        return (
            delay_line.copy() if self.settings.distances else delay_line[:DELAY_LINE_LENGTH].copy()
        )

    def run_policy(self, policy: PolicyState, progress: float, usage: NDArray[np.float64]) -> float:
        """Let a compiled policy take steps up to `progress`, and return the sum of rewards."""
        status, budget, total_reward = self.state.status, self.budget, 0.0

        def run_slice(work_limit: float) -> float:
            nonlocal total_reward
            clock = min(budget.measure_used_fraction(), 1.0) if budget.is_wall_clock else 0.0
            limits = (work_limit, float(progress * status["max_steps"]))
            arguments = (
                policy,
                self.settings.feature_count,
                self._observation,
                clock,
                usage,
                limits,
            )
            reward, self.progress = run_policy_steps(
                self.data, self.workspace, self.state, self.best, *arguments
            )
            total_reward += reward
            return float(status["work"])

        budget.run_until(progress, run_slice, lambda: self.progress >= progress)
        self.progress = min(max(self.progress, budget.measure_used_fraction()), 1.0)
        self.steps = int(status["step_count"])
        return total_reward

    def _get_current_state(self) -> SolutionState:
        return self.state.current

    def _take_custom_step(self, operator: CustomOperator) -> StepResult:
        counter, current, snapshot = self.workspace.counter, self.state.current, self.state.snapshot
        # The result goes to `snapshot`, so that a rejected one leaves `current` intact.
        try:
            if operator.apply_to(self.data, self.workspace, current, snapshot, self.generator):
                make_entry(copy_solution)(counter, snapshot, current)
        finally:
            make_entry(copy_solution)(counter, current, snapshot)
        return make_entry(accept_move)(counter, self.state, self.best)
