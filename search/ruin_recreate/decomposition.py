"""Annealing on disjoint groups of neighbouring routes, which fit the cache and suit threads.

Each round draws new groups and anneals all of them at one temperature, so no boundary persists.
"""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from gsf_gym.operators.annealing.penalties import PenaltyScales
from gsf_gym.operators.annealing.state import (
    ITERATION_COUNTERS,
    AnnealingState,
    create_annealing_state,
    start_annealing,
    update_best_feasible,
)
from gsf_gym.operators.core import work
from gsf_gym.operators.core.conversion import Tour, extract_tour, extract_vehicle_types, load_tour
from gsf_gym.operators.core.cost import INFINITE_COST
from gsf_gym.operators.core.jit import Record, Records, make_entry, restore_records
from gsf_gym.operators.core.problem_data import ProblemData, get_customer_count
from gsf_gym.operators.core.solution_state import SolutionState, copy_solution
from gsf_gym.operators.core.subproblem import create_subproblem
from gsf_gym.operators.core.work import add_parallel_work
from gsf_gym.operators.core.workspace import Workspace, create_workspace
from gsf_gym.problem.instance import Instance
from gsf_gym.search.cooling import CoolingStage, run_annealing

GROUP_SIZE, MIN_GROUP_ROUTES = 1000, 8
MIN_PARALLEL_GROUP_SIZE, MIN_PARALLEL_GROUP_ROUTES = 300, 3  # where only threads call for groups
PIVOT_CANDIDATE_COUNT = 3
SETUP_SCANS_PER_CUSTOMER = 1500  # the work of splitting and merging
WEIGHT_NAMES = ("excess_load_weight", "time_warp_weight")


class Group(NamedTuple):
    tour: Tour  # its routes, in the numbers of the whole problem
    unserved: Tour
    types: Tour
    penalty_factors: Records
    spare_count: int  # the routes that it may open
    spare_type_counts: Tour
    seed: int


class GroupResult(NamedTuple):
    current: tuple[Tour, Tour]  # the tour, and its vehicle types
    best_feasible: tuple[Tour, Tour] | None
    penalty_factors: Records
    status: Record
    counter: Record


