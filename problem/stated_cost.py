"""Explains a difference between a solution file's `Cost` and the recomputed one."""

import math
from collections.abc import Iterator
from decimal import Decimal
from itertools import product

from gsf_gym.problem.geometry import ROUNDING_RULES, FloatArray, compute_euclidean
from gsf_gym.problem.instance import DEFAULT_VEHICLE_COST, Instance
from gsf_gym.problem.solution import Solution, get_file_cost

SUMMATION_TOLERANCE = 1e-9  # relative
# By rounding rule: the factors that make costs integers in other solvers. The mixed-fleet files
# state their costs x 100, which gives 100,000 with thousandths.
INTEGER_SCALES = {"dimacs": (10,), "thousandths": (1000, 100_000)}


def describe_cost_mismatch(instance: Instance, solution: Solution, stated: Decimal) -> str | None:
    """Return None if `stated` is the solution's cost or `get_file_cost`, to its last digit."""
    quantity, expected = get_file_cost(instance, solution)
    if _is_equal(stated, expected) or _is_equal(stated, solution.cost):
        return None
    message = f"The file states Cost {stated}, but the {quantity} is {expected:.2f}"
    for description, cost in _generate_alternative_costs(instance, solution):
        if _is_equal(stated, cost):
            return f"{message}. The stated value is {description}."
    return f"{message}. No rounding rule or objective gives the stated value."


def _is_equal(stated: Decimal, cost: float) -> bool:
    last_digit = 10.0 ** int(stated.as_tuple().exponent)
    return math.isclose(stated, cost, rel_tol=SUMMATION_TOLERANCE, abs_tol=0.501 * last_digit)


def _generate_alternative_costs(
    instance: Instance, solution: Solution
) -> Iterator[tuple[str, float]]:
    """Yield (description, cost) under other rules, those nearest to the instance's first."""
    roundings = [instance.rounding]
    if instance.distances is None:
        roundings += [name for name in ROUNDING_RULES if name != instance.rounding]
    route_types = (instance.open_routes, not instance.open_routes)
    for open_routes, rounding in product(route_types, roundings):
        flags = [] if rounding == instance.rounding else [f"--rounding {rounding}"]
        if open_routes != instance.open_routes:
            flags.append("--open" if open_routes else "--no-open")
        suffix = f" with {' '.join(flags)}" if flags else ""
        lengths = [
            _compute_arc_lengths(
                instance, route, instance.vehicle_types[index].depot, rounding, open_routes
            )
            for route, index in zip(solution.routes, solution.vehicle_types, strict=True)
        ]
        distance = math.fsum(length for route_lengths in lengths for length in route_lengths)
        values = {"distance": distance}
        if get_file_cost(instance, solution)[0] == "cost":
            values = {"cost": _compute_cost(instance, solution, lengths)} | values
        for quantity, value in values.items():
            yield f"the {quantity}{suffix}", value
            for scale in INTEGER_SCALES.get(rounding, ()):
                yield f"{scale} x the {quantity}{suffix}", scale * value
        for vehicle_cost in (instance.vehicle_cost, DEFAULT_VEHICLE_COST):
            cost = vehicle_cost * solution.vehicles + distance
            yield f"{vehicle_cost:.12g} x vehicles + distance{suffix}", cost


def _compute_cost(instance: Instance, solution: Solution, lengths: list[FloatArray]) -> float:
    """Return the cost of `solution` if its routes had the arc lengths `lengths`."""
    fleet, types = instance.fleet, solution.vehicle_types
    distances = [math.fsum(route_lengths) for route_lengths in lengths]
    if math.inf in distances:
        return math.inf
    prizes = () if instance.prize is None else instance.prize[solution.unserved]
    return math.fsum([*fleet.fixed_costs[types], *fleet.distance_costs[types] * distances, *prizes])


def _compute_arc_lengths(
    instance: Instance, route: list[int], depot: int, rounding: str, open_routes: bool
) -> FloatArray:
    # `Instance.replace` would reject rules under which a customer is unservable.
    heads = route if open_routes else [*route, depot]
    tails = [depot, *heads[:-1]]
    if instance.distances is not None:
        return instance.distances[tails, heads]
    assert instance.coords is not None
    lengths = compute_euclidean(instance.coords[tails], instance.coords[heads])
    return ROUNDING_RULES[rounding](lengths)
