"""Stored runs: the format of config.toml, its migration, and the results version."""

import sqlite3
import tomllib
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

import pandas as pd
import pytest
import tomli_w

from gsf_gym.cli import main
from gsf_gym.common.errors import InputError
from gsf_gym.common.result_changes import get_results_version, require_equal_results
from gsf_gym.common.run_directory import open_run_directory
from gsf_gym.study.evaluate import evaluate
from gsf_gym.study.settings import EvaluateSettings

# One route of unrounded length 2 x sqrt(2).
VRPLIB_TEXT = """NAME : tiny
TYPE : CVRP
DIMENSION : 2
EDGE_WEIGHT_TYPE : EUC_2D
CAPACITY : 5
NODE_COORD_SECTION
1 0 0
2 1 1
DEMAND_SECTION
1 0
2 1
DEPOT_SECTION
1
-1
EOF
"""
FORMAT1_COST = 1000 + 2 * 2**0.5
RUN_VALUES = {"policies": ["random"], "instance": ["tiny.vrp"], "budget": 0.001, "runs": 1}


@pytest.fixture(autouse=True)
def working_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("tiny.vrp").write_text(VRPLIB_TEXT)


def write_run(metadata=(), **overrides):
    """Write the directory of a format-1 evaluation that was killed before its first run."""
    metadata = {"format": 1, "versions": {"gsf-gym": "0.1.0"}} | dict(metadata)
    Path("old").mkdir()
    text = tomli_w.dumps({"seed": 1} | RUN_VALUES | overrides | {"run": metadata})
    Path("old", "config.toml").write_text(text)
    return text


def read_cost(directory):
    return pd.read_csv(Path(directory, "runs.csv")).cost.item()


@pytest.fixture(autouse=True)
def skip_report(monkeypatch):
    monkeypatch.setattr("gsf_gym.study.report.write_report", lambda results: "")


@pytest.mark.parametrize("flags", [[], ["--config", "original.toml"]])
def test_resumed_format1_run_keeps_its_rules(flags):
    text = write_run()
    Path("original.toml").write_text(tomli_w.dumps(RUN_VALUES))
    assert main(["evaluate", "--resume", "--out", "old", *flags]) == 0
    assert read_cost("old") == pytest.approx(FORMAT1_COST)
    assert Path("old", "config.toml").read_text() == text


def test_format1_run_resumed_from_python_keeps_its_rules():
    write_run()
    evaluate(EvaluateSettings(**RUN_VALUES, out=Path("old"), resume=True))
    assert read_cost("old") == pytest.approx(FORMAT1_COST)


def test_repeated_format1_run_records_its_rules_in_format2():
    write_run(vehicle_cost=7.0)
    assert main(["evaluate", "--config", "old/config.toml", "--out", "new"]) == 0
    assert read_cost("new") == pytest.approx(FORMAT1_COST - 993)
    stored = tomllib.loads(Path("new", "config.toml").read_text())
    assert (stored["vehicle_cost"], stored["rounding"]) == (7, "exact")
    assert (stored["run"]["format"], stored["run"]["results_version"]) == (2, get_results_version())


def test_format1_run_keeps_the_route_limit_of_an_open_cmt_file(data):
    path = data / "cmt" / "CMT6.vrp"
    write_run(instance=[str(path), "CMT7"], open_routes=True)
    assert main(["evaluate", "--resume", "--out", "old"]) == 0
    assert sorted(pd.read_csv("old/runs.csv").route_limit) == [0.9 * 160, 200]


@pytest.mark.parametrize(
    ("header", "windows"),
    [
        ("id,x,y,demand,ready,due", ["08:00,18:00", "08:00,08:06", "08:00,08:06"]),
        ("id,x (m),y (m),demand,ready (h),due (h)", ["0,100", "0,6", "0,6"]),
    ],
)
def test_format1_run_keeps_travel_times_equal_to_distances(header, windows):
    # Each customer is 5 from the depot and 10 from the other, so each needs its own vehicle.
    rows = map("{},{}".format, ["depot,0,0,0", "a,5,0,1", "b,-5,0,1"], windows)
    Path("stops.csv").write_text("\n".join([header, *rows, ""]))
    write_run(instance=["stops.csv", "tiny.vrp"], capacity=5.0)
    assert main(["evaluate", "--resume", "--out", "old"]) == 0
    assert sorted(pd.read_csv("old/runs.csv").cost) == pytest.approx([FORMAT1_COST, 2020])


