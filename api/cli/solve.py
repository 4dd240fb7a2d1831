"""`gsf solve`: runs the solver, then writes and prints the routes."""

import json
import os
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from tqdm import tqdm
from tyro.conf import Positional

from gsf_gym.cli.summary import build_summary, format_routes, format_summary
from gsf_gym.common.command import EXIT_INFEASIBLE, print_error, report_error
from gsf_gym.common.errors import InputError
from gsf_gym.common.files import atomic_write
from gsf_gym.common.interrupts import InterruptHandler, handle_interrupts
from gsf_gym.common.locks import lock_file
from gsf_gym.configs.parse import parse_settings
from gsf_gym.configs.settings import SearchSettings
from gsf_gym.problem.instance import Instance
from gsf_gym.problem.schedule import write_schedule
from gsf_gym.problem.solution import Solution, write_solution

if TYPE_CHECKING:
    from gsf_gym.solver import Solver

PROGRAM_NAME = "gsf solve"
PROGRESS_BAR_FORMAT = "{percentage:3.0f}%|{bar}| {elapsed}<{remaining}{postfix}"


@dataclass(kw_only=True)
class SolveSettings(SearchSettings):
    """Solve an instance. Ctrl-C or SIGTERM stops the search and returns the best solution."""

    instance: Positional[str]
    """An instance file, a benchmark name or a generator name."""
    seconds: float | None = None
    """Wall-clock time limit, in seconds."""
    budget: float | None = None
    """Reproducible work limit, in nominal seconds. Default: 1, unless --seconds is set."""
    seed: int = 0
    """Random seed."""
    policy: str | None = None
    """A built-in name, run directory, policy file or package.module:name. Default: ppo; rules
    above 1000 customers."""
    jobs: int = 1
    """Number of parallel searches, one thread each. With --seconds, at most one per core."""
    initial: Path | None = None
    """A solution file to use as the initial solution."""
    out: Path | None = None
    """Output solution file. It must not exist."""
    plot: Path | None = None
    """Output .png, .svg or .pdf file for a plot of the routes. It must not exist."""
    schedule: Path | None = None
    """Output .csv file with the times and loads of each visit. It must not exist."""
    json: bool = False
    """Print the result as JSON."""


@dataclass(frozen=True)
class OutputFormat:
    """How an output file is written, and the suffixes that its path may have (default: any)."""

    write: Callable[[Path, Solution, Instance], None]
    suffixes: tuple[str, ...] = ()


def _write_schedule(path: Path, solution: Solution, instance: Instance) -> None:
    write_schedule(path, instance, solution)


def _write_plot(path: Path, solution: Solution, instance: Instance) -> None:
    from gsf_gym.problem.plotting import draw_routes  # Matplotlib is slow to import

    with atomic_write(path) as temporary_path:
        draw_routes(instance, solution).savefig(temporary_path)


# By the field of SolveSettings that holds the path, in the order of writing.
OUTPUT_FORMATS = {
    "out": OutputFormat(write_solution),
    "schedule": OutputFormat(_write_schedule, (".csv",)),
    "plot": OutputFormat(_write_plot, (".png", ".svg", ".pdf")),
}


def main(argv: list[str]) -> int:
    settings = parse_settings(SolveSettings, argv, PROGRAM_NAME)
    paths = {name: path for name in OUTPUT_FORMATS if (path := getattr(settings, name))}
    _validate_output_paths(paths)
    with ExitStack() as stack:
        for name, path in paths.items():
            stack.enter_context(lock_file(path, f"--{name}"))
            _require_new_file(path)
        solver = _create_solver(settings)
        interrupt = stack.enter_context(handle_interrupts(InterruptHandler(solver.request_stop)))
        solution = _run_with_progress_bar(solver)
        # Files come first, because printing can block or fail.
        error_statuses = [
            _write_output(OUTPUT_FORMATS[name], path, solution, solver.instance)
            for name, path in paths.items()
        ]
    if shortfall := solver.describe_fleet_shortfall(solution):
        print_error(f"{PROGRAM_NAME}: {shortfall}")
    _print_result(solver, solution, is_feasible=shortfall is None, as_json=settings.json)
    return max(error_statuses, default=0) or (
        EXIT_INFEASIBLE if shortfall else interrupt.exit_status
    )


def _validate_output_paths(paths: dict[str, Path]) -> None:
    names_by_target: dict[str, str] = {}
    for name, path in paths.items():
        suffixes = OUTPUT_FORMATS[name].suffixes
        if suffixes and path.suffix.lower() not in suffixes:
            raise InputError(f"--{name} {path} must end in {' or '.join(suffixes)}")
        if (other := names_by_target.setdefault(os.path.realpath(path), name)) != name:
            raise InputError(f"--{other} and --{name} name the same file; use two different paths")


def _require_new_file(path: Path) -> None:
    if path.exists():
        raise InputError(f"{path} already exists; choose another name, or delete it first")


def _create_solver(settings: SolveSettings) -> "Solver":
    """Also compile the kernels, while an interrupt still ends the command at once."""
    # Numba is slow to import.
    from gsf_gym.search.base import load_kernels
    from gsf_gym.search.ruin_recreate.search import RuinRecreateSearch
    from gsf_gym.solver import Solver

    solver = Solver(
        settings.instance,
        seconds=settings.seconds,
        budget=settings.budget,
        seed=settings.seed,
        policy=settings.policy,
        jobs=settings.jobs,
        initial=settings.initial,
        **settings.get_search_kwargs(),
    )
    load_kernels(RuinRecreateSearch, solver.instance)
    return solver


def _run_with_progress_bar(solver: "Solver") -> Solution:
    with tqdm(total=1, bar_format=PROGRESS_BAR_FORMAT, leave=False, disable=None) as bar:

        def show_progress(info: dict[str, Any]) -> None:
            bar.set_postfix_str(f"{info['vehicles']} vehicles, distance {info['distance']:.2f}")
            bar.update(info["progress"] - bar.n)

        return solver.run(show_progress)


def _write_output(
    output_format: OutputFormat, path: Path, solution: Solution, instance: Instance
) -> int:
    """Return an exit status instead of raising, so that a failure loses no other output."""
    try:
        _require_new_file(path)  # other programs do not take the lock
        output_format.write(path, solution, instance)
    except Exception as error:
        return report_error(PROGRAM_NAME, error)
    return 0


def _print_result(solver: "Solver", solution: Solution, is_feasible: bool, as_json: bool) -> None:
    instance = solver.instance
    summary, route_ids = build_summary(instance, solution), instance.label(solution.routes)
    if as_json:
        status = {"feasible": is_feasible, "interrupted": solver.is_stopped}
        print(json.dumps(summary | asdict(solution) | {"route_ids": route_ids} | status))
    else:
        print(format_routes(instance, solution, "Vehicle"), end="")
        print(format_summary(summary))
