import naive
import naive_variants
import numpy as np
import pytest

import gsf_gym
from gsf_gym.search.controls import get_repair_controls
from gsf_gym.search.cooling import CoolingStage
from gsf_gym.search.ruin_recreate.decomposition import anneal_groups, count_groups
from gsf_gym.search.ruin_recreate.search import RuinRecreateSearch


def run_rounds(instance, job_count):
    search = RuinRecreateSearch(instance, seed=1)
    for stage in np.linspace(0, 1, 8).tolist():
        cooling = CoolingStage(stage, 0.05, stage > 0.5, get_repair_controls(search.data))
        state = search.data, search.workspace, search.generator, search.annealing
        anneal_groups(instance, *state, cooling, 0.006 / job_count, 3, job_count)
    assert search.annealing.best_feasible.totals["cost"] < search.initial_cost
    return search


@pytest.mark.parametrize("kind", naive.KINDS)
def test_merged_groups_are_consistent_and_independent_of_threads(kind):
    instance = naive.make_instance(kind, 90, 1).replace(vehicle_cost=0)
    serial, parallel = (run_rounds(instance, job_count).annealing for job_count in (1, 2))
    for solution in (serial.current, serial.snapshot, serial.best_feasible):
        naive.assert_consistent(instance, solution)
    assert naive.is_feasible(instance, *naive.extract_routes(serial.best_feasible))
    assert naive.extract_routes(serial.current) == naive.extract_routes(parallel.current)


@pytest.mark.parametrize("seed", range(4))
def test_groups_share_the_fleet_and_the_unserved_customers(seed):
    instance = naive_variants.make_instance(60, seed)
    search = run_rounds(instance, 1)
    for solution in (search.annealing.current, search.annealing.best_feasible):
        naive_variants.assert_consistent(instance, search.data, solution)
        assert solution.totals["surplus_count"] == 0


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        ((1000, 100, 1), 1),
        ((1000, 100, 2), 2),
        ((400, 40, 2), 1),
        ((5000, 1, 2), 1),
        ((5000, 500, 2), 4),
    ],
)
def test_group_count_depends_on_size_routes_and_jobs(arguments, expected):
    assert count_groups(*arguments) == expected


@pytest.mark.parametrize("policy", ["always:warm_small", "always:restart_often"])
def test_threads_repeat_exactly_under_a_budget(policy):
    arguments = {"budget": 0.25, "jobs": 2, "policy": policy, "steps": 10}
    first, second = (gsf_gym.solve("gen-uniform-600-1", **arguments) for _ in range(2))
    assert first == second
