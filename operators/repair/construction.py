"""Initial solutions: h_r and h_p of Yi et al."""

import numpy as np

from gsf_gym.operators.core.conversion import clear_solution
from gsf_gym.operators.core.cost import INFINITE_COST, get_hard_weights
from gsf_gym.operators.core.evaluation import update_route, update_solution_totals
from gsf_gym.operators.core.jit import jit_kernel
from gsf_gym.operators.core.problem_data import ProblemData, get_customer_count
from gsf_gym.operators.core.rng import sample_integer
from gsf_gym.operators.core.solution_state import (
    SolutionState,
    get_predecessor,
    get_route,
    get_visit,
    link_nodes,
)
from gsf_gym.operators.core.summaries import (
    append_customer,
    clear_time_warp,
    compute_joined_time_warp,
    get_prefix_summary,
    store_prefix_summary,
)
from gsf_gym.operators.core.variant_data import NO_TYPE
from gsf_gym.operators.core.vehicles import (
    add_customer_load,
    compute_excess_load,
    count_vehicle,
    get_prize,
    get_vehicle,
)
from gsf_gym.operators.core.workspace import Workspace
from gsf_gym.operators.repair.reinsertion import complete_solution
from gsf_gym.operators.repair.vehicle_selection import find_new_vehicle

MAX_OPEN_ROUTES = 100  # first fit tries only the newest routes, so that it takes linear time


@jit_kernel
def shuffle_all_customers(data: ProblemData, workspace: Workspace, solution: SolutionState) -> None:
    """Clear `solution`, and put all customers in `workspace.removed` in random order.

    Required customers come first, so that optional ones take only the space that remains.
    """
    clear_solution(data, workspace.counter, solution)
    removed = workspace.removed
    for index in range(get_customer_count(data)):
        other = sample_integer(workspace.rng, index + 1)
        removed[index].customer = removed[other].customer
        removed[other].customer = index + 1
    required_count = 0
    for index in range(get_customer_count(data) if solution.totals.has_optional_customers else 0):
        customer = removed[index].customer
        if get_prize(data.variants, customer) == np.inf:
            removed[index].customer = removed[required_count].customer
            removed[required_count].customer = customer
            required_count += 1


@jit_kernel
def construct_first_fit(data: ProblemData, workspace: Workspace, solution: SolutionState) -> None:
    """h_r: append each customer, in random order, to the first route that can take it."""
    shuffle_all_customers(data, workspace, solution)
    totals, oldest_open = solution.totals, 1
    for index in range(get_customer_count(data)):
        customer = workspace.removed[index].customer
        for route_index in range(oldest_open, totals.slot_count + 2):
            route = get_route(solution, route_index)
            if route_index > totals.slot_count:
                _, route.vehicle_type = find_new_vehicle(
                    data.variants,
                    data,
                    solution,
                    get_hard_weights(0.0),
                    customer,
                    INFINITE_COST,
                    True,
                )
                if route.vehicle_type == NO_TYPE:
                    route.vehicle_type = 0
                    break
            vehicle, last = get_vehicle(data, route), get_predecessor(solution, route_index, 0)
            tail = last or vehicle.terminal
            prefix = clear_time_warp(get_prefix_summary(data.limits, get_visit(solution, tail)))
            prefix = append_customer(data, prefix, tail, customer)
            # One test for both constraints: separate branches would be mispredicted.
            if prefix.time_warp + compute_excess_load(data, vehicle, route, customer) > 0:
                continue
            if compute_joined_time_warp(data, solution, vehicle, prefix, customer, 0) == 0:
                link_nodes(data, solution, route_index, last, customer)
                link_nodes(data, solution, route_index, customer, 0)
                store_prefix_summary(data.limits, get_visit(solution, customer), prefix)
                add_customer_load(data, route, customer, 1.0)
                count_vehicle(data.variants, totals, route, int(last == 0))
                totals.slot_count = max(totals.slot_count, route_index)
                oldest_open = max(oldest_open, route_index - MAX_OPEN_ROUTES)
                break
    totals.slot_count = max(totals.slot_count, 1)
    for route_index in range(1, totals.slot_count + 1):
        update_route(data, workspace.counter, solution, route_index)
    update_solution_totals(data, workspace.counter, solution)


@jit_kernel
def construct_cheapest_insertion(
    data: ProblemData, workspace: Workspace, solution: SolutionState
) -> None:
    """h_p: insert each customer, in random order, where it adds the least distance."""
    shuffle_all_customers(data, workspace, solution)
    penalties = get_hard_weights(0.0)
    complete_solution(data, workspace, solution, penalties, INFINITE_COST, get_customer_count(data))
