import pytest

from gsf_gym import Instance, VehicleType
from gsf_gym.study.evaluation.digests import compute_instance_digest

INSTANCE = Instance(coords=[[0, 0], [3, 4]], demand=[0, 1], capacity=2)


def test_instance_digest_equals_the_one_in_stored_journals():
    assert compute_instance_digest(INSTANCE).startswith("bb704c8aeeb29169")


@pytest.mark.parametrize(
    "changes",
    [
        {"coords": [[0, 0], [4, 3]]},
        {"durations": [[0, 1], [1, 0]]},
        {"demand": [0, 2]},
        {"time_windows": [[0, 99], [0, 50]]},
        {"service_time": 1},
        {"capacity": 3},
        {"vehicles": 1},
        {"open_routes": True},
        {"route_limit": 50},
        {"vehicle_cost": 0},
        {"rounding": "nearest"},
    ],
)
def test_instance_digest_depends_on_arrays_and_rules(changes):
    assert compute_instance_digest(INSTANCE.replace(**changes)) != compute_instance_digest(INSTANCE)


def test_instance_digest_depends_on_depots_prizes_and_vehicle_types():
    def compute_digest(depot_count=2, prize=None, **type_arguments):
        types = [VehicleType(capacity=9, count=5), VehicleType(**{"capacity": 2} | type_arguments)]
        nodes = {"coords": [[0, 0], [1, 1], [3, 4]], "demand": [0, 0, 1], "prize": prize}
        return compute_instance_digest(
            Instance(**nodes, vehicle_types=types, depot_count=depot_count)
        )

    changes = {"capacity": 3, "count": 1, "fixed_cost": 1, "distance_cost": 2, "depot": 1}
    changes |= {"time_window": (0, 50), "max_duration": 50, "max_distance": 50}
    changes |= {"depot_count": 1, "prize": [float("inf")] * 2 + [4]}
    digests = {compute_digest(**{name: value}) for name, value in changes.items()}
    assert len(digests | {compute_digest()}) == len(changes) + 1
    assert compute_digest(name="van") == compute_digest()
