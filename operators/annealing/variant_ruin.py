"""What a ruin adds for variants: unserved customers, whole routes, and changes of vehicle."""

import numpy as np

from gsf_gym.operators.annealing.state import (
    AnnealingControls,
    AnnealingState,
    get_max_vehicles,
    get_weights,
)
from gsf_gym.operators.core import work
from gsf_gym.operators.core.cost import INFINITE_COST, CostWeights
from gsf_gym.operators.core.editing import (
    insert_customer,
    open_route,
    remove_customer,
    remove_segment,
    set_vehicle_type,
)
from gsf_gym.operators.core.jit import jit_inline, jit_kernel
from gsf_gym.operators.core.problem_data import ProblemData, get_neighbour
from gsf_gym.operators.core.rng import sample_integer, sample_uniform
from gsf_gym.operators.core.solution_state import (
    SolutionState,
    get_predecessor,
    get_route,
    get_route_index,
)
from gsf_gym.operators.core.variant_data import NO_TYPE, VariantData
from gsf_gym.operators.core.vehicles import (
    compute_excess_load,
    get_vehicle_of_type,
    has_spare_vehicle,
    is_surplus_type,
)
from gsf_gym.operators.core.work import add_work
from gsf_gym.operators.core.workspace import Workspace
from gsf_gym.operators.repair.vehicle_selection import find_new_vehicle, select_best_vehicles

OFFER_NEIGHBOUR_COUNT, OFFER_PROBABILITY = 35, 0.85
MAX_OFFERED, MAX_OFFERED_TO_NEW_ROUTE = 10, 30
REMOVED_ROUTE_SIZE = 10  # a longer route is removed in proportion less often
SURPLUS_REMOVAL_RATE = 0.5
SPLIT_PROBABILITY = 0.04
# Cumulative probabilities: the best types for all ruined routes, a swap, and a random type.
BEST_TYPES, SWAPPED_TYPES, RANDOM_TYPE = 0.48, 0.53, 0.58
FAR_SWAP_PROBABILITY = 0.3  # that the partner is any route, and not a ruined one
RANDOM_NEW_TYPE_PROBABILITY = 0.3


@jit_inline
def _offer_unserved(
    data: ProblemData,
    workspace: Workspace,
    snapshot: SolutionState,
    seed_customer: int,
    count: int,
    max_offered: int,
) -> int:
    """Append some of the nearest customers that were unserved before the ruin."""
    max_count, rank = count + max_offered, 0
    while count < max_count and rank < min(data.neighbours.shape[1], OFFER_NEIGHBOUR_COUNT):
        customer = get_neighbour(data, seed_customer, rank)
        if rank and customer == seed_customer:  # the end of a subproblem's list
            break
        is_offered = rank == 0 or sample_uniform(workspace.rng) < OFFER_PROBABILITY
        if is_offered and get_route_index(snapshot, customer) == 0:
            workspace.removed[count].customer = customer
            count += 1
        rank += 1
    add_work(workspace.counter, work.SCAN, 8 * rank)
    return count


@jit_inline
def _change_vehicles(
    variants: VariantData,
    data: ProblemData,
    workspace: Workspace,
    solution: SolutionState,
    weights: CostWeights,
) -> None:
    """Give the ruined routes their best types; or swap two types; or give one a random type."""
    rng, counter, totals = workspace.rng, workspace.counter, solution.totals
    choice = sample_uniform(rng)
    if choice < BEST_TYPES:
        select_best_vehicles(variants, data, workspace, solution, weights)
    elif choice < SWAPPED_TYPES:
        first = solution.edited_routes[sample_integer(rng, totals.edit_count)]
        second = solution.edited_routes[sample_integer(rng, totals.edit_count)]
        if sample_uniform(rng) < FAR_SWAP_PROBABILITY:
            second = 1 + sample_integer(rng, totals.slot_count)
        first_type = get_route(solution, first).vehicle_type
        second_type = get_route(solution, second).vehicle_type
        if first_type != second_type and get_route(solution, second).size:
            set_vehicle_type(variants, data, counter, solution, first, int(np.int64(second_type)))
            set_vehicle_type(variants, data, counter, solution, second, int(np.int64(first_type)))
    elif choice < RANDOM_TYPE:
        type_index = sample_integer(rng, len(variants.vehicle_types))
        if has_spare_vehicle(variants, totals, type_index):
            set_vehicle_type(
                variants, data, counter, solution, solution.edited_routes[0], type_index
            )


