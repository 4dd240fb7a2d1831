import numpy as np
import pytest
from problem_samples import VRPLIB, replace_existing

from gsf_gym import VehicleType, check, read_instance
from gsf_gym.common.errors import InputError
from gsf_gym.problem.solution import write_solution

FLEET = """NAME: fleet
TYPE: MDVRPTW
DIMENSION: 5
VEHICLES: 4
EDGE_WEIGHT_TYPE: EUC_2D
VEHICLES_MAX_DURATION: 50
NODE_COORD_SECTION
1 0 0
2 6 0
3 3 4
4 6 8
5 0 8
DEMAND_SECTION
1 0 0
2 0 0
3 5 1
4 6 2
5 7 3
TIME_WINDOW_SECTION
1 0 100
2 10 90
3 0 80
4 0 80
5 0 80
PRIZE_SECTION
1 0
2 0
3 0
4 0
5 9
CAPACITY_SECTION
1 10 2
2 10 2
3 20 6
4 10 2
VEHICLES_DEPOT_SECTION
1 1
2 1
3 2
4 1
VEHICLES_FIXED_COST_SECTION
1 7
2 7
3 30
4 7
VEHICLES_UNIT_DISTANCE_COST_SECTION
1 1
2 1
3 2
4 1
VEHICLES_MAX_DISTANCE_SECTION
1 25
2 25
3 9223372036854775807
4 25
DEPOT_SECTION
1
2
EOF
"""
VAN = {"capacity": (10, 2), "fixed_cost": 7, "max_duration": 50, "max_distance": 25}
TRUCK = {"capacity": (20, 6), "fixed_cost": 30, "max_duration": 50, "distance_cost": 2, "depot": 1}


@pytest.mark.parametrize(
    "text",
    [
        FLEET,
        replace_existing(FLEET, "VEHICLES: 4\n", ""),
        replace_existing(FLEET, "1 10 2\n2 10 2\n3 20 6\n", "3 20 6\n2 10 2\n1 10 2\n"),
        replace_existing(FLEET, "1\n2\nEOF", "2 1 -1"),
    ],
    ids=["plain", "no count", "unsorted vehicles", "unsorted depots"],
)
def test_vehicle_sections_become_types_in_file_order(read, text):
    instance = read(text)
    assert instance.vehicle_types == (
        VehicleType(count=2, **VAN),
        VehicleType(count=1, **TRUCK),
        VehicleType(count=1, **VAN),
    )
    assert (instance.depot_count, instance.vehicle_cost, instance.rounding) == (2, 0, "nearest")
    assert instance.prize.tolist() == [np.inf] * 4 + [9]
    assert instance.demand[2:].tolist() == [[5, 1], [6, 2], [7, 3]]
    assert instance.working_hours == ((0, 100), (10, 90), (0, 100))


def test_pyvrp_gives_our_solution_file_the_same_cost(tmp_path):
    pyvrp = pytest.importorskip("pyvrp")
    (path := tmp_path / "fleet.vrp").write_text(FLEET.replace("9223372036854775807", "99"))
    instance = read_instance(path)
    result = check(instance, [[2], [3]], vehicle_types=[2, 1])
    assert (result.violations, result.solution.cost) == ([], (7 + 10) + (30 + 2 * 16) + 9)
    write_solution(tmp_path / "fleet.sol", result.solution, instance)
    solution = pyvrp.read_solution(tmp_path / "fleet.sol", pyvrp.read(path, "round"))
    assert solution.is_feasible()
    assert pyvrp.CostEvaluator([0, 0], 0, 0).cost(solution) == result.solution.cost


def test_depots_without_a_fleet_size_each_have_unlimited_vehicles(data):
    instance = read_instance(data / "variants/belgium-d2-n50-k10.vrp")
    assert (instance.ids[:3], instance.num_customers) == (("782", "1655", "0"), 48)
    assert instance.vehicle_types == tuple(VehicleType(capacity=125, depot=i) for i in (0, 1))


def test_options_override_a_single_vehicle_type(read):
    text = replace_existing(VRPLIB, "EOF", "VEHICLES_MAX_DISTANCE : 25\nEOF")
    assert read(text).vehicle_types == (VehicleType(capacity=20, max_distance=25),)
    expected = VehicleType(count=2, capacity=30, max_distance=25)
    assert read(text, capacity=30, vehicles=2).vehicle_types == (expected,)
    with pytest.raises(InputError, match="capacity is ambiguous"):
        read(FLEET, capacity=30)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("VEHICLES: 4", "VEHICLES: 5", "CAPACITY_SECTION has 4 rows for 5 vehicles"),
        ("3 30\n", "2 30\n", "vehicle 3 is missing from VEHICLES_FIXED_COST_SECTION"),
        ("3 30\n", "3 -30\n", "vehicle 3: fixed_cost"),
        ("3 30\n", "3 x\n", "VEHICLES_FIXED_COST_SECTION, line 44"),
        ("3 20 6", "3 20", "CAPACITY_SECTION, line 34 has 2 values instead of 3"),
        ("3 2\n4 1\nVEHICLES_F", "3 5\n4 1\nVEHICLES_F", "vehicle 3: .*node 5, which is not a dep"),
        ("VEHICLES_DEPOT_SECTION\n1 1\n2 1\n3 2\n4 1\n", "", "add a VEHICLES_DEPOT_SECTION"),
        ("1 10 2\n2 10 2\n3 20 6\n4 10 2", "1 9\n2 9\n3 9\n4 9", "Each load dimension needs"),
        ("VEHICLES: 4", "CAPACITY: 9", "both CAPACITY and CAPACITY_SECTION"),
        ("1\n2\nEOF", "1\n2\n2\nEOF", "node 2 is repeated in DEPOT_SECTION"),
        ("1\n2\nEOF\n", "1\n", "truncated"),
        ("5 9\n", "5 -9\n", "prize"),
        ("EOF", "BACKHAUL_SECTION\n3 1\nEOF", "BACKHAUL_SECTION states pickups"),
        ("EOF", "PICKUP_AND_DELIVERY_SECTION\nEOF", "paired pickup and delivery"),
        ("EOF", "VEHICLES_MAX_RELOADS: 1\nEOF", "reloads"),
        ("EOF", "VEHICLES_ALLOWED_CLIENTS_SECTION\n1 3\nEOF", "site dependencies"),
        ("EOF", "VEHICLES_UNIT_DURATION_COST: 1\nEOF", "VEHICLES_UNIT_DURATION_COST may state"),
    ],
)
def test_invalid_fleet_error_names_the_cause(read, old, new, message):
    with pytest.raises(InputError, match=message):
        read(replace_existing(FLEET, old, new))
