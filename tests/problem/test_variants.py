"""Vehicle types, depots, load dimensions and prizes in the model and the checker."""

import itertools
import pickle
from dataclasses import replace
from math import inf, nan

import numpy as np
import pandas as pd
import pytest

from gsf_gym import InputError, Instance, Solution, VehicleType, check, compute_schedule
from gsf_gym.problem.checker import assign_vehicle_types
from gsf_gym.problem.plotting import draw_routes

VAN = VehicleType(count=1, capacity=[10, 2], fixed_cost=5, name="van")
TRUCK = VehicleType(count=2, capacity=[30, 6], fixed_cost=20, distance_cost=2, depot=1)
# All nodes lie on a line: the depots W and E at 0 and 100, the customers at 10, 20 and 90.
ARGUMENTS = {
    "coords": [[0, 0], [100, 0], [10, 0], [20, 0], [90, 0]],
    "ids": "WEABC",
    "depot_count": 2,
    "demand": [[0, 0], [0, 0], [4, 1], [5, 1], [1, 3]],
    "time_windows": [[100, 900], [50, 900], [150, 160], [200, 300], [0, 900]],
    "service_time": 5,
    "prize": [0, 0, inf, inf, 70],
    "vehicle_types": [VAN, TRUCK],
}


def make_instance(van=None, **changes):
    types = {"vehicle_types": [replace(VAN, **van), TRUCK]} if van else {}
    return Instance(**ARGUMENTS | types | changes)


@pytest.mark.parametrize(
    ("changes", "routes", "expected"),
    [
        ({}, [[2, 3], [4]], Solution([[2, 3], [4]], 2, 60, 45 + 60, [0, 1], [])),
        ({}, [[], [2, 3]], Solution([[2, 3]], 1, 40, 45 + 70, [0], [4])),
        ({"vehicle_cost": 7}, [[4, 2, 3]], Solution([[4, 2, 3]], 1, 180, 387, [1], [])),
        ({"open_routes": True}, [[2, 3], [4]], Solution([[2, 3], [4]], 2, 30, 25 + 40, [0, 1], [])),
        # There is one van, and it saves more on customer A.
        ({}, [[3], [2]], Solution([[3], [2]], 2, 180, 340 + 25 + 70, [1, 0], [4])),
    ],
)
def test_cost_and_types_match_hand_computed_values(changes, routes, expected):
    instance = make_instance(**changes)
    for result in (check(instance, routes), check(instance, expected)):
        assert (result.violations, result.solution) == ([], expected)


# The van leaves at 150 at the latest, serves A at 160, waits at B until 200 and returns at 225.
@pytest.mark.parametrize(
    ("van", "message"),
    [
        ({"max_duration": 75, "max_distance": 40, "time_window": (150, 225)}, None),
        ({"max_duration": 74.9}, "takes 75, above the maximum duration 74.9"),
        ({"max_distance": 39}, "travels 40, above the maximum distance 39"),
        ({"time_window": (0, 224)}, "ends at 225, after the working hours end at 224"),
        (
            {"time_window": (151, inf)},
            "reaches customer 2 (id A) at 161, after its time window closes at 160",
        ),
        ({"capacity": [10, 1]}, "carries 2 in load dimension 1, above the capacity 1"),
    ],
)
def test_each_limit_of_a_type_is_checked(van, message):
    result = check(make_instance(van), [[2, 3]], vehicle_types=[0])
    assert result.violations == ([f"route 1 of type 0 (van) {message}"] if message else [])


def test_counts_required_customers_and_depot_visits_are_checked():
    instance, solution = make_instance(), Solution([[2], [3]], 2, 0, 0, [0, 0])
    assert check(instance, solution).violations == [
        "2 vehicles of type 0 (van) are used, but the fleet has 1"
    ]
    assert check(instance, solution, fleet=False).violations == []
    assert check(instance, [[2, 1]]).violations == [
        "route 1 visits 1, which is not a customer (customers are 2 to 4)",
        "customer 3 (id B) is missing: no route visits it",
    ]
    for types, message in [([0], "1 vehicle types for 2 routes"), ([0, -1], "no vehicle type -1")]:
        with pytest.raises(InputError, match=message):
            check(instance, solution, vehicle_types=types)


