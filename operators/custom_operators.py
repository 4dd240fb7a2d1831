"""Users' own operators, and the validation of their results."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numba.extending import is_jitted

from gsf_gym.common.errors import InputError
from gsf_gym.operators.core import work
from gsf_gym.operators.core.conversion import (
    extract_tour,
    join_routes,
    load_tour,
    renumber_customers,
    split_tour,
)
from gsf_gym.operators.core.problem_data import ProblemData
from gsf_gym.operators.core.solution_state import SolutionState
from gsf_gym.operators.core.workspace import Workspace
from gsf_gym.operators.custom_arrays import create_instance_arrays
from gsf_gym.problem.checker import assign_vehicle_types, check
from gsf_gym.problem.instance import Instance
from gsf_gym.problem.solution import Solution

# Plain Python: (routes, instance, rng) -> routes. Numba: (tour, arrays, rng) -> tour.
Operator = Callable[..., Any]

CALL_OVERHEAD = 100  # a call counts as the work for this many additional customers
MAX_REPORTED_VIOLATIONS = 3


def load_checked_routes(
    data: ProblemData,
    workspace: Workspace,
    solution: SolutionState,
    instance: Instance,
    routes: Any,
    origin: str,
) -> None:
    """Set `solution` to `routes`, or raise an error that names `origin` and the violations.

    A `Solution` brings its vehicle types; other routes get the cheapest assignment.
    """
    types = routes.vehicle_types if isinstance(routes, Solution) else []
    routes = routes.routes if isinstance(routes, Solution) else routes
    try:
        tour = join_routes(routes)
    except (TypeError, ValueError):
        raise InputError(f"{origin} is not a list of routes, each a list of customers") from None
    served, customers = (
        np.sort(tour[tour != 0]),
        np.arange(instance.depot_count, len(instance.demand)),
    )
    if instance.prize is not None:
        customers = customers[np.isinf(instance.prize[customers]) | np.isin(customers, served)]
    is_valid = len(tour) - len(served) == max(len(routes), 1) and np.array_equal(served, customers)
    type_count = len(instance.vehicle_types)
    if is_valid and (len(types) != len(routes) or not set(types) <= set(range(type_count))):
        routes = [route for route in routes if len(route)]
        tour = join_routes(routes)
        types = assign_vehicle_types(instance, routes) if type_count > 1 else [0] * len(routes)
    if is_valid:
        tour = renumber_customers(tour, 1 - instance.depot_count)
        load_tour(data, workspace, solution, tour, np.array(types, np.int64))
    if not is_valid or solution.totals["excess_load"] or solution.totals["time_warp"]:
        result = check(instance, routes, vehicle_types=types if is_valid else None, fleet=False)
        violations = result.violations[:MAX_REPORTED_VIOLATIONS]
        raise InputError(f"{origin} is infeasible: {'; '.join(violations)}")


class CustomOperator:
    def __init__(
        self, operator: Operator, instance: Instance, data: ProblemData, name: str
    ) -> None:
        self.operator, self.instance, self.name = operator, instance, name
        self.arrays = create_instance_arrays(instance, data) if is_jitted(operator) else None

    def apply_to(
        self,
        data: ProblemData,
        workspace: Workspace,
        source: SolutionState,
        target: SolutionState,
        rng: np.random.Generator,
    ) -> bool:
        """Write the operator's result on `source` to `target`. False if it returned None."""
        workspace.counter["counts"][work.CUSTOM_OPERATOR] += (
            self.instance.num_customers + CALL_OVERHEAD
        )
        tour = renumber_customers(extract_tour(source), self.instance.depot_count - 1)
        if self.arrays is None:
            routes: Sequence[Any] | None = self.operator(split_tour(tour), self.instance, rng)
        else:
            result = self.operator(tour, self.arrays, rng)
            routes = None if result is None else split_tour(np.append(result, 0))
        if routes is not None:
            origin = f"the result of the operator {self.name}"
            load_checked_routes(data, workspace, target, self.instance, routes, origin)
        return routes is not None
