import csv
import json
import shlex
from pathlib import Path

import gymnasium
import pytest

import gsf_gym
from gsf_gym.cli import main
from gsf_gym.common.run_directory import open_run_directory
from gsf_gym.configs.parse import parse_settings
from gsf_gym.study.settings import EvaluateSettings

DATA = Path(__file__).parent / "data" / "tables"
FLEET_DATA = DATA.parent / "fleet"
CASES = list(csv.DictReader((DATA / "INDEX.csv").read_text().splitlines()))
EXPECTED_ERRORS = {
    "cordeau.txt": "Cordeau's format",
    "degrees-in-heading.csv": "(id B) before 08:16",
    "limit-hours.csv": "--speed",
    "matrix.csv": "--distances",
    "midnight-close.csv": "--speed",
    "no-depot-row.csv": "--depot",
    "x-metres-y-km.csv": "different units",
}


@pytest.mark.parametrize("case", CASES, ids=lambda case: f"{case['file']} {case['flags']}".strip())
def test_solve_gives_the_expected_result(case, capsys):
    name, flags = case["file"], shlex.split(case["flags"])
    status = main(["solve", str(DATA / name), *flags, "--budget", "0.01", "--json"])
    output = capsys.readouterr()
    if not case["vehicles"]:
        assert status == 2
        assert EXPECTED_ERRORS[name] in output.err
    else:
        assert status == 0, output.err
        result = json.loads(output.out)
        assert result["vehicles"] == int(case["vehicles"])
        assert f"{result['distance']:.2f}" == case["distance"]


def test_solve_writes_a_schedule_but_never_overwrites_one(tmp_path, capsys):
    path = tmp_path / "schedule.csv"
    command = [
        "solve",
        str(DATA / "night.csv"),
        "--speed=60",
        "--budget=0.01",
        f"--schedule={path}",
    ]
    assert main(command) == 0
    assert main(command) == 2
    assert "already exists" in capsys.readouterr().err
    assert path.read_text().splitlines()[1:] == [
        "1,A,22:05,23:00,23:00,1,1",
        "1,B,23:05,02:00 (+1 d),02:00 (+1 d),0,1",
    ]


def test_table_options_reach_environments_and_survive_resuming(tmp_path):
    table = tmp_path / "stops.csv"
    table.write_text("id,x,y,Crates,Tour,due\nA,3,4,1,n,09:00\nB,0,0,0,s,18:00\n")
    flags = ["random", "--instance", str(table), "--out", str(tmp_path / "run"), "--depot", "B"]
    flags += ["--column", "demand=Crates", "--column", "ignore=Tour", "--speed", "30"]
    flags += ["--capacity", "5", "--vehicles", "2", "--encoding", "ascii"]
    settings = parse_settings(EvaluateSettings, flags, "gsf evaluate")
    open_run_directory(settings.out, settings, resume=False)
    for resume_flags in (flags, flags[:1] + flags[3:5]):
        resumed = parse_settings(EvaluateSettings, [*resume_flags, "--resume"], "gsf evaluate")
        open_run_directory(resumed.out, resumed, resume=True)
        assert resumed.get_env_kwargs() == settings.get_env_kwargs()
    with gymnasium.make("RuinRecreateEnv-v0", **resumed.get_env_kwargs()) as env:
        env.reset(seed=0)
        instance = env.unwrapped.instance
    assert (instance.ids, instance.vehicles, instance.durations[0, 1]) == (("B", "A"), 2, 10)
    assert gsf_gym.solve(table, budget=0.01, **resumed.get_problem_options()).distance == 10


def test_fleet_options_survive_resuming(tmp_path):
    flags = ["random", "--instance", str(FLEET_DATA / "orders.csv"), "--out", str(tmp_path / "run")]
    flags += ["--depot", "North", "--depot", "South", "--speed", "60", "--allow-unserved"]
    flags += ["--fleet", str(FLEET_DATA / "fleet.csv")]
    settings = parse_settings(EvaluateSettings, flags, "gsf evaluate")
    open_run_directory(settings.out, settings, resume=False)
    for resume_flags in (flags, flags[:1] + flags[3:5]):
        resumed = parse_settings(EvaluateSettings, [*resume_flags, "--resume"], "gsf evaluate")
        open_run_directory(resumed.out, resumed, resume=True)
    instance = gsf_gym.read_instance(resumed.instance[0], **resumed.get_problem_options())
    assert (instance.depot_count, instance.vehicles, instance.allow_unserved) == (2, 3, True)


def test_solve_reports_and_writes_a_mixed_fleet(tmp_path, capsys):
    problem = [str(FLEET_DATA / "orders.csv"), f"--fleet={FLEET_DATA / 'fleet.csv'}", "--speed=60"]
    paths = {"out": "a.sol", "schedule": "a.csv", "plot": "a.svg"}
    outputs = [f"--{flag}={tmp_path / name}" for flag, name in paths.items()]
    assert main(["solve", *problem, *outputs, "--budget=0.01", "--json"]) == 0
    result = json.loads(capsys.readouterr().out)
    routes = zip(result["route_ids"], result["vehicle_types"], result["route_depots"], strict=True)
    assert sorted(routes) == [(["A"], 0, "North"), (["B"], 1, "South")]
    assert (result["unserved_ids"], result["cost"]) == (["C"], 262)
    visits = csv.DictReader((tmp_path / "a.csv").read_text(encoding="utf-8-sig").splitlines())
    assert {row["id"]: row["vehicle_type"] for row in visits} == {"A": "van", "B": "truck", "C": ""}
    assert main(["check", *problem, str(tmp_path / "a.sol")]) == 0
    capsys.readouterr()
    assert main(["solve", *problem, f"--initial={tmp_path / 'a.sol'}", "--budget=0.01"]) == 0
    assert "(truck, depot South): B" in capsys.readouterr().out
