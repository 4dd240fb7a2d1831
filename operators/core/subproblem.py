"""The problem data of a subset of the customers, which is small enough to stay in the cache."""

import numpy as np
from numpy.typing import NDArray

from gsf_gym.operators.core.conversion import Tour
from gsf_gym.operators.core.jit import jit_entry, restore_records
from gsf_gym.operators.core.problem_data import ProblemData
from gsf_gym.operators.core.variant_data import VariantData

MAX_NEIGHBOUR_COUNT = 64


@jit_entry
def _restrict_neighbours(
    neighbours: NDArray[np.uint32], customers: Tour, local_indices: Tour, result: NDArray[np.uint32]
) -> None:
    """A row with too few neighbours in the subset ends with repeats of its own customer."""
    for row in range(1, len(result)):
        count = 0
        for neighbour in neighbours[customers[row - 1]]:
            result[row, count] = local_indices[neighbour]
            count += local_indices[neighbour] > 0
            if count == result.shape[1]:
                break
        for rank in range(count, result.shape[1]):
            result[row, rank] = row


def create_subproblem(data: ProblemData, customers: Tour, type_counts: Tour) -> ProblemData:
    """Customer k of the result is `customers[k - 1]`. Only variants use `type_counts`."""
    indices = np.concatenate([[0], customers, np.arange(len(data.neighbours), len(data.nodes))])
    local_indices = np.zeros(len(data.nodes), np.int64)
    local_indices[indices] = np.arange(len(indices))
    width = min(len(customers), MAX_NEIGHBOUR_COUNT)
    neighbours = np.zeros((len(customers) + 1, width), np.uint32)
    _restrict_neighbours(data.neighbours, customers, local_indices, neighbours)
    distances, durations = (
        matrix.take(indices, axis=0).take(indices, axis=1) if len(matrix) else matrix
        for matrix in (data.distances, data.durations)
    )
    params, variants = restore_records(data.params), data.variants  # a copy
    if variants is not None:
        variants = VariantData(
            variants.vehicle_types.copy(),
            variants.customers[indices],
            variants.extra_demands[indices],
        )
        variants.vehicle_types["terminal"] = local_indices[variants.vehicle_types["terminal"]]
        variants.vehicle_types["count"] = type_counts
        prizes = variants.customers["prize"]
        params["total_prize"] = prizes[np.isfinite(prizes)].sum()
    return ProblemData(
        data.nodes.take(indices), distances, durations, neighbours, params, variants, data.limits
    )
