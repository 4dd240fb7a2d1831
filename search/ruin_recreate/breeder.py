"""Creates offspring for the population: a crossover, then a short cooling where it changed."""

import numpy as np

from gsf_gym.operators.annealing.penalties import PenaltyScales
from gsf_gym.operators.annealing.state import (
    AnnealingControls,
    create_annealing_state,
    get_min_penalties,
    start_annealing,
)
from gsf_gym.operators.core import work
from gsf_gym.operators.core.cost import INFINITE_COST
from gsf_gym.operators.core.jit import Record, RecordPicklingMixin
from gsf_gym.operators.core.problem_data import ProblemData
from gsf_gym.operators.core.solution_state import SolutionState
from gsf_gym.operators.core.workspace import create_workspace
from gsf_gym.operators.crossover.offspring import create_offspring
from gsf_gym.operators.crossover.recombination import EAX, SREX, cross_solutions
from gsf_gym.operators.repair.reinsertion import complete_solution
from gsf_gym.search.cooling import CoolingStage, run_annealing

EAX_PROBABILITY = 0.5
PENALTY_MULTIPLIER = 2.5  # on the minimum weights
TEMPERATURES = 0.13, 0.02  # in mean arc lengths
# The cooling lasts SECONDS_PER_CHANGE for each changed customer, up to MAX_CHANGES, and a few more.
SECONDS_PER_CHANGE, MAX_CHANGES, EXTRA_CHANGES = 8e-6, 40, 4
# By stage: the cooling ends early if the offspring costs this many mean arcs more than its parent.
MAX_EXCESS_ARCS = {0.0: 6.0, 0.5: 4.0, 1.0: 0.0}
PYTHON_OVERHEAD = 240  # per offspring, in CUSTOM_OPERATOR operations
VERSION_BITS = 48


class Breeder(RecordPicklingMixin):
    """Each thread has its own. It only reads the parents."""

    def __init__(self, data: ProblemData, scales: PenaltyScales, seed: int, index: int) -> None:
        self._generator = np.random.default_rng(seed)
        self.workspace = create_workspace(data, self._generator)
        # Equal versions must imply equal routes, also between workspaces.
        self.workspace.counter["route_version"] = (index + 1) << VERSION_BITS
        self._offspring, self._annealing = (
            create_offspring(data),
            create_annealing_state(data, scales),
        )

    def create_child(
        self,
        data: ProblemData,
        members: list[SolutionState],
        index: int,
        status: Record,
        controls: AnnealingControls,
    ) -> SolutionState | None:
        """Cross `members[index]` with another. The feasible result lasts until the next call.

        `status` is that of the main annealing, whose fleet size and vehicle weight apply.
        """
        workspace, annealing, offspring = self.workspace, self._annealing, self._offspring
        mate_choice, crossover_choice = self._generator.random(2).tolist()
        parents = members[index], members[index - 1 - int(mate_choice * (len(members) - 1))]
        crossover = EAX if crossover_choice < EAX_PROBABILITY else SREX
        child, parent_totals = annealing.current, parents[0].totals
        workspace.counter["counts"][work.CUSTOM_OPERATOR] += PYTHON_OVERHEAD
        missing_count = cross_solutions(data, workspace, *parents, crossover, offspring, child)
        if missing_count < 0 or child.totals["vehicle_count"] > max(
            status["fleet_size"], parent_totals["vehicle_count"]
        ):
            return None
        if missing_count:
            penalties = get_min_penalties(status, PENALTY_MULTIPLIER)
            complete_solution(data, workspace, child, penalties, 1.0, missing_count)
        work_seconds = start_annealing(workspace, annealing, child, PENALTY_MULTIPLIER)
        for name in ("fleet_size", "vehicle_weight"):
            annealing.status[name] = status[name]
        annealing.status["focus_count"] = change_count = offspring.status["changed_count"]
        annealing.focus[:change_count] = offspring.changed[:change_count]
        seconds = SECONDS_PER_CHANGE * float(min(change_count, MAX_CHANGES) + EXTRA_CHANGES)
        controls = controls._replace(
            prize_bonus=0.0, initial_temperature=TEMPERATURES[0], final_temperature=TEMPERATURES[1]
        )
        mean_arc = data.params["distance_cost"] * parent_totals["distance"] / len(data.nodes)
        for stage, max_excess in MAX_EXCESS_ARCS.items():
            cooling = CoolingStage(stage, seconds, True, controls)
            work_limit = work_seconds + seconds / len(MAX_EXCESS_ARCS)
            work_seconds = run_annealing(data, workspace, annealing, cooling, work_limit)
            if child.totals["cost"] > parent_totals["cost"] + max_excess * mean_arc:
                break
        best = annealing.best_feasible
        return best if best.totals["cost"] < INFINITE_COST else None
