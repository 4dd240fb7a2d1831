import gymnasium as gym
import naive_variants as naive
import numpy as np
import pytest

import gsf_gym
from gsf_gym.envs.registry import ENVIRONMENTS

ENV_ARGUMENTS = {
    "GSFOperatorEnv-v0": {"budget": 0.02, "population": 6, "replacement": "h7"},
    "GSFComponentEnv-v0": {"budget": 0.02, "population": 6},
    "HyperHeuristicEnv-v0": {"max_steps": 60},
}


def make_fleet_instance(seed):
    """Fleet minimization applies: all customers are required, and a vehicle is expensive."""
    instance = naive.make_instance(25, seed)
    return instance.replace(prize=np.full(len(instance.demand), np.inf), vehicle_cost=1e4)


@pytest.mark.parametrize("seed", range(24))
def test_small_instance_is_solved_to_the_optimum(seed):
    instance = naive.make_instance(6, seed, max_count=3)
    solution = gsf_gym.solve(instance, budget=0.03, seed=seed)
    assert not gsf_gym.check(instance, solution).violations
    assert solution.cost == pytest.approx(naive.solve_by_brute_force(instance))


@pytest.mark.parametrize("env_id", ENVIRONMENTS)
@pytest.mark.parametrize("seed", range(4))
def test_cached_values_stay_exact_under_random_actions(env_id, seed):
    instance = naive.make_instance(25, seed) if seed % 2 else make_fleet_instance(seed)
    env = gym.make(env_id, instance=instance, **ENV_ARGUMENTS.get(env_id, {"budget": 0.03}))
    env.reset(seed=seed)
    env.action_space.seed(seed)
    search, is_done = env.unwrapped.search, False
    while not is_done:
        observation, _, terminated, truncated, _ = env.step(env.action_space.sample())
        assert observation in env.observation_space
        is_done = terminated or truncated
        naive.assert_consistent(instance, search.data, search._get_current_state())
        assert not gsf_gym.check(instance, env.unwrapped.current_solution, fleet=False).violations
    naive.assert_consistent(instance, search.data, search.best)
    assert search.best_cost < search.initial_cost


def make_line_instance(prize, **arguments):
    vehicle = gsf_gym.VehicleType(count=1, capacity=3, fixed_cost=50, max_distance=500)
    coords = [(0, 0), (100, 0), (101, 0), (102, 0), (103, 0)]
    return gsf_gym.Instance(
        coords=coords, demand=[0, 3, 1, 1, 1], vehicle_types=[vehicle], prize=prize, **arguments
    )


@pytest.mark.parametrize("env_id", ENVIRONMENTS)
def test_episode_starts_from_a_solution_without_routes(env_id):
    env = gym.make(env_id, instance=make_line_instance([np.inf, 1, 1, 1, 1]), budget=0.002)
    env.reset(seed=0, options={"initial": []})
    assert env.unwrapped.current_solution.unserved == [1, 2, 3, 4]
    while not any(env.step(env.action_space.sample())[2:4]):
        pass
    assert env.unwrapped.best_solution.cost == 4


def test_customers_that_pay_only_together_are_served():
    instance = make_line_instance([np.inf, 1, 90, 90, 90])
    solution = gsf_gym.solve(instance, budget=0.02, initial=[])
    assert (solution.unserved, solution.cost) == ([1], 257)


def test_allow_unserved_serves_the_most_customers():
    instance = make_line_instance([np.inf, 0, 0, 0, 0]).replace(prize=None, demand=[0, 0, 0, 0, 0])
    instance = instance.make_customers_optional().replace(demand=[0, 3, 1, 1, 1])
    assert gsf_gym.solve(instance, budget=0.02).unserved == [1]


def test_exceeded_count_of_a_type_is_reported():
    truck = gsf_gym.VehicleType(count=1, capacity=5, max_distance=500, name="truck")
    van = gsf_gym.VehicleType(count=9, capacity=1, name="van")
    instance = gsf_gym.Instance(
        coords=[(0, 0), (1, 0), (0, 1)], demand=[0, 4, 4], vehicle_types=[truck, van]
    )
    with pytest.warns(gsf_gym.FleetWarning, match="truck"):
        assert gsf_gym.solve(instance, budget=0.01).vehicle_types == [0, 0]


def test_custom_operator_gets_the_numbers_of_the_instance():
    instance, seen = naive.make_instance(8, 0), []

    def record_routes(routes, instance, rng):
        seen.append(routes)
        return routes

    env = gym.make("HyperHeuristicEnv-v0", instance=instance, operators=[record_routes])
    env.reset(seed=0)
    before = env.unwrapped.current_solution
    env.step(env.action_space.n - 1)
    assert seen == [before.routes]
    assert env.unwrapped.current_solution.cost <= before.cost + 1e-9


def test_load_dimension_without_any_capacity_is_searched():
    van = gsf_gym.VehicleType(capacity=[2, 0], fixed_cost=100, max_distance=500)
    demand = [(0, 0), (1, 0), (1, 0)]
    instance = gsf_gym.Instance(coords=[(0, 0), (1, 0), (2, 0)], demand=demand, vehicle_types=[van])
    assert gsf_gym.solve(instance, budget=0.01).cost == 104


def test_initial_file_with_an_unknown_customer_is_refused(tmp_path):
    (path := tmp_path / "initial.sol").write_text("Route #1: 2 3 99\n")
    with pytest.raises(gsf_gym.InputError, match="99"):
        gsf_gym.solve(make_line_instance([np.inf, 1, 1, 1, 1]), budget=0.01, initial=path)
