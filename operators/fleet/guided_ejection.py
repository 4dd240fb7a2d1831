"""Fleet minimization by guided ejection search (Nagata and Bräysy 2009)."""

from gsf_gym.operators.core import work
from gsf_gym.operators.core.cost import INFINITE_COST
from gsf_gym.operators.core.editing import finalize_edits, insert_customer, remove_customer
from gsf_gym.operators.core.jit import Record, jit_inline, jit_kernel
from gsf_gym.operators.core.problem_data import ProblemData, get_customer_count, get_neighbour
from gsf_gym.operators.core.rng import sample_integer, sample_uniform
from gsf_gym.operators.core.sampling import sample_neighbour
from gsf_gym.operators.core.solution_state import (
    SolutionState,
    get_route,
    get_route_index,
    get_successor,
    get_visit,
)
from gsf_gym.operators.core.summaries import (
    append_customer,
    clear_time_warp,
    compute_joined_time_warp,
    get_prefix_summary,
    store_prefix_summary,
)
from gsf_gym.operators.core.vehicles import (
    add_customer_load,
    compute_excess_load,
    copy_loads,
    get_vehicle,
)
from gsf_gym.operators.core.work import add_work
from gsf_gym.operators.core.workspace import Workspace
from gsf_gym.operators.fleet.ejection_pool import (
    MAX_EJECTED,
    EjectionPoolState,
    has_attempt_succeeded,
    push_unserved,
    start_attempt,
    try_feasible_insertion,
)
from gsf_gym.operators.fleet.squeeze import squeeze_customer
from gsf_gym.operators.local_search.exchange import (
    compute_cost_delta,
    empties_route,
    exchange_segments,
    is_exchange_feasible,
)
from gsf_gym.operators.local_search.neighbour_moves import MOVE_KIND_COUNT, get_neighbour_move

MAX_BRANCHES = 5000  # in one route
PERTURBATION_ATTEMPTS = 400  # after each ejection
MAX_PERTURBATION_COST = 5.0  # in mean arc lengths

TRY_INSERT, TRY_EJECT, TRY_KEEP = range(3)  # the phases of a frame
NOT_INSERTED = -1

Ejection = tuple[float, int, int, int]  # sum of failure counts, route, preceding node, count


@jit_kernel
def find_best_ejection(
    data: ProblemData,
    counter: Record,
    pool: EjectionPoolState,
    customer: int,
    route_index: int,
    max_count: int,
    best: Ejection,
) -> Ejection:
    """Depth-first search along a route: insert `customer` before a visit, eject it or keep it.

    Returns the best of `best` and all ejections of at most `max_count` customers. The customers of
    a new best are written above the top of `pool.unserved`.
    """
    solution, frames, limits = pool.partial, pool.frames, data.limits
    route = get_route(solution, route_index)
    vehicle = get_vehicle(data, route)
    has_capacity = compute_excess_load(data, vehicle, route, customer) == 0
    frame = frames[0]
    frame.tail, frame.head, frame.phase = 0, get_successor(solution, route_index, 0), TRY_INSERT
    frame.ejected, frame.count, frame.inserted_after, frame.failure_sum = 0, 0, NOT_INSERTED, 0.0
    start = get_prefix_summary(limits, get_visit(solution, vehicle.terminal))
    store_prefix_summary(limits, frame, start)
    copy_loads(data.variants, route, frame)
    add_customer_load(data, frame, customer, 1.0)
    level = branch_count = 0
    while level >= 0 and branch_count < MAX_BRANCHES:
        frame = frames[level]
        tail, head = frame.tail or vehicle.terminal, frame.head
        prefix = clear_time_warp(get_prefix_summary(limits, frame))
        branch_count += 1
        if frame.failure_sum >= best[0]:
            level -= 1
        elif frame.phase == TRY_INSERT:
            frame.phase = TRY_EJECT
            if frame.inserted_after == NOT_INSERTED:
                prefix = append_customer(data, prefix, tail, customer)
                departure = prefix.earliest_start + prefix.duration
                if prefix.time_warp > 0:
                    level -= frame.departure > data.nodes[customer].due
                elif head == 0 or departure <= data.nodes[head].due or frame.count < max_count:
                    level += 1
                    frames[level] = frames[level - 1]
                    child = frames[level]
                    child.tail, child.inserted_after = customer, frame.tail
                    store_prefix_summary(limits, child, prefix)
                    child.ejected, child.phase = 0, TRY_INSERT
            elif (
                compute_excess_load(data, vehicle, frame, 0) == 0
                and compute_joined_time_warp(data, solution, vehicle, prefix, tail, head) == 0
            ):
                count = 0
                for ancestor in range(1, level + 1):
                    if frames[ancestor].ejected:
                        pool.unserved[pool.status.unserved_count + count] = frames[ancestor].ejected
                        count += 1
                best = (frame.failure_sum, route_index, frame.inserted_after, count)
                level -= 1
            elif frame.count == max_count or frame.failure_sum + 1 >= best[0]:
                level -= 1
        elif head == 0:
            level -= 1
        elif frame.phase == TRY_EJECT:
            frame.phase = TRY_KEEP
            if frame.count < max_count and frame.failure_sum + pool.failure_counts[head] < best[0]:
                level += 1
                frames[level] = frames[level - 1]
                child = frames[level]
                child.head = get_successor(solution, route_index, head)
                child.ejected, child.count, child.phase = head, frame.count + 1, TRY_INSERT
                add_customer_load(data, child, head, -1.0)
                child.failure_sum += pool.failure_counts[head]
        else:
            prefix = append_customer(data, prefix, tail, head)
            store_prefix_summary(limits, frame, prefix)
            # An ejection before the insertion that saves no time is useful only for its load.
            saves_no_time = (
                frame.count
                and frame.inserted_after == NOT_INSERTED
                and frame.departure >= get_visit(solution, head).departure
            )
            if prefix.time_warp > 0 or (saves_no_time and has_capacity):
                level -= 1
            else:
                frame.tail, frame.head = head, get_successor(solution, route_index, head)
                frame.phase = TRY_INSERT
    add_work(counter, work.EJECTION, branch_count)
    return best


