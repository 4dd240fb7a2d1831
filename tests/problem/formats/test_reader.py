import csv
import tracemalloc

import numpy as np
import pytest
import vrplib
from problem_samples import (
    EXPECTED_NODE_ROWS,
    MATRIX,
    ORLIB,
    SOLOMON,
    VRPLIB,
    get_node_rows,
    replace_existing,
)

from gsf_gym.common.errors import InputError
from gsf_gym.problem.catalog.benchmarks import get_best_known
from gsf_gym.problem.sources import read_instance

EXPECTED_ERRORS = {
    "belgium-tw-n50-k10.vrp": "DEMAND_SECTION.* extra columns",
    "lr101.txt": "pickup and delivery",
    "TimeWindowOpenLargerThanClose.txt": "RELEASE_TIME_SECTION",
    "DepotNotOne.txt": "EDGE_WEIGHT_SECTION is missing",
}


def test_published_format_variants_are_read_or_rejected(data):
    index = list(csv.DictReader((data / "variants/INDEX.csv").read_text().splitlines()))
    assert len(index) == 20
    for row in index:
        path = data / "variants" / row["file"]
        is_readable = path.name not in EXPECTED_ERRORS
        assert is_readable or row["expect"] == "refuse"
        if not is_readable or not row["capacity"]:
            with pytest.raises(InputError, match=EXPECTED_ERRORS.get(path.name, "--capacity")):
                read_instance(path)
        if is_readable:
            instance = read_instance(path, capacity=None if row["capacity"] else 777)
            assert instance.num_customers == int(row["customers"])
            assert instance.capacity == float(row["capacity"] or 777)
            assert instance.demand.sum() == float(row["total_demand"])
            if row["same_as"]:
                clean = read_instance(row["same_as"].split(".")[0])
                assert get_node_rows(instance) == get_node_rows(clean)[: instance.num_customers + 1]
                assert instance.route_limit == clean.route_limit


def test_large_open_instances_have_their_depot_last(data):
    for number, limit in enumerate([1800, 650, 1500, 900, 1300, 1200, 1200, 1600], 1):
        instance = read_instance(data / f"ovrp_large/O{number}.vrp")
        assert instance.ids[:2] == (str(161 + 40 * number), "1")
        assert (instance.open_routes, instance.route_limit) == (True, limit)
        assert get_best_known(instance) is None


@pytest.mark.parametrize(
    "file",
    ["solomon/RC105.txt", "x/X-n153-k22.vrp", "variants/E-n13-k4.vrp", "variants/OkSmall.txt"],
)
def test_agrees_with_the_vrplib_package(data, file):
    expected = vrplib.read_instance(data / file, "solomon" if "solomon" in file else "vrplib")
    actual = read_instance(data / file, rounding="exact")
    all_nodes = np.arange(actual.num_customers + 1)
    np.testing.assert_allclose(
        actual.get_distances(all_nodes[:, None], all_nodes), expected["edge_weight"]
    )
    np.testing.assert_array_equal(actual.demand, expected["demand"])
    np.testing.assert_array_equal(
        actual.time_windows, expected.get("time_window", actual.time_windows)
    )
    assert (actual.capacity, actual.vehicles) == (expected["capacity"], expected.get("vehicles"))


@pytest.mark.parametrize(
    "text",
    [
        SOLOMON,
        "\ufeff" + SOLOMON.replace("\n", "\r\n").rstrip(),
        replace_existing(SOLOMON, "NUMBER     CAPACITY\n  3         20", "NUMBER 3\nCAPACITY: 20"),
        SOLOMON.encode("utf-16"),
        VRPLIB,
        VRPLIB.lower().replace(" : ", ":").replace(" ", "\t"),
        replace_existing(VRPLIB, "1 0 0\n2 3 4\n", "2 3 4 Ann's shop\n# moved\n1 0 0\n"),
        replace_existing(VRPLIB, "1 0\n2 11\n3 8\n", "3 8\n2 11\n1 0\n"),
        replace_existing(VRPLIB, "CAPACITY : 20\n", "").replace("EOF", "CAPACITY : 20\nEOF"),
        replace_existing(VRPLIB, "EOF\n", ""),
    ],
)
def test_equivalent_files_give_the_same_instance(read, text):
    instance = read(text)
    assert (get_node_rows(instance), instance.capacity, instance.name.upper()) == (
        EXPECTED_NODE_ROWS,
        20,
        "TINY",
    )


def test_orlib_file_is_parsed(read):
    instance = read(ORLIB)
    assert get_node_rows(instance) == [
        [*node[:3], 0, np.inf, node[5]] for node in EXPECTED_NODE_ROWS
    ]
    assert (instance.capacity, instance.route_limit, instance.name) == (20, 100, "sample")
    assert read(replace_existing(ORLIB, "100", "999999")).route_limit is None


@pytest.mark.parametrize(
    ("weight_type", "name", "length"),
    [
        ("EUC_2D", "nearest", 5),
        ("EXACT_2D", "exact", 24.25**0.5),
        ("FLOOR_2D", "FLOOR_2D", 4),
        ("FLOOR_2D\nSCALE : 10", "FLOOR_2D", 4.9),
        ("EUC_2D\nSCALE : 100", "EUC_2D", 4.92),
        ("CEIL_2D", "CEIL_2D", 5),
        ("MAN_2D", "MAN_2D", 7),
        ("MAX_2D", "MAX_2D", 5),
        ("ATT", "ATT", 2),
    ],
)
def test_edge_weight_type_overrides_the_rounding_option(read, weight_type, name, length):
    instance = read(replace_existing(VRPLIB, "EUC_2D", weight_type), rounding="nearest")
    assert (instance.rounding, instance.get_distances(1, 2)) == (name, length)


