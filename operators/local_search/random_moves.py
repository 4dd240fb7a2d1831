"""The six local operators of Table VII in Yi et al. Each samples two segments to exchange."""

from gsf_gym.operators.core import work
from gsf_gym.operators.core.jit import Record, jit_inline, jit_kernel
from gsf_gym.operators.core.problem_data import ProblemData
from gsf_gym.operators.core.rng import sample_integer
from gsf_gym.operators.core.sampling import sample_customer, sample_neighbour
from gsf_gym.operators.core.segments import (
    Move,
    Segment,
    get_segment_after,
    get_segment_from,
    get_segment_near,
    get_tails,
    order_segments,
)
from gsf_gym.operators.core.solution_state import (
    SolutionState,
    are_on_two_routes,
    find_node_at,
    get_route,
    get_route_index,
    get_visit,
    is_unserved,
)
from gsf_gym.operators.core.work import add_work
from gsf_gym.operators.core.workspace import Workspace
from gsf_gym.operators.local_search.exchange import is_exchange_feasible

CHG_IN, CHG_BW, INS_IN, INS_BW, RUIN_RECREATE, TWO_OPT, TWO_OPT_STAR = range(7)
OPERATORS = ("chg_in", "chg_bw", "ins_in", "ins_bw", "ruin_recreate", "two_opt", "two_opt_star")

MAX_SEGMENT_LENGTH = 3
MAX_ATTEMPTS = 10
MAX_POSITION_OFFSET = 50  # of a move within a route


@jit_inline
def get_inter_route_attempts(solution: SolutionState) -> int:
    return MAX_ATTEMPTS if solution.totals.vehicle_count > 1 else 1


@jit_inline
def _sample_length(rng: Record) -> int:
    return 1 + sample_integer(rng, MAX_SEGMENT_LENGTH)


@jit_inline
def sample_intra_route_move(
    workspace: Workspace, solution: SolutionState, customer: int, length: int, other_length: int
) -> Move:
    """`length` customers from `customer` on, and `other_length` at a random position."""
    route_index, start = get_route_index(solution, customer), get_visit(solution, customer).position
    last_position = get_route(solution, route_index).size - min(other_length, 1)
    lowest = max(start - MAX_POSITION_OFFSET, 0)
    highest = min(start + MAX_POSITION_OFFSET, last_position)
    position = lowest + sample_integer(workspace.rng, highest - lowest + 1)
    add_work(workspace.counter, work.SCAN, workspace.counter.link_cost * abs(position - start))
    before = find_node_at(solution, customer, position)
    is_valid, first, second = order_segments(
        solution,
        get_segment_from(solution, customer, length),
        get_segment_after(solution, route_index, before, other_length),
    )
    return is_valid and (other_length > 0 or first.last != second.before), first, second


@jit_inline
def sample_inter_route_move(
    rng: Record, solution: SolutionState, operator: int, customer: int, neighbour: int
) -> Move:
    """A move of chg_bw, ins_bw or two_opt_star that brings `customer` to `neighbour`."""
    side = sample_integer(rng, 2)
    if operator == TWO_OPT_STAR:
        tail, head = (customer, neighbour) if side else (neighbour, customer)
        first, second = get_tails(solution, tail, head)
    else:
        first = get_segment_from(solution, customer, _sample_length(rng))
        other_length = _sample_length(rng) if operator == CHG_BW else 0
        second = get_segment_near(solution, neighbour, other_length, side)
    return first.route != second.route and (operator != CHG_BW or second.size > 0), first, second


@jit_kernel
def sample_feasible_move(
    data: ProblemData, workspace: Workspace, solution: SolutionState, operator: int
) -> Move:
    """A random feasible move of one of the six operators; an invalid one if all attempts fail."""
    first = second = Segment(0, 0, 0, 0, 0, 0)
    rng, is_intra_route = workspace.rng, operator in (CHG_IN, INS_IN, TWO_OPT)
    for _ in range(1 if is_intra_route else get_inter_route_attempts(solution)):
        customer = sample_customer(data, workspace)
        if is_unserved(data, solution, customer):
            continue
        if is_intra_route:
            length = other_length = 1
            if operator != TWO_OPT:
                length = _sample_length(rng)
                other_length = _sample_length(rng) if operator == CHG_IN else 0
            move = sample_intra_route_move(workspace, solution, customer, length, other_length)
        else:
            neighbour = sample_neighbour(data, rng, customer)
            if not are_on_two_routes(data, solution, customer, neighbour):
                continue
            move = sample_inter_route_move(rng, solution, operator, customer, neighbour)
        is_valid, first, second = move
        if is_valid and is_exchange_feasible(data, workspace.counter, solution, first, second):
            return True, first, second
    return False, first, second
