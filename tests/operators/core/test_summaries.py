import numpy as np
import pytest

from gsf_gym.operators.core.problem_data import NODE
from gsf_gym.operators.core.summaries import concatenate_summaries, get_node_summary


@pytest.mark.parametrize("seed", range(20))
def test_concatenation_in_any_order_equals_a_simulation(seed):
    rng = np.random.default_rng(seed)
    nodes = np.zeros(7, NODE).view(np.recarray)
    nodes.ready, nodes.service = np.sort(rng.uniform(0, 60, 7)), rng.uniform(0, 5, 7)
    nodes.due, travel_times = nodes.ready + rng.uniform(0, 25, 7), rng.uniform(0, 10, 7)

    def summarize_nodes(start, stop):
        if stop == start + 1:
            return get_node_summary(nodes[start])
        split = rng.integers(start + 1, stop)
        first, second = summarize_nodes(start, split), summarize_nodes(split, stop)
        return concatenate_summaries(first, (1.0, travel_times[split - 1]), second)

    summary = summarize_nodes(0, 7)
    assert summary.distance == 6
    for arrival in rng.uniform(-20, 60, 10):
        time, time_warp = arrival, 0.0
        for node, travel_time in zip(nodes, [0, *travel_times], strict=False):
            time = max(time + travel_time, node.ready)
            time_warp += max(time - node.due, 0)
            time = min(time, node.due) + node.service
        start = np.clip(arrival, summary.earliest_start, summary.latest_start)
        assert start + summary.duration == pytest.approx(time)
        lateness = max(arrival - summary.latest_start, 0)
        assert summary.time_warp + lateness == pytest.approx(time_warp)
