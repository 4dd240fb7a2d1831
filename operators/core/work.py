"""The work counter behind `budget`: kernels count operations, which weights convert to seconds."""

import math

import numpy as np

from gsf_gym.operators.core.jit import Record, create_record, jit_inline

# Nanoseconds per operation of each kind, as fitted by benchmarks/calibrate.py.
NANOSECONDS = {
    "insertion_search": 22.3,
    "position": 2.6,
    "timed_position": 3.3,
    "computed_arc": 0.1,
    "edit": 14.6,
    "time_update": 1.6,
    "load_update": 8.1,
    "copy": 3.0,
    "scan": 0.3,
    "sample": 20.0,
    "move": 0.7,
    "move_visit": 4.0,
    "ejection": 1.9,
    "sort": 5.9,
    "offspring": 41.0,
    "iteration": 84.0,
    "heuristic": 24.6,
    "store": 112.5,
    "custom_operator": 250.0,  # not fitted: a light Python operator
}
_WEIGHTS = np.array(list(NANOSECONDS.values())) * 1e-9
(
    INSERTION_SEARCH,  # one search for a customer's best position
    POSITION,  # one insertion position evaluated
    TIMED_POSITION,  # the same under time windows
    COMPUTED_ARC,  # the surcharge for a position whose distances come from coordinates
    EDIT,  # one insertion or removal
    TIME_UPDATE,  # one visit's times recomputed
    LOAD_UPDATE,  # one visit's load and position recomputed
    COPY,  # one visit copied
    SCAN,  # one step of a light loop over routes or customers
    SAMPLE,  # one move sampled
    MOVE,  # one move evaluated
    MOVE_VISIT,  # one visit timed while evaluating a move
    EJECTION,  # one branch of the search for customers to eject
    SORT,  # one item moved by a sort
    OFFSPRING,  # one offspring selected and ranked
    ITERATION,  # one ruin
    HEURISTIC,  # one step of the hyper-heuristic
    STORE,  # one offspring written to the solution store
    CUSTOM_OPERATOR,  # one customer passed to a custom operator
) = range(len(NANOSECONDS))

L1_CUSTOMER_COUNT = 100  # an instance of this size fits the processor's first-level cache
SLOWDOWN_PER_DECADE = 0.53  # of instance size beyond that
CACHED_VISIT_COUNT = 20_000  # this many visits fit the second-level cache
CACHED_LINK_COST, LINK_COST_PER_DECADE = 2, 25  # in SCAN operations

WORK_COUNTER = np.dtype(
    [
        ("counts", np.int64, len(NANOSECONDS)),
        ("slowdown", np.float64),
        ("link_cost", np.int64),
        ("route_version", np.int64),  # the number of route updates, which is never reset
    ]
)


def create_work_counter(customer_count: int) -> Record:
    counter = create_record(WORK_COUNTER)
    counter["slowdown"] = 1 + SLOWDOWN_PER_DECADE * compute_size_decades(customer_count)
    counter["link_cost"] = CACHED_LINK_COST
    return counter


def compute_link_cost(visit_count: int) -> int:
    """The SCAN operations that following one link costs, with `visit_count` visits in use."""
    decades = max(math.log10(visit_count / CACHED_VISIT_COUNT), 0.0)
    return CACHED_LINK_COST + round(LINK_COST_PER_DECADE * decades)


def compute_size_decades(customer_count: int) -> float:
    """The powers of ten by which an instance exceeds the first-level cache."""
    return max(math.log10(customer_count / L1_CUSTOMER_COUNT), 0.0)


def add_parallel_work(counter: Record, parts: list[Record], job_count: int) -> None:
    """Add the work of other counters, as the time that it takes on `job_count` threads."""
    counts = sum(part["counts"] * part["slowdown"] for part in parts)
    counter["counts"] += (counts / (counter["slowdown"] * job_count)).astype(np.int64)


@jit_inline
def add_work(counter: Record, kind: int, count: int) -> None:
    counter.counts[kind] += count


@jit_inline
def get_work_seconds(counter: Record) -> float:
    """All work so far, in nominal seconds."""
    total = 0.0
    for kind in range(len(_WEIGHTS)):
        total += counter.counts[kind] * _WEIGHTS[kind]
    return float(total * counter.slowdown)
