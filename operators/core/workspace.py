"""The mutable state that all operators of one search share."""

from typing import NamedTuple

import numpy as np

from gsf_gym.operators.core.aggregates import pass_as_aggregate
from gsf_gym.operators.core.jit import Record, Records
from gsf_gym.operators.core.problem_data import ProblemData, get_customer_count
from gsf_gym.operators.core.rng import create_rng
from gsf_gym.operators.core.sorting import KEYED_CUSTOMER
from gsf_gym.operators.core.work import create_work_counter

PENALTY_FACTORS = np.dtype([("excess_load", np.float64), ("time_warp", np.float64)])


@pass_as_aggregate
class Workspace(NamedTuple):
    rng: Record
    counter: Record  # the work counter
    penalty_factors: Records  # per route, on the penalty weights
    removed: Records  # the customers that a destroy operator removed, with sort keys


def create_workspace(data: ProblemData, generator: np.random.Generator) -> Workspace:
    size = len(data.nodes) + 1
    return Workspace(
        create_rng(generator),
        create_work_counter(get_customer_count(data)),
        np.ones(size, PENALTY_FACTORS),
        np.zeros(size, KEYED_CUSTOMER),
    )
