"""The instances, time limits and peers of the solver benchmark."""

import os
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

import gsf_gym
from gsf_gym.problem.catalog.benchmarks import get_instance_sets

HOMBERGER_SIZES = range(200, 1001, 200)
SPECIALISTS = ("filo2", "ails")  # they solve only closed, capacitated instances
TOUR_CUSTOMERS = 2000
TOUR_EXTENT = 100_000  # the side of the square, which makes integer rounding negligible
# Layout -> (number of centres, standard deviation around a centre as a fraction of the extent).
TOUR_LAYOUTS = {"uniform": (None, 0), "towns": (20, 0.01), "addresses": (50, 0)}


class Suite(NamedTuple):
    instances: Sequence[str]
    seconds: float  # the time limit of one run
    seed_count: int = 1
    peers: tuple[str, ...] = ("pyvrp",)
    open_routes: bool | None = None


def list_homberger_names(*sizes):
    """Return instances 1 and 8 of each class, for `sizes` in hundreds of customers."""
    classes = ("C1", "C2", "R1", "R2", "RC1", "RC2")
    return [f"{kind}_{size}_{number}" for size in sizes for kind in classes for number in (1, 8)]


def list_batch_members(name, count):
    """Return members of one of Hottung et al.'s test sets, as paths relative to GSF_DATA."""
    return [f"neural/{name}.npz:{index}" for index in range(count)]


def generate_tour(layout, seed):
    rng = np.random.default_rng(seed)
    node_count = TOUR_CUSTOMERS + 1
    centre_count, deviation = TOUR_LAYOUTS[layout]
    points = rng.random((centre_count or node_count, 2))
    if centre_count:
        points = rng.normal(points[rng.integers(centre_count, size=node_count)], deviation)
    return gsf_gym.Instance(
        coords=(points * TOUR_EXTENT).round(),
        demand=np.zeros(node_count),
        capacity=1,
        vehicles=1,
        vehicle_cost=0,
        rounding="nearest",
    )


def load_instance(suite, name):
    if name.startswith("tour-"):
        _, layout, seed = name.split("-")
        return generate_tour(layout, int(seed))
    source = Path(os.environ.get("GSF_DATA", ""), name) if name.startswith("neural/") else name
    return gsf_gym.read_instance(source, open_routes=suite.open_routes)


@cache
def load_kernels(suite_name):
    """Compile or load the kernels that the suite's instances use, outside the timed runs."""
    suite = SUITES[suite_name]
    gsf_gym.solve(load_instance(suite, suite.instances[0]), seconds=0.001)


SETS = get_instance_sets()
SUITES = {
    "solomon-0.2": Suite(SETS["solomon"], 0.2, 3),
    "solomon-2": Suite(SETS["solomon"], 2, 3),
    "solomon-20": Suite(SETS["solomon"], 20),
    "open-cmt-2": Suite(SETS["cmt"], 2, 3, open_routes=True),
    "homberger-200-400-5": Suite(list_homberger_names(2, 4), 5, 3),
    "homberger-600-800-10": Suite(list_homberger_names(6, 8), 10),
    "homberger-1000-20": Suite(list_homberger_names(10), 20),
    "homberger-all-10": Suite(
        [name for size in HOMBERGER_SIZES for name in SETS[f"homberger-{size}"]], 10
    ),
    "x-10": Suite(SETS["x"], 10, 3, ("pyvrp", *SPECIALISTS)),
    "uchoa-10": Suite(SETS["uchoa"], 10, peers=("pyvrp", *SPECIALISTS)),
    "uchoa-60": Suite(SETS["uchoa"], 60, peers=("pyvrp", *SPECIALISTS)),
    # PyVRP's two dense matrices would take 14 GB on the largest instance.
    "arnold-30": Suite(SETS["arnold"], 30, peers=SPECIALISTS),
    **{
        f"{name}-{seconds}": Suite(SETS[name], seconds)
        for name in ("multi-depot", "mixed-fleet", "prize")
        for seconds in (5, 30)
    },
    "cvrp500-15": Suite(list_batch_members("cvrp500", 128), 15, peers=("pyvrp", *SPECIALISTS)),
    "cvrp1000-30": Suite(list_batch_members("cvrp1000", 100), 30, peers=("pyvrp", *SPECIALISTS)),
    "vrptw500-15": Suite(list_batch_members("vrptw500", 250), 15),
    **{
        f"tour-{layout}-2": Suite([f"tour-{layout}-{seed}" for seed in (1, 2, 3)], 2)
        for layout in TOUR_LAYOUTS
    },
}
