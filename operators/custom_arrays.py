"""The view of an instance that a user's Numba operator gets."""

import operator
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numba import extending, types
from numpy.typing import NDArray

from gsf_gym.operators.core.problem_data import ProblemData, get_distance
from gsf_gym.problem.instance import Instance

MAX_DENSE_NODES = 2001  # 32 MB


class ComputedMatrix(NamedTuple):
    """Computes `matrix[tail, head]` from coordinates, so that memory stays linear."""

    data: ProblemData
    shape: tuple[int, int]


@extending.overload(operator.getitem)  # type: ignore[untyped-decorator]
def _overload_getitem(matrix: Any, index: Any) -> Callable[[Any, Any], float] | None:
    if getattr(matrix, "instance_class", None) is not ComputedMatrix:
        return None
    if not isinstance(index, types.BaseTuple) or len(index) != 2:
        return None

    def get_item(matrix: Any, index: Any) -> float:
        node_count = matrix.shape[0]  # a negative index counts from the end
        return get_distance(matrix.data, int(index[0]) % node_count, int(index[1]) % node_count)

    return get_item


class InstanceArrays(NamedTuple):
    """Node 0 is the depot, and `due[0]` includes the route limit."""

    distance: NDArray[np.float64] | ComputedMatrix
    duration: NDArray[np.float64] | ComputedMatrix
    demand: NDArray[np.float64]
    ready: NDArray[np.float64]
    due: NDArray[np.float64]
    service: NDArray[np.float64]
    capacity: float


def create_instance_arrays(instance: Instance, data: ProblemData) -> InstanceArrays:
    nodes = np.arange(len(instance.demand))
    distance: NDArray[np.float64] | ComputedMatrix
    if len(data.distances) or instance.depot_count > 1 or len(nodes) <= MAX_DENSE_NODES:
        distance = instance.get_distances(nodes[:, None], nodes)
    else:
        distance = ComputedMatrix(data, (len(nodes), len(nodes)))
    duration = distance
    if instance.durations is not None:
        duration = instance.get_travel_times(nodes[:, None], nodes)
    ready, due = instance.time_windows.T.copy()
    due[0] = instance.closing_time
    demand, service = instance.demand.copy(), instance.service_time.copy()
    return InstanceArrays(distance, duration, demand, ready, due, service, instance.capacity)
