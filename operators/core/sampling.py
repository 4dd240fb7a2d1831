"""Random customers and routes."""

from gsf_gym.operators.core import work
from gsf_gym.operators.core.jit import Record, jit_inline
from gsf_gym.operators.core.problem_data import ProblemData, get_customer_count, get_neighbour
from gsf_gym.operators.core.rng import sample_integer
from gsf_gym.operators.core.solution_state import SolutionState, get_route
from gsf_gym.operators.core.vehicles import compute_route_excess, is_surplus_type
from gsf_gym.operators.core.work import add_work
from gsf_gym.operators.core.workspace import Workspace

PARTNER_COUNT = 20  # a move between routes pairs a customer with one of this many neighbours


@jit_inline
def sample_customer(data: ProblemData, workspace: Workspace) -> int:
    add_work(workspace.counter, work.SAMPLE, 1)
    return 1 + sample_integer(workspace.rng, get_customer_count(data))


@jit_inline
def sample_neighbour(data: ProblemData, rng: Record, customer: int) -> int:
    """One of the customer's `PARTNER_COUNT` nearest; the customer itself if there is no other."""
    count = min(data.neighbours.shape[1] - 1, PARTNER_COUNT)
    return get_neighbour(data, customer, count - sample_integer(rng, count))


@jit_inline
def sample_small_route(data: ProblemData, rng: Record, solution: SolutionState) -> int:
    """The smaller of two random non-empty routes, of surplus vehicles if there are any."""
    totals, smaller, sample_count = solution.totals, 0, 0
    while sample_count < 2:
        route_index = 1 + sample_integer(rng, totals.slot_count)
        route = get_route(solution, route_index)
        size = route.size
        if size and (
            totals.surplus_count == 0 or is_surplus_type(data.variants, totals, route.vehicle_type)
        ):
            sample_count += 1
            if smaller == 0 or size < get_route(solution, smaller).size:
                smaller = route_index
    return smaller


@jit_inline
def sample_infeasible_route(
    data: ProblemData, workspace: Workspace, solution: SolutionState
) -> int:
    """A random route that violates a constraint, or 0."""
    slot_count = solution.totals.slot_count
    route_index = sample_integer(workspace.rng, slot_count)
    add_work(workspace.counter, work.SCAN, slot_count)
    for _ in range(slot_count):
        route_index = route_index + 1 if route_index < slot_count else 1
        route = get_route(solution, route_index)
        if route.time_warp > 0 or compute_route_excess(data, route) > 0:
            return route_index
    return 0
