"""A new initial solution for the next cooling, reduced to the fleet size already reached."""

from gsf_gym.operators.annealing.penalties import PenaltyScales
from gsf_gym.operators.core.jit import RecordPicklingMixin
from gsf_gym.operators.core.problem_data import ProblemData
from gsf_gym.operators.core.solution_state import create_solution_state
from gsf_gym.operators.core.workspace import Workspace
from gsf_gym.search.feasible_start import construct_initial_solution
from gsf_gym.search.ruin_recreate.fleet_minimizer import EJECT, FleetMinimizer


class RestartBuilder(RecordPicklingMixin):
    """At the minimum fleet size, annealing seldom changes the route structure even when hot."""

    def __init__(self, data: ProblemData, workspace: Workspace, scales: PenaltyScales) -> None:
        self.solution = create_solution_state(data)
        self._minimizer = FleetMinimizer(data, workspace, scales)
        self.last_method = EJECT  # for the last route: the method that eliminated it before
        self.remaining_work = 0.0  # for reaching the fleet size; 0 unless a restart is in progress

    def begin_restart(self, data: ProblemData, workspace: Workspace, max_work: float) -> None:
        construct_initial_solution(data, workspace, self.solution)
        self._minimizer.cancel_attempts()
        # If a customer is infeasible alone, the construction can fail, which cancels the restart.
        self.remaining_work = 0.0 if self.solution.totals["time_warp"] else max_work

    def reduce_fleet(
        self,
        data: ProblemData,
        workspace: Workspace,
        fleet_size: int,
        work_seconds: float,
        work_limit: float,
    ) -> bool:
        """Continue from `work_seconds`. True once `solution` is within `fleet_size`."""
        surplus = self.solution.totals["vehicle_count"] - fleet_size
        if surplus > 0:
            method, target = (
                (self.last_method, fleet_size) if surplus == 1 else (EJECT, fleet_size + 1)
            )
            deadline = work_seconds + self.remaining_work
            work_after = self._minimizer.remove_routes(
                data, workspace, self.solution, method, target, min(work_limit, deadline)
            )
            self.remaining_work = max(deadline - work_after, 0.0)
        return bool(self.solution.totals["vehicle_count"] <= fleet_size)
