"""Resident memory over a million steps of random actions, resets included."""

import gymnasium as gym
import psutil
from measurement import Measurement
from shapes import SEED

from gsf_gym.envs.registry import ENVIRONMENTS
from gsf_gym.search.base import load_kernels

STEP_COUNT = 1_000_000
BATCH_STEP_COUNT = 10_000


def measure_memory_growth(env_id):
    options = {"population": 4} if env_id.startswith("GSF") else {}  # for short steps
    env, rss_megabytes = gym.make(env_id, instance="gen-any-25", budget=2e-4, **options), []
    env.reset()
    # A lazily loaded kernel would count as growth.
    load_kernels(env.unwrapped.search_type, env.unwrapped.instance)
    env.action_space.seed(SEED)
    actions = [env.action_space.sample() for _ in range(BATCH_STEP_COUNT)]
    env.reset(seed=SEED)
    for _ in range(1 + STEP_COUNT // BATCH_STEP_COUNT):  # the first batch is a warm-up
        for action in actions:
            if env.step(action)[2]:
                env.reset()
        rss_megabytes.append(psutil.Process().memory_info().rss / 1e6)
    bounds = {"target": "constant memory", "highest": 1}
    return Measurement(
        f"growth over {STEP_COUNT:,} steps",
        env_id,
        25,
        max(rss_megabytes) - rss_megabytes[0],
        "MB",
        **bounds,
    )


def collect_measurements():
    return map(measure_memory_growth, ENVIRONMENTS)
