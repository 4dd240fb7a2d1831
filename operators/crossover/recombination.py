"""One offspring of two parents, by either crossover."""

from collections.abc import Callable
from dataclasses import dataclass

from gsf_gym.operators.core import work
from gsf_gym.operators.core.conversion import load_tour
from gsf_gym.operators.core.cost import get_hard_weights
from gsf_gym.operators.core.editing import remove_customer
from gsf_gym.operators.core.jit import jit_entry
from gsf_gym.operators.core.problem_data import ProblemData, get_customer_count
from gsf_gym.operators.core.rng import sample_integer
from gsf_gym.operators.core.solution_state import (
    SolutionState,
    get_route,
    get_route_index,
    get_successor,
    get_visit,
)
from gsf_gym.operators.core.vehicles import compute_route_excess
from gsf_gym.operators.core.work import add_work
from gsf_gym.operators.core.workspace import Workspace
from gsf_gym.operators.crossover.edge_assembly import assemble_edges
from gsf_gym.operators.crossover.offspring import (
    Offspring,
    clear_offspring,
    mark_changed,
    sample_differing_customer,
)
from gsf_gym.operators.crossover.route_exchange import exchange_routes
from gsf_gym.operators.repair.reinsertion import (
    WINDOW_ORDER_PROBABILITY,
    complete_solution,
    sort_removed,
)

SREX, EAX = range(2)


@jit_entry
def cross_solutions(
    data: ProblemData,
    workspace: Workspace,
    first: SolutionState,
    second: SolutionState,
    crossover: int,
    offspring: Offspring,
    target: SolutionState,
) -> int:
    """Write an offspring to `target`, and put the customers that it lost in `workspace.removed`.

    Returns their count, or -1 if the parents are alike. The offspring may violate constraints.
    With optional customers, EAX is replaced by SREX.
    """
    seed_customer = sample_differing_customer(data, workspace, first, second)
    if seed_customer == 0:
        return -1
    clear_offspring(offspring)
    if crossover == EAX and not first.totals.has_optional_customers:
        assemble_edges(data, workspace, first, second, seed_customer, offspring)
    else:
        exchange_routes(data, workspace, first, second, seed_customer, offspring)
    load_tour(data, workspace, target, offspring.tour[: offspring.status.length], offspring.types)
    count = 0
    for customer in range(1, get_customer_count(data) + 1):
        if not offspring.is_listed[customer] and get_route_index(first, customer):
            workspace.removed[count].customer = customer
            mark_changed(offspring, customer)
            count += 1
    sort_removed(data, workspace, count, WINDOW_ORDER_PROBABILITY)
    add_work(workspace.counter, work.SCAN, 3 * get_customer_count(data))
    return count


@jit_entry
def _remove_until_feasible(
    data: ProblemData, workspace: Workspace, solution: SolutionState, count: int
) -> int:
    """Remove late customers, or else random ones, from each infeasible route. Returns the count."""
    for route_index in range(1, solution.totals.slot_count + 1):
        route = get_route(solution, route_index)
        while route.size and route.time_warp + compute_route_excess(data, route) > 0:
            customer = node = get_successor(solution, route_index, 0)
            random_position = sample_integer(workspace.rng, route.size)
            for position in range(route.size):
                if get_visit(solution, node).time_warp_before > 0:
                    customer = node
                    break
                customer = node if position == random_position else customer
                node = get_successor(solution, route_index, node)
            add_work(workspace.counter, work.COPY, route.size)
            count = remove_customer(data, workspace, solution, customer, count)
    sort_removed(data, workspace, count, WINDOW_ORDER_PROBABILITY)
    return count


@dataclass(frozen=True)
class FeasibleCrossover:
    """A crossover for searches that keep only feasible solutions."""

    crossover: int

    def __call__(
        self,
        data: ProblemData,
        workspace: Workspace,
        first: SolutionState,
        second: SolutionState,
        offspring: Offspring,
        target: SolutionState,
    ) -> bool:
        """Write a feasible offspring to `target`. False if there is none."""
        count = cross_solutions(data, workspace, first, second, self.crossover, offspring, target)
        if count < 0:
            return False
        count = _remove_until_feasible(data, workspace, target, count)
        complete_solution(data, workspace, target, get_hard_weights(0.0), 1.0, count)
        return not (target.totals["excess_load"] or target.totals["time_warp"])


CROSSOVERS: dict[str, Callable[..., bool]] = {
    "srex": FeasibleCrossover(SREX),
    "eax": FeasibleCrossover(EAX),
}
