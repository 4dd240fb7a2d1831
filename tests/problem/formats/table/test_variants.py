"""Customer tables with several load dimensions or depots, prizes and limits."""

from math import inf

import pytest

from gsf_gym import check, read_instance
from gsf_gym.common.errors import InputError

LOADS = "id,x,y,Weight (kg),Pallets\ndepot,0,0,,\nA,3,4,700,1\nB,6,8,200,4\n"
DEPOTS = "id,x,y,demand,type\nA,1,0,1,\nNorth,0,0,0,depot\nB,99,0,1,\nSouth,100,0,0,depot\n"
UNMARKED_DEPOTS = DEPOTS.replace("depot", "")
WINDOWS = "id,x,y,window\ndepot,0,0,06:00-22:00\nA,10,0,10:00-10:30\nB,20,0,20:00-21:00\n"


@pytest.mark.parametrize(
    ("lines", "options"),
    [
        ("Capacity: 6 pallets\nCapacity: 1.2 t\n", {}),
        ("Pallet capacity: 6\nCapacity (kg): 1200\n", {}),
        ("Capacity: 1200\nCapacity (pallets),6\n", {}),
        ("", {"capacity": [1200, 6]}),
    ],
)
def test_each_load_dimension_gets_its_capacity(read, lines, options):
    instance = read(lines + LOADS, **options)
    assert instance.demand.tolist() == [[0, 0], [700, 1], [200, 4]]
    assert instance.vehicle_types[0].capacity == (1200, 6)
    assert instance.metadata.load_names == ("Weight (kg)", "Pallets")
    assert instance.vehicle_cost == 1000


@pytest.mark.parametrize(
    ("text", "options"),
    [
        (DEPOTS, {}),
        (UNMARKED_DEPOTS, {"depot": ["South", "North"]}),
        (UNMARKED_DEPOTS, {"depot": "North, South"}),
        (UNMARKED_DEPOTS.replace("North", "Depot 1").replace("South", "Depot 2"), {}),
    ],
)
def test_each_depot_gets_a_vehicle_type(read, text, options):
    instance = read(text, capacity=5, **options)
    assert (instance.depot_count, instance.ids[2:]) == (2, ("A", "B"))
    solution = check(instance, [[3], [2]]).solution
    assert (solution.vehicle_types, solution.cost) == ([1, 0], 2004)


def test_depots_without_ids_are_numbered_first(read):
    instance = read("x,y,demand\n1,0,1\n2,0,0\n3,0,1\n4,0,0\n", capacity=5, depot=[2, 4])
    assert (instance.ids, instance.coords[:, 0].tolist()) == (("0", "1", "2", "3"), [2, 4, 1, 3])


def test_empty_prize_marks_a_required_customer(read):
    instance = read("id;x;y;Prize (EUR)\ndepot;0;0;0\nA;1;0;12,50 €\nB;2;0;\nC;3;0;0\n")
    assert instance.prize.tolist() == [inf, 12.5, inf, 0]


def test_distance_limit_excludes_service_times(read):
    text = "Route limit: 0.03 km\nid,x (m),y (m),service (min)\ndepot,0,0,\nA,9,12,50\n"
    vehicle_type = read(text, speed=60, route_limit=90).vehicle_types[0]
    assert (vehicle_type.max_distance, vehicle_type.max_duration) == (30, 90)


@pytest.mark.parametrize(
    ("line", "options"), [("Shift length: 8 h\n", {}), ("", {"route_limit": 480})]
)
def test_shift_length_counts_waiting_and_allows_a_late_departure(read, line, options):
    instance = read(line + WINDOWS, speed=60, **options)
    assert check(instance, [[1], [2]]).violations == []
    assert len(check(instance, [[1, 2]]).violations) == 1


def test_allow_unserved_accepts_more_demand_than_the_fleet_carries(read):
    text = "Vehicles: 1\nCapacity: 500 kg\nCapacity: 6 pallets\n" + LOADS
    with pytest.raises(InputError, match="id A"):
        read(text)
    result = check(read(text, allow_unserved=True), [[2]])
    assert (result.violations, result.solution.unserved) == ([], [1])


@pytest.mark.parametrize("source", ["gen-R1-10-1", read_instance("gen-R1-10-1")])
def test_allow_unserved_applies_to_other_sources(source):
    instance = read_instance(source, capacity=1, vehicles=1, allow_unserved=True)
    assert check(instance, []).solution.unserved == list(range(1, 11))


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        ("Capacity: 900 kg\n" + LOADS, {}, "no capacity matches the demand 'Pallets'"),
        ("Capacity: 900\n" + LOADS, {}, "no capacity matches the demand 'Weight"),
        (LOADS, {"capacity": 900}, "each give a demand"),
        (LOADS.replace(",4\n", ",\n"), {"capacity": [900, 6]}, "line 4: 'Pallets' is empty"),
        (DEPOTS, {"capacity": 5, "vehicles": 3}, "3 vehicles and 2 depots.*--fleet"),
        (DEPOTS, {"capacity": 5, "depot": "North"}, "marks 'North', 'South'"),
        (DEPOTS, {"column": "depot=type"}, "the fleet table has no such heading"),
        (DEPOTS, {}, "no vehicle capacity"),
        ("id,x,y,prize\ndepot,0,0,5\nA,1,1,\n", {}, "line 2: a depot has the prize 5"),
        ("id,x,y,prize\ndepot,0,0,\nA,1,1,$5\nB,1,1,£5\n", {}, "one currency"),
        *(
            (f"id,x,y,{heading}\ndepot,0,0,\nA,1,1,1\n", {}, f"'{heading}', may state")
            for heading in ("Pickup kg", "Pickup id", "Reload", "Skills", "Depot id")
        ),
    ],
    ids=lambda _: "",
)
def test_invalid_variant_error_names_the_cause(read, text, options, message):
    with pytest.raises(InputError, match=message):
        read(text, **options)
