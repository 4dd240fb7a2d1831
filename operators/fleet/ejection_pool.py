"""An attempt to eliminate a route: a feasible partial solution, and its unserved customers."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from gsf_gym.operators.core.aggregates import pass_as_aggregate
from gsf_gym.operators.core.cost import INFINITE_COST, get_hard_weights
from gsf_gym.operators.core.editing import (
    finalize_edits,
    open_route,
    remove_segment,
)
from gsf_gym.operators.core.evaluation import update_solution_totals
from gsf_gym.operators.core.jit import Record, Records, create_record, jit_inline, jit_kernel
from gsf_gym.operators.core.problem_data import ProblemData
from gsf_gym.operators.core.sampling import sample_small_route
from gsf_gym.operators.core.solution_state import (
    EXTRA_LOAD_FIELDS,
    PREFIX_FIELDS,
    SolutionState,
    copy_solution,
    create_solution_state,
    get_route,
    is_feasible,
)
from gsf_gym.operators.core.variant_data import NO_TYPE
from gsf_gym.operators.core.workspace import Workspace
from gsf_gym.operators.repair.insertion import (
    InsertionWeights,
    apply_insertion,
    find_best_insertion,
)
from gsf_gym.operators.repair.vehicle_selection import find_new_vehicle

MAX_EJECTED = 5

POOL_STATUS = np.dtype(
    [
        ("unserved_count", np.int64),
        ("fleet_size", np.int64),  # the vehicles that the attempt may use
        ("min_unserved_count", np.int64),  # since the caller last reset it
        ("search_count", np.int64),  # ejection searches so far
        ("excess_load_weight", np.float64),  # for the squeeze
        ("time_warp_weight", np.float64),
        ("initial_time_warp_weight", np.float64),
    ]
)
# One level of the depth-first search for customers to eject.
# It has the fields of a visit for its prefix summary, and those of a route for its loads.
FRAME_FIELDS = [
    (name, np.int64) for name in ("tail", "head", "phase", "ejected", "count", "inserted_after")
] + [(name, np.float64) for name in ("departure", "time_warp_before", "load", "failure_sum")]


@pass_as_aggregate
class EjectionPoolState(NamedTuple):
    partial: SolutionState
    snapshot: SolutionState
    unserved: NDArray[np.int64]  # a stack
    failure_counts: NDArray[np.float64]  # per customer: how often it could not be inserted
    frames: Records
    last_searched: NDArray[np.int64]  # per route: the `search_count` at which it was last searched
    status: Record


def create_ejection_pool(data: ProblemData) -> EjectionPoolState:
    node_count, fields = len(data.nodes), list[Any](FRAME_FIELDS)
    fields += [] if data.variants is None else EXTRA_LOAD_FIELDS
    fields += [] if data.limits is None else [(name, np.float64) for name in PREFIX_FIELDS]
    return EjectionPoolState(
        partial=create_solution_state(data),
        snapshot=create_solution_state(data),
        unserved=np.zeros(node_count + MAX_EJECTED, np.int64),
        failure_counts=np.zeros(node_count),
        frames=np.zeros(MAX_EJECTED + 2, fields),
        last_searched=np.zeros(node_count + 1, np.int64),
        status=create_record(POOL_STATUS),
    )


@jit_inline
def is_attempt_active(status: Record, vehicle_count: int) -> bool:
    """Whether an attempt with fewer than `vehicle_count` vehicles is in progress."""
    return bool(status["unserved_count"] > 0 and status["fleet_size"] < vehicle_count)


@jit_inline
def push_unserved(pool: EjectionPoolState, customer: int) -> None:
    pool.unserved[pool.status.unserved_count] = customer
    pool.status.unserved_count += 1


@jit_kernel
def try_feasible_insertion(
    data: ProblemData, workspace: Workspace, pool: EjectionPoolState, customer: int
) -> bool:
    """Insert a customer at its best feasible position, or on a spare vehicle, if either exists."""
    solution, penalties = pool.partial, get_hard_weights(0.0)
    weights = InsertionWeights(1.0, 1.0, 0.0, penalties, 1.0, True, False)
    _, route_index, before = find_best_insertion(
        data, workspace, solution, weights, customer, INFINITE_COST, 0
    )
    if route_index:
        apply_insertion(data, workspace, solution, penalties, route_index, before, customer)
    elif solution.totals.vehicle_count < pool.status.fleet_size:
        _, type_index = find_new_vehicle(
            data.variants, data, solution, penalties, customer, INFINITE_COST, False
        )
        if type_index != NO_TYPE:
            route_index = open_route(data, workspace.counter, solution, type_index, customer)
    return route_index != 0


@jit_kernel
def start_attempt(
    data: ProblemData, workspace: Workspace, pool: EjectionPoolState, solution: SolutionState
) -> None:
    """Move a small route of `solution` to the pool, unless such an attempt is in progress."""
    partial, status = pool.partial, pool.status
    if is_attempt_active(status, solution.totals.vehicle_count):
        return
    copy_solution(workspace.counter, solution, partial)
    route_index = sample_small_route(data, workspace.rng, partial)
    status.unserved_count, status.fleet_size = 0, partial.totals.vehicle_count - 1
    size = get_route(partial, route_index).size
    for index in range(remove_segment(data, workspace, partial, route_index, 0, size, 0)):
        push_unserved(pool, workspace.removed[index].customer)
    finalize_edits(data, workspace.counter, partial)
    for customer in range(len(pool.failure_counts)):
        pool.failure_counts[customer] = 1
    copy_solution(workspace.counter, partial, pool.snapshot)
    status.min_unserved_count = status.unserved_count


@jit_inline
def has_attempt_succeeded(data: ProblemData, counter: Record, pool: EjectionPoolState) -> bool:
    """Whether `pool.partial` is now complete and feasible."""
    if pool.status.unserved_count:
        return False
    update_solution_totals(data, counter, pool.partial)
    return is_feasible(pool.partial)
