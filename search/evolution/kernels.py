"""The loop of Figure 1 in Yi et al.: initialize, then select, evolve and replace."""

from typing import NamedTuple

import numpy as np

from gsf_gym.operators.core import work
from gsf_gym.operators.core.evaluation import update_solution_totals
from gsf_gym.operators.core.jit import Record, jit_entry, jit_inline, jit_kernel
from gsf_gym.operators.core.problem_data import ProblemData
from gsf_gym.operators.core.rng import sample_uniform
from gsf_gym.operators.core.solution_state import (
    SolutionState,
    copy_complete_solution,
    copy_solution,
    get_stored_solution,
    is_feasible,
)
from gsf_gym.operators.core.work import add_work, get_work_seconds
from gsf_gym.operators.core.workspace import Workspace
from gsf_gym.operators.fleet.absences import step_absences
from gsf_gym.operators.fleet.ejection_pool import EjectionPoolState
from gsf_gym.operators.local_search.exchange import compute_cost_delta, exchange_segments
from gsf_gym.operators.local_search.random_moves import RUIN_RECREATE, sample_feasible_move
from gsf_gym.operators.radial_ruin_recreate import apply_radial_ruin_recreate
from gsf_gym.operators.repair.construction import construct_cheapest_insertion, construct_first_fit
from gsf_gym.search.evolution.archives import (
    PERSONAL_ARCHIVE_SIZE,
    Archives,
    add_offspring,
    find_free_slot,
)
from gsf_gym.search.evolution.replacement import (
    H7,
    H8,
    OWN_PARENT,
    get_survival_threshold,
    is_duplicate,
    replace_population,
)
from gsf_gym.search.evolution.selection import select_parents


class Components(NamedTuple):
    """One algorithm within the framework."""

    operator: int
    selection: int
    replacement: int
    tournament_size: int
    allow_duplicates: bool
    minimize_waiting: bool
    max_stalled_count: int  # h_c: the generations without improvement that end the search
    route_ruin_probability: float  # that ruin_recreate first works on eliminating a route
    min_vehicle_count: int  # no route is eliminated below this


@jit_entry
def initialize_population(
    data: ProblemData,
    workspace: Workspace,
    archives: Archives,
    best: SolutionState,
    components: Components,
    use_first_fit: bool,
) -> None:
    for slot in range(archives.status.population_size):
        solution = get_stored_solution(archives.store, slot)
        if best.totals.slot_count:
            copy_solution(workspace.counter, best, solution)
        elif use_first_fit:
            construct_first_fit(data, workspace, solution)
        else:
            construct_cheapest_insertion(data, workspace, solution)
        individual = archives.offspring[slot]
        individual.slot, individual.key = slot, solution.totals.cost
        for rank in range(PERSONAL_ARCHIVE_SIZE):
            individual.personal[rank] = slot
    archives.status.offspring_count = archives.status.population_size
    replace_population(archives, H7, components.allow_duplicates, workspace.counter)
    copy_solution(
        workspace.counter, get_stored_solution(archives.store, archives.current[0].slot), best
    )


@jit_inline
def _can_survive(archives: Archives, components: Components, parent: int, cost: float) -> bool:
    if cost > get_survival_threshold(archives, components.replacement, parent):
        return False
    return (
        components.replacement != H8
        or components.allow_duplicates
        or not is_duplicate(archives, cost)
    )


@jit_kernel
def offer_offspring(archives: Archives, components: Components, parent: int, slot: int) -> None:
    """Add a feasible offspring, or its unchanged parent's slot, to A_O if it can survive."""
    is_unchanged = (
        components.replacement == OWN_PARENT
        and slot == archives.current[archives.parents[parent].origin].slot
    )
    if not is_unchanged and _can_survive(
        archives, components, parent, archives.store.totals[slot].cost
    ):
        add_offspring(archives, parent, slot)


@jit_kernel
def _copy_to_free_slot(counter: Record, archives: Archives, solution: SolutionState) -> int:
    slot = find_free_slot(archives)
    copy_complete_solution(counter, solution, get_stored_solution(archives.store, slot))
    add_work(counter, work.STORE, 1)
    return slot


@jit_inline
def _mutate_parent(
    data: ProblemData,
    workspace: Workspace,
    archives: Archives,
    pool: EjectionPoolState,
    components: Components,
    parent: int,
) -> None:
    slot, counter = int(np.int64(archives.parents[parent].slot)), workspace.counter
    solution = get_stored_solution(archives.store, slot)
    if components.operator != RUIN_RECREATE:
        is_valid, first, second = sample_feasible_move(
            data, workspace, solution, components.operator
        )
        if is_valid:
            cost = solution.totals.cost + compute_cost_delta(data, counter, solution, first, second)
            if not _can_survive(archives, components, parent, cost):
                return
            child_slot = _copy_to_free_slot(counter, archives, solution)
            child = get_stored_solution(archives.store, child_slot)
            exchange_segments(data, counter, child, first, second)
            update_solution_totals(data, counter, child)
            slot = child_slot if is_feasible(child) else slot
    elif (
        solution.totals.vehicle_count > components.min_vehicle_count
        and sample_uniform(workspace.rng) < components.route_ruin_probability
        and step_absences(data, workspace, pool, solution)
    ):
        slot = _copy_to_free_slot(counter, archives, pool.partial)
    else:
        child_slot = _copy_to_free_slot(counter, archives, solution)
        child = get_stored_solution(archives.store, child_slot)
        max_cost = get_survival_threshold(archives, components.replacement, parent)
        if apply_radial_ruin_recreate(
            data, workspace, child, components.minimize_waiting, max_cost
        ):
            slot = child_slot
        elif components.replacement != H7:
            return
    offer_offspring(archives, components, parent, slot)


@jit_kernel
def end_generation(
    counter: Record, archives: Archives, best: SolutionState, components: Components
) -> None:
    replace_population(archives, components.replacement, components.allow_duplicates, counter)
    add_work(counter, work.OFFSPRING, archives.status.population_size)
    archives.status.generation_count += 1
    archives.status.stalled_count += 1
    if archives.current[0].key < best.totals.cost:
        copy_solution(counter, get_stored_solution(archives.store, archives.current[0].slot), best)
        archives.status.stalled_count = 0


@jit_entry
def run_generations(
    data: ProblemData,
    workspace: Workspace,
    archives: Archives,
    pool: EjectionPoolState,
    best: SolutionState,
    components: Components,
    work_limit: float,
) -> float:
    """Run at least one generation, until `work_limit` or convergence. Returns the work so far."""
    while True:
        select_parents(workspace.rng, archives, components.selection, components.tournament_size)
        for parent in range(archives.status.population_size):
            _mutate_parent(data, workspace, archives, pool, components, parent)
        end_generation(workspace.counter, archives, best, components)
        work_seconds = get_work_seconds(workspace.counter)
        if (
            work_seconds >= work_limit
            or archives.status.stalled_count >= components.max_stalled_count
        ):
            return work_seconds


@jit_entry
def compute_broken_pairs_distance(archives: Archives) -> float:
    """The mean fraction of an individual's arcs that the best individual lacks."""
    best, differing_count = get_stored_solution(archives.store, archives.current[0].slot), 0
    size, customer_count = archives.status.population_size, len(best.visits) - 1
    for index in range(1, size):
        other = get_stored_solution(archives.store, archives.current[index].slot)
        for customer in range(1, customer_count + 1):
            differing_count += other.visits[customer].next != best.visits[customer].next
    return float(differing_count / max((size - 1) * customer_count, 1))
