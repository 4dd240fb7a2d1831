"""Rule-based policies for RuinRecreateEnv-v0: fleet minimization, then annealing."""

from typing import Any

import numpy as np

from gsf_gym.common.errors import InputError
from gsf_gym.policies.spaces import get_observation_names

# Thresholds on observation features.
LONG_ROUTE_THRESHOLD = 0.63  # `route_length` at about 18 customers a route
FEW_UNSERVED_THRESHOLD = 0.4  # `fewest_unserved` at about 5 customers
SMALL_INSTANCE_THRESHOLD = 0.39  # `size` at 150 customers
HIGH_EFFORT_THRESHOLD = 0.2  # `effort` at 4 ms a customer
POPULATION_THRESHOLDS = {"restart_often": 0.45, "restart_seldom": 0.22}  # `effort` at 22 and 4.6 ms

# Fractions of the episode.
FLEET_PHASE_END = 0.5  # for `rules`
EXTENDED_FLEET_PHASE_END = 0.6  # for `rules:all` and `rules:random`
ATTEMPT_TIMEOUT = 0.15  # for the removal of one route
EXTENDED_ATTEMPT_TIMEOUT = 0.4  # the same, once few customers remain unserved

EASY_FLEET_WORK = 0.03  # at most this for the last routes, if restarts are to reach the fleet again

# On long routes, one in EJECTION_PERIOD of the episode's TIME_SLICE_COUNT slices uses `eject`.
TIME_SLICE_COUNT = 50
EJECTION_PERIOD = 3

FLEET_ACTIONS = ("eject", "penalties", "absences")
FIRST_ANNEALING_ACTION = "cold_small"

NamedFeatures = dict[str, float]


class RulePolicy:
    """`rules`: minimize the fleet until an attempt times out or the phase ends, then anneal."""

    state = None  # not compiled
    sampled = False

    def __init__(self, env: Any, seed: int | None = None) -> None:
        self.observation_names = get_observation_names(env)
        if not set(env.unwrapped.feature_names) <= set(self.observation_names):
            raise InputError("rules reads features that a wrapper changes; remove that wrapper.")
        self.action_names = env.unwrapped.action_names
        self.rng = np.random.default_rng(seed)

    def __call__(self, observation: Any) -> int:
        features = dict(zip(self.observation_names, observation, strict=True))
        if features["reducible"] and self.should_minimize_fleet(features):
            action_name = self.select_fleet_action(features)
        else:
            action_name = self.select_annealing_action(features)
        return int(self.action_names.index(action_name))

    def update(self, action: Any, reward: float, info: Any) -> None:
        """Do nothing: the rules depend only on the observation."""

    def reset(self, seed: int | None = None) -> None:
        if seed is not None:
            self.rng = np.random.default_rng(seed)

    def should_minimize_fleet(self, features: NamedFeatures) -> bool:
        few_unserved = features["fewest_unserved"] < FEW_UNSERVED_THRESHOLD
        timeout = EXTENDED_ATTEMPT_TIMEOUT if few_unserved else ATTEMPT_TIMEOUT
        in_fleet_phase = features["progress"] < FLEET_PHASE_END and features["cooling"] == 0
        return in_fleet_phase and features["attempt_work"] < timeout

    def select_fleet_action(self, features: NamedFeatures) -> str:
        has_long_routes = features["route_length"] > LONG_ROUTE_THRESHOLD
        slice_index = round(features["progress"] * TIME_SLICE_COUNT)
        return "absences" if has_long_routes and slice_index % EJECTION_PERIOD else "eject"

    def select_annealing_action(self, features: NamedFeatures) -> str:
        has_easy_fleet = features["attempt_work"] + features["last_attempt_work"] < EASY_FLEET_WORK
        for name, threshold in POPULATION_THRESHOLDS.items():
            if has_easy_fleet and features["effort"] > threshold:
                return name
        # Without time windows, the default temperature already depends on the effort.
        is_short = features["effort"] <= 0 and features["window_density"] > 0
        return "cold_small" if is_short else "warm_small"


class AllActionsRulePolicy(RulePolicy):
    """`rules:all`: divides the work evenly among FLEET_ACTIONS, and restarts on small instances."""

    def should_minimize_fleet(self, features: NamedFeatures) -> bool:
        return features["progress"] < EXTENDED_FLEET_PHASE_END

    def select_fleet_action(self, features: NamedFeatures) -> str:
        return min(FLEET_ACTIONS, key=lambda name: features[f"{name}_work"])

    def select_annealing_action(self, features: NamedFeatures) -> str:
        is_small = features["size"] < SMALL_INSTANCE_THRESHOLD
        if is_small and features["effort"] > HIGH_EFFORT_THRESHOLD:
            return "restart_often"
        return super().select_annealing_action(features)


class RandomAnnealingRulePolicy(AllActionsRulePolicy):
    """`rules:random`: samples the annealing action uniformly, so imitating it biases none."""

    sampled = True

    def select_annealing_action(self, features: NamedFeatures) -> str:
        first_index = self.action_names.index(FIRST_ANNEALING_ACTION)
        return str(self.rng.choice(self.action_names[first_index:]))


# By the argument in `rules:ARGUMENT`.
RULE_POLICIES = {"": RulePolicy, "all": AllActionsRulePolicy, "random": RandomAnnealingRulePolicy}
