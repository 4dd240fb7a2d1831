"""The start of fleet minimization by penalties: a route's customers are forced into the others."""

from gsf_gym.operators.annealing.state import AnnealingState, get_min_penalties, start_annealing
from gsf_gym.operators.core.editing import remove_segment
from gsf_gym.operators.core.jit import jit_entry
from gsf_gym.operators.core.problem_data import ProblemData
from gsf_gym.operators.core.sampling import sample_small_route
from gsf_gym.operators.core.solution_state import (
    SolutionState,
    get_route,
)
from gsf_gym.operators.core.workspace import Workspace
from gsf_gym.operators.repair.reinsertion import complete_solution


@jit_entry
def _remove_small_route(data: ProblemData, workspace: Workspace, solution: SolutionState) -> int:
    route_index = sample_small_route(data, workspace.rng, solution)
    return remove_segment(
        data, workspace, solution, route_index, 0, get_route(solution, route_index).size, 0
    )


def remove_route_with_penalties(
    data: ProblemData, workspace: Workspace, annealing: AnnealingState, solution: SolutionState
) -> None:
    """Start annealing from `solution` less one route. `best_feasible` may be left infeasible."""
    current = annealing.current
    start_annealing(workspace, annealing, solution, 1.0)
    count = _remove_small_route(data, workspace, current)
    complete_solution(
        data, workspace, current, get_min_penalties(annealing.status, 1.0), 1.0, count
    )
    start_annealing(workspace, annealing, current, 1.0)
