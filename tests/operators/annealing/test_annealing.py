import naive
import numpy as np
import pytest

import gsf_gym
from gsf_gym.operators.annealing.exchanges import anneal_segments
from gsf_gym.operators.annealing.penalties import adapt_weight, compute_penalty_scales
from gsf_gym.operators.annealing.state import (
    AnnealingParams,
    adapt_global_weights,
    create_annealing_state,
    start_annealing,
)
from gsf_gym.operators.annealing.strings import anneal_strings
from gsf_gym.operators.annealing.swap_star import anneal_swap_star
from gsf_gym.operators.core.jit import make_entry
from gsf_gym.search.controls import REPAIR_CONTROLS


def create_annealing(instance, routes):
    data, workspace, solution = naive.load_routes(instance, routes)
    annealing = create_annealing_state(data, compute_penalty_scales(instance, data))
    annealing.status["vehicle_weight"] = instance.vehicle_cost
    start_annealing(workspace, annealing, solution, 1.0)
    return data, workspace, annealing


def make_params(temperature, attempts=1.0, reversal_rate=1.0):
    """With no adaptation, so that the penalty weights are constant."""
    controls = REPAIR_CONTROLS._replace(
        mean_removed=5.0,
        max_string_length=4.0,
        segment_attempts=attempts,
        reversal_rate=reversal_rate,
    )
    return AnnealingParams(temperature, 1.0, controls, 0.0, 0.0, 0.0, 0.0, 0.3)


def record_deltas(kernel, instance, temperature):
    """The naive change in penalized cost of each of 150 calls."""
    routes = gsf_gym.solve(instance, budget=1e-9, steps=1).routes
    data, workspace, annealing = create_annealing(instance, routes)
    status, params = annealing.status, make_params(temperature)
    make_entry(adapt_global_weights)(status, annealing.current.totals, params)
    costs, feasible = [naive.compute_cost(instance, *routes)], []
    for _ in range(150):
        if naive.is_feasible(instance, *routes):
            feasible.append((len(routes), costs[-1]))
        assert annealing.best_feasible.totals["cost"] == pytest.approx(min(feasible)[1])
        make_entry(kernel)(data, workspace, annealing, params)
        routes = naive.extract_routes(annealing.current)
        assert routes == naive.extract_routes(annealing.snapshot)
        penalty = status["excess_load_weight"] * naive.compute_excess_load(instance, *routes)
        penalty += status["time_warp_weight"] * naive.compute_time_warp(instance, *routes)
        costs.append(naive.compute_cost(instance, *routes) + penalty)
    naive.assert_consistent(instance, annealing.current)
    return np.diff(costs)


@pytest.mark.parametrize("kind", ["windows", "open", "limit", "asymmetric", "capacity"])
@pytest.mark.parametrize("kernel", [anneal_strings, anneal_segments, anneal_swap_star])
def test_only_a_positive_temperature_accepts_a_higher_cost(kernel, kind):
    instance = (
        naive.make_instance(kind, 30, 1) if kind != "capacity" else gsf_gym.generate("CVRP", 30, 1)
    )
    instance = instance.replace(vehicle_cost=0)
    instance = instance.replace(capacity=5 * instance.demand.max())
    assert record_deltas(kernel, instance, 1e-9).max() < 1e-6
    deltas = record_deltas(kernel, instance, 100.0)
    assert deltas.min() < -1 and deltas.max() > 1


def test_tail_exchange_uncrosses_two_routes():
    coords = [(0, 0), (10, 5), (20, -5), (10, -5), (20, 5)]
    instance = gsf_gym.Instance(coords=coords, demand=[0, 1, 1, 1, 1], capacity=2)
    state = create_annealing(instance, [[1, 2], [3, 4]])
    state[2].status["excess_load_weight"] = 1e6
    make_entry(anneal_segments)(*state, make_params(1e-9, 200.0, 0.0))
    assert sorted(naive.extract_routes(state[2].best_feasible)) == [[1, 4], [3, 2]]


def anneal_tour(distances, route):
    instance = gsf_gym.Instance(distances=distances, demand=np.zeros(len(distances)), capacity=1)
    data, workspace, annealing = create_annealing(instance, [route])
    make_entry(adapt_global_weights)(annealing.status, annealing.current.totals, make_params(0.0))
    make_entry(anneal_segments)(data, workspace, annealing, make_params(1e-9, 20_000.0))
    naive.assert_consistent(instance, annealing.current)
    return naive.extract_routes(annealing.best_feasible)[0]


def test_long_segment_is_reversed():
    points, route = np.exp(2j * np.pi * np.arange(61) / 61), [*range(1, 61)]
    result = anneal_tour(np.abs(points[:, None] - points), route[:10] + route[49:9:-1] + route[50:])
    assert result in (route, route[::-1])


def test_long_segment_is_relocated_under_one_way_distances():
    steps, route = (np.arange(61) - np.arange(61)[:, None]) % 61, [*range(1, 61)]
    distances = np.minimum(steps, 5 * (61 - steps))
    assert anneal_tour(distances, route[:5] + route[30:55] + route[5:30] + route[55:]) == route


def test_swap_star_moves_both_customers_to_their_best_positions():
    coords = [(0, 0), (10, 9), (20, 10), (30, -10), (20, -10), (30, 10), (10, -9)]
    instance = gsf_gym.Instance(coords=coords, demand=[0] + [1] * 6, capacity=3)
    state = create_annealing(instance, [[3, 1, 2], [5, 6, 4]])
    state[2].status["excess_load_weight"] = 1e6
    for _ in range(50):
        make_entry(anneal_swap_star)(*state, make_params(1e-9))
    routes = naive.extract_routes(state[2].best_feasible)
    assert sorted(map(sorted, routes)) == [[1, 2, 5], [3, 4, 6]]


@pytest.mark.parametrize(("violation_rate", "expected_sign"), [(0.1, -1), (0.7, 1)])
def test_penalty_weight_follows_the_violation_rate(violation_rate, expected_sign):
    weight = 100.0
    for is_violated in np.random.default_rng(1).random(300) < violation_rate:
        weight = adapt_weight(weight, 1.0, is_violated, 0.4, 0.01)
    assert np.sign(weight - 100) == expected_sign
