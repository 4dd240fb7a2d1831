"""`gsf check`: validates a solution file against an instance."""

from dataclasses import dataclass
from pathlib import Path

from tyro.conf import Positional

from gsf_gym.cli.summary import build_summary, format_routes, format_summary
from gsf_gym.configs.parse import parse_settings
from gsf_gym.configs.problem_settings import ProblemSettings
from gsf_gym.problem.checker import check
from gsf_gym.problem.solution import read_routes, read_stated_cost, read_typed_routes
from gsf_gym.problem.sources import read_instance
from gsf_gym.problem.stated_cost import describe_cost_mismatch


@dataclass(kw_only=True)
class CheckSettings(ProblemSettings):
    """Recompute a solution's cost and list its constraint violations. Exits with 1 if any."""

    instance: Positional[str]
    """An instance file, a benchmark name or a generator name."""
    solution: Positional[Path]
    """A solution file, with lines such as `Route #1: 5 3 7`."""


def main(argv: list[str]) -> int:
    settings = parse_settings(CheckSettings, argv, "gsf check")
    instance = read_instance(settings.instance, **settings.get_problem_options())
    if instance.has_several_types:
        routes, vehicle_types = read_typed_routes(settings.solution, instance)
    else:  # empty routes are kept, so that messages have the file's route numbers
        routes, vehicle_types = read_routes(settings.solution, instance), None
    result = check(instance, routes, vehicle_types=vehicle_types)
    if instance.has_several_types:
        if vehicle_types is None:
            print("The file does not determine the vehicle types; the best assignment is used.")
        print(format_routes(instance, result.solution, "Route"), end="")
    summary = build_summary(instance, result.solution)
    print(format_summary(summary | {"gap": None} if result.violations else summary))
    stated_cost = read_stated_cost(settings.solution)
    if stated_cost is not None and (
        mismatch := describe_cost_mismatch(instance, result.solution, stated_cost)
    ):
        print(mismatch)
    for violation in result.violations:
        print(f"Broken: {violation}")
    print("Infeasible" if result.violations else "Feasible")
    return 1 if result.violations else 0
