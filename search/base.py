"""What every search has: problem data, a budget, a best solution, a step and features."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from functools import cache
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from gsf_gym.common.arguments import validate_integer
from gsf_gym.common.import_spec import Function, FunctionSpecs, load_named_functions
from gsf_gym.operators.core.conversion import extract_solution
from gsf_gym.operators.core.jit import RecordPicklingMixin
from gsf_gym.operators.core.problem_data import SharedProblemData
from gsf_gym.operators.core.solution_state import SolutionState, create_solution_state
from gsf_gym.operators.core.variant_data import has_limits
from gsf_gym.operators.core.workspace import create_workspace
from gsf_gym.operators.custom_operators import CustomOperator, load_checked_routes
from gsf_gym.problem.instance import Instance
from gsf_gym.problem.solution import Solution
from gsf_gym.problem.vehicle_type import VehicleType
from gsf_gym.search.budget import Budget
from gsf_gym.search.feasible_start import construct_feasible_solution

Features = NDArray[np.float32]

MAX_STEPS = 1_000_000
WARM_UP_BUDGET = 0.01  # enough for each step to reach all of its kernels


class Search(RecordPicklingMixin, ABC):
    """One run on one instance. A subclass allocates its state in `_initialize_state`."""

    builtin_actions: ClassVar[tuple[str, ...]]
    optional_operators: ClassVar[Mapping[str, Function]] = {}  # that `operators` may name
    default_settings: ClassVar[Any]
    neighbours_in_time: ClassVar[bool] = False  # whether neighbour lists consider time windows

    def __init__(
        self,
        instance: Instance,
        settings: Any = None,
        *,
        seed: int | np.random.Generator | None = None,
        budget: float | None = None,
        seconds: float | None = None,
        operators: FunctionSpecs = (),
        initial: Solution | Sequence[Sequence[int]] | None = None,
    ) -> None:
        self.budget = Budget(budget, seconds)
        if self.budget.is_wall_clock:
            load_kernels(type(self), instance)
            self.budget.start_clock()
        self.instance = instance
        self.settings = settings or self.default_settings
        self.generator = np.random.default_rng(seed)
        self.data, self._shared = SharedProblemData.acquire_data(instance, self.neighbours_in_time)
        self.workspace = create_workspace(self.data, self.generator)
        functions = load_named_functions(operators, "operator", self.optional_operators)
        self.operators = [
            CustomOperator(operator, instance, self.data, name)
            for name, operator in functions.items()
        ]
        self.best = create_solution_state(self.data)
        self.steps = 0
        self.progress = 0.0  # from 0 to 1, where the search ends
        self.improvement = 0.0  # the last step's decrease in cost, over the initial cost
        self.work = 0.0  # the last step's nominal seconds
        if initial is not None:
            origin = "the starting solution"
            load_checked_routes(self.data, self.workspace, self.best, instance, initial, origin)
        elif not instance.has_feasible_single_customer_routes:
            construct_feasible_solution(instance, self.data, self.workspace, self.best)
        self._initialize_state()
        self.initial_cost = self.best_cost
        self.workspace.counter["counts"] = 0
        self.budget.measure_used_fraction()  # set-up counts as wall-clock time

    @property
    def best_cost(self) -> float:
        return float(self.best.totals["cost"])

    @property
    def best_solution(self) -> Solution:
        return self.extract_solution(self.best)

    @property
    def current_solution(self) -> Solution:
        return self.extract_solution(self._get_current_state())

    def extract_solution(self, state: SolutionState) -> Solution:
        return extract_solution(self.instance, self.data, state)

    def _get_current_state(self) -> SolutionState:
        """The feasible solution from which the next step continues."""
        return self.best

    def normalize_cost(self, cost: float) -> float:
        """`cost` over the initial cost, or 0 if that is 0."""
        return cost / self.initial_cost if self.initial_cost else 0.0

    def call_all_kernels(self) -> None:
        """Run each kernel that a step may call, on a search that is then discarded."""
        self.step(0)

    @abstractmethod
    def _initialize_state(self) -> None:
        """Allocate the state, and start from `best`; if that is empty, construct it first."""

    @abstractmethod
    def step(self, action: int) -> None:
        """Apply an action: an index into `builtin_actions` followed by the custom operators."""

    @abstractmethod
    def compute_features(self) -> Features:
        """The observation for a policy. It changes no state."""


class SlicedSearch(Search):
    """A search in `settings.steps` steps, each of which uses an equal fraction of the budget."""

    @property
    @abstractmethod
    def current_cost(self) -> float: ...

    @abstractmethod
    def _run_slice(self, action: int, work_limit: float) -> float:
        """Run at least one iteration, stop at `work_limit`, and return the work so far."""

    def has_converged(self) -> bool:
        """Termination h_c: whether the search ends before its budget does."""
        return False

    def step(self, action: int) -> None:
        validate_integer(
            "the action", action, 0, len(self.builtin_actions) + len(self.operators) - 1
        )
        cost_before, work_before = self.current_cost, self.budget.work
        fraction = (self.steps + 1) / self.settings.steps
        self.budget.run_until(
            fraction, lambda limit: self._run_slice(action, limit), self.has_converged
        )
        self.steps += 1
        self.progress = 1.0 if self.has_converged() else fraction
        self.improvement = self.normalize_cost(cost_before - self.current_cost)
        self.work = self.budget.work - work_before


def load_kernels(search_type: type[Search], instance: Instance) -> None:
    """Compile or load the kernels that `instance` needs, so that this is never search time."""
    features = instance.is_basic, has_limits(instance), min(len(instance.vehicle_types), 2)
    _run_warm_up(search_type, *features, False)
    if not instance.has_feasible_single_customer_routes:
        _run_warm_up(search_type, *features, True)


@cache
def _run_warm_up(
    search_type: type[Search], is_basic: bool, is_limited: bool, type_count: int, needs_repair: bool
) -> None:
    vehicle_type = VehicleType(
        capacity=6 if needs_repair else 3,
        distance_cost=1 if is_basic else 2,
        max_distance=10 if is_limited else None,
    )
    instance = Instance(
        coords=[(0, 0), (0, 1), (1, 0), (1, 1)],
        distances=np.where(np.roll(np.eye(4), 1, axis=1), 1, np.inf) if needs_repair else None,
        demand=[0, 2, 2, 2],
        vehicle_types=[vehicle_type] * type_count,
        vehicle_cost=1000,
    )
    search = search_type(instance, budget=WARM_UP_BUDGET, seed=0)
    search.call_all_kernels()
    search.extract_solution(search.best)
