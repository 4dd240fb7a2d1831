"""`solve`: the search of RuinRecreateEnv-v0, run to its end under a policy."""

import math
import warnings
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np

from gsf_gym.common.arguments import validate_integer
from gsf_gym.common.errors import InputError
from gsf_gym.common.jobs import get_worker_count
from gsf_gym.envs.episode import AnyPolicy, Transition, start_episode, take_step
from gsf_gym.envs.ruin_recreate_env import RuinRecreateEnv
from gsf_gym.policies.load import load_policy, shipped_path
from gsf_gym.policies.rules import RulePolicy
from gsf_gym.policies.spaces import convert_action
from gsf_gym.problem.checker import check
from gsf_gym.problem.solution import Solution
from gsf_gym.problem.sources import expand_sources, read_instance
from gsf_gym.search.base import load_kernels
from gsf_gym.search.budget import Budget
from gsf_gym.search.fleet_bounds import should_minimize_fleet
from gsf_gym.search.ruin_recreate.search import RuinRecreateSearch

MAX_JOBS = 256
MAX_LEARNED_CUSTOMERS = 1000  # in the shipped PPO's training; far beyond it, the rules are better


class FleetWarning(UserWarning):
    """The routes need more vehicles than the instance has."""


class Solver:
    """One search for each job. They share each smaller fleet that one of them finds.

    On a large instance, the best search gets all threads once annealing has begun.
    """

    def __init__(
        self,
        instance: Any = None,
        *,
        seconds: float | None = None,
        budget: float | None = None,
        seed: int | None = 0,
        policy: str | Path | AnyPolicy | None = None,
        jobs: int = 1,
        initial: Solution | Sequence[Sequence[int]] | str | Path | None = None,
        **options: Any,
    ) -> None:
        Budget(budget, seconds)
        sources = expand_sources(instance)
        if len(sources) != 1:
            raise InputError("solve takes one instance, not a set or a list; call it for each")
        if seed is not None:
            validate_integer("seed", seed, 0, 2**63)
        generator = np.random.default_rng(seed)
        job_count = validate_integer("jobs", jobs, 1, MAX_JOBS)
        if seconds is not None:  # More jobs than cores would each get a fraction of the time.
            job_count = min(job_count, get_worker_count(None))
        self.seeds = generator.integers(2**63, size=job_count).tolist()
        instance_options, env_options = RuinRecreateEnv.split_options(options)
        self.instance = read_instance(sources[0], **instance_options)
        self.envs = [
            RuinRecreateEnv(self.instance, budget=budget, seconds=seconds, **env_options)
            for _ in self.seeds
        ]
        if _is_policy_object(policy) and jobs > 1:
            raise InputError("jobs can't share one policy object; give its name, file or class")
        self.policies = [self._get_policy(env, policy) for env in self.envs]
        self.initial = initial
        self._selected_actions: list[set[int]] = [set() for _ in self.envs]
        self._searches: list[RuinRecreateSearch] = []
        self.is_stopped = False

    def run(self, on_progress: Callable[[dict[str, Any]], object] | None = None) -> Solution:
        """Search to the end. `on_progress` gets the best job's `info` after each step."""
        load_kernels(RuinRecreateSearch, self.instance)
        with ThreadPoolExecutor(len(self.envs)) as executor:
            map_jobs = executor.map if len(self.envs) > 1 else map
            try:
                observations = list(map_jobs(self._start_job, self.envs, self.policies, self.seeds))
                self._searches = [env.search for env in self.envs]
                jobs, is_done = list(range(len(self.envs))), False
                while not is_done and not self.is_stopped:
                    steps = list(map_jobs(self._step_job, jobs, observations))
                    is_done = any(step.done for step in steps)
                    smallest = min(self._searches, key=lambda search: search.fleet_size)
                    for search in self._searches:
                        search.adopt_smaller_fleet(smallest)
                    index = self._searches.index(self._get_best_search())
                    if on_progress:
                        on_progress(steps[index].info)
                    if len(jobs) > 1 and self._searches[index].can_use_threads(len(jobs)):
                        self._searches[index].job_count = len(jobs)
                        jobs, steps = [jobs[index]], [steps[index]]
                        self._searches = [self._searches[index]]
                    observations = [step.observation for step in steps]
            except BaseException:
                self.request_stop()  # or the executor would wait for the other jobs' steps
                raise
        best_search = self._get_best_search()
        if self.is_stopped:
            best_search.finish_cooling()
        result = check(self.instance, best_search.best_solution, fleet=False)
        assert not result.violations, result.violations
        return result.solution

    def request_stop(self) -> None:
        """Make `run` return within a second. Safe in a signal handler or another thread."""
        self.is_stopped = True
        for search in self._searches:
            search.is_stopped = True

    def describe_fleet_shortfall(self, solution: Solution) -> str | None:
        if not (messages := self.instance.describe_fleet_excess(solution.vehicle_types)):
            return None
        if len(self.instance.vehicle_types) > 1:
            excess = "; ".join(messages)
            return f"in the best routes found, {excess}; allow more time or more vehicles"
        return (
            f"the best routes found need {solution.vehicles} vehicles, but {self.instance.name} "
            f"has {self.instance.vehicles}; allow more time or more vehicles"
        )

    def _get_policy(self, env: RuinRecreateEnv, policy: str | Path | AnyPolicy | None) -> AnyPolicy:
        if policy is None:
            is_like_training = self.instance.is_basic and should_minimize_fleet(self.instance)
            if self.instance.num_customers > MAX_LEARNED_CUSTOMERS or not is_like_training:
                return RulePolicy(env)
            policy = shipped_path("ppo", env.env_id)  # the name is ambiguous beside a ./ppo
        source: Any = policy
        return source if _is_policy_object(source) else load_policy(source, env)

    def _get_best_search(self) -> RuinRecreateSearch:
        return min(self._searches, key=RuinRecreateSearch.get_ranking_key)

    def _start_job(self, env: RuinRecreateEnv, policy: AnyPolicy, seed: int) -> Any:
        observation = start_episode(env, policy, seed, options={"initial": self.initial})
        env.search.budget.max_counted_pause = math.inf  # all time counts towards `seconds`
        return observation

    def _step_job(self, job_index: int, observation: Any) -> Transition:
        """Take a step, then call each custom operator that the policy has never selected."""
        env, selected_actions = self.envs[job_index], self._selected_actions[job_index]
        step = take_step(env, self.policies[job_index], observation)
        selected_actions.add(convert_action(step.action))
        if not env.search.operators:
            return step
        for action, operator in enumerate(env.search.operators, len(env.search.builtin_actions)):
            if action not in selected_actions:
                env.search.apply_operator_once(operator)
        return step._replace(observation=env.get_observation())


def _is_policy_object(policy: object) -> bool:
    return callable(policy) and not isinstance(policy, type)


def solve(instance: Any = None, **arguments: Any) -> Solution:
    """Find good routes for an instance, a file or a benchmark name.

    Takes `seconds` or `budget`, `seed`, `policy`, `jobs`, `initial` (a solution to start from)
    and the arguments of `read_instance` and RuinRecreateEnv-v0, such as `operators`. Routes that
    need more vehicles than the instance has come with a `FleetWarning`.
    """
    solver = Solver(instance, **arguments)
    solution = solver.run()
    if shortfall := solver.describe_fleet_shortfall(solution):
        warnings.warn(shortfall, FleetWarning, stacklevel=2)
    return solution