def count_groups(customer_count: int, vehicle_count: int, job_count: int) -> int:
    """A multiple of `job_count` if the instance is large enough; 1 for no decomposition."""
    count = min(round(customer_count / GROUP_SIZE), vehicle_count // MIN_GROUP_ROUTES)
    max_count = min(
        customer_count // MIN_PARALLEL_GROUP_SIZE, vehicle_count // MIN_PARALLEL_GROUP_ROUTES
    )
    return max(min(max(count // job_count, 1) * job_count, max_count), 1)


def _bisect_items(
    instance: Instance, generator: np.random.Generator, nodes: Tour, sizes: Tour, group_count: int
) -> list[Tour]:
    """Split items, each located at a node, into groups of about equal size.

    Each cut separates the items by which of two pivots is nearer, so it needs no coordinates.
    """
    if group_count == 1 or len(nodes) == 1:
        return [np.arange(len(nodes))]
    pivots = generator.choice(nodes, 1 + PIVOT_CANDIDATE_COUNT)
    other = pivots[instance.get_distances(pivots[0], pivots).argmax()]
    distances = np.nan_to_num(instance.get_distances([[pivots[0]], [other]], nodes), posinf=0.0)
    order, first_count = np.argsort(distances[0] - distances[1], kind="stable"), group_count // 2
    midpoints = np.cumsum(sizes[order]) - sizes[order] / 2
    cut = np.clip(
        np.searchsorted(midpoints, sizes.sum() * first_count / group_count), 1, len(nodes) - 1
    )
    return [
        part[indices]
        for part, count in ((order[:cut], first_count), (order[cut:], group_count - first_count))
        for indices in _bisect_items(instance, generator, nodes[part], sizes[part], count)
    ]


def _get_used_factors(workspace: Workspace, solution: SolutionState) -> Records:
    return workspace.penalty_factors[solution.routes["size"] > 0]


def _split_solution(
    instance: Instance,
    data: ProblemData,
    workspace: Workspace,
    generator: np.random.Generator,
    annealing: AnnealingState,
    group_count: int,
) -> list[Group]:
    solution, totals = annealing.current, annealing.current.totals
    tour, types = extract_tour(solution), extract_vehicle_types(solution)
    factors, ends = _get_used_factors(workspace, solution), np.flatnonzero(tour == 0)
    sizes = np.diff(ends, prepend=-1)
    unserved = 1 + np.flatnonzero(solution.visits["route"][1 : len(data.neighbours)] == 0)
    # The items are the routes, each at its middle customer, and then the unserved customers.
    nodes = np.concatenate([tour[ends - sizes // 2], unserved]) + (instance.depot_count - 1)
    item_sizes = np.concatenate([sizes, np.ones_like(unserved)])
    parts = _bisect_items(instance, generator, nodes, item_sizes, group_count)
    labels = np.empty(len(nodes), np.int64)
    for label, part in zip(generator.permutation(len(parts)), parts, strict=True):
        labels[part] = label
    route_labels, tour_labels = labels[: len(ends)], np.repeat(labels[: len(ends)], sizes)
    max_vehicles = max(
        annealing.status["fleet_size"], annealing.best_feasible.totals["vehicle_count"]
    )
    spare_counts = instance.fleet.counts - np.bincount(types, minlength=len(instance.fleet.counts))
    return [
        Group(
            tour[tour_labels == label],
            unserved[labels[len(ends) :] == label],
            types[route_labels == label],
            factors[route_labels == label],
            int(max_vehicles - totals["vehicle_count"] + label) // len(parts),
            (spare_counts + label) // len(parts),
            int(generator.integers(2**63)),
        )
        for label in range(len(parts))
    ]


def _anneal_group(
    data: ProblemData, status: Record, cooling: CoolingStage, seconds: float, group: Group
) -> GroupResult:
    """`seconds` is the nominal time for all groups together."""
    is_customer = group.tour > 0
    customers = np.concatenate([group.tour[is_customer], group.unserved])
    type_counts = group.spare_type_counts + np.bincount(
        group.types, minlength=len(group.spare_type_counts)
    )
    subproblem = create_subproblem(data, customers, type_counts)
    workspace = create_workspace(subproblem, np.random.default_rng(group.seed))
    annealing = create_annealing_state(subproblem, PenaltyScales(0.0, 0.0, 0.0))
    annealing = annealing._replace(status=restore_records(status))
    load_tour(
        subproblem,
        workspace,
        annealing.current,
        np.where(is_customer, np.cumsum(is_customer), 0),
        group.types,
    )
    start_annealing(workspace, annealing, annealing.current, status["penalty_multiplier"])
    workspace.penalty_factors[1 : len(group.types) + 1] = group.penalty_factors
    workspace.counter["counts"][work.SCAN] += SETUP_SCANS_PER_CUSTOMER * len(customers)
    annealing.status["fleet_size"] = len(group.types) + group.spare_count
    for name in WEIGHT_NAMES:
        annealing.status[name] = status[name]
    fraction = len(customers) / get_customer_count(data)
    cooling = cooling._replace(seconds=cooling.seconds * fraction)
    run_annealing(subproblem, workspace, annealing, cooling, seconds * fraction)

    def extract_routes(solution: SolutionState) -> tuple[Tour, Tour]:
        return np.append(0, customers)[extract_tour(solution)], extract_vehicle_types(solution)

    has_feasible = annealing.best_feasible.totals["cost"] < INFINITE_COST
    return GroupResult(
        extract_routes(annealing.current),
        extract_routes(annealing.best_feasible) if has_feasible else None,
        _get_used_factors(workspace, annealing.current),
        annealing.status,
        workspace.counter,
    )


def anneal_groups(
    instance: Instance,
    data: ProblemData,
    workspace: Workspace,
    generator: np.random.Generator,
    annealing: AnnealingState,
    cooling: CoolingStage,
    seconds: float,
    group_count: int,
    job_count: int,
) -> bool:
    """Run a round of `seconds` on each of `job_count` threads. True if it became feasible.

    The result does not depend on the threads' timing.
    """
    groups = _split_solution(instance, data, workspace, generator, annealing, group_count)
    status, counter = annealing.status, workspace.counter
    anneal_group = partial(_anneal_group, data, status, cooling, seconds * job_count)
    with ThreadPoolExecutor(job_count) as executor:
        results = list((executor.map if job_count > 1 else map)(anneal_group, groups))

    def load_parts(solution: SolutionState, parts: Sequence[Any]) -> None:
        load_tour(data, workspace, solution, *map(np.concatenate, zip(*parts, strict=True)))

    best_parts = [result.best_feasible for result in results]
    has_feasible = all(part is not None for part in best_parts)
    if has_feasible:
        load_parts(annealing.current, best_parts)
        make_entry(update_best_feasible)(counter, annealing)
    load_parts(annealing.current, [result.current for result in results])
    make_entry(copy_solution)(counter, annealing.current, annealing.snapshot)
    factors = np.concatenate([result.penalty_factors for result in results])
    workspace.penalty_factors[1 : len(factors) + 1] = factors
    for name in WEIGHT_NAMES:
        status[name] = np.exp(np.mean([np.log(result.status[name]) for result in results]))
    for name in ITERATION_COUNTERS:
        status[name] += sum(result.status[name] - status[name] for result in results)
    add_parallel_work(counter, [result.counter for result in results], job_count)
    return has_feasible