@pytest.mark.parametrize("seed", range(15))
def test_assignment_matches_enumeration(seed):
    rng = np.random.default_rng(seed)
    types = [
        VehicleType(
            count=rng.integers(1, 3), capacity=size, fixed_cost=rng.random(), distance_cost=size
        )
        for size in rng.uniform(2, 9, 3)
    ]
    demand = [0, *rng.uniform(1, 6, 4)]
    instance = Instance(coords=rng.random((5, 2)), demand=demand, vehicle_types=types, prize=1)
    routes = [[1], [2], [3], [4]]

    def rank_assignment(indices):
        result = check(instance, routes, vehicle_types=indices, fleet=False)
        excess = np.bincount(indices, minlength=3) - instance.fleet.counts
        return len(result.violations), excess.clip(min=0).sum(), result.solution.cost

    expected = min(map(rank_assignment, itertools.product(range(3), repeat=4)))
    assert rank_assignment(assign_vehicle_types(instance, routes)) == pytest.approx(expected)


def test_fleet_arrays_count_time_from_the_earliest_depot():
    van = {"count": None, "time_window": (120, 1000), "max_duration": 80}
    instance = pickle.loads(pickle.dumps(make_instance(van, vehicle_cost=1)))
    expected = [[3, 2], [[10, 2], [30, 6]], [6, 21], [1, 2], [0, 1], [[70, 850], [0, 850]]]
    for array, values in zip(instance.fleet, [*expected, [80, inf], [inf, inf]], strict=True):
        np.testing.assert_allclose(array, values, rtol=1e-10)
        assert not array.flags.writeable
    assert (instance.vehicles, instance.num_customers, instance.is_basic) == (None, 3, False)


def test_route_limit_counts_from_each_types_start():
    instance = make_instance({"time_window": (30, 999)}, time_windows=None, route_limit=49)
    assert check(instance, [[2, 3]], vehicle_types=[0]).violations == [
        "route 1 of type 0 (van) takes 50, above the route limit 49"
    ]
    assert check(instance.replace(route_limit=50), [[2, 3]], vehicle_types=[0]).violations == []


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"capacity": 5}, "both vehicle_types and capacity"),
        ({"vehicles": 5}, "both vehicle_types and vehicles"),
        ({"vehicle_types": None}, "give capacity or vehicle_types"),
        ({"vehicle_types": None, "capacity": [9, 9]}, "depot_count is 2, .* name no depot"),
        ({"vehicle_types": []}, "at least one VehicleType"),
        ({"vehicle_types": [VAN] * 101}, "101 vehicle types exceed the limit of 100"),
        ({"depot_count": 5}, "no customers"),
        ({"depot_count": 3}, r"depot \(id A\) has the demand in load dimension 0 4"),
        ({"demand": np.zeros((5, 9))}, "9 load dimensions"),
        ({"prize": [0, 0, 1, nan, 1]}, r"prize of customer 3 \(id B\) is nan"),
        ({"van": {"depot": 2}}, r"type 0 \(van\) has the depot 2, but depot_count is 2"),
        ({"van": {"capacity": 10}}, r"type 0 \(van\) has 1, and demand has 2"),
        ({"van": {"time_window": (0, 99)}}, r"from 0 to 99, but depot 0 \(id W\) is open from 100"),
        ({"van": {"time_window": (9, 8)}}, "'van': time_window starts at 9, after it ends at 8"),
        ({"van": {"time_window": 9}}, r"give \(start, end\)"),
        ({"van": {"count": 0}}, "count is 0"),
        ({"van": {"capacity": [0, 0]}}, "0 in every load dimension"),
        ({"van": {"capacity": "12"}}, "capacity is '12'"),
        ({"van": {"fixed_cost": -1}}, "fixed_cost is -1"),
        ({"van": {"max_duration": nan}}, "max_duration is nan"),
        (
            {"demand": [[0, 0], [0, 0], [4, 7], [5, 1], [1, 3]]},
            r"(?s)type 0 \(van\), customer 2 \(id A\) has the demand 7 in load dimension 1, above "
            "the capacity 2.*type 1, .* capacity 6",
        ),
        ({"vehicle_types": [replace(VAN, max_distance=39)]}, "B.* distance of at least 40, .* 39"),
        ({"vehicle_types": [replace(VAN, max_duration=44)]}, "B.* duration of at least 45, .* 44"),
        ({"vehicle_types": [replace(VAN, time_window=(155, inf))]}, "A. before 165, .* due at 160"),
        (
            {"vehicle_types": [replace(VAN, capacity=[8, 2])]},
            "capacity 8 cannot carry the total required demand 9 in load dimension 0",
        ),
        (
            {"vehicle_types": [replace(VAN, capacity=[size, 2]) for size in (3, 5)]},
            "2 vehicles of total capacity 8 cannot carry",
        ),
    ],
)
def test_impossible_input_is_named(changes, message):
    with pytest.raises(InputError, match=message):
        make_instance(**changes)


