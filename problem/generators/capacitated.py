"""Generators of capacitated instances without time windows, modelled on published sets."""

import math

import numpy as np
from numpy.random import Generator

from gsf_gym.problem.generators.sampling import (
    SMALL_CLUSTER_RADIUS,
    offset_points,
    prepend_depot,
    sample_clustered_points,
    sample_gamma_demands,
    sample_unclustered_points,
    sample_uniform_points,
)
from gsf_gym.problem.geometry import FloatArray, compute_euclidean
from gsf_gym.problem.instance import Instance

# Integer ranges include both ends.
X_SIDE = 1000.0
X_CLUSTERED_FRACTIONS = (0, 0.5, 1)
X_CLUSTER_COUNT_RANGE = (3, 8)
X_CLUSTER_DECAY = 40
X_ROUTE_SIZE_TRIANGLE = (3, 6, 25)  # minimum, mode and maximum of the customers per route
X_UNIFORM_DEMAND_RANGES = ((1, 1), (1, 10), (5, 10), (1, 100), (50, 100))
X_QUADRANT_DEMAND_RANGES = ((51, 100), (1, 50))  # in even and in odd quadrants
X_BIMODAL_DEMAND_RANGES = ((1, 10), (50, 100))  # many small and few large demands
X_SMALL_DEMAND_FRACTION_RANGE = (0.7, 0.95)

CMT_SIDE = 70.0
CMT_SERVICE_TIME = 10.0
CMT_MEAN_DEMAND = 15.5
CMT_CLUSTERED_PROBABILITY = 2 / 7
CMT_CLUSTER_SIZE_RANGE = (10, 20)
CMT_ROUTE_SIZE_RANGE = (7.5, 15)
CMT_UTILIZATION_RANGE = (0.91, 0.995)  # total demand / total capacity
CMT_ROUTE_LIMIT_PROBABILITY = 0.5
CMT_ROUTE_LIMIT_FACTOR_RANGE = (0.85, 1.0)  # route limit / estimated duration of a full route
CMT_ARC_LENGTH_FACTOR = 0.75  # mean arc between customers / (side / sqrt(customer count))
CMT_DEPOT_ARCS_FACTOR = 1.6  # length of a route's two depot arcs / mean depot distance

UNIFORM_DEMAND_RANGE = (1, 9)
# By customer count, as in the neural routing papers.
UNIFORM_CAPACITIES = {10: 20, 20: 30, 50: 40, 100: 50, 200: 80, 500: 100, 1000: 200, 2000: 300}


def generate_uniform_instance(rng: Generator, name: str, customer_count: int) -> Instance:
    """Sample nodes in the unit square. The capacity is interpolated in UNIFORM_CAPACITIES."""
    sizes, capacities = zip(*UNIFORM_CAPACITIES.items(), strict=True)
    demand = rng.integers(*UNIFORM_DEMAND_RANGE, size=customer_count, endpoint=True)
    return Instance(
        name=name,
        coords=rng.random((customer_count + 1, 2)),
        demand=prepend_depot(0, demand.astype(np.float64)),
        capacity=round(np.interp(customer_count, sizes, capacities)),
        vehicle_cost=0,
    )


def generate_x_instance(rng: Generator, name: str, customer_count: int) -> Instance:
    """Sample each attribute independently, as for the X set of Uchoa et al. (2017)."""
    centre, corner = np.full(2, X_SIDE / 2), np.zeros(2)
    random_point = sample_uniform_points(rng, 1, X_SIDE)[0]
    depot = (centre, corner, random_point)[rng.integers(3)]
    points = sample_uniform_points(rng, customer_count, X_SIDE)
    clustered_count = int(customer_count * rng.choice(X_CLUSTERED_FRACTIONS))
    cluster_count = int(rng.integers(*X_CLUSTER_COUNT_RANGE, endpoint=True))
    centres = sample_uniform_points(rng, cluster_count, X_SIDE)
    # A planar density proportional to exp(-radius / decay) gives radius ~ Gamma(2, decay).
    radii = rng.gamma(2, X_CLUSTER_DECAY, clustered_count)
    angles = rng.uniform(0, math.tau, clustered_count)
    points[:clustered_count] = offset_points(
        rng.choice(centres, clustered_count), radii, angles, X_SIDE
    )
    demand = _sample_x_demands(rng, points)
    route_size = rng.triangular(*X_ROUTE_SIZE_TRIANGLE)
    return Instance(
        name=name,
        coords=prepend_depot(depot, points),
        demand=prepend_depot(0, demand),
        capacity=max(math.ceil(route_size * demand.mean()), demand.max()),
    )


