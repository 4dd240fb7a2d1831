"""An offspring under construction: a tour that may lack some customers."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gsf_gym.operators.core.aggregates import pass_as_aggregate
from gsf_gym.operators.core.conversion import Tour
from gsf_gym.operators.core.jit import Record, create_record, jit_inline
from gsf_gym.operators.core.problem_data import ProblemData
from gsf_gym.operators.core.sampling import sample_customer
from gsf_gym.operators.core.solution_state import SolutionState, get_route, get_visit
from gsf_gym.operators.core.workspace import Workspace

MAX_SEED_ATTEMPTS = 50

OFFSPRING_STATUS = np.dtype(
    [(name, np.int64) for name in ("length", "route_count", "changed_count")]
)


@pass_as_aggregate
class Offspring(NamedTuple):
    tour: Tour
    types: Tour  # per route of the tour
    links: NDArray[np.int64]  # per customer: the predecessor and the successor, for edge assembly
    is_listed: NDArray[np.bool_]  # per customer: whether the tour has it
    route_scores: NDArray[np.int64]  # scratch space, per route of the first parent
    changed: NDArray[np.int64]  # customers at which it differs from the first parent; may repeat
    status: Record


def create_offspring(data: ProblemData) -> Offspring:
    node_count = len(data.nodes)
    return Offspring(
        tour=np.zeros(2 * node_count, np.int64),
        types=np.zeros(node_count, np.int64),
        links=np.zeros((node_count, 2), np.int64),
        is_listed=np.zeros(node_count, np.bool_),
        route_scores=np.zeros(node_count + 1, np.int64),
        changed=np.zeros(node_count, np.int64),
        status=create_record(OFFSPRING_STATUS),
    )


@jit_inline
def clear_offspring(offspring: Offspring) -> None:
    offspring.status.length = offspring.status.route_count = offspring.status.changed_count = 0
    for customer in range(len(offspring.is_listed)):
        offspring.is_listed[customer] = False


@jit_inline
def append_to_tour(offspring: Offspring, customer: int) -> None:
    offspring.tour[offspring.status.length], offspring.is_listed[customer] = customer, True
    offspring.status.length += 1


@jit_inline
def end_route(offspring: Offspring, type_index: int) -> None:
    """Terminate the tour's last route, unless it is empty."""
    status = offspring.status
    if status.length and offspring.tour[status.length - 1]:
        offspring.tour[status.length], offspring.types[status.route_count] = 0, type_index
        status.length, status.route_count = status.length + 1, status.route_count + 1


@jit_inline
def mark_changed(offspring: Offspring, node: int) -> None:
    if node and offspring.status.changed_count < len(offspring.changed):
        offspring.changed[offspring.status.changed_count] = node
        offspring.status.changed_count += 1


@jit_inline
def differs_at(
    data: ProblemData, first: SolutionState, second: SolutionState, customer: int
) -> bool:
    one, other = get_visit(first, customer), get_visit(second, customer)
    if one.route == 0 or other.route == 0:
        return bool(other.route)
    is_reversed = data.params.is_reversible and one.next == other.prev and one.prev == other.next
    is_same = is_reversed or (one.next == other.next and one.prev == other.prev)
    one_type, other_type = (
        get_route(first, one.route).vehicle_type,
        get_route(second, other.route).vehicle_type,
    )
    return not is_same or one_type != other_type


@jit_inline
def sample_differing_customer(
    data: ProblemData, workspace: Workspace, first: SolutionState, second: SolutionState
) -> int:
    """A customer that `second` serves in another way than `first`, or 0 if none is found."""
    for _ in range(MAX_SEED_ATTEMPTS):
        customer = sample_customer(data, workspace)
        if differs_at(data, first, second, customer):
            return customer
    return 0
