"""Three methods of fleet minimization. Each keeps its state between slices."""

import numpy as np

from gsf_gym.operators.annealing.penalties import PenaltyScales
from gsf_gym.operators.annealing.state import create_annealing_state
from gsf_gym.operators.core.cost import CostWeights, compute_cost
from gsf_gym.operators.core.jit import Record, RecordPicklingMixin, jit_entry, make_entry
from gsf_gym.operators.core.problem_data import ProblemData, get_customer_count
from gsf_gym.operators.core.solution_state import SolutionState, copy_solution, is_feasible
from gsf_gym.operators.core.work import get_work_seconds
from gsf_gym.operators.core.workspace import Workspace
from gsf_gym.operators.fleet.absences import step_absences
from gsf_gym.operators.fleet.ejection_pool import EjectionPoolState, create_ejection_pool
from gsf_gym.operators.fleet.guided_ejection import step_guided_ejection
from gsf_gym.operators.fleet.penalized_route_removal import remove_route_with_penalties
from gsf_gym.operators.fleet.squeeze import set_squeeze_weights
from gsf_gym.search.controls import get_repair_controls, scale_controls
from gsf_gym.search.cooling import CoolingStage, get_slice_limit, run_annealing

FLEET_METHODS = ("eject", "absences", "penalties")
EJECT, ABSENCES, PENALTIES = range(3)

FIRST_COOLING_SECONDS = 1e-3  # nominal, per customer
EJECTION_FRACTION = 0.02  # of that time; ejection runs first, since it removes easy routes sooner
COOLING_GROWTH = 1.25  # after each cooling that failed
# (Temperature factor, stage from which feasibility is enforced). The two alternate, since each
# eliminates routes that the other does not.
COOLING_VARIANTS = ((1.0, 0.5), (4.0, 0.0))


@jit_entry
def _copy_if_feasible(counter: Record, source: SolutionState, target: SolutionState) -> None:
    if is_feasible(source):
        copy_solution(counter, source, target)


@jit_entry
def _minimize_with_pool(
    data: ProblemData,
    workspace: Workspace,
    pool: EjectionPoolState,
    solution: SolutionState,
    method: int,
    target_vehicle_count: int,
    work_limit: float,
) -> float:
    status, counter = pool.status, workspace.counter
    copy_solution(counter, pool.partial, pool.snapshot)
    while True:
        if method == EJECT:
            has_succeeded = step_guided_ejection(data, workspace, pool, solution)
        else:
            has_succeeded = step_absences(data, workspace, pool, solution)
        if has_succeeded:
            copy_solution(counter, pool.partial, solution)
        status.min_unserved_count = min(status.min_unserved_count, status.unserved_count)
        work_seconds = get_work_seconds(counter)
        if work_seconds >= work_limit or solution.totals.vehicle_count <= target_vehicle_count:
            return work_seconds


class FleetMinimizer(RecordPicklingMixin):
    """`eject` and `absences` share an ejection pool, whose partial solution stays feasible.

    `penalties` serves all customers, and anneals until no constraint is violated.
    """

    def __init__(self, data: ProblemData, workspace: Workspace, scales: PenaltyScales) -> None:
        self.pool, self.annealing = create_ejection_pool(data), create_annealing_state(data, scales)
        set_squeeze_weights(self.pool, scales)
        self._scales, self._penalty_factors = scales, np.ones_like(workspace.penalty_factors)
        self.cancel_attempts()

    def cancel_attempts(self) -> None:
        self.pool.status["unserved_count"] = 0
        self._vehicle_count, self._cooling_count, self._stage = 0, 0, 0.0

    def compute_violation(self, vehicle_count: int) -> float:
        """The penalty, in short arcs, of the `penalties` attempt to go below `vehicle_count`."""
        if self._vehicle_count != vehicle_count or not self._cooling_count:
            return 0.0
        totals, scales = self.annealing.current.totals, self._scales
        weights = CostWeights(0.0, scales.excess_load, scales.time_warp)
        penalty = compute_cost(weights, 0, 0.0, totals["excess_load"], totals["time_warp"])
        return float(penalty) / scales.short_arc

    def remove_routes(
        self,
        data: ProblemData,
        workspace: Workspace,
        solution: SolutionState,
        method: int,
        target_vehicle_count: int,
        work_limit: float,
    ) -> float:
        """Work on `solution`, which exceeds `target_vehicle_count`. Returns the work so far."""
        if method == PENALTIES:
            workspace = workspace._replace(penalty_factors=self._penalty_factors)
            return self._minimize_with_penalties(data, workspace, solution, work_limit)
        return _minimize_with_pool(
            data, workspace, self.pool, solution, method, target_vehicle_count, work_limit
        )

    def _minimize_with_penalties(
        self, data: ProblemData, workspace: Workspace, solution: SolutionState, work_limit: float
    ) -> float:
        vehicle_count = int(solution.totals["vehicle_count"])
        work_before = make_entry(get_work_seconds)(workspace.counter)
        if vehicle_count != self._vehicle_count:
            self._vehicle_count, self._cooling_count = vehicle_count, 0
            self._stage = 1 - EJECTION_FRACTION
        if self._stage >= 1:
            self._cooling_count, self._stage = self._cooling_count + 1, 0.0
            remove_route_with_penalties(data, workspace, self.annealing, solution)
        failure_count = max(self._cooling_count - 1, 0)
        seconds = FIRST_COOLING_SECONDS * get_customer_count(data) * COOLING_GROWTH**failure_count
        if self._cooling_count:
            factor, enforced_from = COOLING_VARIANTS[failure_count % len(COOLING_VARIANTS)]
            is_enforced = self._stage >= enforced_from
            cooling = CoolingStage(
                self._stage, seconds, is_enforced, scale_controls(get_repair_controls(data), factor)
            )
            work_limit = get_slice_limit(cooling, work_before, work_limit)
            work_after = run_annealing(data, workspace, self.annealing, cooling, work_limit)
            _copy_if_feasible(workspace.counter, self.annealing.best_feasible, solution)
        else:
            work_limit = min(work_limit, work_before + EJECTION_FRACTION * seconds)
            work_after = _minimize_with_pool(
                data, workspace, self.pool, solution, EJECT, vehicle_count - 1, work_limit
            )
        self._stage += (work_after - work_before) / seconds
        return work_after
