"""Generator of instances with several depots, modelled on those of Vidal et al. (2013)."""

import dataclasses
import math

import numpy as np
from numpy.random import Generator

from gsf_gym.problem.generators.greedy_routes import construct_greedy_routes
from gsf_gym.problem.generators.sampling import offset_points, sample_uniform_points
from gsf_gym.problem.geometry import compute_euclidean
from gsf_gym.problem.instance import Instance
from gsf_gym.problem.vehicle_type import VehicleType

# Integer ranges include both ends.
SIDE = 200.0  # the depots lie in the central square of half this side
GRID_STEPS_PER_UNIT = 1000  # coordinates have three decimals
DEPOT_COUNT_RANGE = (2, 12)
MIN_CUSTOMERS_PER_DEPOT = 15  # where more than two depots are sampled
CLUSTER_COUNT_RANGE = (6, 16)
CLUSTER_DECAY = 15.0
DEMAND_RANGE = SERVICE_TIME_RANGE = (1, 25)
CAPACITY_RANGE = (170, 200)
MAX_DURATION_RANGE = (400, 475)
HORIZON = 1000.0
# (range of the ready time, range of the width) for narrow and for wide time windows.
WINDOW_RANGES = (((60, 480), (90, 180)), ((60, 300), (180, 360)))
TIGHT_FLEET_PROBABILITY = 0.5
FLEET_FACTOR_RANGE = (1.0, 1.3)  # vehicles / greedy routes, if the fleet is not tight


def generate_multi_depot_instance(rng: Generator, name: str, customer_count: int) -> Instance:
    """Sample an instance whose depots each have at least the vehicles that greedy routes need."""

    def sample_integer(bounds: tuple[int, int]) -> int:
        return int(rng.integers(*bounds, endpoint=True))

    max_depot_count = int(np.clip(customer_count // MIN_CUSTOMERS_PER_DEPOT, *DEPOT_COUNT_RANGE))
    depot_count = sample_integer((DEPOT_COUNT_RANGE[0], max_depot_count))
    grid_side = SIDE * GRID_STEPS_PER_UNIT
    depots = sample_uniform_points(rng, depot_count, grid_side / 2) + grid_side / 4
    centres = sample_uniform_points(rng, sample_integer(CLUSTER_COUNT_RANGE), grid_side)
    radii = rng.gamma(2, CLUSTER_DECAY * GRID_STEPS_PER_UNIT, customer_count)
    angles = rng.uniform(0, math.tau, customer_count)
    points = offset_points(rng.choice(centres, customer_count), radii, angles, grid_side)
    coords = np.concatenate([depots, points]) / GRID_STEPS_PER_UNIT

    ranges = (DEMAND_RANGE, SERVICE_TIME_RANGE, *WINDOW_RANGES[rng.integers(len(WINDOW_RANGES))])
    demand, service_time, ready, widths = columns = np.array(
        [rng.integers(*bounds, size=len(coords), endpoint=True) for bounds in ranges], np.float64
    )
    columns[:, :depot_count] = 0
    widths[:depot_count] = HORIZON
    # The nearest depot can serve each customer alone, under every rounding rule.
    depot_distances = np.ceil(compute_euclidean(coords[:depot_count, None], coords).min(axis=0))
    due = np.maximum(ready + widths, depot_distances)
    max_duration = max(
        sample_integer(MAX_DURATION_RANGE), (2 * depot_distances + service_time).max()
    )
    capacity = sample_integer(CAPACITY_RANGE)
    instance = Instance(
        name=name,
        coords=coords,
        demand=demand,
        time_windows=np.column_stack([ready, due]),
        service_time=service_time,
        depot_count=depot_count,
        vehicle_types=[
            VehicleType(capacity=capacity, depot=depot, max_duration=max_duration)
            for depot in range(depot_count)
        ],
        rounding="thousandths",
    )
    route_counts = np.bincount(construct_greedy_routes(instance)[1], minlength=depot_count)
    factor = 1.0 if rng.random() < TIGHT_FLEET_PROBABILITY else rng.uniform(*FLEET_FACTOR_RANGE)
    return instance.replace(
        vehicle_types=[
            dataclasses.replace(vehicle_type, count=max(1, round(factor * count)))
            for vehicle_type, count in zip(instance.vehicle_types, route_counts, strict=True)
        ]
    )
