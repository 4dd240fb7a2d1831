"""A feasible initial solution for an instance in which some customer can't be served alone.

The construction heuristics open a new route for a customer that fits nowhere. Here that route may
be infeasible, so annealing under increasing penalties repairs the result.
"""

import numpy as np

from gsf_gym.common.errors import InputError
from gsf_gym.operators.annealing.penalties import compute_penalty_scales
from gsf_gym.operators.annealing.state import create_annealing_state, start_annealing
from gsf_gym.operators.core.conversion import extract_solution
from gsf_gym.operators.core.cost import INFINITE_COST, get_hard_weights
from gsf_gym.operators.core.jit import make_entry
from gsf_gym.operators.core.problem_data import ProblemData, get_customer_count
from gsf_gym.operators.core.solution_state import SolutionState, copy_solution
from gsf_gym.operators.core.workspace import Workspace
from gsf_gym.operators.repair.construction import (
    shuffle_all_customers,
)
from gsf_gym.operators.repair.reinsertion import complete_solution
from gsf_gym.problem.checker import check
from gsf_gym.problem.instance import Instance
from gsf_gym.search.controls import get_repair_controls
from gsf_gym.search.cooling import SLICE_COUNT, CoolingStage, run_annealing

BASE_SECONDS, SECONDS_PER_CUSTOMER = 2.0, 4e-3  # nominal, for all attempts together
FIRST_ATTEMPT_FRACTION, ATTEMPT_GROWTH = 0.002, 1.5
MAX_REPORTED_VIOLATIONS = 5


def construct_initial_solution(
    data: ProblemData, workspace: Workspace, solution: SolutionState
) -> None:
    """`construct_cheapest_insertion` in two calls, so that its insertion code is compiled once."""
    make_entry(shuffle_all_customers)(data, workspace, solution)
    penalties, count = get_hard_weights(0.0), get_customer_count(data)
    complete_solution(data, workspace, solution, penalties, INFINITE_COST, count)


def construct_feasible_solution(
    instance: Instance, data: ProblemData, workspace: Workspace, solution: SolutionState
) -> None:
    """Write a feasible solution to `solution`, or raise `InputError` at the work limit."""
    annealing = create_annealing_state(data, compute_penalty_scales(instance, data))
    annealing.status["fleet_size"] = instance.num_customers
    # Its own factors, because the search's are 1 outside annealing.
    workspace = workspace._replace(penalty_factors=workspace.penalty_factors.copy())
    max_work = BASE_SECONDS + SECONDS_PER_CUSTOMER * instance.num_customers
    work_seconds, attempt_seconds = 0.0, FIRST_ATTEMPT_FRACTION * max_work
    best = annealing.best_feasible.totals
    while work_seconds < max_work:
        construct_initial_solution(data, workspace, solution)
        start_annealing(workspace, annealing, solution, 1.0)
        for stage in np.linspace(0, 1, SLICE_COUNT).tolist():
            cooling = CoolingStage(stage, attempt_seconds, True, get_repair_controls(data))
            work_limit = work_seconds + attempt_seconds / SLICE_COUNT
            work_seconds = run_annealing(data, workspace, annealing, cooling, work_limit)
            if best["cost"] < INFINITE_COST:
                make_entry(copy_solution)(workspace.counter, annealing.best_feasible, solution)
                return
        attempt_seconds *= ATTEMPT_GROWTH
    last_attempt = extract_solution(instance, data, annealing.current)
    violations = check(instance, last_attempt, fleet=False).violations[:MAX_REPORTED_VIOLATIONS]
    raise InputError(
        f"no feasible solution of {instance.name} was found, and none may exist, because some "
        f"customers can be served only via others. In the last attempt, {'; '.join(violations)}. "
        "Widen these time windows, allow more arcs, or give feasible routes as the initial solution"
    )
