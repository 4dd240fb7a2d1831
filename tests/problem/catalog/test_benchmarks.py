import csv
import pickle

import pytest
from problem_samples import SOLOMON

from gsf_gym.problem.catalog.benchmarks import (
    compute_gap,
    get_best_known,
    get_instance_sets,
    load_benchmarks,
)
from gsf_gym.problem.checker import check
from gsf_gym.problem.solution import read_typed_routes
from gsf_gym.problem.sources import expand_sources, read_instance

VARIANT_SETS = ("multi-depot", "mixed-fleet", "prize")


def read_rows(path):
    return list(csv.DictReader(path.read_text().splitlines()))


def test_instance_sets_have_their_published_sizes():
    sizes = {"paper": 18, "solomon": 56, "cmt": 14, "x": 8, "uchoa": 100, "arnold": 10}
    sizes |= {"multi-depot": 28, "mixed-fleet": 100, "prize": 60}
    sizes |= {f"homberger-{size}": 60 for size in range(200, 1001, 200)}
    assert {name: len(members) for name, members in get_instance_sets().items()} == sizes
    assert expand_sources(["CMT", "R101"]) == [f"CMT{number}" for number in range(1, 15)] + ["R101"]


def test_catalog_matches_the_published_files(data):
    listed = [*read_rows(data / "sources.csv"), *read_rows(data / "sources_extended.csv")]
    assert {
        (entry.name, entry.file, entry.sha256, entry.url) for entry in load_benchmarks().values()
    } == {tuple(row.values()) for row in listed}
    for entry in load_benchmarks().values():
        if entry.set not in VARIANT_SETS:  # which the next test reads
            instance = read_instance(entry.name.lower())
            assert instance.name == entry.name
            assert get_best_known(instance) is not None


@pytest.mark.parametrize("set_name", VARIANT_SETS)
def test_record_solutions_are_feasible_at_their_published_costs(data, set_name):
    directory = set_name.replace("-", "_")
    records = {row["instance"]: row for row in read_rows(data / f"best_known/{directory}.csv")}
    assert sorted(records) == sorted(get_instance_sets()[set_name])
    for name, record in records.items():
        instance = read_instance(name)
        routes, vehicle_types = read_typed_routes(data / directory / f"{name}.sol", instance)
        result = check(instance, routes, vehicle_types=vehicle_types)
        assert result.violations == [], name
        solution, best_known = result.solution, get_best_known(instance)
        assert solution.vehicles == best_known.vehicles == int(record["vehicles"])
        assert best_known.cost == float(record["cost"])
        actual = solution.cost, solution.distance
        assert actual == pytest.approx((best_known.cost, best_known.distance), abs=0.00051)


@pytest.mark.parametrize("name", ["PR11A", "X115-HVRP", "PC-C1_10_1"])
def test_published_variant_is_recognized_by_path(data, name):
    by_path, by_name = (
        read_instance(data / load_benchmarks()[name.lower()].file),
        read_instance(name),
    )
    assert by_path.vehicle_types == by_name.vehicle_types
    assert get_best_known(by_path) == get_best_known(by_name) is not None


def test_changed_fleet_has_its_stated_costs_and_no_record(data, read):
    text = (data / "mixed_fleet/X115-HVRP.vrp").read_text()
    assert read(text).vehicle_types[0].fixed_cost == 146
    changed = read(text.replace("14600", "14700"))
    assert (changed.vehicle_types[0].fixed_cost, get_best_known(changed)) == (14700, None)


def test_solution_that_exceeds_one_type_count_has_no_gap(data):
    instance = read_instance("PR11A")  # ten vehicles at each of four depots
    assert compute_gap(instance, 6655.548, 11, [0] * 10 + [1]) == 0
    assert compute_gap(instance, 6655.548, 11, [0] * 11) is None


@pytest.mark.parametrize(
    ("name", "options", "cost"),
    [
        ("R101", {}, 20650.80),
        ("R101", {"vehicle_cost": "first"}, 191650.80),
        ("R101", {"vehicle_cost": 0, "rounding": "dimacs"}, 1637.7),
        ("R101", {"vehicle_cost": 0}, None),
        ("R101", {"vehicle_cost": 50}, None),
        ("R101", {"rounding": "nearest"}, None),
        ("R101", {"open_routes": True}, None),
        ("R101", {"capacity": 201}, None),
        ("CMT6", {"vehicle_cost": 1000}, None),
        ("CMT6", {}, 555.43),
        ("CMT6", {"open_routes": True}, 6412.96),
        ("CMT6", {"open_routes": True, "route_limit": 200}, None),
        ("X-n101-k25", {}, 27591),
        ("X-n101-k25", {"rounding": "exact"}, None),
    ],
)
def test_gap_requires_the_rules_of_the_record(data, name, options, cost):
    instance = pickle.loads(pickle.dumps(read_instance(name, **options)))
    assert compute_gap(instance, 1.1 * (cost or 1), 20) == (cost and pytest.approx(10))


def test_solution_that_exceeds_the_fleet_has_no_gap(data):
    instance = read_instance("R101")
    assert compute_gap(instance, 26_650.8, 25) == pytest.approx(100 * 6000 / 20_650.8)
    assert compute_gap(instance, 27_650.8, 26) is None


def test_record_is_matched_by_data_not_by_name(data, read):
    assert get_best_known(read(SOLOMON.replace("TINY", "R101"))) is None
    assert get_best_known(read_instance(data / "variants/Solomon_025_R201.vrp")) is None
    assert get_best_known(read_instance("R101").replace(vehicles=18)) is None
    same = read_instance(data / "variants/r101_no_header.txt", capacity=200)
    assert get_best_known(same).vehicles == 19
