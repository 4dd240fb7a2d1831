import numpy as np
import pytest
from problem_samples import get_node_rows

from gsf_gym.common.errors import InputError
from gsf_gym.problem.checker import check
from gsf_gym.problem.generators.factory import KINDS, generate
from gsf_gym.problem.generators.greedy_routes import construct_greedy_routes
from gsf_gym.problem.generators.mixed_fleet import FLEET_CLASSES, pack_vehicles
from gsf_gym.problem.generators.time_windows import SOLOMON_CLASSES, construct_feasible_routes
from gsf_gym.problem.sources import expand_sources, read_instance


@pytest.mark.parametrize("kind", KINDS)
def test_name_reproduces_the_instance_at_any_size(kind):
    for customers in (1, 2, 13, 100, 2000):
        instance = generate(kind, customers, 7)
        assert instance.num_customers == customers
        assert get_node_rows(read_instance(instance.name)) == get_node_rows(instance)
        assert get_node_rows(generate(kind, customers, 8)) != get_node_rows(instance)


@pytest.mark.parametrize("rounding", ["exact", "nearest"])
@pytest.mark.parametrize("kind", SOLOMON_CLASSES)
def test_fleet_size_is_sufficient_and_near_the_published_size(kind, rounding):
    for seed, customers in enumerate([3, 25, 100, 100, 100, 100, 400]):
        instance = generate(kind, customers, seed).replace(rounding=rounding)
        arrays = instance.coords, instance.demand, instance.time_windows
        assert (
            check(instance, construct_feasible_routes(*arrays, SOLOMON_CLASSES[kind])).violations
            == []
        )
        assert customers / 4 <= instance.vehicles <= customers / 4 + 7


def test_kind_any_samples_every_solomon_class():
    assert {generate("any", 5, seed).name.split("-")[1] for seed in range(40)} == set(
        SOLOMON_CLASSES
    )


def test_capacitated_kinds_have_no_windows_and_cmt_has_high_utilization():
    cmt = [generate("CMT", 100, seed) for seed in range(20)]
    assert all(np.isinf(item.time_windows[:, 1]).all() for item in [*cmt, generate("CVRP", 9, 0)])
    assert {item.route_limit is None for item in cmt} == {True, False}
    loads = np.array([item.demand.sum() / item.capacity for item in cmt])
    assert (loads / np.ceil(loads)).min() > 0.9


def compute_statistics(instance):
    all_nodes = np.arange(instance.num_customers + 1)
    distances = instance.get_distances(all_nodes[:, None], all_nodes)
    ready, due = instance.time_windows[1:].T
    return {
        "demand": instance.demand.sum() / instance.capacity,
        "horizon": instance.closing_time,
        "depot distance": distances[0].mean(),
        "nearest neighbour distance": np.sort(distances)[:, 1].mean(),
        "window density": (ready > 0).mean(),
        "width": (due - ready).mean(),
    }


@pytest.mark.parametrize(("customers", "published"), [(100, "solomon"), (400, "homberger-400")])
@pytest.mark.parametrize("kind", SOLOMON_CLASSES)
def test_statistics_match_the_published_class(data, kind, customers, published):
    expected = [
        compute_statistics(read_instance(name))
        for name in expand_sources(published)
        if name.startswith(kind)
    ]
    actual = [compute_statistics(generate(kind, customers, seed)) for seed in range(60)]
    for key in expected[0]:
        means = [np.mean([item[key] for item in group]) for group in (actual, expected)]
        assert means[0] == pytest.approx(means[1], rel=0.3), key


SIZES = (1, 2, 7, 40, 150, 600)


@pytest.mark.parametrize("kind", ["MD", "PC"])
def test_greedy_routes_fit_the_generated_fleet(kind):
    for seed, customers in enumerate(SIZES * 2):
        instance = generate(kind, customers, seed + seed // len(SIZES))
        routes, types = construct_greedy_routes(instance)
        result = check(instance, routes, vehicle_types=types)
        assert (result.violations, result.solution.unserved) == ([], [])
        assert result.solution.cost == result.solution.distance


def test_multi_depot_fleets_are_as_tight_as_the_published_ones():
    instances = [generate("MD", 400, seed) for seed in range(8)]
    utilizations = [item.demand.sum() / item.capacity / item.vehicles for item in instances]
    assert 0.55 < np.mean(utilizations) < 0.77
    assert all(2 <= item.depot_count == len(item.vehicle_types) <= 12 for item in instances)


@pytest.mark.parametrize("seed", range(10))
def test_seed_selects_the_mixed_fleet_class_and_the_fleet_is_sufficient(seed):
    for customers in SIZES:
        instance = generate("HF", customers, seed)
        fleet = instance.fleet
        routes = pack_vehicles(instance.demand, fleet.max_loads[:, 0], fleet.counts)
        assert check(instance, routes).violations == []
    is_limited = instance.vehicles is not None
    features = fleet.fixed_costs.any(), (fleet.distance_costs != 1).any(), is_limited
    assert features == FLEET_CLASSES[seed % 5]
    assert not is_limited or instance.demand.sum() > 0.8 * fleet.counts @ fleet.max_loads[:, 0]


def test_uniform_kind_follows_the_neural_papers():
    instance = generate("uniform", 1000, 0)
    assert (instance.capacity, instance.vehicle_cost, instance.is_basic) == (200, 0, True)
    assert set(instance.demand[1:]) == set(range(1, 10))
    assert 0 <= instance.coords.min() < 0.01 < 0.99 < instance.coords.max() < 1


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("Z1", 9, 0), "choose from C1"),
        (("R1", 0, 0), "no customers"),
        (("R1", 10**12, 0), "limit"),
        (("R1", 9, -1), "seed"),
    ],
)
def test_invalid_arguments_are_rejected(arguments, message):
    with pytest.raises(InputError, match=message):
        generate(*arguments)
