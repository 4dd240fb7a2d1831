import naive_variants as naive
import numpy as np
import pytest

import gsf_gym
from gsf_gym.operators.core import problem_data
from gsf_gym.operators.core.cost import CostWeights
from gsf_gym.operators.core.editing import finalize_edits, set_vehicle_type
from gsf_gym.operators.core.evaluation import update_solution_totals
from gsf_gym.operators.core.jit import make_entry
from gsf_gym.operators.core.segments import Segment
from gsf_gym.operators.core.vehicles import get_vehicle_of_type
from gsf_gym.operators.local_search import exchange
from gsf_gym.operators.repair.insertion import InsertionWeights, compute_insertion_cost
from gsf_gym.operators.repair.vehicle_selection import compute_cost_with_type
from gsf_gym.problem.catalog.benchmarks import get_best_known, get_instance_sets
from gsf_gym.problem.solution import read_typed_routes

WEIGHTS = CostWeights(0.0, 2.0, 3.0)
SEEDS = range(12)


def get_kernel_nodes(route):
    return [0, *(customer - naive.DEPOT_COUNT + 1 for customer in route), 0]


@pytest.mark.parametrize("has_limits", [True, False])
@pytest.mark.parametrize("max_tabulated", [0, 100])
def test_cached_values_equal_naive_recomputation(has_limits, max_tabulated, monkeypatch):
    monkeypatch.setattr(problem_data, "MAX_TABULATED_NODES", max_tabulated)
    for seed in SEEDS:
        instance = naive.make_instance(14, seed, has_limits)
        routes, types = naive.sample_routes(instance, np.random.default_rng(seed))
        data, _, solution = naive.load_routes(instance, routes, types)
        naive.assert_consistent(instance, data, solution)


@pytest.mark.parametrize("seed", SEEDS)
def test_exchange_is_evaluated_and_applied_as_on_lists(seed):
    rng, instance = np.random.default_rng(seed), naive.make_instance(12, seed)
    data = problem_data.create_problem_data(instance)
    for _ in range(20):
        routes, types = naive.sample_routes(instance, rng)
        _, workspace, solution = naive.load_routes(instance, routes, types, data)
        one, other = rng.integers(len(routes), size=2).tolist()
        expected = list(routes)
        if one == other:
            a, b, c, d = np.sort(rng.integers(len(routes[one]) + 1, size=4)).tolist()
            old = routes[one]
            expected[one] = old[:a] + old[c:d] + old[b:c] + old[a:b] + old[d:]
        else:
            a, b = np.sort(rng.integers(len(routes[one]) + 1, size=2)).tolist()
            c, d = np.sort(rng.integers(len(routes[other]) + 1, size=2)).tolist()
            expected[one] = routes[one][:a] + routes[other][c:d] + routes[one][b:]
            expected[other] = routes[other][:c] + routes[one][a:b] + routes[other][d:]
        move = []
        for index, start, stop in (one, a, b), (other, c, d):
            nodes = get_kernel_nodes(routes[index])
            ends = nodes[start], nodes[start + 1], nodes[stop], nodes[stop + 1]
            move.append(Segment(index + 1, *ends, stop - start))
        counter, old_cost = workspace.counter, solution.totals["cost"]
        delta = make_entry(exchange.compute_cost_delta)(data, counter, solution, *move)
        violations = [
            make_entry(exchange.compute_excess_load_after)(data, solution, *move),
            make_entry(exchange.compute_time_warp_after)(data, counter, solution, *move, np.inf),
        ]
        assert violations == pytest.approx(
            [
                sum(metric(instance, expected[index], types[index]) for index in {one, other})
                for metric in naive.METRICS[1:]
            ],
            abs=1e-6,
        )
        make_entry(exchange.exchange_segments)(data, counter, solution, *move)
        make_entry(update_solution_totals)(data, counter, solution)
        assert solution.totals["cost"] - old_cost == pytest.approx(delta, abs=1e-6)
        naive.assert_consistent(instance, data, solution)


@pytest.mark.parametrize("seed", SEEDS)
def test_insertion_is_priced_as_on_lists(seed):
    instance = naive.make_instance(12, seed)
    routes, types = naive.sample_routes(instance, np.random.default_rng(seed))
    customer = routes[-1].pop()
    data, _, solution = naive.load_routes(instance, routes, types)
    weights, old = InsertionWeights(1.0, 1.0, 0.0, WEIGHTS, 1.0, False, True), routes[0]
    for position in range(len(old) + 1):
        new, nodes = [*old[:position], customer, *old[position:]], get_kernel_nodes(old)
        cost, _, time_warp = (
            metric(instance, new, types[0]) - metric(instance, old, types[0])
            for metric in naive.METRICS
        )
        actual = make_entry(compute_insertion_cost)(
            data,
            solution,
            weights,
            WEIGHTS,
            get_kernel_nodes([customer])[1],
            1,
            *nodes[position : position + 2],
        )
        assert actual == pytest.approx(cost + 3 * max(time_warp, 0), abs=1e-6)


@pytest.mark.parametrize("seed", SEEDS)
def test_change_of_type_is_priced_and_applied_as_on_lists(seed):
    instance = naive.make_instance(12, seed)
    routes, types = naive.sample_routes(instance, np.random.default_rng(seed))
    data, workspace, solution = naive.load_routes(instance, routes, types)
    for type_index in (3, 0, 2, 1):
        vehicle = get_vehicle_of_type(
            data.variants._replace(vehicle_types=data.variants.vehicle_types.view(np.recarray)),
            type_index,
        )
        actual = make_entry(compute_cost_with_type)(
            data, workspace, solution, WEIGHTS, 1, vehicle, np.inf
        )
        metrics = [metric(instance, routes[0], type_index) for metric in naive.METRICS]
        expected = np.dot(metrics, [1, 2, 3]) - data.params["vehicle_cost"]
        assert actual == pytest.approx(expected, abs=1e-6)
        make_entry(set_vehicle_type)(
            data.variants, data, workspace.counter, solution, 1, type_index
        )
        make_entry(finalize_edits)(data, workspace.counter, solution)
        naive.assert_consistent(instance, data, solution)


@pytest.mark.parametrize(
    ("set_name", "count"), [("multi-depot", 28), ("mixed-fleet", 100), ("prize", 60)]
)
def test_record_solutions_have_their_published_cost(data, set_name, count):
    names = get_instance_sets()[set_name]
    assert len(names) == count
    for name in names:
        instance = gsf_gym.read_instance(name)
        path = data / set_name.replace("-", "_") / f"{name}.sol"
        routes, types = read_typed_routes(path, instance)
        totals = naive.load_routes(instance, routes, types or [0] * len(routes))[2].totals
        assert totals["cost"] == pytest.approx(get_best_known(instance).cost, abs=2e-3), name
        assert totals["excess_load"] == totals["time_warp"] == totals["surplus_count"] == 0, name
