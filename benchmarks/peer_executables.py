"""FILO2 and AILS-II, which solve capacitated instances, as executables with default parameters.

FILO2's is its time-limit build, which takes --optimization-seconds. AILS-II has no seed, and its
own main class prints no routes: its executable is a launcher that takes AILS-II's flags and prints
`getBestSolution()` after the search.
"""

import subprocess
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from gsf_gym.problem.solution import read_routes

# Both compare costs as integers, so unrounded instances are scaled to this coordinate extent.
SCALED_EXTENT = 100_000
AILS_TIME_MARGIN = 0.001  # it stops when its whole elapsed seconds exceed the limit


def write_instance(path, instance):
    """Write VRPLIB text in the fixed key order that FILO2 requires."""
    coords = instance.coords
    if instance.rounding != "nearest":
        coords = coords * SCALED_EXTENT / np.ptp(coords, axis=0).max()
    lines = [
        "NAME : instance",
        "COMMENT : none",
        "TYPE : CVRP",
        f"DIMENSION : {len(coords)}",
        "EDGE_WEIGHT_TYPE : EUC_2D",
        f"CAPACITY : {instance.capacity:.0f}",
        "NODE_COORD_SECTION",
        *(f"{node} {x} {y}" for node, (x, y) in enumerate(coords.tolist(), 1)),
        "DEMAND_SECTION",
        *(f"{node} {demand:.0f}" for node, demand in enumerate(instance.demand, 1)),
        "DEPOT_SECTION\n1\n-1\nEOF\n",
    ]
    path.write_text("\n".join(lines))


def solve_with_filo2(executable, instance, seconds, seed):
    """Its time limit includes reading the file and its preprocessing."""
    with TemporaryDirectory() as directory:
        write_instance(path := Path(directory, "instance.vrp"), instance)
        flags = ["--optimization-seconds", f"{seconds:g}", "--seed", str(seed)]
        subprocess.run(
            [executable, path, *flags, "--outpath", directory], check=True, stdout=subprocess.PIPE
        )
        return read_routes(f"{path}_seed-{seed}.vrp.sol", instance)


def solve_with_ails(executable, instance, seconds, seed):
    """Its clock starts after the JVM's start-up, the distance matrix and the neighbour lists."""
    with TemporaryDirectory() as directory:
        write_instance(path := Path(directory, "instance.vrp"), instance)
        flags = ["-rounded", str(instance.rounding == "nearest").lower()]
        flags += ["-stoppingCriterion", "Time", "-limit", str(seconds - AILS_TIME_MARGIN)]
        with (output_path := path.with_suffix(".sol")).open("w") as output:
            subprocess.run([executable, "-file", path, *flags], check=True, stdout=output)
        routes = read_routes(output_path, instance)
    return [[node for node in route if node] for route in routes]  # it lists the depot as 0


SOLVERS = {"filo2": solve_with_filo2, "ails": solve_with_ails}
