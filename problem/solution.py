"""The Solution type and solution files in CVRPLIB format, with PyVRP's extension to vehicle types.

A file numbers the customers by node index, as `Solution.routes` does, regardless of `Instance.ids`.
With several vehicle types, route k belongs to vehicle k: the types in order, each repeated
`Fleet.counts` times.
"""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from decimal import Decimal
from itertools import accumulate, pairwise
from numbers import Integral
from pathlib import Path

import numpy as np

from gsf_gym.common.errors import InputError
from gsf_gym.common.files import atomic_write, read_text, translate_read_errors
from gsf_gym.problem.instance import Instance
from gsf_gym.problem.limits import MAX_FILE_BYTES, MAX_QUOTE_LENGTH

MAX_LISTED_VEHICLES = 1_000_000  # empty routes for more vehicles would exceed MAX_FILE_BYTES

_ROUTE_LINE = re.compile(r"\s*route\s*(?:#\s*)?(\d{1,18})\s*:(.*)", re.IGNORECASE)
_TYPES_LINE = re.compile(r"(?im)^[ \t]*vehicle types[ \t]*:(.*)$")
_COST_LINE = re.compile(
    r"(?im)^[ \t]*cost[ \t:=]+([0-9]{1,30}(?:\.[0-9]{0,30})?(?:e[+-]?[0-9]{1,2})?)[ \t]*$"
)
_INT64_TOKEN = re.compile(r"-?[0-9]{1,18}")


@dataclass(frozen=True)
class Solution:
    """Routes of customer node indices, without depots. `instance.label(routes)` gives the ids."""

    routes: list[list[int]]
    vehicles: int
    distance: float
    cost: float
    vehicle_types: list[int] = field(default_factory=list)  # one per route; 0 if omitted
    unserved: list[int] = field(default_factory=list)  # optional customers, ascending

    def __post_init__(self) -> None:
        if len(self.vehicle_types) == 0:
            object.__setattr__(self, "vehicle_types", [0] * len(self.routes))


def validate_route_types(
    instance: Instance, vehicle_types: Iterable[object], route_count: int
) -> list[int]:
    """Return `vehicle_types` as one valid type index per route."""
    indices, type_count = [], len(instance.vehicle_types)
    for index in vehicle_types:
        if not isinstance(index, Integral) or not 0 <= int(index) < type_count:
            raise InputError(
                f"{instance.name} has no vehicle type {index!r}; "
                f"give a type index from 0 to {type_count - 1}"
            )
        indices.append(int(index))
    if len(indices) != route_count:
        raise InputError(
            f"there are {len(indices)} vehicle types for {route_count} routes; give one per route"
        )
    return indices


def get_typed_routes(instance: Instance, solution: Solution) -> list[tuple[list[int], int]]:
    """Return (route, type index) for each non-empty route; reject another instance's solution."""
    customers = instance.customers
    for customer in (customer for route in solution.routes for customer in route):
        if int(customer) not in customers:
            raise InputError(
                f"{instance.name} has no customer {customer}; pass the solution's own instance"
            )
    types = [0] * len(solution.routes)
    if instance.has_several_types or any(solution.vehicle_types):
        types = validate_route_types(instance, solution.vehicle_types, len(types))
    return [pair for pair in zip(solution.routes, types, strict=True) if len(pair[0])]


def get_file_cost(instance: Instance, solution: Solution) -> tuple[str, float]:
    """Return the name and the value of the quantity that a solution file states as `Cost`."""
    if instance.is_basic and not instance.vehicle_types[0].fixed_cost:
        return "distance", solution.distance  # as in CVRPLIB
    return "cost", solution.cost  # as in PyVRP


