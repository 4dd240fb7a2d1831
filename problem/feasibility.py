"""Rejects an instance whose fleet provably cannot serve its required customers."""

import math
from collections.abc import Iterator
from functools import partial

import numpy as np
from numpy.typing import NDArray

from gsf_gym.common.errors import InputError
from gsf_gym.problem.consistency import describe_empty_window
from gsf_gym.problem.geometry import FloatArray
from gsf_gym.problem.instance_data import InstanceData
from gsf_gym.problem.validation.constraints import format_number, reject_unservable
from gsf_gym.problem.validation.reachability import RouteBounds, compute_route_bounds

MAX_DESCRIBED_TYPES = 4  # per customer

Mask = NDArray[np.bool_]


def validate_feasibility(instance: InstanceData) -> bool:
    """Reject unservable required customers; return whether each can be served alone."""
    windows = instance.relative_time_windows
    is_required = (
        np.ones(len(windows), bool) if instance.prize is None else np.isinf(instance.prize)
    )
    is_required[: instance.depot_count] = False
    is_unservable, bounds = _find_unservable(instance, windows, is_required, is_direct=True)
    is_direct_feasible = not is_unservable.any()
    is_metric = instance.travel_time_source == "coords" and instance.rounding == "exact"
    if not is_direct_feasible and not is_metric:
        is_unservable, bounds = _find_unservable(instance, windows, is_unservable, is_direct=False)
    is_unservable |= instance.time_windows[:, 0] > instance.time_windows[:, 1]
    reject_unservable(
        is_unservable.nonzero()[0].tolist(),
        lambda node: list(_describe_unservable(instance, node, bounds, windows[node, 1])),
        instance.ids,
        instance.num_customers,
    )
    if instance.vehicles is not None:
        _validate_total_demand(instance, is_required)
    return is_direct_feasible


def _find_unservable(
    instance: InstanceData, windows: FloatArray, is_candidate: Mask, *, is_direct: bool
) -> tuple[Mask, list[RouteBounds]]:
    """Return the candidates that no type can serve, and the bounds of the types that were tried."""
    fleet, is_unservable, all_bounds = instance.fleet, is_candidate, []
    compute_bounds = partial(
        compute_route_bounds,
        instance.get_travel_times,
        instance.get_distances,
        windows,
        instance.service_time,
        instance.depot_count,
        is_direct,
    )
    cache: dict[tuple[int, float, bool], RouteBounds] = {}  # types often differ in capacity alone
    for index, vehicle_type in enumerate(instance.vehicle_types):
        departure, latest_end = fleet.time_windows[index].tolist()
        has_limits = bool(vehicle_type.max_duration or vehicle_type.max_distance)
        key = (vehicle_type.depot, departure, has_limits)
        bounds = cache[key] = cache.get(key) or compute_bounds(*key)
        all_bounds.append(bounds)
        is_violated = (bounds.start > windows[:, 1]) | (bounds.end > latest_end)
        is_violated |= np.isinf(bounds.end)
        for demand, max_load in zip(instance.demand_matrix.T, fleet.max_loads[index], strict=True):
            is_violated |= demand > max_load
        if bounds.duration is not None and bounds.distance is not None:
            is_violated |= bounds.duration > fleet.max_durations[index]
            is_violated |= bounds.distance > fleet.max_distances[index]
        is_unservable = is_unservable & is_violated
        if instance.has_several_types and not is_unservable.any():
            break
    return is_unservable, all_bounds


def _validate_total_demand(instance: InstanceData, is_required: Mask) -> None:
    fleet, types = instance.fleet, instance.vehicle_types
    for dimension, max_load in enumerate((fleet.counts @ fleet.max_loads).tolist()):
        demand = instance.demand_matrix[:, dimension]
        total = demand.sum() if instance.prize is None else demand[is_required].sum()
        if total > max_load:
            if instance.has_several_types:
                capacity = sum((item.count or 0) * item.capacity[dimension] for item in types)
                description = f"total capacity {format_number(capacity)}"
            else:
                description = f"capacity {format_number(types[0].capacity[dimension])}"
            raise InputError(
                f"{instance.vehicles} vehicles of {description} cannot carry the total "
                f"{'' if instance.prize is None else 'required '}demand {format_number(total)}"
                f"{instance.describe_load_dimension(dimension)}; increase the capacity or the "
                "number of vehicles, or use --allow-unserved (allow_unserved=True)"
            )


def _describe_unservable(
    instance: InstanceData, node: int, all_bounds: list[RouteBounds], due: float
) -> Iterator[str]:
    """Yield the causes, for each vehicle type if there are several."""
    if instance.time_windows[node, 0] > instance.time_windows[node, 1]:
        yield describe_empty_window(instance, node)
        return
    for index, bounds in enumerate(all_bounds[:MAX_DESCRIBED_TYPES]):
        name = instance.describe_vehicle_type(index)
        prefix = f"with vehicle {name}, " if instance.has_several_types else ""
        for cause in _describe_causes(instance, node, index, bounds, due):
            yield prefix + cause
    if (omitted_count := len(all_bounds) - MAX_DESCRIBED_TYPES) > 0:
        name = instance.describe_node(node)
        yield f"none of the other vehicle types ({omitted_count}) can serve {name}"


def _describe_causes(
    instance: InstanceData, node: int, index: int, bounds: RouteBounds, due: float
) -> Iterator[str]:
    name, start, end = instance.describe_node(node), bounds.start[node], bounds.end[node]
    fleet, vehicle_type = instance.fleet, instance.vehicle_types[index]
    for dimension, demand in enumerate(instance.demand_matrix[node]):
        if demand > fleet.max_loads[index, dimension]:
            yield (
                f"{name} has the demand {format_number(demand)}"
                f"{instance.describe_load_dimension(dimension)}, above the capacity "
                f"{format_number(vehicle_type.capacity[dimension])}; "
                "increase the capacity or split the demand"
            )
    if math.isinf(end):
        direction = "to" if math.isinf(start) else "from"
        yield (
            f"every feasible path {direction} {name} uses a forbidden arc; "
            "allow an arc or remove the customer"
        )
        return
    if start > due:
        yield (
            f"no vehicle can reach {name} before "
            f"{instance.format_time(instance.opening_time + start)}, but it is due at "
            f"{instance.format_time(instance.time_windows[node, 1])}; "
            "widen its time window or remove it"
        )
    elif end > fleet.time_windows[index, 1]:
        yield (
            f"the fastest route that serves {name} {instance.describe_late_end(end, index)}; "
            "allow more time or remove the customer"
        )
    for quantity, values, limit, stated_limit in (
        ("duration", bounds.duration, fleet.max_durations[index], vehicle_type.max_duration),
        ("distance", bounds.distance, fleet.max_distances[index], vehicle_type.max_distance),
    ):
        if values is not None and stated_limit is not None and values[node] > limit:
            yield (
                f"a route that serves {name} has a {quantity} of at least "
                f"{format_number(values[node])}, above the maximum {quantity} "
                f"{format_number(stated_limit)}; increase max_{quantity} or remove the customer"
            )
