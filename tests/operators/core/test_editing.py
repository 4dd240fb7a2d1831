import naive
import numpy as np
import pytest

from gsf_gym.operators.core.conversion import join_routes, load_tour
from gsf_gym.operators.core.editing import (
    commit_edits,
    insert_customer,
    remove_segment,
    rollback_edits,
)
from gsf_gym.operators.core.jit import make_entry
from gsf_gym.operators.core.solution_state import (
    MAX_LINKED_COPY,
    copy_complete_solution,
    copy_solution,
    create_solution_state,
)


@pytest.mark.parametrize("kind", naive.KINDS)
def test_edits_are_committed_or_rolled_back_atomically(kind):
    rng, instance = np.random.default_rng(1), naive.make_instance(kind, 20, 1)
    routes = naive.sample_routes(instance, rng)
    data, workspace, solution = naive.load_routes(instance, routes)
    snapshot, counter = create_solution_state(data), workspace.counter
    make_entry(copy_solution)(counter, solution, snapshot)
    for _ in range(40):
        edited = [list(route) for route in routes]
        index = int(rng.choice([index for index, route in enumerate(edited) if route]))
        start = rng.integers(len(edited[index]))
        string = edited[index][start : start + rng.integers(1, 4)]
        before = [0, *edited[index]][start]
        make_entry(remove_segment)(data, workspace, solution, index + 1, before, len(string), 0)
        del edited[index][start : start + len(string)]
        for customer in string:
            index = int(rng.integers(len(edited)))
            position = rng.integers(len(edited[index]) + 1)
            before = [0, *edited[index]][position]
            make_entry(insert_customer)(data, counter, solution, index + 1, before, customer)
            edited[index].insert(position, customer)
            expected = naive.compute_time_warp(instance, edited[index])
            assert solution.routes["time_warp"][index + 1] == pytest.approx(expected)
        if rng.random() < 0.5:
            make_entry(commit_edits)(data, counter, solution, snapshot)
            routes = edited
        else:
            make_entry(rollback_edits)(counter, solution, snapshot)
        expected = [route for route in routes if route]
        assert naive.extract_routes(solution) == naive.extract_routes(snapshot) == expected
        naive.assert_consistent(instance, solution)


@pytest.mark.parametrize("customer_count", [30, 2 * MAX_LINKED_COPY])
def test_complete_copy_in_link_or_memory_order(customer_count):
    instance, rng = naive.make_instance("windows", customer_count, 1), np.random.default_rng(1)
    data, workspace, target = naive.load_routes(instance, naive.sample_routes(instance, rng))
    for _ in range(5):
        source, routes = create_solution_state(data), naive.sample_routes(instance, rng)
        load_tour(data, workspace, source, join_routes(routes), np.zeros(len(routes), np.int64))
        make_entry(copy_complete_solution)(workspace.counter, source, target)
        assert naive.extract_routes(target) == routes
        naive.assert_consistent(instance, target)
