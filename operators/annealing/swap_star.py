"""SWAP* (Vidal 2022): two customers exchange routes, and each takes its best position there."""

from gsf_gym.operators.annealing.state import (
    AnnealingParams,
    AnnealingState,
    get_weights,
    is_worth_accepting,
    sample_close_neighbour,
    sample_seed_customer,
    sample_threshold,
    settle_edits,
)
from gsf_gym.operators.core import work
from gsf_gym.operators.core.editing import (
    compute_edit_cost,
    compute_removal_gain,
    insert_customer,
    remove_customer,
)
from gsf_gym.operators.core.jit import Record, jit_inline, jit_kernel
from gsf_gym.operators.core.problem_data import ProblemData, get_distance, get_neighbour
from gsf_gym.operators.core.solution_state import (
    SolutionState,
    are_on_two_routes,
    find_node_at,
    get_distance_to_next,
    get_predecessor,
    get_route,
    get_route_index,
    get_successor,
    get_visit,
)
from gsf_gym.operators.core.vehicles import compute_overload, get_vehicle
from gsf_gym.operators.core.work import add_work
from gsf_gym.operators.core.workspace import Workspace

POSITION_NEIGHBOUR_COUNT = 10
MAX_FIRST_DELTA = 3.0  # in temperatures above the threshold, for the first customer alone
MAX_PARTNER_COUNT = 24  # consecutive customers of the other route


@jit_inline
def _select_lower(best: tuple[float, int], cost: float, node: int) -> tuple[float, int]:
    return (cost, node) if cost < best[0] else best


@jit_inline
def _compute_detour(
    data: ProblemData, solution: SolutionState, route_index: int, before: int, customer: int
) -> float:
    """The distance that inserting `customer` after the node `before` adds."""
    terminal = get_vehicle(data, get_route(solution, route_index)).terminal
    after = get_successor(solution, route_index, before)
    detour = get_distance(data, before or terminal, customer)
    detour += get_distance(data, customer, after or terminal)
    return detour - get_distance_to_next(solution, route_index, before)


@jit_kernel
def _find_shortest_detour(
    data: ProblemData, counter: Record, solution: SolutionState, route_index: int, customer: int
) -> tuple[float, int]:
    """The detour and the preceding node, among positions next to a neighbour or the depot."""
    last = get_predecessor(solution, route_index, 0)
    best = _select_lower(
        (_compute_detour(data, solution, route_index, 0, customer), 0),
        _compute_detour(data, solution, route_index, last, customer),
        last,
    )
    for rank in range(1, min(data.neighbours.shape[1], POSITION_NEIGHBOUR_COUNT + 1)):
        node = get_neighbour(data, customer, rank)
        if get_route_index(solution, node) == route_index:
            for before in (get_predecessor(solution, route_index, node), node):
                detour = _compute_detour(data, solution, route_index, before, customer)
                best = _select_lower(best, detour, before)
    add_work(counter, work.POSITION, POSITION_NEIGHBOUR_COUNT)
    return best


@jit_inline
def _compute_overload_delta(
    data: ProblemData, workspace: Workspace, solution: SolutionState, route_index: int, added: float
) -> float:
    route = get_route(solution, route_index)
    vehicle, factor = get_vehicle(data, route), workspace.penalty_factors[route_index].excess_load
    delta = compute_overload(vehicle, route.load + added) - compute_overload(vehicle, route.load)
    return float(factor * delta)


@jit_kernel
def anneal_swap_star(
    data: ProblemData, workspace: Workspace, annealing: AnnealingState, params: AnnealingParams
) -> None:
    """Move a customer to a neighbour's route, in exchange for the best customer of that route.

    The partner is selected by distance and load. The result is accepted on its true cost.
    """
    solution, counter, weights = annealing.current, workspace.counter, get_weights(annealing.status)
    customer = sample_seed_customer(data, workspace, annealing)
    neighbour = sample_close_neighbour(data, workspace.rng, customer)
    if not are_on_two_routes(data, solution, customer, neighbour):
        return
    own, other = get_route_index(solution, customer), get_route_index(solution, neighbour)
    threshold = sample_threshold(workspace.rng, params.temperature)
    delta = _find_shortest_detour(data, counter, solution, other, customer)[0]
    delta -= compute_removal_gain(data, solution, customer)
    if delta > threshold + MAX_FIRST_DELTA * params.temperature:
        return
    position = get_visit(solution, neighbour).position - MAX_PARTNER_COUNT // 2
    node, best = find_node_at(solution, neighbour, max(position, 1)), (threshold, 0)
    for _ in range(MAX_PARTNER_COUNT):
        moved = data.nodes[customer].demand - data.nodes[node].demand
        overload = _compute_overload_delta(data, workspace, solution, other, moved)
        overload += _compute_overload_delta(data, workspace, solution, own, -moved)
        cost = delta + weights.excess_load * overload - compute_removal_gain(data, solution, node)
        add_work(counter, work.POSITION, 2)
        if cost < best[0]:
            cost += _find_shortest_detour(data, counter, solution, own, node)[0]
            best = _select_lower(best, cost, node)
        node = get_successor(solution, other, node)
        if node == 0:
            break
    if best[1]:
        remove_customer(data, workspace, solution, customer, 0)
        remove_customer(data, workspace, solution, best[1], 1)
        for route_index, node in ((other, customer), (own, best[1])):
            before = _find_shortest_detour(data, counter, solution, route_index, node)[1]
            insert_customer(data, counter, solution, route_index, before, node)
        delta = compute_edit_cost(data, workspace, solution, annealing.snapshot, weights)
        settle_edits(data, workspace, annealing, is_worth_accepting(delta, threshold, params))