def test_customer_needs_one_type_that_meets_all_its_limits():
    short_range_truck = replace(TRUCK, max_distance=19)
    instance = make_instance(vehicle_types=[VAN, short_range_truck])  # C is optional
    assert instance.has_feasible_single_customer_routes
    with pytest.raises(InputError, match=r"(?s)above the capacity 2.*maximum distance 19"):
        instance.replace(prize=None)


@pytest.mark.parametrize("limit", ["max_distance", "max_duration"])
def test_limit_may_be_met_only_through_another_customer(limit):
    arguments = {"distances": [[0, 1, 9], [1, 0, 1], [1, 9, 0]], "demand": [0, 1, 1]}
    instance = Instance(**arguments, vehicle_types=[VehicleType(capacity=2, **{limit: 3})])
    assert not instance.has_feasible_single_customer_routes
    assert check(instance, [[1, 2]]).violations == []
    with pytest.raises(InputError, match=r"at least 3, above .* 2\.5"):
        instance.replace(vehicle_types=[VehicleType(capacity=2, **{limit: 2.5})])


def test_allow_unserved_keeps_stated_prizes_and_follows_the_costs():
    instance = make_instance().make_customers_optional()
    assert instance.prize.tolist() == [inf, inf, 1e4, 1e4, 70]
    assert instance.replace(vehicle_cost=1e6).prize[2] == 1e7
    assert instance.replace(allow_unserved=False).prize[2] == inf
    overloaded = make_instance(vehicle_types=[replace(VAN, capacity=[4, 1])], allow_unserved=True)
    result = check(overloaded, [[2]])
    assert (result.violations, result.solution.unserved) == ([], [3, 4])


def test_replace_converts_between_the_forms_of_a_fleet():
    short = Instance(coords=[[0, 0], [3, 4]], demand=[[0], [1]], capacity=2, vehicles=3)
    assert (short.vehicle_types, short.is_basic) == ((VehicleType(count=3, capacity=2),), True)
    typed = short.replace(vehicle_types=[VehicleType(capacity=4, fixed_cost=9)])
    expected = VehicleType(count=2, capacity=5, fixed_cost=9)
    assert typed.replace(vehicles=2, capacity=5).vehicle_types == (expected,)
    assert make_instance().replace(vehicles=None).vehicles is None
    with pytest.raises(InputError, match="capacity is ambiguous for the 2 vehicle types"):
        make_instance().replace(capacity=5)


def test_float32_limits_of_a_type_widen_the_tolerance():
    vehicle_type = VehicleType(capacity=np.float32(0.7), max_distance=np.float32(1.4))
    instance = Instance(coords=[[0, 0], [0.7, 0]], demand=[0, 0.7], vehicle_types=[vehicle_type])
    assert check(instance.replace(name="copy"), [[1]]).violations == []


def test_labelled_prizes_and_load_dimensions_are_aligned():
    demand = pd.DataFrame(ARGUMENTS["demand"], index=list("WEABC"))[::-1]
    prize = pd.Series(ARGUMENTS["prize"], index=list("WEABC"))[::-1]
    instance = make_instance(demand=demand, prize=prize)
    assert (instance.demand.tolist(), instance.prize[4]) == (ARGUMENTS["demand"], 70)


def test_schedule_leaves_late_and_lists_unserved_customers():
    instance = make_instance()
    rows = compute_schedule(instance, check(instance, [[2, 3]]).solution)
    assert ",".join(rows[0]) == (
        "vehicle,id,arrival,start,departure,load 0,load 1,demand 0,demand 1,"
        "vehicle_type,depot,route_start,route_end"
    )
    assert [list(row.values()) for row in rows] == [
        [1, "A", 160, 160, 165, 5, 1, 4, 1, "van", "W", 150, 225],
        [1, "B", 175, 200, 205, 0, 0, 5, 1, "van", "W", 150, 225],
        [None, "C", *[None] * 5, 1, 3, *[None] * 4],
    ]


@pytest.mark.parametrize(("type_index", "depot_x"), [(0, 0), (1, 100)])
def test_plot_shows_the_routes_depot_and_unserved_customers(type_index, depot_x):
    (axes,) = draw_routes(make_instance(), [[2, 3]], [type_index]).axes
    assert axes.collections[0].get_segments()[0][:, 0].tolist() == [depot_x, 10]
    markers = {line.get_marker(): line.get_xdata().tolist() for line in axes.lines}
    assert markers == {"o": [10, 20], "x": [90], "s": [0, 100]}


def test_solution_without_routes_is_plotted():
    (axes,) = draw_routes(make_instance(prize=1), []).axes
    assert axes.get_title() == "instance: 0 vehicles, distance 0.00, 3 unserved"
