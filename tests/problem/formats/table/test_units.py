import numpy as np
import pytest

from gsf_gym.common.errors import InputError
from gsf_gym.problem.plotting import compute_plot_positions


def make_table(line="", x="x", y="y", demand="demand", service="service"):
    return f"{line}\nid,{x},{y},{demand},{service}\ndepot,0,0,0,0\nA,3,4,1,2\n"


@pytest.mark.parametrize(
    ("line", "demand", "expected"),
    [
        ("Capacity: 2 t", "demand (kg)", 2000),
        ("Capacity (MT),2", "weightKg", 2000),
        ("Capacity: 5000 l", "Volume (m3)", 5),
        ("Capacity: 1.5 m³", "volume in litres", 1500),
        ("Capacity: 100 lbs", "demand_kg", 45.359237),
        ("Capacity: 6 pallets", "Pallets", 6),
    ],
)
def test_capacity_is_converted_to_the_demand_unit(read, line, demand, expected):
    assert read(make_table(line, demand=demand)).capacity == expected


@pytest.mark.parametrize(
    ("line", "unit", "speed", "expected"),
    [
        ("", "", 30, 10),
        ("", " (km)", 20, 15),
        ("", " (m)", 30, 0.01),
        ("", " (miles)", 60, 5 * 1.609344),
        ("Speed: 30 mph", " (miles)", None, 10),
        ("Speed: 30 km/h", " (km)", 10, 30),
    ],
)
def test_speed_gives_travel_minutes(read, line, unit, speed, expected):
    instance = read(make_table(line, "x" + unit, "y" + unit), capacity=1, speed=speed)
    assert instance.get_distances(0, 1) == 5
    assert instance.get_travel_times(0, 1) == pytest.approx(expected)


@pytest.mark.parametrize("line", ["Route limit: 8 h", "Shift length,8:00", "Route limit (s),28800"])
def test_times_are_converted_to_minutes(read, line):
    instance = read(make_table(line, service="service (h)"), capacity=1, speed=60)
    assert (instance.route_limit, instance.service_time[1]) == (480, 120)


def test_distance_limit_is_converted_in_a_table_without_times(read):
    instance = read("Route limit: 2 km\nid,x (m),y (m)\ndepot,0,0\nA,300,400\n")
    assert instance.route_limit == 2000


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (make_table("Capacity: 9 kg", demand="pallets"), "'kg', which cannot be converted"),
        (make_table("Capacity: 9 tons", demand="load (kg)"), "'ton', which cannot be converted"),
        (make_table("Capacity: 9 m3", demand="weight"), "the demand is a weight"),
        (make_table("Route limit: 8 h"), "service time has no unit"),
        (make_table("Max distance: 8 h"), "the maximum distance is in 'h'"),
        (make_table(service="service (kg)"), "cannot be converted to 'min'"),
        (make_table(service="service (shifts)"), "cannot be converted to 'min'"),
        (make_table("Speed: 30 mph"), "the distances have none"),
    ],
    ids=lambda _: "",
)
def test_unit_that_cannot_be_converted_is_rejected(read, text, message):
    with pytest.raises(InputError, match=message):
        read("Speed: 60\n" * ("Speed" not in text) + text)


@pytest.mark.parametrize("header", ["lon;lat", "X (longitude);Y (latitude)", "x (°);y (deg)"])
def test_degrees_give_great_circle_kilometres(read, header):
    instance = read(f"id;{header}\ndepot;0;0\nPole;17;90\nEast;1.125;0\n")
    quarter_meridian = np.pi / 2 * 6371.0088
    expected = [quarter_meridian, quarter_meridian / 80]
    assert instance.get_distances(0, [1, 2]) == pytest.approx(expected)


def test_degrees_with_unitless_times_need_a_speed(read):
    with pytest.raises(InputError, match="--speed in km/h"):
        read("id,lat,lon,due\ndepot,60,10,500\nA,60,11,400\n")


def test_plot_of_degrees_preserves_distances_across_the_antimeridian(read):
    instance = read("id,lat,lon\ndepot,60,179.9\nEast,60,-179.9\nNorth,60.1,179.9\n")
    depot, east, north = compute_plot_positions(instance)
    np.testing.assert_allclose([east - depot, north - depot], [[0.1, 0], [0, 0.1]], atol=1e-3)
