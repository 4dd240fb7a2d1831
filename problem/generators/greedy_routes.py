"""Greedy routes, which prove a generated fleet sufficient and estimate the cost of a visit."""

import math
from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from gsf_gym.problem.geometry import compute_euclidean
from gsf_gym.problem.instance import Instance

MAX_SECTOR_CUSTOMERS = 250  # routes stay within a sector, so the construction takes linear time
# Weights of the next customer's score, relative to the travel time to it.
WAITING_WEIGHT = 0.7
URGENCY_WEIGHT = 0.15  # of the time until its due time


def construct_greedy_routes(instance: Instance) -> tuple[list[list[int]], list[int]]:
    """Return feasible routes and their types, by Solomon's time-oriented nearest neighbour rule.

    The instance has coordinates, one load dimension and one vehicle type per depot, and the type
    of the nearest depot can serve each customer alone. Counts and prizes are ignored.
    """
    assert instance.coords is not None
    coords, customers = instance.coords, np.array(instance.customers)
    depot_coords = coords[instance.fleet.depots]
    nearest_types = compute_euclidean(depot_coords[:, None], coords[customers]).argmin(axis=0)
    routes, types = [], []
    for type_index, depot_point in enumerate(depot_coords):
        members = customers[nearest_types == type_index]
        members = members[np.argsort(np.arctan2(*(coords[members] - depot_point).T), kind="stable")]
        sector_count = max(1, math.ceil(len(members) / MAX_SECTOR_CUSTOMERS))
        for sector in np.array_split(members, sector_count):
            for route in _construct_sector_routes(instance, type_index, sector):
                routes.append(route)
                types.append(type_index)
    return routes, types


def _construct_sector_routes(
    instance: Instance, type_index: int, customers: NDArray[np.int64]
) -> Iterator[list[int]]:
    vehicle_type = instance.vehicle_types[type_index]
    opening_time, closing_time = instance.working_hours[type_index]
    ready, due = instance.time_windows[customers].T
    demand, service_time = instance.demand[customers], instance.service_time[customers]
    travel_times = instance.get_travel_times(customers[:, None], customers)
    depot_times = instance.get_travel_times(vehicle_type.depot, customers)
    is_unrouted = np.ones(len(customers), bool)
    for first in np.argsort(due - depot_times, kind="stable").tolist():
        if not is_unrouted[first]:
            continue
        departure = max(opening_time, ready[first] - depot_times[first])
        latest_end = min(closing_time, departure + (vehicle_type.max_duration or math.inf))
        latest_starts = np.minimum(due, latest_end - service_time - depot_times)
        route, index, start = [], first, departure + depot_times[first]
        free_capacity = vehicle_type.capacity[0]
        while True:
            route.append(int(customers[index]))
            is_unrouted[index] = False
            free_capacity -= demand[index]
            arrivals = travel_times[index] + (start + service_time[index])
            starts = np.maximum(arrivals, ready)
            is_feasible = is_unrouted & (starts <= latest_starts) & (demand <= free_capacity)
            scores = travel_times[index] + WAITING_WEIGHT * (starts - arrivals)
            scores += URGENCY_WEIGHT * (due - starts)
            index = np.where(is_feasible, scores, np.inf).argmin()
            if not is_feasible[index]:
                break
            start = starts[index]
        yield route
