import subprocess
import sys
from itertools import permutations

import naive
import numpy as np
import pytest

import gsf_gym
from gsf_gym.operators.fleet.penalized_route_removal import remove_route_with_penalties
from gsf_gym.search.cooling_schedule import CoolingSchedule
from gsf_gym.search.ruin_recreate.fleet_minimizer import FLEET_METHODS
from gsf_gym.search.ruin_recreate.search import ACTIONS, RuinRecreateSearch


def compute_optimum(instance):
    """By brute force: the cheapest partition into feasible routes."""
    customer_count, route_costs = instance.num_customers, {}
    for size in range(1, customer_count + 1):
        for route in permutations(range(1, customer_count + 1), size):
            if naive.is_feasible(instance, route):
                key = frozenset(route)
                route_costs[key] = min(
                    route_costs.get(key, np.inf), naive.compute_cost(instance, route)
                )

    def compute_cover_cost(remaining):
        options = (route for route in route_costs if route <= remaining and min(remaining) in route)
        return (
            min(route_costs[route] + compute_cover_cost(remaining - route) for route in options)
            if remaining
            else 0
        )

    return compute_cover_cost(frozenset(range(1, customer_count + 1)))


@pytest.mark.parametrize("vehicle_cost", [0, 10, 1000])
@pytest.mark.parametrize("kind", naive.KINDS)
def test_tiny_instances_are_solved_to_optimality(kind, vehicle_cost):
    instance = naive.make_instance(kind, 5, vehicle_cost + 1)
    instance = instance.replace(vehicle_cost=vehicle_cost, capacity=2 * instance.demand.max())
    assert gsf_gym.solve(instance, budget=0.02).cost == pytest.approx(compute_optimum(instance))


@pytest.mark.parametrize("vehicle_cost", [0, 1000])
@pytest.mark.parametrize("kind", naive.KINDS)
def test_random_actions_keep_cached_values_consistent(kind, vehicle_cost):
    for seed in range(3):
        instance = naive.make_instance(kind, 60, seed).replace(vehicle_cost=vehicle_cost)
        search = RuinRecreateSearch(instance, seed=seed, budget=0.03)
        for step, action in enumerate(
            np.random.default_rng(seed).integers(len(ACTIONS), size=50).tolist()
        ):
            search.step(action)
            assert search.improvement >= 0
            if step % 7 == 0:
                naive.assert_consistent(instance, search.annealing.current)
        naive.assert_consistent(instance, search.best)
        assert gsf_gym.check(instance, search.best_solution.routes).violations == []
        assert search.best_cost < search.initial_cost


@pytest.mark.parametrize("action", FLEET_METHODS)
def test_fleet_minimization_finds_a_planted_perfect_packing(action):
    rng = np.random.default_rng(1)
    cuts = np.sort([rng.choice(np.arange(1, 60), 4, replace=False) for _ in range(8)])
    demand = np.diff(cuts, prepend=0, append=60).ravel()
    instance = gsf_gym.Instance(coords=rng.random((41, 2)), demand=[0, *demand], capacity=60)
    search = RuinRecreateSearch(instance, seed=1, budget=0.2)
    assert search.vehicle_count > 8
    while search.vehicle_count > 8 and search.progress < 1:
        search.step(ACTIONS.index(action))
    assert search.best_solution.vehicles == 8


def test_features_do_not_depend_on_units():
    instance = gsf_gym.generate("RC1", 50, 1)
    larger = instance.replace(
        coords=instance.coords * 1024,
        time_windows=instance.time_windows * 1024,
        service_time=instance.service_time * 1024,
        vehicle_cost=instance.vehicle_cost * 1024,
        demand=instance.demand / 8,
        capacity=instance.capacity / 8,
    )
    searches = [RuinRecreateSearch(each, seed=1, budget=0.05) for each in (instance, larger)]
    for action in [0, 0, 1, 2, 4, 8, 3, 9]:
        for search in searches:
            search.step(action)
    assert searches[0].best_solution.routes == searches[1].best_solution.routes
    np.testing.assert_allclose(
        searches[0].compute_features(), searches[1].compute_features(), atol=0.03
    )


@pytest.mark.parametrize("kind", naive.KINDS)
def test_penalized_removal_serves_all_customers_with_a_route_fewer(kind):
    instance = naive.make_instance(kind, 40, 1)
    search = RuinRecreateSearch(instance, seed=1)
    annealing = search.fleet_minimizer.annealing
    remove_route_with_penalties(search.data, search.workspace, annealing, search.best)
    naive.assert_consistent(instance, annealing.current)
    routes = naive.extract_routes(annealing.current)
    assert sorted(x for route in routes for x in route) == list(range(1, 41))
    assert len(routes) == search.vehicle_count - 1


@pytest.mark.parametrize(
    ("action", "coolings"), [("warm_small", (1, 1)), ("restart_often", (6, 13))]
)
def test_restarts_cool_again_and_keep_the_fleet_and_the_best(action, coolings):
    instance = gsf_gym.generate("RC1", 40, 2)
    search, stages, fleets = RuinRecreateSearch(instance, seed=1, budget=0.1), [], []
    for step in range(50):
        search.step(ACTIONS.index(action if step >= 3 else "eject"))
        assert search.improvement >= 0
        stages.append(search.schedule.stage), fleets.append(search.vehicle_count)
    assert coolings[0] <= 1 + (np.diff(stages) < 0).sum() <= coolings[1]
    assert fleets == sorted(fleets, reverse=True)
    assert gsf_gym.check(instance, search.best_solution.routes).violations == []


def test_a_cooling_waits_while_paused_and_still_ends_on_time():
    schedule = CoolingSchedule()
    for used in (0.2, 0.4):
        schedule.update_stage(used, 1.0)
    assert schedule.stage == pytest.approx(0.25)
    schedule.pause_cooling()
    schedule.update_stage(0.7, 1.0)
    assert schedule.stage == pytest.approx(0.25)
    schedule.update_stage(0.9, 1.0)
    assert schedule.stage == pytest.approx(0.75)


def test_the_warm_up_loads_every_kernel_of_a_timed_run():
    code = """
import gsf_gym
from gsf_gym.operators.core.kernel_cache import KernelCache
instance = gsf_gym.generate("R1", 650, 1)
gsf_gym.solve("gen-R1-5", seconds=0.001, policy="rules")
KernelCache.load_overload = None
gsf_gym.solve(instance, budget=0.3, policy="rules:all", jobs=2)
for instance in (instance.replace(vehicles=None, vehicle_cost=0), "gen-uniform-40"):
    gsf_gym.solve(instance, budget=0.1, policy=lambda observation: 9)
"""
    subprocess.run([sys.executable, "-c", code], check=True)
