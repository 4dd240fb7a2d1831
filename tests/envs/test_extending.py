from itertools import count

import gymnasium as gym
import numba
import pytest

import gsf_gym
from gsf_gym.envs.registry import ENVIRONMENTS

LINE_INSTANCE = gsf_gym.Instance(
    coords=[(x, 0) for x in range(9)], demand=[0] + [1] * 8, capacity=8
)
every_env = pytest.mark.parametrize("env_id", ENVIRONMENTS)


def sort_customers(routes, instance, rng):
    return [sorted(customer for route in routes for customer in route)]


@numba.njit
def sort_tour(tour, arrays, rng):
    tour[:-1].sort()
    return tour


def make_env(env_id, instance=LINE_INSTANCE, **arguments):
    has_population = hasattr(gym.make(env_id).unwrapped.settings, "population")
    size_arguments = {"population": 2} if has_population else {}
    return gym.make(env_id, instance=instance, budget=0.002, **size_arguments, **arguments)


@every_env
@pytest.mark.parametrize("operator", [sort_customers, sort_tour])
def test_custom_operator_is_an_action_with_statistics(env_id, operator):
    # Only one order avoids the long arcs, and no construction finds it.
    distances = [[1 if j == (i + 1) % 9 else 50 - (i * j) % 7 for j in range(9)] for i in range(9)]
    distances[0][4] = 60  # the largest savings are then on the arcs to customer 4
    distances[6][4] = 0
    env = make_env(env_id, LINE_INSTANCE.replace(distances=distances), operators=[operator])
    name = operator.__name__
    episode = gsf_gym.run_episode(env, gsf_gym.load_policy(f"always:{name}", env), 1)
    assert episode.solution.routes == [list(range(1, 9))]
    assert episode.operators[name]["calls"] == episode.steps
    assert episode.operators[name]["improvements"] == 1


@every_env
@pytest.mark.parametrize(
    ("result", "message"),
    [
        ([list(range(1, 9))], "above the capacity"),
        ([[1, 2, 3], [4, 5, 6], [7]], "customer 8 is missing"),
        ([[1, 2, 3], [4, 5, 6], [7, 8, 8]], "visited 2 times"),
        ([[1, 2, 3], [4, 5, 6], [7, 8, 10**9]], "not a customer"),
        ([[1, 2, 3], [4, 5, 6], [7, 0, 8]], "not a customer"),
        ([[1.5]], "not a list of routes"),
        ([[[1], [2, 3]]], "not a list of routes"),
        ([1, 2], "not a list of routes"),
    ],
)
def test_infeasible_operator_result_raises_and_preserves_state(env_id, result, message):
    def return_invalid_routes(routes, instance, rng):
        return result

    instance = LINE_INSTANCE.replace(capacity=4)
    env = make_env(env_id, instance, operators=[return_invalid_routes])
    observation, _ = env.reset(seed=1)
    with pytest.raises(gsf_gym.InputError, match=f"return_invalid_routes.*{message}"):
        env.step(gsf_gym.load_policy("always:return_invalid_routes", env)(observation))
    env.step(0 * env.action_space.sample())
    assert not gsf_gym.check(instance, env.unwrapped.best_solution.routes).violations


@every_env
def test_custom_reward_and_feature_are_used(env_id):
    features = {"steps": lambda search: search.steps / 10}
    env = make_env(env_id, reward=lambda search: -1, features=features)
    episode = gsf_gym.run_episode(env, gsf_gym.load_policy("random", env), 1)
    assert episode.total_reward == -episode.steps
    env.reset(seed=1)
    observation = env.step(env.action_space.sample())[0]
    assert observation in env.observation_space
    assert observation[-1] == pytest.approx(0.1)


def test_operator_failure_mid_generation_keeps_archives_consistent():
    calls = count(1)

    def fail_every_ninth_call(routes, instance, rng):
        return routes if next(calls) % 9 else [[1]]

    env = gym.make(
        "GSFOperatorEnv-v0",
        instance=LINE_INSTANCE,
        population=10,
        duplicates=True,
        operators=[fail_every_ninth_call],
    )
    env.reset(seed=1)
    for _ in range(5):
        with pytest.raises(gsf_gym.InputError, match="fail_every_ninth_call"):
            env.step(7)
        assert env.unwrapped.search.archives.status["offspring_count"] == 0


def test_policy_with_other_action_space_bypasses_compiled_loop():
    policy = gsf_gym.load_policy(
        "always:sort_customers", make_env("HyperHeuristicEnv-v0", operators=[sort_customers])
    )
    with pytest.raises(gsf_gym.InputError, match="the action is 8"):
        gsf_gym.run_episode(make_env("HyperHeuristicEnv-v0"), policy, 1)
