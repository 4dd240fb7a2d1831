"""Compares `gsf_gym.solve` with its peers: one core each, equal time, every solution checked.

Completed runs are stored in --out, so an interrupted benchmark resumes. Requires Linux.
"""

import json
import os
import tempfile
import time
import warnings
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import cycle
from pathlib import Path
from typing import Literal, NamedTuple

import pandas as pd
import peer_executables
import tyro
from filelock import FileLock
from matplotlib.figure import Figure
from solver_suites import SUITES, load_instance, load_kernels

import gsf_gym
from gsf_gym.common.command import run_command
from gsf_gym.common.errors import InputError
from gsf_gym.common.jobs import run_jobs
from gsf_gym.problem.catalog.benchmarks import compute_gap

CORE_LOCK_TIMEOUT_SECONDS = 0.05


@dataclass
class Settings:
    suites: tuple[Literal[*SUITES], ...] = tuple(SUITES)
    solvers: tuple[Literal["gsf", "pyvrp", "filo2", "ails"], ...] | None = None
    """Default: gsf, pyvrp and each executable given. A peer skips suites that it cannot solve."""
    filo2: Path | None = None
    """FILO2's executable; see peer_executables.py."""
    ails: Path | None = None
    """AILS-II's launcher; see peer_executables.py."""
    every: int = 1
    """Take every k-th instance of each suite."""
    first: int | None = None
    """Take at most this many instances of each suite, after --every."""
    seeds: int | None = None
    """Number of seeds. Overrides each suite's default."""
    seconds: float | None = None
    """The time limit of a run. Overrides each suite's."""
    jobs: int | None = None
    """Number of parallel runs. Default: one for each core."""
    out: Path = Path("runs/solver-benchmark")


class Job(NamedTuple):
    suite: str
    limit: float  # seconds
    instance: str
    seed: int
    solver: str


@contextmanager
def pin_to_free_core():
    """Confine this process and its children, such as a JVM, to a core that no other run has."""
    cores = os.sched_getaffinity(0)
    for core in cycle(cores):
        lock = FileLock(Path(tempfile.gettempdir(), f"gsf-benchmark-{os.getuid()}-{core}.lock"))
        try:
            lock.acquire(CORE_LOCK_TIMEOUT_SECONDS)
            break
        except TimeoutError:
            continue
    try:
        os.sched_setaffinity(0, {core})
        yield
    finally:
        os.sched_setaffinity(0, cores)
        lock.release()


def find_routes(job, instance, executable):
    """Return the routes and their vehicle types, or None if the solver found no solution."""
    if job.solver == "gsf":
        solution = gsf_gym.solve(instance, seconds=job.limit, seed=job.seed)
        return solution.routes, solution.vehicle_types
    if job.solver == "pyvrp":
        from peer_pyvrp import solve

        return solve(instance, job.limit, job.seed)
    return peer_executables.SOLVERS[job.solver](executable, instance, job.limit, job.seed), None


def run_solver(task):
    """Return the job's log row. The cost of an infeasible run is None."""
    job, executable = Job(*task[0]), task[1]
    warnings.simplefilter("ignore", gsf_gym.FleetWarning)  # the checker reports it
    instance = load_instance(SUITES[job.suite], job.instance)
    with pin_to_free_core():
        if job.solver == "gsf":
            load_kernels(job.suite)
        started = time.perf_counter()
        found = find_routes(job, instance, executable)
        row = job._asdict() | {"seconds": time.perf_counter() - started}
    row |= dict.fromkeys(("cost", "vehicles", "gap"))
    if found is None:
        return row | {"violation": "no feasible solution was found"}
    result = gsf_gym.check(instance, found[0], vehicle_types=found[1])
    if result.violations:
        return row | {"violation": result.violations[0]}
    cost, vehicles = result.solution.cost, result.solution.vehicles
    return row | {"cost": cost, "vehicles": vehicles, "gap": compute_gap(instance, cost, vehicles)}


