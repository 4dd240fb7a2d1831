"""Selective route exchange, SREX (Nagata and Kobayashi 2010). It suits every variant."""

from gsf_gym.operators.core import work
from gsf_gym.operators.core.jit import jit_kernel
from gsf_gym.operators.core.problem_data import ProblemData, get_customer_count, get_neighbour
from gsf_gym.operators.core.rng import sample_integer
from gsf_gym.operators.core.solution_state import (
    SolutionState,
    get_route,
    get_route_index,
    get_successor,
)
from gsf_gym.operators.core.work import add_work
from gsf_gym.operators.core.workspace import Workspace
from gsf_gym.operators.crossover.offspring import Offspring, append_to_tour, end_route, mark_changed

MAX_EXCHANGED_ROUTES = 8
DROPPED = -1


@jit_kernel
def exchange_routes(
    data: ProblemData,
    workspace: Workspace,
    first: SolutionState,
    second: SolutionState,
    seed_customer: int,
    offspring: Offspring,
) -> None:
    """The routes of `second` near `seed_customer` replace the most similar ones of `first`."""
    slot_count, overlaps = first.totals.slot_count, offspring.route_scores
    for route_index in range(slot_count + 1):
        overlaps[route_index] = 0
    max_count = min(second.totals.vehicle_count // 2, MAX_EXCHANGED_ROUTES)
    route_count = 1 + sample_integer(workspace.rng, max_count)
    # The neighbours of every customer taken so far are candidates, so that long routes connect too.
    centre, centre_index = seed_customer, 0
    while offspring.status.route_count < route_count and centre_index <= offspring.status.length:
        for rank in range(data.neighbours.shape[1]):
            neighbour = get_neighbour(data, centre, rank)
            route_index = get_route_index(second, neighbour)
            if (
                route_index
                and not offspring.is_listed[neighbour]
                and offspring.status.route_count < route_count
            ):
                node = get_successor(second, route_index, 0)
                while node:
                    append_to_tour(offspring, node)
                    overlaps[get_route_index(first, node)] += 1
                    node = get_successor(second, route_index, node)
                end_route(offspring, get_route(second, route_index).vehicle_type)
        centre, centre_index = offspring.tour[centre_index] or centre, centre_index + 1
    for _ in range(min(offspring.status.route_count, slot_count)):
        best_index, best_fraction = 0, 0.0
        for route_index in range(1, slot_count + 1):
            fraction = overlaps[route_index] / max(get_route(first, route_index).size, 1)
            if fraction > best_fraction:
                best_index, best_fraction = route_index, fraction
        overlaps[best_index] = DROPPED
    for route_index in range(1, slot_count + 1):
        node = get_successor(first, route_index, 0) if overlaps[route_index] != DROPPED else 0
        while node:
            if offspring.is_listed[node]:
                mark_changed(offspring, node)
            else:
                append_to_tour(offspring, node)
            node = get_successor(first, route_index, node)
        end_route(offspring, get_route(first, route_index).vehicle_type)
    mark_changed(offspring, seed_customer)
    add_work(workspace.counter, work.COPY, get_customer_count(data) + route_count * slot_count)
