"""Generator of instances with several vehicle types, modelled on those of Pessoa et al. (2018)."""

from bisect import bisect_right
from typing import NamedTuple

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from gsf_gym.problem.generators.capacitated import generate_x_instance
from gsf_gym.problem.geometry import FloatArray
from gsf_gym.problem.instance import Instance
from gsf_gym.problem.vehicle_type import VehicleType

TYPE_COUNT_RANGE = (2, 9)  # includes both ends
CAPACITY_RATIO_RANGE = (2.0, 6.0)  # largest / smallest capacity
# A type's costs are those at the X instance's capacity x (its capacity / that one) ^ exponent.
FIXED_COST_RANGE = (300.0, 2000.0)  # sampled log-uniformly
FIXED_COST_EXPONENT = 1.2
DISTANCE_COST_EXPONENT_RANGE = (0.5, 1.0)
UTILIZATION_RANGE = (0.85, 0.96)  # total demand / total capacity of a limited fleet
COUNT_EXPONENT_RANGE = (-0.6, 0.0)  # a type's count is proportional to capacity ^ exponent


class FleetClass(NamedTuple):
    has_fixed_costs: bool
    has_distance_costs: bool
    is_limited: bool


# The literature's FSMF, FSMD, FSMFD, HD and HVRP.
FLEET_CLASSES = (
    FleetClass(True, False, False),
    FleetClass(False, True, False),
    FleetClass(True, True, False),
    FleetClass(False, True, True),
    FleetClass(True, True, True),
)


def generate_mixed_fleet_instance(
    rng: Generator, name: str, customer_count: int, fleet_class: FleetClass
) -> Instance:
    """Give an X-like instance vehicle types with capacities in geometric progression."""
    base = generate_x_instance(rng, name, customer_count)
    type_count = rng.integers(*TYPE_COUNT_RANGE, endpoint=True)
    sizes = rng.uniform(*CAPACITY_RATIO_RANGE) ** np.linspace(-0.5, 0.5, type_count)
    capacities = np.ceil(np.maximum(base.capacity * sizes, base.demand[1:].mean()))
    fixed_costs = np.exp(rng.uniform(*np.log(FIXED_COST_RANGE))) * sizes**FIXED_COST_EXPONENT
    distance_costs = sizes ** rng.uniform(*DISTANCE_COST_EXPONENT_RANGE)
    counts = _sample_counts(rng, base.demand, capacities) if fleet_class.is_limited else None
    vehicle_types = [
        VehicleType(
            count=None if counts is None else counts[index],
            capacity=capacities[index],
            fixed_cost=round(fixed_costs[index]) if fleet_class.has_fixed_costs else 0,
            distance_cost=round(distance_costs[index], 2) if fleet_class.has_distance_costs else 1,
        )
        for index in range(type_count)
    ]
    return base.replace(vehicle_types=vehicle_types, vehicle_cost=0, rounding="thousandths")


def _sample_counts(rng: Generator, demand: FloatArray, capacities: FloatArray) -> NDArray[np.int64]:
    """Sample a tight fleet, and add vehicles of the largest type until `pack_vehicles` fits it."""
    target_capacity = demand.sum() / rng.uniform(*UTILIZATION_RANGE)
    weights = capacities ** rng.uniform(*COUNT_EXPONENT_RANGE)
    counts = np.array(weights * target_capacity / (weights @ capacities), np.int64).clip(min=1)
    for index in reversed(range(len(counts))):
        counts[index] += counts @ capacities + capacities[index] <= target_capacity
    # More vehicles of the largest type change the packing, so it is repeated.
    while (excess := len(pack_vehicles(demand, capacities, counts)) - counts.sum()) > 0:
        counts[-1] += excess
    return np.asarray(counts)


def pack_vehicles(
    demand: FloatArray, capacities: FloatArray, counts: NDArray[np.int64]
) -> list[list[int]]:
    """Return each vehicle's customers under first-fit decreasing, largest vehicle first.

    `capacities` ascend. Remaining customers fill additional vehicles of the largest type.
    """
    customers = (np.argsort(demand[1:], kind="stable") + 1).tolist()
    demands, routes = demand[customers].tolist(), []
    unused_capacities = np.repeat(capacities, counts).tolist()
    while customers:
        free_capacity = unused_capacities.pop() if unused_capacities else capacities[-1]
        route = []
        while fitting_count := bisect_right(demands, free_capacity):
            free_capacity -= demands.pop(fitting_count - 1)
            route.append(customers.pop(fitting_count - 1))
        routes.append(route)
    return routes