def summarize_runs(runs):
    """Tabulate each solver beside ours, on the (instance, seed) pairs that both solved."""
    keys, metrics = ["suite", "limit", "solver"], ["gap", "cost", "vehicles"]
    runs = runs.astype(dict.fromkeys(metrics, float))
    table = runs.groupby(keys).agg(
        runs=("cost", "size"),
        infeasible=("cost", lambda costs: costs.isna().sum()),
        longest=("seconds", "max"),
    )
    solved, pair_keys = runs.dropna(subset="cost"), ["suite", "limit", "instance", "seed"]
    ours = solved.query("solver == 'gsf'").set_index(pair_keys)[metrics].add_prefix("our_")
    paired = solved.join(ours, on=pair_keys)
    # A suite that our solver has not run keeps all of a peer's solved runs.
    paired = paired[paired.our_cost.notna() | ~paired.suite.isin(runs.suite[runs.solver == "gsf"])]
    groups = paired.groupby(keys)
    means = groups[[prefix + name for name in metrics for prefix in ("", "our_")]].mean()
    table = table.join(means.assign(pairs=groups.size()))
    return table.assign(
        gap_ratio=table.our_gap / table.gap, cost_ratio=table.our_cost / table.cost
    ).dropna(axis="columns", how="all")


def plot_gap_against_time(table, path):
    figure = Figure(figsize=(6, 4), layout="constrained")
    axes = figure.subplots()
    solomon = table.reset_index().query("suite.str.startswith('solomon')").sort_values("limit")
    for solver, points in solomon.groupby("solver"):
        axes.loglog(points["limit"], points["gap"], "o-", label=solver)
    axes.set(xlabel="Seconds a run", ylabel="Mean gap (%)", title="Solomon, all 56, one core")
    axes.grid(alpha=0.3, which="both")
    axes.legend()
    figure.savefig(path, dpi=120)


def list_jobs(settings, executables):
    """Return the jobs in an order that alternates between the solvers."""
    solvers = settings.solvers or ("gsf", "pyvrp", *executables)
    for solver in set(solvers) & set(peer_executables.SOLVERS) - set(executables):
        raise InputError(f"--solvers includes {solver}; give its executable as --{solver}")
    return [
        Job(suite, settings.seconds or SUITES[suite].seconds, name, seed, solver)
        for suite in settings.suites
        for seed in range(1, 1 + (settings.seeds or SUITES[suite].seed_count))
        for name in SUITES[suite].instances[:: settings.every][: settings.first]
        for solver in solvers
        if solver in ("gsf", *SUITES[suite].peers)
    ]


def main(settings: Settings):
    paths = {solver: getattr(settings, solver) for solver in peer_executables.SOLVERS}
    executables = {solver: path.absolute() for solver, path in paths.items() if path}
    settings.out.mkdir(parents=True, exist_ok=True)
    log_path = settings.out / "runs.jsonl"
    log_path.touch()
    rows = [json.loads(line) for line in log_path.read_text().splitlines()]
    completed_jobs = {tuple(row[field] for field in Job._fields) for row in rows}
    tasks = [
        (tuple(job), executables.get(job.solver))
        for job in list_jobs(settings, executables)
        if job not in completed_jobs
    ]
    finished = run_jobs(
        run_solver, tasks, total=len(tasks), label="solving", workers=settings.jobs, processes=True
    )
    with log_path.open("a") as file:
        for row in finished:
            print(json.dumps(row), file=file, flush=True)
            rows.append(row)
    runs = pd.DataFrame(rows)
    runs.to_csv(settings.out / "runs.csv", index=False)
    table = summarize_runs(runs)
    print(table.to_string(float_format="{:.4f}".format))
    if runs.suite.str.startswith("solomon").any():
        plot_gap_against_time(table, settings.out / "gap-against-time.png")


if __name__ == "__main__":
    raise SystemExit(run_command("solver", lambda: main(tyro.cli(Settings))))
