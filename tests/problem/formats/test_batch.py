import zipfile

import numpy as np
import pytest

from gsf_gym import check, read_instance
from gsf_gym.common.errors import InputError
from gsf_gym.problem.formats import batch
from gsf_gym.problem.sources import expand_sources

ARRAYS = {
    "coords": np.array([[[0, 0], [1, 1]], [[0, 0], [2, 2]], [[0, 0], [3, 3]]]),
    "demand": np.array([[0, 1], [0, 2], [0, 3]]),
    "capacity": np.array([4, 5, 6]),
}


def write_batch(path, **changes):
    np.savez(path, **{key: value for key, value in (ARRAYS | changes).items() if value is not None})
    return path


def test_member_costs_its_unrounded_distance(tmp_path):
    path = write_batch(tmp_path / "set.npz", service_time=0.5)
    assert expand_sources(path) == [f"{path}:{index}" for index in range(3)]
    instance = read_instance(f"{path}:1")
    assert (instance.name, instance.capacity, instance.demand[1]) == ("set-1", 5, 2)
    assert instance.service_time.tolist() == [0, 0.5]
    assert check(instance, [[1]]).solution.cost == 2 * 8**0.5
    assert read_instance(f"{path}:1", capacity=9).capacity == 9


def test_rewritten_batch_is_read_again(tmp_path):
    path = write_batch(tmp_path / "set.npz")
    assert read_instance(f"{path}:0").capacity == 4
    assert read_instance(f"{write_batch(path, capacity=7)}:0").capacity == 7


@pytest.mark.parametrize("suffix", ["", ":3"])
def test_missing_member_is_rejected(tmp_path, suffix):
    with pytest.raises(InputError, match=r"from set.npz:0 to set.npz:2"):
        read_instance(f"{write_batch(tmp_path / 'set.npz')}{suffix}")


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"demand": None}, "demand is missing"),
        ({"capacity": None}, "--capacity"),
        ({"backhaul": np.zeros((3, 2))}, "'backhaul' may state a constraint"),
        ({"demand": np.ones((3, 1))}, r"demand has the shape \(3, 1\); give \(B, N\)"),
        ({"coords": np.zeros((2, 2))}, "coords has the shape"),
        ({"capacity": np.array("5")}, "capacity is not numeric"),
        ({"capacity": np.array([{}] * 3)}, "not a valid archive of numeric arrays"),
        ({"coords": np.zeros((0, 2, 2)), "demand": np.zeros((0, 2)), "capacity": 1}, "0 instances"),
    ],
)
def test_invalid_batch_error_names_the_cause(tmp_path, changes, message):
    with pytest.raises(InputError, match=message):
        read_instance(f"{write_batch(tmp_path / 'set.npz', **changes)}:0")


def test_decompressed_size_is_limited(tmp_path, monkeypatch):
    monkeypatch.setattr(batch, "MAX_BATCH_BYTES", 10_000)
    np.savez_compressed(tmp_path / "set.npz", **ARRAYS | {"coords": np.zeros((3, 1000, 2))})
    with pytest.raises(InputError, match="the arrays exceed the limit"):
        expand_sources(tmp_path / "set.npz")


def test_damaged_archive_is_rejected(tmp_path):
    content = write_batch(tmp_path / "set.npz").read_bytes()
    (tmp_path / "cut.npz").write_bytes(content[:-30])
    with zipfile.ZipFile(tmp_path / "header.npz", "w") as archive:
        for name in ("coords", "demand"):
            with archive.open(f"{name}.npy", "w") as file:
                header = {"descr": "<f8", "fortran_order": False, "shape": (10**12, 2, 2)}
                np.lib.format.write_array_header_1_0(file, header)
    for name in ("cut.npz", "header.npz"):
        with pytest.raises(InputError, match="not a valid archive"):
            expand_sources(tmp_path / name)


@pytest.mark.parametrize(("name", "size"), [("cvrp500", 128), ("cvrp1000", 100), ("vrptw500", 250)])
def test_published_batches_are_read(data, name, size):
    instances = list(map(read_instance, expand_sources(data / f"neural/{name}.npz")))
    assert len(instances) == size
    assert {(item.vehicle_cost, item.rounding) for item in instances} == {(0, "exact")}
