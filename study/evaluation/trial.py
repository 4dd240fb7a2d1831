"""Executes one (policy, instance, seed) run on a worker."""

from collections.abc import Callable
from copy import deepcopy
from dataclasses import dataclass
from math import isclose
from typing import Any
from zlib import crc32

from gsf_gym.envs.episode import Episode, run_episode
from gsf_gym.envs.registry import make_env
from gsf_gym.operators.core.variant_data import has_limits
from gsf_gym.policies.load import load_policy
from gsf_gym.problem.catalog.benchmarks import compute_gap, get_best_known
from gsf_gym.problem.checker import check
from gsf_gym.problem.instance import Instance
from gsf_gym.problem.solution import Solution
from gsf_gym.study.evaluation.run_store import LAYOUT_KEY, OPERATOR_METRICS, RunKey, RunRecord

# The `actions` column of runs.csv, by the policy's `sampled` attribute.
ACTION_SELECTION_LABELS = {True: "sampled", False: "most likely", None: "own rule"}
RECORDED_RULES = ("vehicle_cost", "rounding", "open_routes", "route_limit")
COST_TOLERANCE = 1e-9  # relative and absolute, between the search's cost and the checker's
WARM_UP_BUDGET = 0.001

_loaded_configurations: set[str] = set()


@dataclass(frozen=True)
class Trial:
    """The complete input of one run, so that it can be sent to another machine."""

    key: RunKey
    env_id: str
    env_kwargs: dict[str, Any]
    instance: Instance
    policy: Callable[..., Any] | str  # a class or a `module:name` is built with the environment


def run_trial(trial: Trial) -> RunRecord:
    _load_kernels(trial)
    instance = trial.instance
    _, instance_name, seed = trial.key
    # Seeded with `seed` alone, a stochastic policy would sample the same actions on every
    # instance, and the runs would not be independent.
    policy_seed = crc32(f"{instance_name} {seed}".encode())
    with make_env(trial.env_id, instance=instance, **trial.env_kwargs) as env:
        # Each run has its own policy, because adaptive policies change their state.
        if isinstance(trial.policy, str | type):
            policy: Callable[..., Any] = load_policy(trial.policy, env, policy_seed)
        else:
            policy = deepcopy(trial.policy)
        episode = run_episode(env, policy, seed, policy_seed)
    solution = _verify_solution(trial, episode)
    best_known = get_best_known(instance)
    result = {
        "vehicles": solution.vehicles,
        "distance": solution.distance,
        "cost": solution.cost,
        "seconds": round(episode.seconds, 4),
        "gap": compute_gap(instance, solution.cost, solution.vehicles, solution.vehicle_types),
        "best_known": best_known.cost if best_known else None,
        **{name: getattr(instance, name) for name in RECORDED_RULES},
        "fleet_exceeded": bool(instance.describe_fleet_excess(solution.vehicle_types)),
        "actions": ACTION_SELECTION_LABELS[getattr(policy, "sampled", None)],
        "steps": episode.steps,
        "reward": episode.total_reward,
        "draw": instance.name,
    }
    if instance.prize is not None:
        result["unserved"] = len(solution.unserved)
    if not instance.is_basic:
        result[LAYOUT_KEY] = {
            "vehicle_types": solution.vehicle_types,
            "unserved": solution.unserved,
            "depot_count": instance.depot_count,
            "fleet": [{"name": item.name, "depot": item.depot} for item in instance.vehicle_types],
        }
    operators = [
        [float(row[metric]) for metric in OPERATOR_METRICS] for row in episode.operators.values()
    ]
    trace, choices = episode.trace.tolist(), episode.choices.tolist()
    return RunRecord(trial.key, result, solution.routes, trace, choices, operators)


def is_equal_cost(first: float, second: float) -> bool:
    return isclose(first, second, rel_tol=COST_TOLERANCE, abs_tol=COST_TOLERANCE)


def _load_kernels(trial: Trial) -> None:
    """Compile or load the kernels in a short episode, so that no run's time includes that."""
    arguments = {name: value for name, value in trial.env_kwargs.items() if name != "seconds"}
    arguments["budget"] = WARM_UP_BUDGET
    compilation = trial.instance.is_basic, has_limits(trial.instance)
    configuration = repr((trial.env_id, arguments, compilation))
    if configuration not in _loaded_configurations:
        with make_env(trial.env_id, instance=trial.instance, **arguments) as env:
            run_episode(env, load_policy("ucb", env), 0)
        _loaded_configurations.add(configuration)


def _verify_solution(trial: Trial, episode: Episode) -> Solution:
    """Return the solution as the independent checker evaluates it. A mismatch is a bug."""
    check_result = check(trial.instance, episode.solution, fleet=False)
    errors = list(check_result.violations)
    checked_cost, reported_cost = check_result.solution.cost, episode.solution.cost
    if not is_equal_cost(checked_cost, reported_cost):
        errors.append(f"the recomputed cost is {checked_cost}, not {reported_cost}")
    if errors:
        raise RuntimeError(f"The checker rejects the run {trial.key}: {'; '.join(errors)}")
    return check_result.solution
