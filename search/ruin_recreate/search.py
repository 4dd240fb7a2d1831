"""The ruin-and-recreate search: fleet minimization and annealed string removal, in slices."""

import math
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from gsf_gym.common.arguments import validate_integer
from gsf_gym.operators.annealing.penalties import compute_penalty_scales
from gsf_gym.operators.annealing.state import (
    AnnealingControls,
    create_annealing_state,
    start_annealing,
)
from gsf_gym.operators.core.conversion import extract_tour, extract_vehicle_types, load_tour
from gsf_gym.operators.core.cost import get_lexicographic_cost
from gsf_gym.operators.core.jit import Record, jit_entry
from gsf_gym.operators.core.problem_data import has_prizes
from gsf_gym.operators.core.solution_state import (
    SolutionState,
    copy_solution,
    create_solution_state,
)
from gsf_gym.operators.core.work import get_work_seconds
from gsf_gym.operators.custom_operators import CustomOperator
from gsf_gym.operators.repair.savings import construct_savings, supports_savings
from gsf_gym.search.base import MAX_STEPS, Features, SlicedSearch
from gsf_gym.search.controls import scale_controls, select_controls
from gsf_gym.search.cooling import SLICE_COUNT, CoolingStage, get_slice_limit, run_annealing
from gsf_gym.search.cooling_schedule import CoolingSchedule
from gsf_gym.search.feasible_start import construct_initial_solution
from gsf_gym.search.fleet_bounds import compute_min_vehicle_count, should_minimize_fleet
from gsf_gym.search.ruin_recreate.decomposition import anneal_groups, count_groups
from gsf_gym.search.ruin_recreate.features import FeatureExtractor
from gsf_gym.search.ruin_recreate.fleet_minimizer import FLEET_METHODS, FleetMinimizer
from gsf_gym.search.ruin_recreate.population import Population
from gsf_gym.search.ruin_recreate.restart import RestartBuilder

# Factors on the default controls.
TEMPERATURE_FACTORS = {"cold": 0.4, "warm": 1.0, "hot": 2.5}
RUIN_SIZES = {"small": (1.0, 1.0), "large": (12 / 7, 2.0)}  # mean removed, maximum string length


class AnnealingAction(NamedTuple):
    temperature: str
    ruin_size: str
    max_cooling_length: float = 1.0  # as a fraction of the budget


ANNEALING_ACTIONS = {
    **{
        f"{temperature}_{size}": AnnealingAction(temperature, size)
        for size in RUIN_SIZES
        for temperature in TEMPERATURE_FACTORS
    },
    "restart_often": AnnealingAction("warm", "small", 0.08),
    "restart_seldom": AnnealingAction("warm", "small", 0.15),
}
ACTIONS = (*FLEET_METHODS, *ANNEALING_ACTIONS)
FALLBACK_ACTION = ANNEALING_ACTIONS["warm_small"]  # replaces a fleet method at the target fleet

RESTART_WORK_FRACTION = 0.5  # of a cooling's time, for reaching the fleet size again
POPULATION_FRACTION = 0.62  # of the budget, for the coolings before the first crossover
MIN_REMAINING_COOLINGS = 1.5  # the time that must remain for a stagnant population to get another
ROUND_COUNT = 50  # of decomposition, per cooling
ROUND_MARGIN = 1.02  # so that a round does not end just before its step
MAX_ROUND_SECONDS = 0.6  # so that a request to stop is served within a second
MIN_ROUND_SECONDS_PER_CUSTOMER = 2e-6  # a shorter round would be dominated by its set-up
INITIAL_WORK_PER_SECOND = 0.5
LATEST_RESTART = 0.97  # as a fraction of the budget
PENALTY_ESCALATION = 10.0  # on all weights, each time that annealing fails to regain feasibility
MAX_PENALTY_MULTIPLIER = 1e6
# `finish_cooling`: its nominal seconds, its earliest stage, and where it enforces feasibility.
FINISH_SECONDS, FINISH_FIRST_STAGE, FINISH_ENFORCED_STAGE = 0.4, 0.5, 0.7


