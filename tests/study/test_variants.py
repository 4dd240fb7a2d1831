from dataclasses import replace

import pytest

from gsf_gym import check, read_instance
from gsf_gym.cli import main
from gsf_gym.common.csv_files import read_csv
from gsf_gym.problem.solution import read_typed_routes
from gsf_gym.study.evaluate import evaluate
from gsf_gym.study.evaluation import trial
from gsf_gym.study.settings import EvaluateSettings

ENV_FLAGS = ["--env", "RuinRecreateEnv-v0", "--budget", "0.005"]
# Customer 4 is too far from both depots for its prize.
TWO_DEPOTS = """DIMENSION: 5
VEHICLES: 3
CAPACITY: 1
NODE_COORD_SECTION
1 0 0
2 10 0
3 0 1
4 10 2
5 5 90
DEMAND_SECTION
1 0
2 0
3 1
4 1
5 1
PRIZE_SECTION
1 0
2 0
3 0
4 0
5 7
VEHICLES_DEPOT_SECTION
1 1
2 2
3 2
DEPOT_SECTION
1
2
EOF
"""


@pytest.fixture
def path(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "two.vrp").write_text(TWO_DEPOTS)
    return "two.vrp"


def test_evaluation_stores_vehicle_types_and_unserved_customers(path, tmp_path):
    flags = ["--instance", path, "gen-R1-5-1", "--runs", "1", *ENV_FLAGS]
    assert main(["evaluate", "random", *flags, "--out", "out"]) == 0
    runs = read_csv("out/runs.csv")
    assert (runs.cost[0], list(runs.unserved)) == (2 + 4 + 7, [1, 0])
    solution_path = tmp_path / "out" / runs.routes[0]
    assert read_typed_routes(solution_path, read_instance(path)) == ([[2], [3]], [0, 1])
    assert list(read_csv("out/tables/best_runs.csv").unserved) == [1, 0]
    assert (tmp_path / "out/figures/routes_1.png").is_file()


def test_run_above_one_type_count_exceeds_the_fleet(path, tmp_path, monkeypatch):
    solution = check(read_instance(path), [[2], [3]], vehicle_types=[0, 0]).solution
    run_episode = trial.run_episode
    monkeypatch.setattr(
        trial, "run_episode", lambda *args: replace(run_episode(*args), solution=solution)
    )
    options = {"env": "RuinRecreateEnv-v0", "budget": 0.005, "runs": 1, "out": tmp_path / "out"}
    runs = evaluate(EvaluateSettings(policies=["random"], instance=[path], **options)).runs
    assert (runs.vehicles[0], runs.fleet_exceeded[0]) == (2, True)


def test_training_logs_unserved_customers(path):
    flags = ["--instance", path, "--episodes", "2", *ENV_FLAGS]
    assert main(["train", "random", *flags, "--out", "run"]) == 0
    assert set(read_csv("run/episodes.csv").unserved) == {1}
