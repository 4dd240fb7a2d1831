"""Gymnasium's conventions, masks, initial solutions and the previous action."""

import gymnasium as gym
import naive_variants
import numpy as np
import pytest
from gymnasium.envs.registration import EnvSpec

import gsf_gym
from gsf_gym.configs.settings import EnvSettings
from gsf_gym.envs.registry import ENVIRONMENTS
from gsf_gym.policies.network import network

every_env = pytest.mark.parametrize("env_id", ENVIRONMENTS)


def make_env(env_id="HyperHeuristicEnv-v0", instance="gen-RC1-25-1", **arguments):
    return gym.make(env_id, instance=instance, **{"budget": 0.005} | arguments)


def test_unknown_argument_is_a_type_error_and_an_input_error():
    with pytest.raises(TypeError, match="unexpected keyword argument 'frameskip'") as raised:
        make_env(frameskip=1)
    assert isinstance(raised.value, gsf_gym.InputError)


def test_array_actions_and_numpy_seeds_equal_integers():
    env = make_env(max_steps=50)
    policy = gsf_gym.load_policy("ucb", env)

    def select_array_action(observation):
        return np.array([policy(observation)])

    select_array_action.reset, select_array_action.update = policy.reset, policy.update
    actual = gsf_gym.run_episode(env, select_array_action, np.int64(3))
    expected = gsf_gym.run_episode(env, policy, 3)
    assert (actual.solution, actual.operators) == (expected.solution, expected.operators)
    envs = gsf_gym.make_vec("HyperHeuristicEnv-v0", 2, instance="gen-R1-10")
    seeds = (3, np.int64(3), np.array([3, 4]))
    assert len({tuple(envs.reset(seed=seed)[1]["best_cost"]) for seed in seeds}) == 1


def test_spec_with_an_instance_round_trips_through_json():
    instance = gsf_gym.Instance(coords=np.eye(4, 2), demand=[0, 1, 1, 1], capacity=2)
    variant = naive_variants.make_instance(8, 1).make_customers_optional()
    env = make_env(instance=[instance, gsf_gym.generate("RC1", 10, 1), variant])
    restored = gym.make(EnvSpec.from_json(env.spec.to_json()))
    for seed in range(8):
        assert restored.reset(seed=seed)[1] == env.reset(seed=seed)[1]


@pytest.mark.parametrize(("max_steps", "expected"), [(5, (False, True)), (10**6, (True, False))])
def test_only_max_steps_truncates(max_steps, expected):
    env, flags = make_env(max_steps=max_steps), (False, False)
    env.reset(seed=1)
    while not any(flags):
        flags = env.step(3)[2:4]
    assert flags == expected


@every_env
def test_episode_starts_from_the_initial_solution(env_id):
    env = make_env(env_id)
    routes = [[customer] for customer in range(1, 26)]
    _, info = env.reset(seed=1, options={"initial": routes})
    assert env.unwrapped.current_solution.routes == env.unwrapped.best_solution.routes == routes
    assert info["best_cost"] == env.unwrapped.search.initial_cost > 25_000
    env.action_space.seed(1)
    for _ in range(40):
        env.step(env.action_space.sample())
    current = env.unwrapped.current_solution
    assert current.vehicles < 25
    assert env.reset(options={"initial": current})[1]["best_cost"] == pytest.approx(current.cost)
    with pytest.raises(gsf_gym.InputError, match=r"starting solution.*missing"):
        env.reset(options={"initial": routes[1:]})


def test_fleet_actions_are_masked_at_the_target_fleet():
    for vehicle_cost, expected in [(1000, True), (0, False)]:
        instance = gsf_gym.generate("R1", 25, 1).replace(vehicles=None, vehicle_cost=vehicle_cost)
        env = make_env("RuinRecreateEnv-v0", instance)
        env.reset(seed=1)
        assert env.unwrapped.action_masks().tolist() == [expected] * 3 + [True] * 8
    assert make_env("GSFComponentEnv-v0").unwrapped.action_masks().tolist() == [True] * 17


@pytest.mark.parametrize("distances", [True, False])
def test_previous_action_is_observed_in_step_and_in_the_compiled_loop(distances):
    env = make_env(previous_action=True, distances=distances, max_steps=24)
    names = env.unwrapped.observation_names[-8:]
    assert names[0] == "previous_swap_adjacent"
    assert not env.reset(seed=1)[0].any()
    assert env.step(2)[0][-8:].tolist() == np.eye(8)[2].tolist()
    layer = np.roll(np.eye(8), 1, axis=0), np.eye(8)[0] / 2  # selects the previous action + 1
    file = network(env, [layer], "tanh", names, np.zeros(8), np.ones(8))
    for runner in (env, gym.Wrapper(env)):
        episode = gsf_gym.run_episode(runner, gsf_gym.load_policy(file, env, sample=False), 1)
        assert episode.choices.sum(axis=0).tolist() == [3] * 8
    with pytest.raises(gsf_gym.InputError, match="previous_action=True"):
        gsf_gym.load_policy(file, make_env())


def test_boolean_distances_selects_features_and_is_no_matrix():
    arguments = EnvSettings(env_args={"distances": False}).get_env_kwargs()
    assert make_env(**arguments).observation_space.shape == (8,)


def test_previous_action_includes_custom_operators():
    env = make_env(previous_action=True, operators={"flip": "user_code:swap_routes"})
    env.reset(seed=1)
    assert (env.unwrapped.observation_names[-1], env.step(8)[0][-1]) == ("previous_flip", 1)


def test_array_feature_extends_the_observation():
    env = make_env(features=["user_code:get_step_features"])
    assert env.unwrapped.observation_names[-2:] == ("get_step_features_0", "get_step_features_1")
    env.reset(seed=1)
    observation = env.step(0)[0]
    assert observation in env.observation_space
    assert observation[-2:] == pytest.approx([0.1, 1])
    env = make_env(features={"history": lambda search: np.ones(search.steps + 1)})
    env.reset(seed=1)
    with pytest.raises(gsf_gym.InputError, match="history has 2 values, but had 1"):
        env.step(0)