@dataclass(frozen=True, kw_only=True)
class RuinRecreateSettings:
    steps: int = 50

    def __post_init__(self) -> None:
        validate_integer("steps", self.steps, 1, MAX_STEPS)


@jit_entry
def _copy_if_better(
    counter: Record, solution: SolutionState, best: SolutionState, fleet_limit: int
) -> float:
    """Returns the work so far."""
    cost = get_lexicographic_cost(solution.totals, fleet_limit)
    if best.totals.slot_count == 0 or cost < get_lexicographic_cost(best.totals, fleet_limit):
        copy_solution(counter, solution, best)
    return get_work_seconds(counter)


class RuinRecreateSearch(SlicedSearch):
    builtin_actions = ACTIONS
    default_settings = RuinRecreateSettings()
    neighbours_in_time = True
    settings: RuinRecreateSettings

    def _initialize_state(self) -> None:
        data, workspace, instance = self.data, self.workspace, self.instance
        scales = compute_penalty_scales(instance, data)
        self.annealing = create_annealing_state(data, scales)
        self.fleet_minimizer = FleetMinimizer(data, workspace, scales)
        self._restart_builder = RestartBuilder(data, workspace, scales)
        self.population, self._is_evolving = Population(scales), False
        self.job_count = 1  # the threads for decomposition and crossover
        self._work_per_second = INITIAL_WORK_PER_SECOND if self.budget.is_wall_clock else 1.0
        self._scratch = create_solution_state(data)
        self.is_stopped = False
        self._fleet_limit = int(min(instance.vehicles or math.inf, instance.num_customers))
        if should_minimize_fleet(instance):
            self.target_vehicle_count = compute_min_vehicle_count(instance)
        else:
            self.target_vehicle_count = self.annealing.status["fleet_size"] = self._fleet_limit
            self.annealing.status["vehicle_weight"] = data.params["vehicle_cost"]
        if has_prizes(data):  # the fleet methods would keep them all
            self.target_vehicle_count = instance.num_customers
        initial, self._has_good_start = self._scratch, True
        if self.best.totals["slot_count"]:
            initial = self.best
        elif supports_savings(data):
            construct_savings(data, workspace, initial, self._fleet_limit)
        else:
            construct_initial_solution(data, workspace, initial)
            self._has_good_start = False
        self._restart_from(initial)
        self._extractor = FeatureExtractor(
            instance, scales, self.budget.length, self.target_vehicle_count, self.fleet_size
        )

    @property
    def vehicle_count(self) -> int:
        """Of the current cooling's best solution: under fleet minimization, the fewest so far."""
        return int(self.annealing.best_feasible.totals["vehicle_count"])

    @property
    def fleet_size(self) -> int:
        """The vehicles that annealing may use."""
        return max(self.vehicle_count, self.target_vehicle_count)

    @property
    def current_cost(self) -> float:
        return self.best_cost

    def can_use_threads(self, job_count: int) -> bool:
        """Whether annealing has begun, on an instance that decomposes into several groups."""
        group_count = count_groups(self.instance.num_customers, self.vehicle_count, job_count)
        return self.schedule.stage > 0 and group_count > 1

    def get_ranking_key(self) -> tuple[int, float]:
        """Orders the searches on one instance, best first."""
        return get_lexicographic_cost(self.best.totals, self._fleet_limit)

    def has_converged(self) -> bool:
        return self.is_stopped

    def step(self, action: int) -> None:
        pool_status = self.fleet_minimizer.pool.status
        pool_status["min_unserved_count"] = pool_status["unserved_count"]
        super().step(action)
        self._extractor.record_fleet_work(action, 1 / self.settings.steps, self.fleet_size)
        self._extractor.record_annealing(self.annealing.status, self.progress, self.improvement > 0)

    def call_all_kernels(self) -> None:
        for action in range(len(FLEET_METHODS) + 1):
            self.step(action)
        self._begin_restart(1.0)
        cooling = CoolingStage(1.0, 1.0, True, self._get_controls(FALLBACK_ACTION, 1.0))
        state = self.data, self.workspace, self.generator, self.annealing
        anneal_groups(self.instance, *state, cooling, 0.0, 1, 1)
        self.population.members = [self.best, self.best]
        self._evolve_population(FALLBACK_ACTION, 0.0)

    def compute_features(self) -> Features:
        return self._extractor.compute_features(
            self.annealing, self.fleet_minimizer, self.progress, self.schedule.stage
        )

    def apply_operator_once(self, operator: CustomOperator) -> None:
        """Call a custom operator between two steps."""
        self._apply_custom_operator(operator)
        self._update_best()

    def adopt_smaller_fleet(self, other: Self) -> None:
        """Restart from the solution of another search if it has a smaller fleet."""
        if other.fleet_size < self.fleet_size:
            source = other.annealing.best_feasible
            tour, types = extract_tour(source), extract_vehicle_types(source)
            load_tour(self.data, self.workspace, self._scratch, tour, types)
            self.population.members.clear()
            self._restart_from(self._scratch)

    def finish_cooling(self) -> None:
        """Compress the rest of the cooling, so that an early stop gains from the work so far."""
        work_seconds = self._update_best()
        controls = self._get_controls(ANNEALING_ACTIONS["cold_small"], self.budget.length)
        first_stage = max(self.schedule.stage, FINISH_FIRST_STAGE)
        for stage in np.linspace(first_stage, 1, SLICE_COUNT).tolist():
            cooling = CoolingStage(stage, FINISH_SECONDS, stage > FINISH_ENFORCED_STAGE, controls)
            work_limit = work_seconds + FINISH_SECONDS / SLICE_COUNT
            work_seconds = run_annealing(
                self.data, self.workspace, self.annealing, cooling, work_limit
            )
        self._update_best()

    def _get_current_state(self) -> SolutionState:
        return self.annealing.best_feasible

    def _run_slice(self, action: int, work_limit: float) -> float:
        if action >= len(ACTIONS):
            self._apply_custom_operator(self.operators[action - len(ACTIONS)])
        elif action < len(FLEET_METHODS) and self.vehicle_count > self.target_vehicle_count:
            self._minimize_fleet(action, work_limit)
        else:
            self._advance_cooling(
                ANNEALING_ACTIONS.get(ACTIONS[action], FALLBACK_ACTION), work_limit
            )
        return self._update_best()

    def _apply_custom_operator(self, operator: CustomOperator) -> None:
        source, result = self.annealing.best_feasible, self._scratch
        has_result = operator.apply_to(self.data, self.workspace, source, result, self.generator)
        if has_result and result.totals["cost"] < source.totals["cost"]:
            start_annealing(self.workspace, self.annealing, result, 1.0)

    def _minimize_fleet(self, method: int, work_limit: float) -> None:
        solution, count_before = self.annealing.best_feasible, self.vehicle_count
        self.fleet_minimizer.remove_routes(
            self.data, self.workspace, solution, method, self.target_vehicle_count, work_limit
        )
        self.schedule.pause_cooling()
        if self.vehicle_count < count_before:
            self._restart_builder.last_method = method
            self.population.members.clear()
            self._restart_from(solution)

    def _advance_cooling(self, action: AnnealingAction, work_limit: float) -> None:
        """Anneal or, once a cooling has ended, breed or build the initial solution of the next."""
        budget, builder, population = self.budget, self._restart_builder, self.population
        used_fraction, length = budget.measure_used_fraction(), action.max_cooling_length
        self.schedule.update_stage(used_fraction, length)
        if self.schedule.stage == 1:
            if not self._is_evolving:
                population.add_member(
                    self.data, self.workspace.counter, self.annealing.best_feasible
                )
            has_time = used_fraction + MIN_REMAINING_COOLINGS * length < 1
            self._is_evolving = (
                len(population.members) > 1
                and used_fraction + length > POPULATION_FRACTION
                and not (has_time and population.is_stagnant(self.data))
            )
            if self._is_evolving:
                self._evolve_population(action, work_limit - budget.work)
                return
            if used_fraction < LATEST_RESTART:
                self._begin_restart(min(length, 1 - used_fraction))
        if not builder.remaining_work:
            self._anneal_slice(action, work_limit)
        elif builder.reduce_fleet(
            self.data, self.workspace, self.fleet_size, budget.work, work_limit
        ):
            self._restart_from(builder.solution)
            self._has_good_start = False
        else:
            self.schedule.pause_cooling()

    def _begin_restart(self, cooling_length: float) -> None:
        # The next cooling starts from here if the builder misses the fleet size.
        is_within_fleet = self.best.totals["vehicle_count"] <= self.fleet_size
        self._restart_from(self.best if is_within_fleet else self.annealing.best_feasible)
        max_work = RESTART_WORK_FRACTION * cooling_length * self.budget.length
        self._restart_builder.begin_restart(self.data, self.workspace, max_work)

    def _evolve_population(self, action: AnnealingAction, seconds: float) -> None:
        counter, annealing = self.workspace.counter, self.annealing
        controls = self._get_controls(action, self.budget.length)
        best = self.population.evolve_members(
            self.data, counter, self.generator, annealing.status, controls, seconds, self.job_count
        )
        _copy_if_better(counter, best, annealing.best_feasible, int(annealing.status["fleet_size"]))

    def _get_controls(self, action: AnnealingAction, seconds: float) -> AnnealingControls:
        """For a cooling of `seconds` in all."""
        effort = seconds * self.job_count / self.instance.num_customers
        controls = select_controls(
            self.data, self.vehicle_count, effort if self._has_good_start else math.inf
        )
        factors = TEMPERATURE_FACTORS[action.temperature], *RUIN_SIZES[action.ruin_size]
        return scale_controls(controls, *factors)

    def _anneal_groups(self, cooling: CoolingStage) -> bool | None:
        """Run a round of decomposition; None if that does not pay. True if it became feasible."""
        budget, customer_count = self.budget, self.instance.num_customers
        group_count = count_groups(customer_count, self.vehicle_count, self.job_count)
        if group_count == 1 or self.annealing.current.totals["surplus_count"]:
            return None
        fraction_before = budget.measure_used_fraction()
        remaining = ((self.steps + 1) / self.settings.steps - fraction_before) * budget.length
        seconds = ROUND_MARGIN * min(remaining, cooling.seconds / ROUND_COUNT, MAX_ROUND_SECONDS)
        if seconds * self.job_count < MIN_ROUND_SECONDS_PER_CUSTOMER * customer_count:
            return None
        was_feasible = anneal_groups(
            self.instance,
            self.data,
            self.workspace,
            self.generator,
            self.annealing,
            cooling._replace(seconds=cooling.seconds * self.job_count),
            seconds * self._work_per_second,
            group_count,
            self.job_count,
        )
        if budget.is_wall_clock:
            elapsed = (budget.measure_used_fraction() - fraction_before) * budget.length
            self._work_per_second *= seconds / elapsed
        return was_feasible

    def _anneal_slice(self, action: AnnealingAction, work_limit: float) -> None:
        annealing, schedule, work_before = self.annealing, self.schedule, self.budget.work
        status, seconds = annealing.status, schedule.length * self.budget.length
        controls = self._get_controls(action, seconds)
        cooling = CoolingStage(schedule.stage, seconds, schedule.enforces_feasibility, controls)
        if (was_feasible := self._anneal_groups(cooling)) is None:
            feasible_count = status["feasible_count"]
            work_limit = get_slice_limit(cooling, work_before, work_limit)
            work_after = run_annealing(self.data, self.workspace, annealing, cooling, work_limit)
            was_feasible = status["feasible_count"] > feasible_count
        else:
            work_after = self._update_best()
        if schedule.record_slice((work_after - work_before) / seconds, was_feasible):
            multiplier = min(
                PENALTY_ESCALATION * status["penalty_multiplier"], MAX_PENALTY_MULTIPLIER
            )
            start_annealing(self.workspace, annealing, annealing.best_feasible, multiplier)

    def _update_best(self) -> float:
        """Returns the work so far."""
        solution = self.annealing.best_feasible
        return _copy_if_better(self.workspace.counter, solution, self.best, self._fleet_limit)

    def _restart_from(self, solution: SolutionState) -> None:
        """Start a new cooling."""
        start_annealing(self.workspace, self.annealing, solution, 1.0)
        self._update_best()
        self.schedule, self._restart_builder.remaining_work = CoolingSchedule(), 0.0
        self._is_evolving = False
