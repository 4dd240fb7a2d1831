import naive
import numpy as np
import pytest

import gsf_gym
from gsf_gym.operators.annealing.penalties import compute_penalty_scales
from gsf_gym.operators.core.jit import make_entry
from gsf_gym.operators.fleet.ejection_pool import create_ejection_pool
from gsf_gym.operators.fleet.squeeze import set_squeeze_weights, squeeze_customer


def run_squeeze(instance, routes):
    """Squeeze the first customer back in. Returns the outcome, the pool and the customer."""
    data, workspace, solution, customer = naive.load_without_first_customer(instance, routes)
    pool = create_ejection_pool(data)._replace(partial=solution)
    set_squeeze_weights(pool, compute_penalty_scales(instance, data))
    return make_entry(squeeze_customer)(data, workspace, pool, customer), pool, customer


def make_packing_instance(demands):
    coords = np.random.default_rng(1).random((len(demands) + 1, 2))
    return gsf_gym.Instance(coords=coords, demand=[0, *demands], capacity=10)


def test_squeeze_repacks_routes_that_have_no_feasible_insertion():
    instance = make_packing_instance([4, 6, 2, 5, 3])
    has_succeeded, pool, _ = run_squeeze(instance, [[1], [2, 3], [4, 5]])
    assert has_succeeded
    assert sorted(map(sorted, naive.extract_routes(pool.partial))) == [[1, 2], [3, 4, 5]]


def test_failed_squeeze_restores_the_solution_and_shifts_the_weights():
    has_succeeded, pool, customer = run_squeeze(make_packing_instance([6, 6, 6]), [[1], [2], [3]])
    assert not has_succeeded
    assert naive.extract_routes(pool.partial) == [[2], [3]]
    assert pool.partial.visits["route"][customer] == 0
    assert pool.status["time_warp_weight"] < pool.status["initial_time_warp_weight"]


@pytest.mark.parametrize("kind", naive.KINDS)
def test_squeeze_is_feasible_or_changes_nothing(kind):
    success_count = 0
    for seed in range(12):
        instance = naive.make_instance(kind, 20, seed)
        routes = gsf_gym.solve(instance, budget=0.002).routes
        routes = [[routes[0].pop()], *filter(None, routes)]
        if not naive.is_feasible(instance, *routes):
            continue
        has_succeeded, pool, _ = run_squeeze(instance, routes)
        success_count += has_succeeded
        if has_succeeded:
            naive.assert_consistent(instance, pool.partial)
            assert naive.is_feasible(instance, *naive.extract_routes(pool.partial))
        else:
            assert naive.extract_routes(pool.partial) == routes[1:]
    assert success_count >= 6