@jit_inline
def _insert_by_ejecting(
    data: ProblemData, workspace: Workspace, pool: EjectionPoolState, customer: int
) -> bool:
    """Insert `customer`, ejecting the customers with the least sum of failure counts."""
    solution, status, width = pool.partial, pool.status, data.neighbours.shape[1]
    best = (INFINITE_COST, 0, 0, 0)
    for max_count in (1, 2, MAX_EJECTED):  # the fast searches give a bound to the slow one
        if best[0] <= max_count and max_count <= 2:
            break
        status.search_count += 1
        offset = sample_integer(workspace.rng, width)
        for rank in range(width):
            neighbour = get_neighbour(data, customer, (rank + offset) % width)
            route_index = get_route_index(solution, neighbour)
            if route_index and pool.last_searched[route_index] != status.search_count:
                pool.last_searched[route_index] = status.search_count
                best = find_best_ejection(
                    data, workspace.counter, pool, customer, route_index, max_count, best
                )
    _, route_index, before, count = best
    if route_index:
        for index in range(count):
            remove_customer(
                data, workspace, solution, pool.unserved[status.unserved_count + index], 0
            )
        status.unserved_count += count
        insert_customer(data, workspace.counter, solution, route_index, before, customer)
        finalize_edits(data, workspace.counter, solution)
    return route_index != 0


@jit_kernel
def _perturb_around(
    data: ProblemData, workspace: Workspace, solution: SolutionState, centre: int
) -> None:
    """Apply random feasible moves near the customer `centre`."""
    rng, counter = workspace.rng, workspace.counter
    max_delta = MAX_PERTURBATION_COST * solution.totals.distance / get_customer_count(data)
    add_work(counter, work.SAMPLE, PERTURBATION_ATTEMPTS)
    for _ in range(PERTURBATION_ATTEMPTS):
        customer = get_neighbour(data, centre, sample_integer(rng, data.neighbours.shape[1]))
        neighbour, kind = (
            sample_neighbour(data, rng, customer),
            sample_integer(rng, MOVE_KIND_COUNT),
        )
        if get_route_index(solution, customer) == 0 or get_route_index(solution, neighbour) == 0:
            continue
        is_valid, first, second = get_neighbour_move(solution, customer, neighbour, kind)
        if (
            is_valid
            and is_exchange_feasible(data, counter, solution, first, second)
            and not empties_route(solution, first, second)
            and compute_cost_delta(data, counter, solution, first, second)
            <= max_delta * sample_uniform(rng)
        ):
            exchange_segments(data, counter, solution, first, second)


@jit_kernel
def step_guided_ejection(
    data: ProblemData, workspace: Workspace, pool: EjectionPoolState, solution: SolutionState
) -> bool:
    """One iteration of eliminating a route of `solution`. True once `pool.partial` is complete.

    The pool's top customer is inserted feasibly, or else by a squeeze, or else by an ejection.
    """
    start_attempt(data, workspace, pool, solution)
    status, unserved = pool.status, pool.unserved
    status.unserved_count -= 1
    customer = unserved[status.unserved_count]
    if try_feasible_insertion(data, workspace, pool, customer):
        finalize_edits(data, workspace.counter, pool.partial)
    elif not squeeze_customer(data, workspace, pool, customer):
        pool.failure_counts[customer] += 1
        if not _insert_by_ejecting(data, workspace, pool, customer):
            push_unserved(pool, customer)
            unserved[status.unserved_count - 1], unserved[0] = unserved[0], customer
        _perturb_around(data, workspace, pool.partial, customer)
    return has_attempt_succeeded(data, workspace.counter, pool)
