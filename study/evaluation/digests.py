"""Content digests of instances and policies, which detect changes when an evaluation resumes.

Journals store these values, so they depend only on data and never on class layouts.
"""

import json
from hashlib import sha256
from pathlib import Path

import numpy as np

from gsf_gym.problem.instance import Instance

# None is omitted, so a new attribute that is None by default leaves stored digests valid.
INSTANCE_ARRAYS = (
    "coords",
    "distances",
    "durations",
    "demand",
    "time_windows",
    "service_time",
    "prize",
)
INSTANCE_RULES = ("capacity", "vehicles", "open_routes", "route_limit", "vehicle_cost", "rounding")
TYPE_RULES = (
    *("count", "capacity", "fixed_cost", "distance_cost", "depot"),
    *("time_window", "max_duration", "max_distance"),
)


def compute_instance_digest(instance: Instance) -> str:
    """Return the SHA-256 digest of the arrays and rules that define feasibility and cost."""
    content = {}
    for name in (*INSTANCE_ARRAYS, *INSTANCE_RULES):
        if isinstance(value := getattr(instance, name), str):
            content[name] = value
        elif value is not None:
            content[name] = sha256(np.asarray(value, "<f8").tobytes()).hexdigest()
    if not instance.is_basic or instance.vehicle_types[0].fixed_cost:
        types = [[getattr(item, name) for name in TYPE_RULES] for item in instance.vehicle_types]
        content["fleet"] = compute_json_digest([instance.depot_count, types])
    return compute_json_digest(content)


def compute_policy_digest(name_or_file: str | Path) -> str:
    """Return the SHA-256 digest of a policy file's bytes, or of a name that has no file."""
    is_file = isinstance(name_or_file, Path)
    return sha256(
        Path(name_or_file).read_bytes() if is_file else ascii(name_or_file).encode()
    ).hexdigest()


def compute_json_digest(value: object) -> str:
    return sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()
