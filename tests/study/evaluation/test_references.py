import numpy as np
import pytest
from problem_samples import SOLOMON

from gsf_gym.cli import main
from gsf_gym.common.csv_files import read_csv
from gsf_gym.common.errors import InputError
from gsf_gym.study.evaluation.entries import load_instance_entries
from gsf_gym.study.evaluation.references import load_reference_costs


@pytest.fixture
def load_costs(tmp_path):
    def load_text(text):
        (tmp_path / "depot-a.txt").write_text(SOLOMON)
        (tmp_path / "best.csv").write_text(text)
        entries = load_instance_entries([str(tmp_path / "depot-a.txt"), "gen-R1-5"], {})
        return load_reference_costs(tmp_path / "best.csv", entries).costs

    return load_text


@pytest.mark.parametrize("label", ["tiny", "Depot-A", r"C:\data\depot-a.txt"])
def test_row_matches_by_name_or_file(load_costs, label):
    assert load_costs(f"instance,cost\n{label},2030\n") == {"TINY": 2030}


def test_distance_and_vehicles_give_the_cost(load_costs):
    assert load_costs("instance,vehicles,distance\nTINY,2,30\n") == {"TINY": 2030}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("instance,distance\nTINY,30\n", "Add a cost column"),
        ("instance,cost\nTINY,30\ndepot-a,31\n", "two different costs"),
        ("instance,cost\ngen-R1-5,30\n", "no cost for any"),
    ],
)
def test_unusable_reference_is_rejected(load_costs, text, message):
    with pytest.raises(InputError, match=message):
        load_costs(text)


def test_evaluation_of_a_directory_uses_and_reports_the_references(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "set").mkdir()
    np.savez("set/b.npz", coords=[[[0, 0], [3, 4]]] * 2, demand=[[0, 1]] * 2, capacity=1)
    (reference := tmp_path / "set/best.csv").write_text("instance,cost\nb-0,8\ntypo,5\n")
    flags = ["--instance", "set", "--reference", "set/best.csv", "--runs", "1", "--budget", "0.001"]
    assert main(["evaluate", "random", *flags, "--out", "out"]) == 0
    runs = read_csv("out/runs.csv").fillna(-1)
    assert runs[["instance", "cost", "best_known", "gap"]].to_numpy().tolist() == [
        ["b-0", 10, 8, 25],
        ["b-1", 10, -1, -1],
    ]
    output = capsys.readouterr().out
    assert "no cost for 'b-1'" in output
    assert "match no evaluated instance: 'typo'" in output

    reference.write_text("instance,cost\nb-0,5\nb-1,10\n")
    assert main(["evaluate", "--out", "out", "--resume"]) == 0
    assert list(read_csv("out/runs.csv").gap) == [100, 0]
    reference.unlink()
    assert main(["report", "out"]) == 0
    assert "best known costs of 2 of 2" in (tmp_path / "out/report.html").read_text()
