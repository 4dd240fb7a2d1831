"""The annealing loop, and its temperature and penalty targets at each stage of a cooling."""

from typing import NamedTuple

from gsf_gym.operators.annealing.exchanges import anneal_segments
from gsf_gym.operators.annealing.state import (
    AnnealingControls,
    AnnealingParams,
    AnnealingState,
    adapt_global_weights,
    sample_count,
    survey_arcs,
)
from gsf_gym.operators.annealing.strings import anneal_strings
from gsf_gym.operators.annealing.swap_star import anneal_swap_star
from gsf_gym.operators.core.jit import jit_entry
from gsf_gym.operators.core.problem_data import ProblemData
from gsf_gym.operators.core.work import get_work_seconds
from gsf_gym.operators.core.workspace import Workspace
from gsf_gym.search.cooling_schedule import CLOSING_STAGE

# Hot routes are long, so they would be closed for good unless prizes were overrated until here.
PRIZE_BONUS_STAGE = 0.6
FINAL_INFEASIBLE_ROUTE_COUNT = 0.3  # on average
ENFORCED_VIOLATION_TARGET = 0.4  # of the whole solution, while feasibility is enforced
REPAIR_PROBABILITY = 0.3  # that a ruin then starts on an infeasible route

SLICE_COUNT = 100  # temperature updates per cooling
MIN_SLICE_SECONDS = 5e-4  # nominal; a shorter slice would be dominated by Python overhead

# Over a whole cooling, route factors and global weights can grow by about e to these powers.
ROUTE_FACTOR_GROWTH, GLOBAL_WEIGHT_GROWTH = 40.0, 120.0
RUINS_PER_SECOND, ROUTES_PER_RUIN = 4e5, 2.5
MAX_ADAPTATION_RATE = 0.05


class CoolingStage(NamedTuple):
    stage: float  # from 0 to 1
    seconds: float  # of the whole cooling
    enforces_feasibility: bool  # whether weights increase until the whole solution is feasible
    controls: AnnealingControls


@jit_entry
def run_annealing(
    data: ProblemData,
    workspace: Workspace,
    annealing: AnnealingState,
    cooling: CoolingStage,
    work_limit: float,
) -> float:
    """Anneal at one stage of a cooling until `work_limit`. Returns the work so far."""
    stage, vehicle_count = cooling.stage, max(annealing.current.totals.vehicle_count, 1)
    ruin_count = RUINS_PER_SECOND * cooling.seconds
    controls = cooling.controls
    scale = data.params.distance_cost * survey_arcs(data, workspace.counter, annealing)
    relaxation = controls.violation_target * max(1 - stage / CLOSING_STAGE, 0.0)
    params = AnnealingParams(
        scale * controls.initial_temperature ** (1 - stage) * controls.final_temperature**stage,
        1 + controls.prize_bonus * max(1 - stage / PRIZE_BONUS_STAGE, 0.0),
        controls,
        relaxation + FINAL_INFEASIBLE_ROUTE_COUNT / vehicle_count,
        min(
            ROUTE_FACTOR_GROWTH * vehicle_count / (ROUTES_PER_RUIN * ruin_count),
            MAX_ADAPTATION_RATE,
        ),
        ENFORCED_VIOLATION_TARGET if cooling.enforces_feasibility else 1.0,
        min(GLOBAL_WEIGHT_GROWTH / ruin_count, MAX_ADAPTATION_RATE),
        REPAIR_PROBABILITY * cooling.enforces_feasibility,
    )
    adapt_global_weights(annealing.status, annealing.current.totals, params)
    while True:
        anneal_segments(data, workspace, annealing, params)
        for _ in range(sample_count(workspace.rng, controls.swap_attempts)):
            anneal_swap_star(data, workspace, annealing, params)
        anneal_strings(data, workspace, annealing, params)
        work_seconds = get_work_seconds(workspace.counter)
        if work_seconds >= work_limit:
            return work_seconds


def get_slice_limit(cooling: CoolingStage, work_seconds: float, work_limit: float) -> float:
    """The work at which the next temperature update is due, at most `work_limit`."""
    return min(work_limit, work_seconds + max(cooling.seconds / SLICE_COUNT, MIN_SLICE_SECONDS))
