"""Fixed-seed trajectories, which a refactoring must leave unchanged.

After a deliberate change to the search, `python tests/regression/test_trajectories.py` stores the
new ones. Then add the change to common/result_changes.py, and its digest to TRAJECTORY_DIGESTS.
"""

import hashlib
import json
import zlib
from itertools import product
from pathlib import Path

import gymnasium as gym
import numpy as np
import pytest

import gsf_gym
from gsf_gym.common.result_changes import get_results_version

EXPECTED_PATH = Path(__file__).parent / "data" / "trajectories.json"
CHECKPOINT_COUNT = 5
# The digest of EXPECTED_PATH, by results version. Never edit an entry.
TRAJECTORY_DIGESTS = {
    1: "872008d3993a2d62",
    2: "872008d3993a2d62",
    3: "872008d3993a2d62",
    4: "77a2fb9cd76c9395",
}

ENV_ARGUMENTS = {
    "GSFOperatorEnv-v0": {"budget": 0.04, "population": 20},
    "GSFComponentEnv-v0": {"budget": 0.04, "population": 20},
    "HyperHeuristicEnv-v0": {"max_steps": 1500},
    "RuinRecreateEnv-v0": {"budget": 0.12},
}


def make_asymmetric_instance():
    instance = gsf_gym.generate("RC2", 60, 5)
    nodes = np.arange(61)
    distances = instance.get_distances(nodes[:, None], nodes)
    factors = np.random.default_rng(5).uniform(0.5, 2, (2, *distances.shape))
    factors[1, 0] = factors[1, :, 0] = 1
    return instance.replace(distances=distances * factors[0], durations=distances * factors[1])


INSTANCE_FACTORIES = {
    "windows": lambda: gsf_gym.generate("RC1", 100, 1),
    "capacitated": lambda: gsf_gym.generate("CVRP", 120, 2).replace(
        rounding="nearest", vehicle_cost=0
    ),
    "open": lambda: gsf_gym.generate("CMT", 80, 3).replace(
        open_routes=True, route_limit=150, service_time=5, vehicles=None
    ),
    "asymmetric": make_asymmetric_instance,
    "large_windows": lambda: gsf_gym.generate("C2", 800, 4),
    "large_capacitated": lambda: gsf_gym.generate("CVRP", 900, 6),
}
CASES = [*product([*ENV_ARGUMENTS, "solve", "solve_threads"], INSTANCE_FACTORIES)]


def hash_routes(solution):
    return zlib.crc32(json.dumps(solution.routes).encode())


def record_episode(env_id, instance):
    env = gym.make(env_id, instance=instance, **ENV_ARGUMENTS[env_id])
    env.reset(seed=1)
    env.action_space.seed(1)
    rows, done = [], False
    while not done:
        observation, reward, terminated, truncated, info = env.step(env.action_space.sample())
        rows.append([info["best_cost"], info["work"], reward, float(observation.sum())])
        done = terminated or truncated
    sums = [block.sum(axis=0) for block in np.array_split(rows, CHECKPOINT_COUNT)]
    return {"routes": hash_routes(env.unwrapped.best_solution), "values": np.ravel(sums).tolist()}


def record_trajectory(interface, instance_name):
    instance = INSTANCE_FACTORIES[instance_name]()
    if interface in ENV_ARGUMENTS:
        return record_episode(interface, instance)
    options = {"policy": "rules:all", "jobs": 2} if interface == "solve_threads" else {}
    solution = gsf_gym.solve(instance.replace(vehicles=None), budget=0.15, seed=1, **options)
    return {"routes": hash_routes(solution), "values": [solution.cost]}


@pytest.mark.parametrize(("interface", "instance_name"), CASES)
def test_trajectory_is_unchanged(interface, instance_name):
    expected = json.loads(EXPECTED_PATH.read_text())[f"{interface}/{instance_name}"]
    actual = record_trajectory(interface, instance_name)
    assert actual["routes"] == expected["routes"]
    assert actual["values"] == pytest.approx(expected["values"], rel=1e-6)


def test_changed_trajectories_have_a_new_results_version():
    text = json.dumps(json.loads(EXPECTED_PATH.read_text()), sort_keys=True)
    digest = hashlib.sha256(text.encode()).hexdigest()[:16]
    assert digest == TRAJECTORY_DIGESTS.get(get_results_version()), "see this module's docstring"


if __name__ == "__main__":
    lines = [f'"{"/".join(case)}": {json.dumps(record_trajectory(*case))}' for case in CASES]
    EXPECTED_PATH.write_text("{\n" + ",\n".join(lines) + "\n}\n")