def _sample_x_demands(rng: Generator, points: FloatArray) -> FloatArray:
    """Sample from one of seven distributions: five uniform, one by quadrant and one bimodal."""

    def sample_range(bounds: tuple[int, int]) -> FloatArray:
        return rng.integers(*bounds, size=len(points), endpoint=True).astype(np.float64)

    uniform_count = len(X_UNIFORM_DEMAND_RANGES)
    distribution_index = rng.integers(uniform_count + 2)
    if distribution_index < uniform_count:
        return sample_range(X_UNIFORM_DEMAND_RANGES[distribution_index])
    if distribution_index == uniform_count:
        is_even_quadrant = (points[:, 0] < X_SIDE / 2) == (points[:, 1] < X_SIDE / 2)
        even_demand, odd_demand = map(sample_range, X_QUADRANT_DEMAND_RANGES)
        return np.where(is_even_quadrant, even_demand, odd_demand)
    is_small = rng.random(len(points)) < rng.uniform(*X_SMALL_DEMAND_FRACTION_RANGE)
    small_demand, large_demand = map(sample_range, X_BIMODAL_DEMAND_RANGES)
    return np.where(is_small, small_demand, large_demand)


def generate_cmt_instance(rng: Generator, name: str, customer_count: int) -> Instance:
    """Sample an instance with a tight capacity, as in Christofides, Mingozzi and Toth (1979)."""
    depot = np.full(2, CMT_SIDE / 2)
    if rng.random() < CMT_CLUSTERED_PROBABILITY:
        cluster_size = int(rng.integers(*CMT_CLUSTER_SIZE_RANGE, endpoint=True))
        cluster_indices = np.arange(customer_count) // cluster_size
        points = sample_clustered_points(rng, cluster_indices, SMALL_CLUSTER_RADIUS, CMT_SIDE)
    else:
        points = sample_unclustered_points(rng, customer_count, CMT_SIDE)
    demand = sample_gamma_demands(rng, customer_count, CMT_MEAN_DEMAND)
    route_count = max(1, round(customer_count / rng.uniform(*CMT_ROUTE_SIZE_RANGE)))
    utilization = rng.uniform(*CMT_UTILIZATION_RANGE)
    capacity = max(math.ceil(demand.sum() / route_count / utilization), demand.max())
    route_limit = None
    if rng.random() < CMT_ROUTE_LIMIT_PROBABILITY:
        route_limit = _sample_cmt_route_limit(rng, compute_euclidean(depot, points), route_count)
    return Instance(
        name=name,
        coords=prepend_depot(depot, points),
        demand=prepend_depot(0, demand),
        capacity=capacity,
        service_time=CMT_SERVICE_TIME if route_limit else 0.0,
        route_limit=route_limit,
    )


def _sample_cmt_route_limit(rng: Generator, depot_distances: FloatArray, route_count: int) -> int:
    """Sample a limit near the duration of a full route, so that it binds as the capacity does."""
    customer_count = len(depot_distances)
    visit_time = CMT_SERVICE_TIME + CMT_ARC_LENGTH_FACTOR * CMT_SIDE / math.sqrt(customer_count)
    depot_arcs_time = CMT_DEPOT_ARCS_FACTOR * depot_distances.mean()
    full_route_duration = customer_count / route_count * visit_time + depot_arcs_time
    route_limit = full_route_duration * rng.uniform(*CMT_ROUTE_LIMIT_FACTOR_RANGE)
    # The farthest customer stays reachable; the 1 allows for rounded distances.
    min_route_limit = 2 * float(depot_distances.max()) + CMT_SERVICE_TIME + 1
    return math.ceil(max(float(route_limit), min_route_limit))
