"""The environments' base class: arguments, reset, step, info and rendering."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import fields, replace
from pathlib import Path
from typing import Any, ClassVar, Generic, TypeVar

import gymnasium
import numpy as np
from gymnasium import spaces
from gymnasium.envs.registration import EnvSpec
from numpy.typing import NDArray

from gsf_gym.common.errors import InputError, UnknownArgumentError
from gsf_gym.common.import_spec import (
    FunctionSpec,
    FunctionSpecs,
    load_function,
    load_named_functions,
)
from gsf_gym.envs.custom_features import CustomFeatures
from gsf_gym.envs.spec import InstanceEnvSpec, decode_instances
from gsf_gym.envs.training_profile import TrainingProfile
from gsf_gym.policies.policy import Policy
from gsf_gym.policies.spaces import convert_action
from gsf_gym.problem.instance import Instance
from gsf_gym.problem.options import INSTANCE_OPTIONS
from gsf_gym.problem.solution import Solution, read_typed_routes
from gsf_gym.problem.sources import InstancePool
from gsf_gym.search.base import Features, Search
from gsf_gym.search.budget import Budget

SearchType = TypeVar("SearchType", bound=Search)
Info = dict[str, Any]

FEATURE_BOUND = 10.0  # observations are clipped to this; built-in features stay near [-1, 1]
RESET_OPTIONS = ("instance", "budget", "seconds", "initial")


class SearchEnv(gymnasium.Env[Features, Any], ABC, Generic[SearchType]):
    """A search as an environment. A subclass sets the attributes below and defines the reward."""

    metadata = {"render_modes": ["rgb_array"], "render_fps": 10}  # noqa: RUF012
    env_id: ClassVar[str]
    search_type: type[SearchType]
    default_settings: ClassVar[Any]  # a dataclass instance; each field is a constructor argument
    feature_names: tuple[str, ...]
    feature_lower_bound: ClassVar[float] = 0.0
    training_profile: ClassVar[TrainingProfile] = TrainingProfile()
    # Action name -> feature name. The action is masked unless that feature is positive.
    mask_features: ClassVar[Mapping[str, str]] = {}
    _spec: EnvSpec | None = None

    def __init__(
        self,
        instance: Any = None,
        *,
        budget: float | None = None,
        seconds: float | None = None,
        operators: FunctionSpecs = (),
        reward: FunctionSpec | None = None,
        features: FunctionSpecs | None = None,
        render_mode: str | None = None,
        **options: Any,
    ) -> None:
        Budget(budget, seconds)  # validates both arguments
        if render_mode not in (None, "rgb_array"):
            raise InputError(f"render_mode is {render_mode!r}; give 'rgb_array' or None")
        self.render_mode = render_mode
        self._budget_arguments = {"budget": budget, "seconds": seconds}
        self._problem_options, options = self.split_options(options)
        self.settings = self.make_settings(options)
        self.instance_pool = InstancePool(decode_instances(instance), **self._problem_options)
        self._custom_operators = load_named_functions(
            operators, "operator", self.search_type.optional_operators
        )
        self._custom_reward = None if reward is None else load_function(reward, "reward")
        self._search: SearchType | None = None

        heads = self.get_action_heads((*self.search_type.builtin_actions, *self._custom_operators))
        self.action_names = tuple(name for head in heads for name in head)
        if len(set(self.action_names)) < len(self.action_names):
            names = ", ".join(self.action_names)
            raise InputError(f"two actions share a name ({names}); rename your operator")
        self.action_sizes = tuple(map(len, heads))
        self.action_space = (
            spaces.MultiDiscrete([*self.action_sizes])
            if len(heads) > 1
            else spaces.Discrete(len(heads[0]))
        )
        self.observation_names, low = tuple(self.get_feature_names()), self.feature_lower_bound
        self._custom_features = None
        if functions := load_named_functions(features, "feature"):
            sample_search = self._create_search(np.random.default_rng(0))
            self._custom_features, low = CustomFeatures(functions, sample_search), -FEATURE_BOUND
            self.observation_names += self._custom_features.names
        if len(set(self.observation_names)) < len(self.observation_names):
            names = ", ".join(self.observation_names)
            raise InputError(f"two features share a name ({names}); rename your feature")
        self.observation_space = spaces.Box(low, FEATURE_BOUND, (len(self.observation_names),))

    @staticmethod
    def split_options(options: dict[str, Any]) -> tuple[dict[str, Any], dict[str, Any]]:
        """Split `options` into the arguments of `read_instance` and the remaining ones."""
        problem_options = {name: options.get(name) for name in INSTANCE_OPTIONS}
        remaining = {name: value for name, value in options.items() if name not in problem_options}
        return problem_options, remaining

    @property
    def spec(self) -> EnvSpec | None:
        return self._spec

    @spec.setter
    def spec(self, spec: EnvSpec | None) -> None:
        self._spec = spec and InstanceEnvSpec.from_spec(spec)

    @property
    def search(self) -> SearchType:
        if self._search is None:
            raise gymnasium.error.ResetNeeded("there is no episode yet; call reset() first")
        return self._search

    @property
    def instance(self) -> Instance:
        return self.search.instance

    @property
    def best_solution(self) -> Solution:
        return self.search.best_solution

    @property
    def current_solution(self) -> Solution:
        """The feasible solution from which the next step continues; of a population, the best."""
        return self.search.current_solution

    @property
    def steps(self) -> int | None:
        """The number of steps in an episode, or None if only the budget limits it."""
        return int(self.settings.steps)

    @property
    def has_user_callbacks(self) -> bool:
        """Whether a step calls a custom operator, reward or feature."""
        return bool(self._custom_operators or self._custom_reward or self._custom_features)

    @property
    def has_compiled_loop(self) -> bool:
        """Whether `run_compiled_loop` is implemented and equivalent to repeated `step` calls."""
        return False

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Features, Info]:
        super().reset(seed=int(seed) if isinstance(seed, np.integer) else seed)
        options = options or {}
        if unknown := set(options) - set(RESET_OPTIONS):
            raise InputError(
                f"reset has no option {unknown.pop()!r}; use {', '.join(RESET_OPTIONS)}"
            )
        if "budget" in options or "seconds" in options:
            budget_arguments = {name: options.get(name) for name in self._budget_arguments}
            Budget(**budget_arguments)  # validates them before they are stored
            self._budget_arguments = budget_arguments
        if "instance" in options:
            self.instance_pool = InstancePool(options["instance"], **self._problem_options)
        self._search = self._create_search(self.np_random, options.get("initial"))
        return self.get_observation(), self._get_info(self._search)

    def step(self, action: Any) -> tuple[Features, float, bool, bool, Info]:
        search = self.search
        if search.progress >= 1:
            raise gymnasium.error.ResetNeeded("the episode has ended; call reset() first")
        self.apply_action(search, action)
        reward = float((self._custom_reward or self.compute_step_reward)(search))
        truncated = search.progress >= 1 and self.is_truncated(search)
        terminated = search.progress >= 1 and not truncated
        return self.get_observation(), reward, terminated, truncated, self._get_info(search)

    def is_truncated(self, search: SearchType) -> bool:
        """Whether an episode that has ended was cut off by a limit that is no part of the task."""
        return False

    def action_masks(self) -> NDArray[np.bool_]:
        """Return False for each of `action_names` that has no effect of its own in this state."""
        masks = np.ones(len(self.action_names), np.bool_)
        if self.mask_features:
            values = self.compute_features(self.search)
            for action, feature in self.mask_features.items():
                is_available = values[self.observation_names.index(feature)] > 0
                masks[self.action_names.index(action)] = is_available
        return masks

    def render(self) -> Any:
        if self.render_mode is None:
            return None
        from gsf_gym.problem.plotting import render_routes  # Matplotlib is slow to import

        solution = self.best_solution
        return render_routes(self.instance, solution.routes, solution.vehicle_types)

    def get_observation(self) -> Features:
        """Return the current observation: the built-in features, then the custom ones."""
        search = self.search
        values = self.compute_features(search)
        if self._custom_features:
            custom_values = self._custom_features.compute_values(search)
            clipped = np.clip(custom_values, -FEATURE_BOUND, FEATURE_BOUND)
            values = np.append(values, clipped.astype(np.float32))
        return values

    # Not `compute_reward`: Stable-Baselines3 takes that name to mark a goal-conditioned env.
    @abstractmethod
    def compute_step_reward(self, search: SearchType) -> float:
        """Return the reward of the step that `search` has just taken."""

    def compute_features(self, search: SearchType) -> Features:
        """Return the values that `get_feature_names` names."""
        return search.compute_features()

    def get_feature_names(self) -> tuple[str, ...]:
        return self.feature_names

    def get_action_heads(self, operator_names: tuple[str, ...]) -> list[tuple[str, ...]]:
        """Return the action names of each head. Several heads make a `MultiDiscrete` space."""
        return [operator_names]

    def apply_action(self, search: SearchType, action: Any) -> None:
        search.step(self.validate_action(action, 0))

    def validate_action(self, action: Any, head_index: int) -> int:
        """Return `action` as an index into the head `head_index`, or raise `InputError`."""
        index = convert_action(action)
        if not 0 <= index < self.action_sizes[head_index]:
            max_index = self.action_sizes[head_index] - 1
            raise InputError(f"the action is {action!r}; give an integer from 0 to {max_index}")
        return index

    def make_settings(self, options: dict[str, Any]) -> Any:
        """Return `default_settings` with the fields in `options` replaced."""
        known = [field.name for field in fields(self.default_settings)]
        if unknown := sorted(set(options) - set(known)):
            # TorchRL probes for arguments, and matches the wording of Python's own TypeError.
            raise UnknownArgumentError(
                f"unexpected keyword argument {unknown[0]!r}: {self.env_id} has no argument "
                f"{unknown[0]!r}; besides instance, budget, seconds, operators, reward and "
                f"features it takes {', '.join([*INSTANCE_OPTIONS, *known])}"
            )
        return replace(self.default_settings, **options)

    def run_compiled_loop(
        self, policy: Policy, target_progress: float, usage: NDArray[np.float64]
    ) -> float:
        """Step with `policy` until `target_progress`, add to `usage`, and return the reward sum.

        Only called if `has_compiled_loop` is true.
        """
        raise NotImplementedError

    def _create_search(self, rng: np.random.Generator, initial: Any = None) -> SearchType:
        instance = self.instance_pool.sample_instance(rng)
        if isinstance(initial, str | Path):
            routes, types = read_typed_routes(initial, instance)
            # The search recomputes the distance and the cost.
            initial = Solution(routes, len(routes), 0, 0, types) if types else routes
        return self.search_type(
            instance,
            self.settings,
            seed=int(rng.integers(2**63)),
            operators=self._custom_operators,
            initial=initial,
            **self._budget_arguments,
        )

    def _get_info(self, search: SearchType) -> Info:
        totals = search.best.totals
        return {
            "best_cost": float(totals["cost"]),
            "vehicles": int(totals["vehicle_count"]),
            "distance": float(totals["distance"]),
            "improvement": search.improvement,
            "work": search.work,
            "progress": search.progress,
        }
