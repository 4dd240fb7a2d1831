"""Edge assembly, EAX (Nagata, Bräysy and Dullaert 2010).

The offspring starts as the first parent, A. An AB-cycle alternately removes an arc that only A has
and adds one that only B has. Each customer has two ports, for its predecessor and its successor;
if routes are reversible, an arc may use either.
"""

import numpy as np
from numpy.typing import NDArray

from gsf_gym.operators.core import work
from gsf_gym.operators.core.jit import Record, jit_inline, jit_kernel
from gsf_gym.operators.core.problem_data import ProblemData, get_customer_count, get_neighbour
from gsf_gym.operators.core.rng import sample_integer, sample_uniform
from gsf_gym.operators.core.solution_state import (
    SolutionState,
    get_route,
    get_route_index,
    get_visit,
)
from gsf_gym.operators.core.work import add_work
from gsf_gym.operators.core.workspace import Workspace
from gsf_gym.operators.crossover.offspring import Offspring, append_to_tour, end_route, mark_changed

OPEN = -1  # a port whose arc was removed
MAX_CYCLES = 6
MORE_CYCLES_PROBABILITY = 0.3


@jit_inline
def _get_link(solution: SolutionState, customer: int, port: int) -> int:
    visit = get_visit(solution, customer)
    return int(np.int64(visit.next if port else visit.prev))


@jit_inline
def _is_foreign(
    data: ProblemData, second: SolutionState, links: NDArray[np.int64], customer: int, port: int
) -> bool:
    """Whether B lacks the offspring's arc at this port."""
    own, same, opposite = (
        links[customer, port],
        _get_link(second, customer, port),
        _get_link(second, customer, 1 - port),
    )
    if not data.params.is_reversible:
        return bool(own != same)
    return bool(
        (own != same and own != opposite) or (own == links[customer, 1 - port] and same != opposite)
    )


@jit_inline
def _remove_arc(
    offspring: Offspring, customer: int, port: int, is_reversible: bool
) -> tuple[int, int]:
    """Open both ports of an arc. Returns the node at its other end, and that node's port."""
    links = offspring.links
    other = links[customer, port]
    other_port = int(links[other, 0] != customer) if is_reversible else 1 - port
    links[customer, port] = links[other, other_port] = OPEN
    mark_changed(offspring, customer)
    mark_changed(offspring, other)
    return other, other_port


@jit_kernel
def _follow_cycle(
    data: ProblemData,
    rng: Record,
    second: SolutionState,
    offspring: Offspring,
    customer: int,
    port: int,
) -> int:
    """Alternate from an open port until the cycle closes or reaches the depot.

    Returns the change in the number of arcs at the depot.
    """
    links, is_reversible = offspring.links, data.params.is_reversible
    while customer:
        side = port
        if is_reversible:
            side = sample_integer(rng, 2)
            side ^= _get_link(second, customer, side) == links[customer, 1 - port]
        head = links[customer, port] = _get_link(second, customer, side)
        if head == 0:
            return 1
        head_port = 1 - port
        if is_reversible:
            head_port = sample_integer(rng, 2)
            head_port ^= links[head, 1 - head_port] == OPEN or not _is_foreign(
                data, second, links, head, head_port
            )
        if links[head, head_port] == OPEN:
            links[head, head_port] = customer
            return 0
        tail = customer
        customer, port = _remove_arc(offspring, head, head_port, is_reversible)
        links[head, head_port] = tail
    return -1


@jit_kernel
def assemble_edges(
    data: ProblemData,
    workspace: Workspace,
    first: SolutionState,
    second: SolutionState,
    seed_customer: int,
    offspring: Offspring,
) -> None:
    """Apply AB-cycles near `seed_customer`. Both parents must serve all customers.

    More cycles follow while the number of routes has changed. Subtours are left out of the tour.
    """
    links, rng, customer_count = offspring.links, workspace.rng, get_customer_count(data)
    for customer in range(1, customer_count + 1):
        links[customer, 0], links[customer, 1] = (
            _get_link(first, customer, 0),
            _get_link(first, customer, 1),
        )
    cycle_count = depot_arc_delta = 0
    for rank in range(data.neighbours.shape[1]):
        start, port = get_neighbour(data, seed_customer, rank), sample_integer(rng, 2)
        port ^= not _is_foreign(data, second, links, start, port)
        if not _is_foreign(data, second, links, start, port):
            continue
        other, other_port = _remove_arc(offspring, start, port, data.params.is_reversible)
        depot_arc_delta += _follow_cycle(data, rng, second, offspring, other, other_port)
        for port in range(2):
            if links[start, port] == OPEN:
                depot_arc_delta += _follow_cycle(data, rng, second, offspring, start, port)
        cycle_count += 1
        if cycle_count == MAX_CYCLES or (
            depot_arc_delta == 0 and sample_uniform(rng) >= MORE_CYCLES_PROBABILITY
        ):
            break
    for port in range(2):  # a route is reversed only if no end of it starts a route
        for customer in range(1, customer_count + 1):
            if links[customer, port] == 0 and not offspring.is_listed[customer]:
                previous, node = 0, customer
                while node:
                    append_to_tour(offspring, node)
                    previous, node = node, links[node, 0] + links[node, 1] - previous
                end_route(
                    offspring, get_route(first, get_route_index(first, customer)).vehicle_type
                )
    add_work(workspace.counter, work.COPY, 2 * customer_count + 4 * offspring.status.changed_count)
