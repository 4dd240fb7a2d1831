import naive
import numpy as np
import pytest

from gsf_gym.operators.core.cost import INFINITE_COST, CostWeights
from gsf_gym.operators.core.jit import make_entry
from gsf_gym.operators.repair.insertion import MIN_NEIGHBOURS, InsertionWeights, find_best_insertion


@pytest.mark.parametrize("kind", naive.KINDS)
def test_best_insertion_is_the_cheapest_under_penalties(kind):
    weights = InsertionWeights(1.0, 1.0, 0.0, CostWeights(0.0, 2.0, 3.0), 1.0, False, True)
    for seed in range(25):
        instance = naive.make_instance(kind, MIN_NEIGHBOURS + 1, seed)
        routes = naive.sample_routes(instance, np.random.default_rng(seed))
        *state, customer = naive.load_without_first_customer(instance, routes)
        costs = {}
        for route_index, old in enumerate(routes, 1):
            for position, before in enumerate([0, *old] if old else []):
                new = [*old[:position], customer, *old[position:]]
                deltas = [metric(instance, new) - metric(instance, old) for metric in naive.METRICS]
                costs[route_index, before] = deltas[0] + 2 * deltas[1] + 3 * max(deltas[2], 0)
        cost, *position = make_entry(find_best_insertion)(
            *state, weights, customer, INFINITE_COST, 0
        )
        assert cost == pytest.approx(costs[tuple(position)])
        # The search's pruning assumes the triangle inequality.
        assert kind == "asymmetric" or cost == pytest.approx(min(costs.values()))