def write_solution(path: str | Path, solution: Solution, instance: Instance) -> None:
    """Write one line per route, or per vehicle if there are several types, and then `Cost`.

    Routes above a type's count follow the last vehicle, and a `Vehicle types` line then states the
    type of each non-empty route.
    """
    typed_routes = get_typed_routes(instance, solution)
    # Readers expect at least one route, even if no customer is served.
    routes_by_number, extra_lines = dict(enumerate(solution.routes or [[]], 1)), []
    if instance.has_several_types:
        bounds = list(accumulate(instance.fleet.counts.tolist(), initial=1))
        free_numbers = [iter(range(*bound)) for bound in pairwise(bounds)]
        vehicle_count, numbered = bounds[-1] - 1, {}
        for position, (route, index) in enumerate(typed_routes):
            numbered[next(free_numbers[index], bounds[-1] + position)] = route, index
        is_listed = vehicle_count <= MAX_LISTED_VEHICLES
        routes_by_number = {number: [] for number in range(1, bounds[-1] if is_listed else 2)}
        types, last_number = [], vehicle_count
        for number, (route, index) in sorted(numbered.items()):
            last_number += number > vehicle_count
            routes_by_number[min(number, last_number)] = route
            types.append(index)
        if last_number > vehicle_count or not is_listed:
            extra_lines.append(" ".join(map(str, ["Vehicle types:", *types])))
    lines = [
        " ".join(map(str, [f"Route #{number}:", *route]))
        for number, route in routes_by_number.items()
    ]
    lines += [*extra_lines, f"Cost {get_file_cost(instance, solution)[1]:.2f}", ""]
    with atomic_write(path) as temporary:
        temporary.write_text("\n".join(lines), encoding="utf-8")


def read_routes(path: str | Path, instance: Instance) -> list[list[int]]:
    """Read the routes without checking feasibility. Other lines, including `Cost`, are skipped."""
    with translate_read_errors(Path(path)):
        return _parse_routes(read_text(Path(path), MAX_FILE_BYTES), instance)[1]


def read_typed_routes(
    path: str | Path, instance: Instance
) -> tuple[list[list[int]], list[int] | None]:
    """Read the non-empty routes and their type indices, or None if the file leaves those open.

    A file leaves them open if it numbers fewer routes than vehicles consecutively with none empty,
    or has a route beyond the last vehicle.
    """
    with translate_read_errors(Path(path)):
        text = read_text(Path(path), MAX_FILE_BYTES)
        numbers, all_routes = _parse_routes(text, instance)
        routes = list(filter(None, all_routes))
        if not instance.has_several_types:
            return routes, [0] * len(routes)
        if match := _TYPES_LINE.search(text):
            tokens = [
                int(word) if _INT64_TOKEN.fullmatch(word) else word[:MAX_QUOTE_LENGTH]
                for word in match[1].split()
            ]
            return routes, validate_route_types(instance, tokens, len(routes))
    if min(numbers) < 1 or len(set(numbers)) < len(numbers):
        numbers = list(range(1, len(numbers) + 1))  # PyVRP always counts the lines
    used_numbers = [number for number, route in zip(numbers, all_routes, strict=True) if route]
    last_numbers = np.cumsum(instance.fleet.counts)
    is_compact = max(numbers) == len(routes) < last_numbers[-1]
    if is_compact or max(used_numbers, default=0) > last_numbers[-1]:
        return routes, None
    return routes, np.searchsorted(last_numbers, used_numbers).tolist()


def read_stated_cost(path: str | Path) -> Decimal | None:
    """Return the value of the file's `Cost` line with its stated digits, or None without one."""
    with translate_read_errors(Path(path)):
        match = _COST_LINE.search(read_text(Path(path), MAX_FILE_BYTES))
    return Decimal(match[1]) if match else None


def _parse_routes(text: str, instance: Instance) -> tuple[list[int], list[list[int]]]:
    """Return the stated number and the customers of each route."""
    numbers, routes = [], []
    for line_number, line in enumerate(text.split("\n"), 1):
        if match := _ROUTE_LINE.match(line):
            numbers.append(int(match[1]))
            routes.append(
                [_parse_customer(word, line_number, instance) for word in match[2].split()]
            )
        elif re.match(r"\s*route\b", line, re.IGNORECASE):
            raise InputError(f"line {line_number} does not have the format 'Route #1: 5 3 7'")
    if not routes:
        raise InputError("there are no routes; write one line 'Route #1: 5 3 7' per route")
    return numbers, routes


def _parse_customer(token: str, line_number: int, instance: Instance) -> int:
    if not _INT64_TOKEN.fullmatch(token):
        raise InputError(
            f"line {line_number}: {token[:MAX_QUOTE_LENGTH]!r} is not a customer number; "
            f"solution files number the customers from {instance.customers[0]} to "
            f"{instance.customers[-1]}"
        )
    return int(token)
