"""`generate`: seeded instances of any size that resemble the public benchmarks."""

from numbers import Integral

import numpy as np

from gsf_gym.common.errors import InputError
from gsf_gym.problem.generators.capacitated import (
    generate_cmt_instance,
    generate_uniform_instance,
    generate_x_instance,
)
from gsf_gym.problem.generators.mixed_fleet import FLEET_CLASSES, generate_mixed_fleet_instance
from gsf_gym.problem.generators.multi_depot import generate_multi_depot_instance
from gsf_gym.problem.generators.prizes import generate_prize_instance
from gsf_gym.problem.generators.time_windows import SOLOMON_CLASSES, generate_solomon_instance
from gsf_gym.problem.instance import Instance
from gsf_gym.problem.limits import validate_customer_count

# A kind's index is part of its random seed, so reordering these changes the instances.
KINDS = (*SOLOMON_CLASSES, "CVRP", "CMT", "any", "uniform", "MD", "HF", "PC")


def generate(kind: str, customers: int, seed: int) -> Instance:
    """Generate a feasible instance, which `read_instance(instance.name)` reproduces.

    C1, C2, R1, R2, RC1 and RC2 are Solomon's classes, and "any" samples one of those six. CVRP,
    CMT and "uniform" have no time windows. MD has several depots, HF several vehicle types (of
    class `seed` mod 5), and PC optional customers (in Solomon's class `seed` mod 6).
    """
    canonical_kind = {name.lower(): name for name in KINDS}.get(str(kind).lower())
    if canonical_kind is None:
        raise InputError(f"unknown kind of instance {kind!r}; choose from {', '.join(KINDS)}")
    for parameter, value in {"the number of customers": customers, "the seed": seed}.items():
        if not isinstance(value, Integral) or value < 0:
            raise InputError(f"{parameter} is {value!r}; give a non-negative integer")
    validate_customer_count(customers)
    if canonical_kind == "any":
        canonical_kind = KINDS[np.random.default_rng(seed).integers(len(SOLOMON_CLASSES))]
    rng = np.random.default_rng([seed, customers, KINDS.index(canonical_kind)])
    name = f"gen-{canonical_kind}-{customers}-{seed}"
    if canonical_kind in SOLOMON_CLASSES:
        return generate_solomon_instance(rng, name, customers, SOLOMON_CLASSES[canonical_kind])
    if canonical_kind == "HF":
        fleet_class = FLEET_CLASSES[seed % len(FLEET_CLASSES)]
        return generate_mixed_fleet_instance(rng, name, customers, fleet_class)
    if canonical_kind == "PC":
        solomon_class = KINDS[seed % len(SOLOMON_CLASSES)]
        return generate_prize_instance(rng, name, customers, solomon_class)
    generators = {
        "CVRP": generate_x_instance,
        "CMT": generate_cmt_instance,
        "uniform": generate_uniform_instance,
        "MD": generate_multi_depot_instance,
    }
    return generators[canonical_kind](rng, name, customers)