def test_format1_run_is_not_resumed_under_other_rules(capsys):
    write_run()
    assert main(["evaluate", "--resume", "--out", "old", "--rounding", "nearest"]) == 2
    assert "rounding was exact and is now nearest" in capsys.readouterr().err


def test_setting_added_later_differs_only_if_it_is_changed():
    @dataclass
    class EarlierSettings:
        seed: int = 1

    @dataclass
    class LaterSettings(EarlierSettings):
        sizes: tuple[int, ...] = (3, 4)

    open_run_directory("run", EarlierSettings(), resume=False)
    assert open_run_directory("run", LaterSettings(), resume=True) == Path("run")
    with pytest.raises(InputError, match=r"sizes was \[3, 4\] and is now \[5\]"):
        open_run_directory("run", LaterSettings(sizes=(5,)), resume=True)


def test_mcf_change_refuses_an_evaluation_only_while_mcf_has_to_run(capsys):
    write_run(policies=["random", "mcf:0.01"])
    assert main(["evaluate", "--resume", "--out", "old"]) == 2
    assert "f2 as its authors do. Install gsf-gym 0.1.0" in capsys.readouterr().err
    # A repetition mixes no results, and its own results version lets it resume.
    assert main(["evaluate", "--config", "old/config.toml", "--out", "new"]) == 0
    assert main(["evaluate", "--resume", "--out", "new"]) == 0
    Path("new", "runs.sqlite").rename("old/runs.sqlite")
    for policy, expected_status in (("random", 0), ("mcf:0.01", 2)):
        with closing(sqlite3.connect("old/runs.sqlite")) as database, database:
            database.execute("DELETE FROM runs WHERE policy = ?", [policy])
        assert main(["evaluate", "--resume", "--out", "old"]) == expected_status


@pytest.mark.parametrize(
    ("values", "stage_file"),
    [
        ({"learner": "tdnn", "expert": "mcf"}, "demonstrations.npz"),
        ({"learner": "ppo", "expert": "mcf", "imitate": "mcf"}, "checkpoints/state.pt"),
        ({"study": "taguchi", "instance": ["cmt", "gen-CMT-20"]}, "demonstrations.npz"),
    ],
)
def test_mcf_change_refuses_a_training_only_before_its_expert_has_run(values, stage_file):
    with pytest.raises(InputError, match="mcf policy"):
        require_equal_results(Path(), values, {"format": 1})
    Path(stage_file).parent.mkdir(exist_ok=True)
    Path(stage_file).touch()
    require_equal_results(Path(), values, {"format": 1})


@pytest.mark.parametrize("study", ["gsf", "taguchi"])
def test_format1_study_is_not_resumed_with_changed_defaults(capsys, study):
    values = {"study": study, "instance": ["gen-R1-12" if study == "gsf" else "tiny.vrp"]}
    values |= {} if study == "gsf" else {"train_instance": ["gen-CMT-20"]}
    Path("config.toml").write_text(tomli_w.dumps(values | {"run": {"format": 1}}))
    assert main(["reproduce", study, "--resume", "--out", "."]) == 2
    assert "studies use the new training defaults" in capsys.readouterr().err


def test_new_search_refuses_only_unfinished_runs_of_its_environment():
    metadata, values = {"results_version": 3}, {"learner": "ppo", "env": "RuinRecreateEnv-v0"}
    require_equal_results(Path(), values | {"env": "GSFOperatorEnv-v0"}, metadata)
    with pytest.raises(InputError, match="starts from savings"):
        require_equal_results(Path(), values, metadata)
    Path("policy.safetensors").touch()
    require_equal_results(Path(), values, metadata)


def test_run_of_a_later_results_version_is_refused(capsys):
    write_run({"format": 2, "results_version": 999, "versions": {"gsf-gym": "9.0"}})
    assert main(["evaluate", "--resume", "--out", "old"]) == 2
    assert "Install gsf-gym 9.0" in capsys.readouterr().err
