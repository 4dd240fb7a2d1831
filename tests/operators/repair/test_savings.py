import naive
import numpy as np
import pytest

import gsf_gym
from gsf_gym.operators.repair.savings import construct_savings


def construct_naive_savings(instance, is_reversible):
    customers = range(1, instance.num_customers + 1)
    distances = instance.get_distances(np.arange(len(customers) + 1)[:, None], [0, *customers])
    savings = {
        (tail, head): distances[tail, 0] + distances[0, head] - distances[tail, head]
        for tail in customers
        for head in customers
        if tail != head
    }
    routes = [[customer] for customer in customers]
    for tail, head in sorted(savings, key=savings.get, reverse=True):
        first, second = (next(route for route in routes if node in route) for node in (tail, head))
        merged = first[::-1] if is_reversible and first[0] == tail else first
        appended = second[::-1] if is_reversible and second[-1] == head else second
        is_joinable = first is not second and (merged[-1], appended[0]) == (tail, head)
        if is_joinable and naive.is_feasible(instance, merged + appended):
            routes = [route for route in routes if route not in (first, second)] + [
                merged + appended
            ]
    return routes


def construct_routes(instance):
    singles = [[customer] for customer in range(1, instance.num_customers + 1)]
    data, workspace, solution = naive.load_routes(instance, singles)
    construct_savings(data, workspace, solution, instance.num_customers)
    naive.assert_consistent(instance, solution)
    return naive.extract_routes(solution)


@pytest.mark.parametrize("kind", ["windows", "open", "limit", "asymmetric"])
@pytest.mark.parametrize("seed", range(3))
def test_routes_equal_those_of_savings_on_lists(kind, seed):
    instance = naive.make_instance(kind, 30, seed)
    # Random offsets break the ties of integer coordinates.
    if kind != "asymmetric":
        offsets = np.random.default_rng(seed).uniform(0, 1e-3, instance.coords.shape)
        instance = instance.replace(coords=instance.coords + offsets)
    if kind == "windows":  # equal savings for both directions would be another tie
        nodes = np.arange(31)
        factors = np.random.default_rng(seed).uniform(0.99, 1, (31, 31))
        instance = instance.replace(
            distances=instance.get_distances(nodes[:, None], nodes) * factors
        )
    routes, expected = (
        construct_routes(instance),
        construct_naive_savings(instance, kind == "limit"),
    )
    assert naive.is_feasible(instance, *routes)
    assert naive.compute_cost(instance, *routes) == pytest.approx(
        naive.compute_cost(instance, *expected)
    )


@pytest.mark.parametrize("deviation", [0, 1])
def test_one_route_joins_clusters_larger_than_a_neighbour_list(deviation):
    rng = np.random.default_rng(1)
    centres = np.repeat([(0, 1000), (1000, 1000), (1000, 0)], 150, axis=0)
    coords = [(0, 0), *rng.normal(centres, deviation)]
    instance = gsf_gym.Instance(coords=coords, demand=np.zeros(451), capacity=1)
    (route,) = construct_routes(instance)
    assert naive.compute_distance(instance, route) <= 4000 + 200 * deviation
