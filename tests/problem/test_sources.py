import pickle
import subprocess
import sys

import numpy as np
import pytest
from problem_samples import SOLOMON, TABLE

from gsf_gym.common.errors import InputError
from gsf_gym.problem.sources import InstancePool, expand_sources, read_instance


def test_benchmark_file_with_other_data_is_rejected(tmp_path, monkeypatch):
    (tmp_path / "solomon").mkdir()
    (tmp_path / "solomon/R101.txt").write_text(SOLOMON)
    monkeypatch.setenv("GSF_DATA", str(tmp_path))
    with pytest.raises(InputError, match="not the published R101"):
        read_instance("R101")


def test_pool_sampling_is_seeded_and_applies_the_options(read):
    pool = InstancePool(["gen-r1-9", "gen-C1-9-3", read(SOLOMON)], open_routes=True, capacity=None)

    def sample_names(pool, seed):
        rng = np.random.default_rng(seed)
        instances = [pool.sample_instance(rng) for _ in range(30)]
        assert all(instance.open_routes for instance in instances)
        return [instance.name for instance in instances]

    first = sample_names(pool, 1)
    assert first == sample_names(pickle.loads(pickle.dumps(pool)), 1) != sample_names(pool, 2)
    generated_names = [name for name in first if name.startswith("gen-R1-9-")]
    assert len(generated_names) == len(set(generated_names)) > 1
    assert set(first) - set(generated_names) == {"gen-C1-9-3", "TINY"}
    assert (
        InstancePool(None).sample_instance(np.random.default_rng(0)).name.startswith("gen-RC1-100-")
    )


@pytest.mark.parametrize(
    ("spec", "options", "message"),
    [
        ("RC1011", {}, "did you mean RC101"),
        ("missing/file.txt", {}, "no such file"),
        ("a" * 5000, {}, "no such file"),
        ("gen-Q-5", {}, "unknown kind"),
        ([], {}, "empty"),
        (7, {}, "not int"),
        (None, {"rounding": "up"}, "unknown rounding"),
        (None, {"colour": 1}, "unknown option 'colour'"),
    ],
    ids=lambda _: "",
)
def test_invalid_source_fails_on_pool_construction(spec, options, message):
    with pytest.raises(InputError, match=message):
        InstancePool(spec, **options)


def test_read_instance_rejects_a_set_name():
    with pytest.raises(InputError, match="set of 56"):
        read_instance("solomon")


def test_read_instance_imports_no_slow_library(tmp_path):
    (tmp_path / "table.csv").write_text(TABLE)
    code = (
        "import sys; from gsf_gym.problem.sources import read_instance\n"
        "read_instance('table.csv', capacity=20)\n"
        "print({'pandas', 'scipy', 'matplotlib', 'pooch'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], cwd=tmp_path).strip() == b"set()"


def test_directory_expands_to_its_instance_files_in_numeric_order(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (directory := tmp_path / "cmt" / "empty").mkdir(parents=True)
    for name in ("n10.vrp", "n9.txt", "n9.sol", "README.txt", ".DS_Store"):
        (directory.parent / name).touch()
    assert [path.name for path in expand_sources("./cmt")] == ["n9.txt", "n10.vrp"]
    with pytest.raises(InputError, match="is a directory"):
        read_instance(directory)
    assert expand_sources("cmt")[0] == "CMT1"
    with pytest.raises(InputError, match="no instance files"):
        expand_sources(directory)
