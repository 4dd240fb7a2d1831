import numpy as np
import pytest

import gsf_gym
from gsf_gym.operators.core import problem_data
from gsf_gym.operators.core.jit import make_entry
from gsf_gym.operators.core.problem_data import create_problem_data, get_distance


@pytest.mark.parametrize("rounding", ["exact", "nearest", "dimacs"])
def test_computed_distances_equal_the_instance(rounding, monkeypatch):
    monkeypatch.setattr(problem_data, "MAX_TABULATED_NODES", 0)
    coords = [(0, 0), (2.5, 0), (0, 0.3), (1.5, 2), (1.5, 2), (7.77, 1.23)]
    instance = gsf_gym.Instance(coords=coords, demand=[0] * 6, capacity=1, rounding=rounding)
    data, nodes = create_problem_data(instance), range(6)
    actual = [[make_entry(get_distance)(data, tail, head) for head in nodes] for tail in nodes]
    assert actual == instance.get_distances(np.arange(6)[:, None], np.arange(6)).tolist()
    assert data.neighbours[1:, 0].tolist() == [1, 2, 3, 4, 5]


def test_neighbours_in_time_can_follow_each_other():
    windows = [(0, 2000), (10, 20), (1000, 1010), (25, 40)]
    coords = [(0, 0), (1, 0), (2, 0), (9, 0)]
    instance = gsf_gym.Instance(coords=coords, demand=[0] * 4, capacity=1, time_windows=windows)
    assert create_problem_data(instance).neighbours[1].tolist() == [1, 2, 3]
    assert create_problem_data(instance, neighbours_in_time=True).neighbours[1].tolist() == [
        1,
        3,
        2,
    ]


@pytest.mark.parametrize("has_matrix", [False, True])
def test_neighbours_reach_beyond_a_crowded_address(has_matrix):
    addresses = np.arange(600) % 4
    positions = np.append(-1.0, addresses**2)
    distances = np.abs(positions[:, None] - positions) if has_matrix else None
    coords = np.column_stack([positions, 0 * positions])
    instance = gsf_gym.Instance(
        coords=coords, distances=distances, demand=np.zeros(601), capacity=1
    )
    neighbours = create_problem_data(instance).neighbours[1:]
    assert neighbours[:, 0].tolist() == [*range(1, 601)]
    for row in neighbours:
        assert len(set(row)) == 100
        assert len(set(addresses[row - 1])) == 4
        assert (np.diff(np.abs(positions[row] - positions[row[0]])) >= 0).all()
    assert len(np.unique(neighbours[:, 1])) == 600


@pytest.mark.parametrize("side", [12, 27])
def test_equally_near_neighbours_are_ordered_by_index(side):
    coords = np.array([(-1, -1), *np.ndindex(side, side)])
    instance = gsf_gym.Instance(coords=coords, demand=np.zeros(len(coords)), capacity=1)
    squared = np.square(coords[1:, None] - coords[1:]).sum(axis=2)
    expected = 1 + np.argsort(squared, kind="stable")[:, :100]
    np.testing.assert_array_equal(create_problem_data(instance).neighbours[1:], expected)