@jit_kernel
def _split_route(
    variants: VariantData,
    data: ProblemData,
    workspace: Workspace,
    solution: SolutionState,
    count: int,
) -> None:
    """Fill a vehicle of a random type from the start or the end of the first ruined route."""
    rng, counter, route_index = workspace.rng, workspace.counter, solution.edited_routes[0]
    vehicle = get_vehicle_of_type(variants, sample_integer(rng, len(variants.vehicle_types)))
    route, takes_end = get_route(solution, route_index), sample_uniform(rng) < 0.5
    if not has_spare_vehicle(variants, solution.totals, vehicle.type_index):
        return
    new_index = 0
    while route.size > 1:
        customer = int(np.int64(route.last if takes_end else route.first))
        if compute_excess_load(data, vehicle, get_route(solution, new_index), customer):
            return
        remove_customer(data, workspace, solution, customer, count)
        if new_index:
            before = 0 if takes_end else get_predecessor(solution, new_index, 0)
            insert_customer(data, counter, solution, new_index, before, customer)
        else:
            new_index = open_route(data, counter, solution, vehicle.type_index, customer)


@jit_inline
def _open_route_early(
    variants: VariantData,
    data: ProblemData,
    workspace: Workspace,
    annealing: AnnealingState,
    count: int,
) -> int:
    """Serve a random removed customer by a spare vehicle, at any cost. Returns the new count."""
    solution, rng, removed = annealing.current, workspace.rng, workspace.removed
    index, weights = sample_integer(rng, count), get_weights(annealing.status)
    customer, random_type = (
        removed[index].customer,
        sample_integer(rng, len(variants.vehicle_types)),
    )
    _, type_index = find_new_vehicle(
        variants, data, solution, weights, customer, INFINITE_COST, False
    )
    is_random = sample_uniform(rng) < RANDOM_NEW_TYPE_PROBABILITY
    if is_random and has_spare_vehicle(variants, solution.totals, random_type):
        type_index = random_type
    if type_index == NO_TYPE:
        return count
    open_route(data, workspace.counter, solution, type_index, customer)
    removed[index].customer = removed[count - 1].customer
    return count - 1


@jit_kernel
def extend_ruin(
    variants: VariantData | None,
    data: ProblemData,
    workspace: Workspace,
    annealing: AnnealingState,
    controls: AnnealingControls,
    seed_customer: int,
    count: int,
) -> int:
    """Continue a ruin around `seed_customer` that removed `count`. Returns the new count.

    Greedy insertion never opens, closes or splits a route whose cost needs many customers to pay
    off, so some ruins do.
    """
    if variants is None:
        return count
    solution, rng, max_vehicles = annealing.current, workspace.rng, get_max_vehicles(annealing)
    totals, weights = solution.totals, get_weights(annealing.status)
    if totals.edit_count:
        route_index = solution.edited_routes[0]
        route = get_route(solution, route_index)
        rate = (
            controls.route_removal_rate * REMOVED_ROUTE_SIZE / max(route.size, REMOVED_ROUTE_SIZE)
        )
        if is_surplus_type(variants, totals, route.vehicle_type):
            rate = SURPLUS_REMOVAL_RATE
        if route.size and sample_uniform(rng) < rate:
            count = remove_segment(data, workspace, solution, route_index, 0, route.size, count)
    if totals.edit_count and len(variants.vehicle_types) > 1:
        if totals.vehicle_count < max_vehicles and sample_uniform(rng) < SPLIT_PROBABILITY:
            _split_route(variants, data, workspace, solution, count)
            select_best_vehicles(variants, data, workspace, solution, weights)
        else:
            _change_vehicles(variants, data, workspace, solution, weights)
    opens_route = totals.edit_count == 0 or sample_uniform(rng) < controls.route_opening_rate
    opens_route &= totals.vehicle_count < max_vehicles
    if totals.has_optional_customers:
        max_offered = 1 + sample_integer(
            rng, MAX_OFFERED_TO_NEW_ROUTE if opens_route else MAX_OFFERED
        )
        count = _offer_unserved(
            data, workspace, annealing.snapshot, seed_customer, count, max_offered
        )
    if opens_route and count:
        count = _open_route_early(variants, data, workspace, annealing, count)
    return count