@pytest.mark.parametrize(
    ("weight_format", "weights"),
    [
        ("LOWER_ROW", "1 2 4 3 5 6"),
        ("UPPER_COL", "1 2 4 3 5 6"),
        ("UPPER_ROW", "1 2 3\n4 5 6"),
        ("LOWER_DIAG_ROW", "0 1 0 2 4 0 3 5 6 0"),
        ("UPPER_DIAG_ROW", "0 1 2 3 0 4 5 0 6 0"),
    ],
)
def test_triangular_matrix_is_expanded(read, weight_format, weights):
    text = replace_existing(MATRIX, "0 1 2 3\n4 0 5 6\n7 8 0 9\n10 11 12 0", weights)
    matrix = read(replace_existing(text, "FULL_MATRIX", weight_format)).distances
    assert matrix.tolist() == [[0, 1, 2, 3], [1, 0, 4, 5], [2, 4, 0, 6], [3, 5, 6, 0]]


def test_matrix_is_permuted_with_the_depot(read):
    instance = read(replace_existing(MATRIX, "3 8\n4 4.5\n", "3 0\n4 4.5\nDEPOT_SECTION\n3\n-1\n"))
    assert instance.ids == ("3", "1", "2", "4")
    assert instance.distances[:2].tolist() == [[0, 7, 8, 9], [2, 0, 1, 3]]


@pytest.mark.parametrize(
    ("text", "old", "new", "message"),
    [
        (SOLOMON, "300      10\n", "3", "line 13 has 6 values instead of 7"),
        (SOLOMON, "300      10\n", "300 1", "truncated"),
        (SOLOMON, "4.5", "4,5", "line 13: the demand is '4,5'"),
        (SOLOMON, "    2   ", "    1   ", "'1' is repeated"),
        (SOLOMON, "CUSTOMER\n", "DEPOTS 2\n", "line 7: 'DEPOTS 2'"),
        (SOLOMON, "  3         20", "3", "no value for capacity"),
        (ORLIB, "6 8 4.5\n", "", "states 3 customers, but 2 follow"),
        (VRPLIB, "3 8\n", "", "node 3 is missing from DEMAND_SECTION"),
        (VRPLIB, "3 8\n", "2 8\n", "node 2 is repeated in DEMAND_SECTION"),
        (VRPLIB, "DIMENSION : 4", "DIMENSION : 5", "no node 5"),
        (VRPLIB, "DIMENSION : 4", "DIMENSION : 1000000000", "limit of 50,000"),
        (VRPLIB, "1\n-1", "9\n-1", "names node 9"),
        (VRPLIB, "CVRPTW", "PDPTW", "TYPE 'PDPTW' is not supported"),
        (VRPLIB, "EUC_2D", "SPECIAL", "'SPECIAL' is not supported"),
        (VRPLIB, "EUC_2D", "GEO\nSCALE : 10", "SCALE is not supported"),
        (VRPLIB, "2 3 4", "2 3 4 5", "line 9 has 4 values"),
        (VRPLIB, "EOF", "EOF\nDISTANCE : 5", "after EOF"),
        (VRPLIB, "EOF", "CAPACITY : 30\nEOF", "CAPACITY is given twice"),
        (VRPLIB, "EOF", "DISTANCE : 500\nEOF", "route limit .* time windows"),
        (MATRIX, "12 0", "12", "15 values instead of 16"),
        (MATRIX, "7 8 0", "7 8x 0", "line 8: an edge weight is '8x'"),
        (MATRIX, "7 8 0", "nan 8 0", r"customer 2 \(id 3\) to the depot is nan"),
    ],
    ids=lambda value: value[:12],
)
def test_invalid_file_error_names_the_cause(read, text, old, new, message):
    with pytest.raises(InputError, match=f"sample.dat: .*{message}"):
        read(replace_existing(text, old, new))


def test_every_truncation_of_a_vrplib_file_is_rejected(read):
    for length in range(VRPLIB.index("-1\nEOF") + 2):
        with pytest.raises(InputError):
            read(VRPLIB[:length])


@pytest.mark.parametrize(
    ("content", "message"),
    [(b"", "empty"), (b"hello", "format is unknown"), (SOLOMON.encode("utf-16-le"), "--encoding")],
    ids=["empty", "prose", "utf-16"],
)
def test_unknown_format_is_rejected(read, content, message):
    with pytest.raises(InputError, match=message):
        read(content)


@pytest.mark.parametrize(
    ("head", "size", "message"),
    [
        (SOLOMON, 21_000_000, "limit of 20,000,000"),
        (MATRIX, 300_000_000, "limit of 250,000,000"),
        (replace_existing(MATRIX, ": 4", ": 6000"), 200_000_000, "limit of 5,000"),
    ],
    ids=["rows", "matrix", "dimension"],
)
def test_oversized_file_is_rejected_before_reading(tmp_path, head, size, message):
    with (tmp_path / "huge").open("w") as file:
        file.write(head)
        file.truncate(size)
    tracemalloc.start()
    try:
        with pytest.raises(InputError, match=message):
            read_instance(tmp_path / "huge")
        assert tracemalloc.get_traced_memory()[1] < 2_000_000
    finally:
        tracemalloc.stop()


def test_customer_limit_is_enforced(read):
    def make_rows(count):
        return "".join(f"{node} {node} 0 0 0 1e9 0\n" for node in range(count + 1))

    assert read(make_rows(50_000), capacity=1).num_customers == 50_000
    with pytest.raises(InputError, match="limit of 50,000"):
        read(make_rows(200_000), capacity=1)
