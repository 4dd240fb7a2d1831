"""The general search framework of Yi, Qu, Jiao and Niu, with or without an agent."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from gsf_gym.common.arguments import validate_choice, validate_fraction, validate_integer
from gsf_gym.common.errors import InputError
from gsf_gym.operators.core import work
from gsf_gym.operators.core.jit import make_entry
from gsf_gym.operators.core.solution_state import SolutionState, get_stored_solution
from gsf_gym.operators.core.work import compute_link_cost, get_work_seconds
from gsf_gym.operators.crossover.offspring import create_offspring
from gsf_gym.operators.crossover.recombination import CROSSOVERS, FeasibleCrossover
from gsf_gym.operators.custom_operators import CALL_OVERHEAD, CustomOperator
from gsf_gym.operators.fleet.ejection_pool import create_ejection_pool
from gsf_gym.operators.local_search.random_moves import OPERATORS
from gsf_gym.problem.solution import Solution
from gsf_gym.search.base import MAX_STEPS, Features, SlicedSearch
from gsf_gym.search.evolution.archives import create_archives, find_free_slot
from gsf_gym.search.evolution.kernels import (
    Components,
    compute_broken_pairs_distance,
    end_generation,
    initialize_population,
    offer_offspring,
    run_generations,
)
from gsf_gym.search.evolution.replacement import REPLACEMENTS
from gsf_gym.search.evolution.selection import SELECTIONS, select_parents
from gsf_gym.search.fleet_bounds import compute_min_vehicle_count, should_minimize_fleet
from gsf_gym.search.instance_features import compute_gsf_instance_features

MAX_POPULATION = 10_000
MAX_STORED_VISITS = 5_000_000  # population x customers; a full store then takes about 3 GB
MAX_GENERATIONS = 10**15


@dataclass(frozen=True, kw_only=True)
class Framework:
    """The framework's modules (Tables I to VI). The defaults are the paper's algorithm."""

    population: int = 100  # 1 gives a single-solution search
    steps: int = 50
    initialisation: str = "h_r"
    selection: str = "h1"
    tournament: int = 2  # h1's v
    replacement: str = "h8"
    termination: str = "h_t"
    patience: int = 1000  # for h_c: generations without improvement
    insertion: str = "distance"  # or the paper's literal rule, "waiting"
    duplicates: bool = False  # whether h8 ranks repeated costs like any other
    route_ruins: float = 0.2  # how often ruin_recreate also works on a whole route; the paper: 0

    def __post_init__(self) -> None:
        validate_integer("population", self.population, 1, MAX_POPULATION)
        validate_integer("steps", self.steps, 1, MAX_STEPS)
        validate_choice("initialisation", self.initialisation, ("h_r", "h_p"))
        self.create_components(min_vehicle_count=1)

    def create_components(self, min_vehicle_count: int) -> Components:
        tournament_size = validate_integer("tournament", self.tournament, 1, MAX_POPULATION)
        max_stalled_count = MAX_GENERATIONS
        if validate_choice("termination", self.termination, ("h_t", "h_c")):
            max_stalled_count = validate_integer("patience", self.patience, 1, MAX_GENERATIONS)
        return Components(
            operator=0,
            selection=validate_choice("selection", self.selection, SELECTIONS),
            replacement=validate_choice("replacement", self.replacement, REPLACEMENTS),
            tournament_size=min(tournament_size, int(self.population)),
            allow_duplicates=bool(validate_integer("duplicates", self.duplicates, 0, 1)),
            minimize_waiting=bool(
                validate_choice("insertion", self.insertion, ("distance", "waiting"))
            ),
            max_stalled_count=max_stalled_count,
            route_ruin_probability=validate_fraction("route_ruins", self.route_ruins),
            min_vehicle_count=min_vehicle_count,
        )


class GeneralSearch(SlicedSearch):
    """A population under the framework's modules. Each step applies one operator to all of it."""

    builtin_actions = OPERATORS
    optional_operators = CROSSOVERS
    default_settings = Framework()
    settings: Framework

    def _initialize_state(self) -> None:
        instance, size = self.instance, self.settings.population
        if size * instance.num_customers > MAX_STORED_VISITS:
            raise InputError(
                f"a population of {size} is too large for {instance.num_customers} customers; "
                f"give population={MAX_STORED_VISITS // instance.num_customers} or less"
            )
        min_vehicle_count = instance.num_customers
        if should_minimize_fleet(instance):
            min_vehicle_count = compute_min_vehicle_count(instance)
        self.components = self.settings.create_components(min_vehicle_count)
        self.ejection_pool = create_ejection_pool(self.data)
        self.workspace.counter["link_cost"] = compute_link_cost(size * instance.num_customers)
        self._offspring = create_offspring(self.data)
        self.archives = create_archives(self.data, size)
        use_first_fit = self.settings.initialisation == "h_r"
        initialize_population(
            self.data, self.workspace, self.archives, self.best, self.components, use_first_fit
        )
        self._instance_features = compute_gsf_instance_features(instance)

    def run(self, operators: Sequence[str] | None = None) -> Solution:
        """Search to the end, sampling each step's operator uniformly from those named, or all."""
        names = (*OPERATORS, *(custom.name for custom in self.operators))
        actions = [validate_choice("an operator", name, names) for name in operators or names]
        while self.progress < 1:
            self.step(int(self.generator.choice(actions)))
        return self.best_solution

    def has_converged(self) -> bool:
        return bool(self.archives.status["stalled_count"] >= self.components.max_stalled_count)

    @property
    def current_cost(self) -> float:
        return float(self.archives.current["key"][0])

    @property
    def population_costs(self) -> NDArray[np.float64]:
        """In ascending order."""
        return np.asarray(self.archives.current["key"][:-1])

    @property
    def f1(self) -> float:
        """Equation 3: the best current cost over that of the initial population."""
        return self.normalize_cost(self.current_cost) if self.initial_cost else 1.0

    def compute_features(self) -> Features:
        """f1 to f8 of Table IX."""
        f2 = self.normalize_cost(float(self.population_costs.std()))
        f4 = self.normalize_cost(self.archives.status["worst_cost"] - self.best_cost)
        return np.array([self.f1, f2, self.progress, f4, *self._instance_features], np.float32)

    def compute_diversity(self) -> float:
        """The mean fraction of an individual's arcs that the best individual lacks."""
        return compute_broken_pairs_distance(self.archives)

    def population(self) -> list[Solution]:
        """The current archive, best first."""
        return [self._extract_solution(slot) for slot in self.archives.current["slot"][:-1]]

    def personal_archive(self, individual: int) -> list[Solution]:
        """The best solutions of an individual and its ancestors, best first."""
        slots = self.archives.current["personal"][:-1][individual]
        return [self._extract_solution(slot) for slot in dict.fromkeys(slots.tolist())]

    def _get_current_state(self) -> SolutionState:
        return get_stored_solution(self.archives.store, self.archives.current["slot"][0])

    def _extract_solution(self, slot: int) -> Solution:
        return self.extract_solution(get_stored_solution(self.archives.store, slot))

    def _run_slice(self, action: int, work_limit: float) -> float:
        if action >= len(OPERATORS):
            return self._run_custom_generation(self.operators[action - len(OPERATORS)])
        components = self.components._replace(operator=action)
        return run_generations(
            self.data,
            self.workspace,
            self.archives,
            self.ejection_pool,
            self.best,
            components,
            work_limit,
        )

    def _run_custom_generation(self, operator: CustomOperator) -> float:
        workspace, archives, components = self.workspace, self.archives, self.components
        make_entry(select_parents)(
            workspace.rng, archives, components.selection, components.tournament_size
        )
        try:
            slots = archives.parents["slot"][:-1].tolist()
            for parent, slot in enumerate(slots):
                free_slot = make_entry(find_free_slot)(archives)
                source = get_stored_solution(archives.store, slot)
                target = get_stored_solution(archives.store, free_slot)
                if isinstance(cross := operator.operator, FeasibleCrossover):
                    mate = get_stored_solution(archives.store, slots[parent - 1])
                    workspace.counter["counts"][work.CUSTOM_OPERATOR] += CALL_OVERHEAD
                    has_result = cross(self.data, workspace, source, mate, self._offspring, target)
                else:
                    has_result = operator.apply_to(
                        self.data, workspace, source, target, self.generator
                    )
                make_entry(offer_offspring)(
                    archives, components, parent, free_slot if has_result else slot
                )
        finally:  # A_O has space for one generation only, also after the operator has raised
            make_entry(end_generation)(workspace.counter, archives, self.best, components)
        return make_entry(get_work_seconds)(workspace.counter)
