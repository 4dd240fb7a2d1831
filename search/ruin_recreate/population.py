"""A small population of annealed solutions, which crossover improves."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np

from gsf_gym.operators.annealing.penalties import PenaltyScales
from gsf_gym.operators.annealing.state import AnnealingControls
from gsf_gym.operators.core.cost import get_lexicographic_cost
from gsf_gym.operators.core.jit import Record, RecordPicklingMixin, make_entry
from gsf_gym.operators.core.problem_data import ProblemData
from gsf_gym.operators.core.solution_state import (
    SolutionState,
    copy_solution,
    create_solution_state,
)
from gsf_gym.operators.core.work import add_parallel_work, get_work_seconds
from gsf_gym.search.ruin_recreate.breeder import Breeder

MAX_MEMBER_COUNT = 24
COST_TOLERANCE = 1e-9  # relative
# It has stagnated once this many offspring in a row have failed, and one more per few customers.
MAX_FAILURES, CUSTOMERS_PER_FAILURE = 150, 3

_copy_solution = make_entry(copy_solution)


class Population(RecordPicklingMixin):
    """An offspring replaces only its first parent, which keeps the population diverse.

    A member is never written after its creation, so threads share the members.
    """

    def __init__(self, scales: PenaltyScales) -> None:
        self.members: list[SolutionState] = []
        self._scales, self._breeders = scales, list[Breeder]()
        self._failure_count = 0
        self._next_indices: dict[int, int] = {}  # per job

    def is_stagnant(self, data: ProblemData) -> bool:
        return self._failure_count > MAX_FAILURES + len(data.nodes) // CUSTOMERS_PER_FAILURE

    def add_member(self, data: ProblemData, counter: Record, solution: SolutionState) -> None:
        """Add a copy, unless a member has the same cost. A full population loses its worst."""
        if not _has_cost(self.members, solution.totals["cost"]):
            self.members.sort(key=lambda member: member.totals["cost"])
            self.members[MAX_MEMBER_COUNT - 1 :] = [_clone_solution(data, counter, solution)]
            self._failure_count = 0

    def evolve_members(
        self,
        data: ProblemData,
        counter: Record,
        generator: np.random.Generator,
        status: Record,
        controls: AnnealingControls,
        seconds: float,
        job_count: int,
    ) -> SolutionState:
        """Breed for `seconds` on each thread, which has its own members. Returns the best."""
        job_count = min(job_count, len(self.members))
        for index in range(len(self._breeders), job_count):
            self._breeders.append(
                Breeder(data, self._scales, int(generator.integers(2**63)), index)
            )

        def rank_solution(solution: SolutionState) -> tuple[int, float]:
            return get_lexicographic_cost(solution.totals, status["fleet_size"])

        def run_job(job: int) -> tuple[list[SolutionState], int, bool]:
            breeder, members = self._breeders[job], list(self.members)
            own_counter, own_indices = (
                breeder.workspace.counter,
                range(job, len(members), job_count),
            )
            own_counter["counts"], failure_count, has_succeeded = 0, 0, False
            while make_entry(get_work_seconds)(own_counter) <= seconds:
                turn = self._next_indices[job] = self._next_indices.get(job, -1) + 1
                index = own_indices[turn % len(own_indices)]
                child = breeder.create_child(data, members, index, status, controls)
                failure_count += 1
                if (
                    child
                    and rank_solution(child) < rank_solution(members[index])
                    and not _has_cost(members, child.totals["cost"])
                ):
                    members[index] = _clone_solution(data, own_counter, child)
                    failure_count, has_succeeded = 0, True
            return members, failure_count, has_succeeded

        with ThreadPoolExecutor(job_count) as executor:
            results = list((executor.map if job_count > 1 else map)(run_job, range(job_count)))
        member_lists, failure_counts, successes = zip(*results, strict=True)
        self.members = [
            member_lists[index % job_count][index] for index in range(len(self.members))
        ]
        self._failure_count = (
            min(failure_counts) if any(successes) else self._failure_count + sum(failure_counts)
        )
        add_parallel_work(
            counter,
            [breeder.workspace.counter for breeder in self._breeders[:job_count]],
            job_count,
        )
        return min(self.members, key=rank_solution)


def _has_cost(members: list[SolutionState], cost: float) -> bool:
    return any(abs(member.totals["cost"] - cost) <= COST_TOLERANCE * cost for member in members)


def _clone_solution(data: ProblemData, counter: Record, solution: SolutionState) -> SolutionState:
    clone = create_solution_state(data)
    _copy_solution(counter, solution, clone)
    return clone
