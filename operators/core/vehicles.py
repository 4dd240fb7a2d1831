"""A route's vehicle, its load and its prizes.

Numba compiles a branch on `variants is None` away, so basic instances pay nothing for variants.
"""

from typing import NamedTuple

import numpy as np

from gsf_gym.operators.core.jit import Record, jit_inline
from gsf_gym.operators.core.problem_data import ProblemData
from gsf_gym.operators.core.variant_data import VariantData


class Vehicle(NamedTuple):
    type_index: int
    terminal: int  # the node that stands for the depot, which a route's links call 0
    capacity: float  # in the first load dimension
    fixed_cost: float  # above `vehicle_cost`
    distance_cost: float


@jit_inline
def has_variants(variants: VariantData | None) -> bool:
    return variants is not None


@jit_inline
def get_vehicle_of_type(variants: VariantData, type_index: int) -> Vehicle:
    entry, index = variants.vehicle_types[np.uint64(type_index)], int(np.int64(type_index))
    return Vehicle(index, entry.terminal, entry.capacity, entry.fixed_cost, entry.distance_cost)


@jit_inline
def _select_vehicle(variants: VariantData | None, params: Record, route: Record) -> Vehicle:
    if variants is None:
        return Vehicle(0, 0, params.capacity, 0.0, 1.0)
    return get_vehicle_of_type(variants, route.vehicle_type)


@jit_inline
def get_vehicle(data: ProblemData, route: Record) -> Vehicle:
    return _select_vehicle(data.variants, data.params, route)


@jit_inline
def compute_travel_cost(vehicle: Vehicle, distance: float) -> float:
    """The cost of a non-empty route, without the `vehicle_cost` that all types share."""
    return vehicle.fixed_cost + vehicle.distance_cost * distance


@jit_inline
def get_prize(variants: VariantData | None, customer: int) -> float:
    """The cost of not serving the customer: infinite if it is required."""
    if variants is None:
        return np.inf
    return float(variants.customers[np.uint64(customer)].prize)


@jit_inline
def get_collected_prize(variants: VariantData | None, route: Record) -> float:
    if variants is None:
        return 0.0
    return float(route.prize)


@jit_inline
def add_extra_loads(
    variants: VariantData | None, route: Record, customer: int, sign: float
) -> None:
    if variants is None:
        return
    prize = get_prize(variants, customer)
    route.prize += sign * prize if prize < np.inf else 0.0
    for dimension in range(variants.extra_demands.shape[1]):
        route.extra_loads[dimension] += sign * variants.extra_demands[customer, dimension]


@jit_inline
def add_customer_load(data: ProblemData, route: Record, customer: int, sign: float) -> None:
    """Add (`sign` 1) or subtract (-1) the customer's demands and prize."""
    route.load += sign * data.nodes[np.uint64(customer)].demand
    add_extra_loads(data.variants, route, customer, sign)


@jit_inline
def copy_loads(variants: VariantData | None, source: Record, target: Record) -> None:
    target.load = source.load
    if variants is None:
        return
    target.prize = source.prize
    for dimension in range(variants.extra_demands.shape[1]):
        target.extra_loads[dimension] = source.extra_loads[dimension]


@jit_inline
def add_route_loads(variants: VariantData | None, source: Record, target: Record) -> None:
    target.load += source.load
    if variants is None:
        return
    for dimension in range(variants.extra_demands.shape[1]):
        target.extra_loads[dimension] += source.extra_loads[dimension]


@jit_inline
def compute_extra_excess(
    variants: VariantData | None, type_index: int, route: Record, customer: int
) -> float:
    """The excess load in the dimensions after the first, with `customer` added unless it is 0."""
    if variants is None:
        return 0.0
    excess = 0.0
    for dimension in range(variants.extra_demands.shape[1]):
        load = route.extra_loads[dimension] + variants.extra_demands[customer, dimension]
        excess += max(load - variants.vehicle_types[type_index].extra_capacities[dimension], 0.0)
    return excess


@jit_inline
def compute_overload(vehicle: Vehicle, load: float) -> float:
    """The excess of a load in the first dimension."""
    return max(load - vehicle.capacity, 0.0)


@jit_inline
def compute_excess_load(data: ProblemData, vehicle: Vehicle, route: Record, customer: int) -> float:
    """The load above the capacities of `vehicle`, with `customer` added unless it is 0."""
    load = route.load + data.nodes[np.uint64(customer)].demand if customer else route.load
    extra_excess = compute_extra_excess(data.variants, vehicle.type_index, route, customer)
    return compute_overload(vehicle, load) + extra_excess


@jit_inline
def compute_route_excess(data: ProblemData, route: Record) -> float:
    return compute_excess_load(data, get_vehicle(data, route), route, 0)


@jit_inline
def has_spare_vehicle(variants: VariantData, totals: Record, type_index: int) -> bool:
    return bool(totals.type_counts[type_index] < variants.vehicle_types[type_index].count)


@jit_inline
def is_surplus_type(variants: VariantData | None, totals: Record, type_index: int) -> bool:
    """Whether more vehicles of the type are in use than the fleet has."""
    if variants is None:
        return False
    return bool(totals.type_counts[type_index] > variants.vehicle_types[type_index].count)


@jit_inline
def count_vehicle(variants: VariantData | None, totals: Record, route: Record, sign: int) -> None:
    """Count the route's vehicle as used (`sign` 1) or as no longer used (-1)."""
    totals.vehicle_count += sign
    if variants is None:
        return
    old_count = totals.type_counts[route.vehicle_type]
    limit = variants.vehicle_types[route.vehicle_type].count
    totals.type_counts[route.vehicle_type] += sign
    totals.surplus_count += max(old_count + sign, limit) - max(old_count, limit)
