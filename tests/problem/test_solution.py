"""Solution files with vehicle types, and the scales of their stated costs."""

from decimal import Decimal

import pytest

from gsf_gym import InputError, Instance, VehicleType, check
from gsf_gym.problem.solution import read_typed_routes, write_solution
from gsf_gym.problem.stated_cost import describe_cost_mismatch

COORDS = [[0, 0], [9, 0], [1, 1], [8, 2], [5, 7]]


def make_instance(counts=(2, 1)):
    types = [
        VehicleType(count=count, capacity=2, depot=index, fixed_cost=3, distance_cost=index + 1)
        for index, count in enumerate(counts)
    ]
    return Instance(
        coords=COORDS,
        demand=[0, 0, 1, 1, 1],
        depot_count=2,
        vehicle_types=types,
        prize=20,
        rounding="thousandths",
    )


def format_vrplib(instance):
    types = instance.fleet.depots.repeat(instance.fleet.counts).tolist()
    sections = {
        "NODE_COORD": [f"{x} {y}" for x, y in COORDS],
        "DEMAND": [0, 0, 1, 1, 1],
        "PRIZE": [0, 0, 20, 20, 20],
        "VEHICLES_DEPOT": [index + 1 for index in types],
        "VEHICLES_FIXED_COST": [3] * len(types),
        "VEHICLES_UNIT_DISTANCE_COST": [index + 1 for index in types],
    }
    lines = ["DIMENSION: 5", f"VEHICLES: {len(types)}", "CAPACITY: 2", "EDGE_WEIGHT_TYPE: EUC_2D"]
    for name, rows in sections.items():
        lines += [f"{name}_SECTION", *(f"{number} {row}" for number, row in enumerate(rows, 1))]
    return "\n".join([*lines, "DEPOT_SECTION", "1", "2", "EOF"])


@pytest.mark.parametrize(
    ("counts", "routes", "types", "expected"),
    [
        ((2, 1), [[3], [2, 4]], [1, 0], "#1: 2 4|#2:|#3: 3|Cost 32.17"),
        ((None, 1), [[3]], [1], "#1:|#2:|#3:|#4: 3|Cost 51.94"),
        ((2, 1), [], [], "#1:|#2:|#3:|Cost 60.00"),
        ((2,), [], [], "#1:|Cost 60.00"),
        ((None,), [[2]], [0], "#1: 2|Cost 45.83"),
    ],
)
class TestFileWithinTheFleet:
    @pytest.fixture
    def written(self, tmp_path, counts, routes, types):
        instance = make_instance(counts)
        solution = check(instance, routes, vehicle_types=types).solution
        write_solution(tmp_path / "a.sol", solution, instance)
        return instance, solution, tmp_path / "a.sol"

    def test_route_number_is_the_vehicle(self, written, expected):
        instance, solution, path = written
        assert "|".join(path.read_text().replace("Route ", "").splitlines()) == expected
        routes, types = read_typed_routes(path, instance)
        assert sorted(zip(routes, types, strict=True)) == sorted(
            zip(solution.routes, solution.vehicle_types, strict=True)
        )

    def test_pyvrp_accepts_it_at_the_stated_cost(self, written, expected):
        pyvrp = pytest.importorskip("pyvrp")
        instance, _, path = written
        path.with_suffix(".vrp").write_text(format_vrplib(instance))
        data = pyvrp.read(path.with_suffix(".vrp"), "exact")
        solution = pyvrp.read_solution(path, data)
        assert solution.is_feasible()
        cost = pyvrp.CostEvaluator([0], 0, 0).cost(solution)
        assert expected.endswith(f"Cost {cost / 1000:.2f}")


@pytest.mark.parametrize("counts", [(1, 1), (10**9, 1)])
def test_surplus_vehicles_keep_their_types(tmp_path, counts):
    instance = make_instance(counts)
    solution = check(instance, [[2], [3], [4]], vehicle_types=[0, 1, 1]).solution
    write_solution(tmp_path / "a.sol", solution, instance)
    assert read_typed_routes(tmp_path / "a.sol", instance) == ([[2], [3], [4]], [0, 1, 1])


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Route #1: 2\nRoute #2: 3", None),
        ("Route #1: 2\nRoute #4: 3", None),
        ("Route #1: 2\nRoute #3: 3", [0, 1]),
        ("Route #0:\r\nRoute #1: 2\r\nRoute #2: 3\r\n", [0, 1]),
    ],
)
def test_types_are_read_only_if_the_file_determines_them(tmp_path, text, expected):
    (tmp_path / "a.sol").write_text(text)
    assert read_typed_routes(tmp_path / "a.sol", make_instance()) == ([[2], [3]], expected)


def test_unknown_stated_type_is_rejected(tmp_path):
    (tmp_path / "a.sol").write_text("Route #1: 2\nVehicle types: van")
    with pytest.raises(InputError, match="no vehicle type 'van'"):
        read_typed_routes(tmp_path / "a.sol", make_instance())


@pytest.mark.parametrize(
    ("stated", "expected"),
    [
        ("51944", "1000 x the cost"),
        ("5194400", "100000 x the cost"),
        ("518", "10 x the cost with --rounding dimacs"),
        ("4.47", "the distance"),
    ],
)
def test_scaled_cost_is_explained(stated, expected):
    instance = make_instance()
    solution = check(instance, [[3]], vehicle_types=[1]).solution
    assert describe_cost_mismatch(instance, solution, Decimal("51.94")) is None
    assert describe_cost_mismatch(instance, solution, Decimal(stated)) == (
        f"The file states Cost {stated}, but the cost is 51.94. The stated value is {expected}."
    )
