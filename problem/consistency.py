"""Rejects an instance whose values are out of range or contradict each other."""

import math

import numpy as np

from gsf_gym.common.arguments import MAX_VALUE
from gsf_gym.common.errors import InputError
from gsf_gym.problem.instance_data import InstanceData
from gsf_gym.problem.validation.constraints import format_number, validate_range, validate_ranges

MAX_PRIZE = 1e40  # above every prize that `allow_unserved` derives from valid costs


def validate_nodes(instance: InstanceData) -> None:
    describe_node = instance.describe_node
    ready, due = instance.time_windows.T
    demands = {
        f"demand{instance.describe_load_dimension(dimension)}": demand
        for dimension, demand in enumerate(instance.demand_matrix.T)
    }
    service = {"service time": instance.service_time}
    times = {"ready time": ready, "due time": np.where(due == np.inf, 0.0, due)}
    validate_ranges(demands | times | service, describe_node)
    for name, matrix in {"distance": instance.distances, "duration": instance.durations}.items():
        if matrix is not None:
            validate_range(name, matrix, describe_node, maximum=math.inf)
    if instance.coords is not None:
        axes = {"x coordinate": instance.coords[:, 0], "y coordinate": instance.coords[:, 1]}
        validate_ranges(axes, describe_node, minimum=-MAX_VALUE)
    if instance.prize is not None:
        finite_prize = np.where(instance.prize == np.inf, 0.0, instance.prize)
        validate_range("prize", finite_prize, describe_node, maximum=MAX_PRIZE)
    for depot in range(instance.depot_count):
        for name, array in (demands | service).items():
            if array[depot] != 0:
                raise InputError(
                    f"the depot (id {instance.ids[depot]}) has the {name} "
                    f"{format_number(array[depot])}, which is not supported; check that this node "
                    "is the depot, and set the value to 0"
                )
        if ready[depot] > due[depot]:
            raise InputError(describe_empty_window(instance, depot))


def validate_fleet(instance: InstanceData) -> None:
    dimension_count = instance.demand_matrix.shape[1]
    for index, vehicle_type in enumerate(instance.vehicle_types):
        if vehicle_type.depot >= instance.depot_count:
            raise InputError(
                f"vehicle {instance.describe_vehicle_type(index)} has the depot "
                f"{vehicle_type.depot}, but depot_count is {instance.depot_count}; give a node "
                f"index below {instance.depot_count}, or increase depot_count"
            )
        if len(vehicle_type.capacity) != dimension_count:
            raise InputError(
                f"the load dimensions do not match: the capacity of vehicle "
                f"{instance.describe_vehicle_type(index)} has {len(vehicle_type.capacity)}, and "
                f"demand has {dimension_count}; give one capacity per column of demand"
            )
    if not instance.capacity:
        raise InputError("every capacity is 0 in load dimension 0; remove that dimension")
    for index, (start, end) in enumerate(instance.working_hours):
        if start > end:
            raise InputError(_describe_disjoint_hours(instance, index))
        # `route_limit` is enforced as a closing time. That is exact only if no vehicle ever waits.
        limit, ready = instance.route_limit, instance.time_windows[instance.depot_count :, 0]
        if limit and start + limit < end and ready.max() > start:
            raise InputError(
                f"a route limit ({format_number(limit)}) together with time windows is not "
                "supported; remove the limit, or state it as the depot's due time or as a vehicle "
                "type's max_duration, which counts waiting"
            )


def describe_empty_window(instance: InstanceData, node: int) -> str:
    ready, due = map(instance.format_time, instance.time_windows[node])
    return (
        f"the time window of {instance.describe_node(node)} opens at {ready}, after it closes at "
        f"{due}; correct the ready or due time"
    )


def _describe_disjoint_hours(instance: InstanceData, index: int) -> str:
    vehicle_type = instance.vehicle_types[index]
    hours, depot_hours = (
        " to ".join(map(instance.format_time, window))
        for window in (vehicle_type.time_window or (), instance.time_windows[vehicle_type.depot])
    )
    return (
        f"vehicle {instance.describe_vehicle_type(index)} works from {hours}, but "
        f"{instance.describe_node(vehicle_type.depot)} is open from {depot_hours}; "
        "correct one of the time windows"
    )
