"""The episodes of a run and their log rows. Learners with equal seeds get equal episodes."""

import math
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from statistics import fmean
from typing import Any, NamedTuple

import gymnasium
import numpy as np

from gsf_gym.common.jobs import get_worker_count
from gsf_gym.envs.base import SearchEnv
from gsf_gym.envs.episode import get_head_offsets, run_episode, start_episode, take_step
from gsf_gym.policies.file import PolicyFile
from gsf_gym.policies.load import load_policy
from gsf_gym.problem.catalog.benchmarks import compute_gap
from gsf_gym.train.settings import TrainSettings

Row = dict[str, Any]

# Independent streams of seeds.
TRAINING_STREAM, VALIDATION_STREAM, LEARNER_STREAM, EVALUATION_STREAM = range(4)
MIN_DERIVED_SEED = 2**32  # above every seed that an evaluation accepts
MIN_COST = 1e-12  # keeps the logarithm of a cost finite


class EpisodeSpec(NamedTuple):
    seed: int
    options: dict[str, Any]  # environment arguments that apply to this episode only


def derive_seed(*key: int) -> int:
    return MIN_DERIVED_SEED + int(np.random.SeedSequence(key).generate_state(1)[0])


def make_training_spec(settings: TrainSettings, episode_index: int) -> EpisodeSpec:
    return make_episode_spec(settings, derive_seed(TRAINING_STREAM, settings.seed, episode_index))


def make_episode_spec(
    settings: TrainSettings, seed: int, options: dict[str, Any] | None = None
) -> EpisodeSpec:
    """Add a budget from `settings.budgets`, which `seed` selects, to `options`."""
    budgets = settings.budgets
    budget_option = {"budget": budgets[seed % len(budgets)]} if budgets else {}
    return EpisodeSpec(seed, budget_option | (options or {}))


def make_episode_row(
    env: Any,
    spec: EpisodeSpec,
    total_reward: float,
    best_totals: tuple[float, int, float],
    action_counts: Any,
) -> Row:
    """Return a row of episodes.csv. `best_totals` is (cost, vehicles, distance)."""
    instance = getattr(env.unwrapped, "instance", None)
    step_count = action_counts.sum() // len(env.unwrapped.action_sizes)
    share_columns = (f"share_{name}" for name in env.unwrapped.action_names)
    cost, vehicles, distance = best_totals
    # Only a variant's gap and unserved customers need the routes, which are slow to extract.
    has_variant = instance is not None and not instance.is_basic
    solution = getattr(env.unwrapped, "best_solution", None) if has_variant else None
    types, unserved_column = solution.vehicle_types if solution else (), {}
    if instance and solution and instance.prize is not None:
        unserved_column["unserved"] = len(solution.unserved)
    return {
        "instance": instance.name if instance else "",
        "seed": spec.seed,
        **{name: value for name, value in spec.options.items() if name == "budget"},
        "steps": int(step_count),
        "return": float(total_reward),
        "best_cost": float(cost),
        "vehicles": int(vehicles),
        "distance": float(distance),
        "gap": compute_gap(instance, float(cost), int(vehicles), types) if instance else None,
        **unserved_column,
        **dict(zip(share_columns, (action_counts / step_count).tolist(), strict=True)),
    }


def compute_log_cost(row: Row) -> float:
    """A mean of log costs weights relative changes equally on small and large instances."""
    return math.log(max(row["best_cost"], MIN_COST))


def compute_geometric_mean_cost(rows: Sequence[Row]) -> float:
    return math.exp(fmean(map(compute_log_cost, rows)))


def run_policy_episodes(
    settings: TrainSettings, tasks: Sequence[tuple[PolicyFile, EpisodeSpec]]
) -> list[Row]:
    """Run one episode for each (policy, spec) pair on `settings.jobs` threads."""

    def run_task(task: tuple[PolicyFile, EpisodeSpec]) -> Row:
        policy_file, spec = task
        with settings.make_env(**spec.options) as env:
            policy = load_policy(policy_file, env)
            if not isinstance(env.unwrapped, SearchEnv):
                return _step_through_episode(env, policy, spec)
            episode = run_episode(env, policy, spec.seed)
        best_totals = episode.solution.cost, episode.solution.vehicles, episode.solution.distance
        action_counts = episode.choices.sum(axis=0)
        return make_episode_row(env, spec, episode.total_reward, best_totals, action_counts)

    with ThreadPoolExecutor(get_worker_count(settings.jobs)) as executor:
        return list(executor.map(run_task, tasks))


def _step_through_episode(env: Any, policy: Any, spec: EpisodeSpec) -> Row:
    """Run an episode of an environment that reports its best solution only in `info`."""
    observation, total_reward, done = start_episode(env, policy, spec.seed), 0.0, False
    action_counts = np.zeros(len(env.unwrapped.action_names), np.int64)
    while not done:
        action, observation, reward, done, info = take_step(env, policy, observation)
        total_reward += reward
        action_counts[get_head_offsets(env) + action] += 1
    best_totals = info["best_cost"], info["vehicles"], info["distance"]
    return make_episode_row(env, spec, total_reward, best_totals, action_counts)


class EpisodeSequenceWrapper(gymnasium.Wrapper[Any, Any, Any, Any]):
    """Runs the episodes `env_index`, `env_index + env_count`, ... and records a row for each."""

    def __init__(self, env: Any, settings: TrainSettings, env_index: int, env_count: int) -> None:
        super().__init__(env)
        self.settings, self.episode_index, self.env_count = settings, env_index, env_count
        self.rows: list[Row] = []
        self._head_offsets = get_head_offsets(env)
        self._action_counts = np.zeros(len(env.unwrapped.action_names), np.int64)

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> Any:
        group_index = self.episode_index // (self.settings.group_size or 1)
        self._episode_spec = make_training_spec(self.settings, group_index)
        self._total_reward, self._action_counts[:] = 0.0, 0
        return self.env.reset(seed=self._episode_spec.seed, options=self._episode_spec.options)

    def step(self, action: Any) -> Any:
        observation, reward, terminated, truncated, info = self.env.step(action)
        self._total_reward += float(reward)
        self._action_counts[self._head_offsets + action] += 1
        if terminated or truncated:
            best_totals = info["best_cost"], info["vehicles"], info["distance"]
            row = make_episode_row(
                self.env, self._episode_spec, self._total_reward, best_totals, self._action_counts
            )
            self.rows.append(row)
            self.episode_index += self.env_count
        # Learners maximize the return within the step limit, so they do not bootstrap beyond it.
        return observation, reward, terminated or truncated, False, info
