"""The two ruin-and-recreate heuristics of Tyasnurita et al.: by location and by time."""

from gsf_gym.operators.core import work
from gsf_gym.operators.core.cost import INFINITE_COST
from gsf_gym.operators.core.editing import commit_if_acceptable, remove_customer
from gsf_gym.operators.core.jit import jit_inline, jit_kernel
from gsf_gym.operators.core.problem_data import ProblemData, get_customer_count, get_distance
from gsf_gym.operators.core.rng import sample_integer, sample_uniform
from gsf_gym.operators.core.sampling import sample_customer
from gsf_gym.operators.core.solution_state import (
    SolutionState,
    get_distance_to_next,
    get_predecessor,
    get_successor,
    get_visit,
)
from gsf_gym.operators.core.sorting import sort_by_key
from gsf_gym.operators.core.work import add_work
from gsf_gym.operators.core.workspace import Workspace
from gsf_gym.operators.repair.insertion import make_feasible_weights
from gsf_gym.operators.repair.reinsertion import reinsert_removed, sample_prize_weight

# The radius at intensity 1, as a fraction of the largest distance and of the time horizon.
LOCATION_RADIUS, TIME_RADIUS = 0.75, 0.5
SHUFFLE_KEY_RANGE = 1 << 30


@jit_inline
def _set_service_start_keys(
    data: ProblemData, workspace: Workspace, solution: SolutionState
) -> float:
    """Set each customer's key to its start of service, and return the latest."""
    horizon = 0.0
    for customer in range(1, len(data.neighbours) if solution.totals.has_optional_customers else 0):
        workspace.removed[customer].key = data.nodes[customer].ready  # remains if it is unserved
    for route_index in range(1, solution.totals.slot_count + 1):
        start, node = 0.0, get_successor(solution, route_index, 0)
        while node:
            if data.params.has_deadlines:
                departure = get_visit(solution, node).departure
                start = departure - data.nodes[node].service
            else:  # times are not cached
                before = get_predecessor(solution, route_index, node)
                start += data.nodes[before].service + get_distance_to_next(
                    solution, route_index, before
                )
            workspace.removed[node].key, horizon = start, max(horizon, start)
            node = get_successor(solution, route_index, node)
    return horizon


@jit_kernel
def apply_low_level_ruin(
    data: ProblemData,
    workspace: Workspace,
    solution: SolutionState,
    snapshot: SolutionState,
    by_time: bool,
    intensity: float,
) -> None:
    """Remove the customers near a location or a time; reinsert by waiting + inbound distance."""
    removed, customer_count = workspace.removed, get_customer_count(data)
    base, max_key = sample_customer(data, workspace), 0.0
    if by_time:
        max_key = _set_service_start_keys(data, workspace, solution)
    else:
        for customer in range(1, customer_count + 1):
            removed[customer].key = get_distance(data, base, customer)
            max_key = max(max_key, removed[customer].key)
    centre = sample_uniform(workspace.rng) * max_key if by_time else 0.0
    radius = intensity * max_key * (TIME_RADIUS if by_time else LOCATION_RADIUS)
    count = 0
    for customer in range(1, customer_count + 1):
        if abs(removed[customer].key - centre) <= radius:
            removed[count].key = sample_integer(workspace.rng, SHUFFLE_KEY_RANGE)
            count = remove_customer(data, workspace, solution, customer, count)
    add_work(workspace.counter, work.SCAN, 3 * customer_count)
    sort_by_key(removed, count, workspace.counter)
    weights = make_feasible_weights(
        1.0, 0.0, 1.0, sample_prize_weight(data, workspace, False), True
    )
    reinsert_removed(data, workspace, solution, weights, count, INFINITE_COST)
    commit_if_acceptable(data, workspace, solution, snapshot, INFINITE_COST)
