from pathlib import Path

import pytest
from problem_samples import MATRIX, replace_existing

from gsf_gym import Instance, check
from gsf_gym.cli import main
from gsf_gym.cli.summary import build_summary, format_summary
from gsf_gym.problem.metadata import Metadata

FLEET_DATA = Path(__file__).parent / "data" / "fleet"


@pytest.fixture
def run_check(capsys):
    def run_command(*arguments):
        return main(["check", *map(str, arguments)]), capsys.readouterr().out

    return run_command


def test_published_solution_has_its_published_cost(data, run_check):
    status, output = run_check("X-n101-k25", data / "x/X-n101-k25.sol")
    assert status == 0
    assert "cost 27591.00, gap to the best known 0.00%" in output
    assert "rounding nearest" in output
    assert "Objective: distance; depot: 1; units: not stated; speed: travel time equals" in output
    assert "The file states" not in output


@pytest.mark.parametrize(
    ("stated", "flags", "expected"),
    [
        ("27591", ["--rounding", "exact"], "is the distance with --rounding nearest"),
        ("27598.4", [], "is the distance with --rounding exact"),
        ("53591", [], "is 1000 x vehicles + distance."),
        ("27591", ["--open"], "is the distance with --no-open"),
        ("27000", [], "No rounding rule or objective"),
    ],
)
def test_different_stated_cost_is_explained(data, tmp_path, run_check, stated, flags, expected):
    text = (data / "x/X-n101-k25.sol").read_text()
    (tmp_path / "a.sol").write_text(replace_existing(text, "Cost 27591", f"Cost {stated}"))
    status, output = run_check("X-n101-k25", tmp_path / "a.sol", *flags)
    assert status == 0
    assert f"The file states Cost {stated}, but the distance is" in output
    assert expected in output


@pytest.mark.parametrize(
    ("content", "expected_status"),
    [
        (b"Route #1: 2 1\nRoute #2: 3\nCost 1e999", 0),
        (b"Route #1: 1 2\nRoute #2: 3\nCost 5", 1),
        (b"Route #1: 99\nCost 5", 1),
        (b"Route #1: a", 2),
        (b"\x00\x81\xff", 2),
        (b"", 2),
    ],
)
def test_exit_status_1_means_infeasible(tmp_path, run_check, content, expected_status):
    (tmp_path / "a.vrp").write_text(replace_existing(MATRIX, "4 0 5 6", "4 0 inf 6"))
    (tmp_path / "a.sol").write_bytes(content)
    assert run_check(tmp_path / "a.vrp", tmp_path / "a.sol")[0] == expected_status


def test_summary_states_the_units_and_speed():
    metadata = Metadata(distance_unit="km", time_unit="min", speed=45)
    instance = Instance(
        coords=[[0, 0], [3, 4]], demand=[0, 1], capacity=1, ids=["{hub}", "A"], metadata=metadata
    )
    assert (
        "Objective: 1000 x vehicles + distance; depot: {hub}; units: distance in km, time in min; "
        "speed: 45 km per hour"
    ) in format_summary(build_summary(instance, check(instance, [[1]]).solution))


@pytest.mark.parametrize(
    ("routes", "expected_status", "expected_lines"),
    [
        (
            "Route #1: 2\nRoute #2:\nRoute #3: 3\n",
            0,
            [
                "Route 1 (van, depot North): A",
                "Route 2 (truck, depot South): B",
                "Objective: fixed costs + distance cost x distance + uncollected prizes; "
                "depots: North, South; units: distance in km, time in min, loads kg / Pallets; "
                "speed: 60 km per hour",
                "Type 0 (van): 1 of 2 used, depot North, capacity 1200 / 6, hours 07:00 to 18:00, "
                "fixed cost 80, distance cost 0.5, max duration 480",
                "Unserved 1 of 1 optional customers, uncollected prizes 7.00: C",
                "Vehicles 2, distance 20.00, cost 262.00",
            ],
        ),
        ("Route #1: 2\nRoute #2: 3\nRoute #3:\n", 1, ["Route 2 (van, depot North): B"]),
        ("Route #1: 3\nRoute #2: 2\n", 0, ["Route 1 (truck, depot South): B"]),
    ],
)
def test_vehicle_types_are_shown_and_checked(
    tmp_path, run_check, routes, expected_status, expected_lines
):
    (tmp_path / "a.sol").write_text(routes)
    flags = ["--fleet", FLEET_DATA / "fleet.csv", "--speed=60"]
    status, output = run_check(FLEET_DATA / "orders.csv", tmp_path / "a.sol", *flags)
    assert status == expected_status
    assert set(expected_lines) <= set(output.splitlines())
