import re
from math import inf

import pytest
from problem_samples import EXPECTED_NODE_ROWS, SOLOMON, TABLE, get_node_rows, replace_existing

from gsf_gym.common.errors import InputError
from gsf_gym.problem.checker import check
from gsf_gym.problem.sources import read_instance

HEADER, *ROWS = TABLE.splitlines()
DECIMAL_COMMA_TABLE = TABLE.replace(",", ";").replace(".", ",")


def append_column(heading, *cells):
    return "".join(
        f"{line},{cell}\n" for line, cell in zip([HEADER, *ROWS], [heading, *cells], strict=True)
    )


@pytest.mark.parametrize(
    "text",
    [
        TABLE,
        DECIMAL_COMMA_TABLE,
        replace_existing(DECIMAL_COMMA_TABLE, "1200", "1.200"),
        replace_existing(TABLE, "1200", '"1,200"'),
        "sep=;\n" + DECIMAL_COMMA_TABLE,
        *(TABLE.replace(",", delimiter) for delimiter in ["\t", "|", "   ", ", "]),
        "\ufeffMonday's round, north,,\r\n,,,\r\n" + TABLE.replace("\n", "\r\n\r\n"),
        replace_existing(
            TABLE, HEADER, "Customer ID,X Coord,Y_COORD,Qty (kg),TW start,Latest,service_min"
        ),
        replace_existing(TABLE, HEADER, HEADER + "\n,km,km,kg,min,min,min"),
        "Deliveries 2024-03-04, week 10\nExported: 04/03/2024 10:22\nNote: 2 vans\n" + TABLE,
        TABLE.encode("utf-16"),
        "Plan for 2024\nMonday, March 4\nTour 3\n" + TABLE,
        replace_existing(TABLE, "service\n", "service \uff08min\uff09\n,,,,,,min\n"),
        TABLE.replace("\n", "\r"),
        replace_existing(TABLE, ",11,", ",11 kg,")
        .replace(",8,20", ",0.008 t,20")
        .replace("4.5", "4500g"),
        "\n".join(",".join(line.split(",")[::-1]) for line in [HEADER, *ROWS]),
        "\n".join([HEADER, *ROWS[1:], ROWS[0]]),
        "".join(f"{index},{line}\n" for index, line in zip(" 0123", [HEADER, *ROWS], strict=True)),
        replace_existing(TABLE, "Depot,0,0,0,0,1200,0", "Depot,0,0,,,1200,"),
        append_column("Street address", "", '"1, High St"', "", ""),
        append_column("type", "depot", "customer", "customer", "customer"),
        TABLE + "Total,,,23.5,,,\n",
        TABLE + "Total,7.5,14,23.5,60,1800,30\n",
        TABLE + "# exported on Monday\n",
    ],
    ids=lambda _: "",
)
def test_spreadsheet_exports_equal_the_plain_table(read, text):
    instance = read(text, capacity=20, speed=60)
    assert get_node_rows(instance) == EXPECTED_NODE_ROWS
    assert instance.label([[3, 1], [2]]) == [["007", "Ann"], ["Bob"]]


def test_customers_named_like_metadata_rows_are_parsed(read):
    text = replace_existing(TABLE, "007", "Total").replace("Ann", "#A").replace("Bob", "Home Depot")
    assert read(text, capacity=20).ids == ("Depot", "#A", "Home Depot", "Total")


def test_rows_without_ids_are_numbered(read):
    instance = read("x,y,demand\n1,2,5\n3,4,0\n5,6,7\n", capacity=9, depot=2)
    assert get_node_rows(instance) == [
        [3, 4, 0, 0, inf, 0],
        [1, 2, 5, 0, inf, 0],
        [5, 6, 7, 0, inf, 0],
    ]
    assert instance.ids == ("0", "1", "2")


def test_clock_times_are_converted_to_minutes(read):
    text = "name;x;y;demand;from;to;service (min)\nD;0;0;0;07:00;6:00 PM;\nA;1;1;1;8:30;12:00:30;5"
    assert get_node_rows(read(text, capacity=1, speed=60)) == [
        [0, 0, 0, 420, 1080, 0],
        [1, 1, 1, 510, 720.5, 5],
    ]


def test_fleet_settings_are_parsed_from_rows_and_columns(read):
    instance = read("Vehicle capacity:,20 kg\nVehicles: 2\n" + TABLE)
    assert (instance.capacity, instance.vehicles) == (20, 2)
    assert read(append_column("capacity", 30, "", "", "")).capacity == 30
    assert read(append_column("capacity", 30, "", "", ""), capacity=40).capacity == 40


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("x;y;demand\n0;0;0\n1;1;1.234\n", "line 3: 'demand' is '1.234', which may mean 1234"),
        ('x,y,demand\n0,0,0\n1,1,"1,234"\n', "may mean 1234"),
        ("id,x,y,demand\nA,0,0,0\nB,1,1,0\nC,1,1,1\n", "which row is the depot.*'A', 'B'"),
        ("id,x,y,demand\nA,0,0,1\nB,1,1,1\n", "which row is the depot"),
        (TABLE + "Warehouse 2,1,1,0,0,9,0\n", "may each be a depot"),
        ("id,x,y,demand\n0,4.213,50.117,0\n1,4.302,50.221,1\n", "look like degrees"),
        ("id,lat,lon,demand\n0,120,4,0\n1,50,4,1\n", "line 2: the latitude is 120"),
        ("id,lat,y,demand\n0,50,4,0\n1,50,4,1\n", "give latitude and y"),
        ("id,demand\n0,0\n1,1\n", "--distances"),
        ("id,name,x,y,demand\n1,A,0,0,1\n2,Office Depot,1,1,0\n", "which row is the depot"),
        ("id,x,y,demand\nA,0,0,1\nB,1,1,\n", "which row is the depot"),
        *(
            (f"{line}\n{TABLE}", "line 1: .* may state a constraint")
            for line in [
                "Lunch: 30",
                "Lunch,30",
                "Nutzlast 2000",
                "200",
                "3 vans",
                "Leave at 08:00",
                "Tours of 8 h",
                "Open routes: yes",
                "Depot: Ann",
                "Coordinates in miles",
            ]
        ),
        ("id,x,y\n0,0,0\n1,1,1\n", "capacity is given, but no column gives demand"),
        (append_column("Pickup", 0, 1, 2, 3), "'Pickup', may state a constraint"),
        (append_column("Driver name", "", "Al", "", ""), "'Driver name'"),
        (append_column("Volume", 0, 1, 2, 3), "'demand', 'Volume' each give a demand"),
        (append_column("type", "depot", "pickup", "", ""), "'pickup' is not supported"),
        (append_column("capacity", 20, 30, "", ""), "mixed fleet"),
        ("Max stops: 80\n" + TABLE, "line 1: 'Max stops: 80' may state a constraint"),
        (replace_existing(TABLE, "due,service", "due (h),service (min)"), "give --speed"),
        (replace_existing(TABLE, "1200", "20:00"), "clock times are mixed"),
        (replace_existing(TABLE, "-1.5", "-1,5"), "line 4 has more cells"),
        (replace_existing(TABLE, "-1.5", "n/a"), "line 4: 'x' is 'n/a'"),
        (replace_existing(TABLE, "2,8,20", "2,,20"), "line 4: 'demand' is empty"),
        (replace_existing(TABLE, "-1.5", "NaN"), "line 4: 'x' is 'NaN'"),
        (replace_existing(TABLE, "Bob", ""), "line 4: 'id' is empty"),
        (replace_existing(TABLE, "Bob", "Ann"), "'Ann' is repeated"),
        (replace_existing(TABLE, "Bob", '"Bob'), "never closed"),
        (TABLE + "1," * 60_000, "line 6 has over 100,000 characters"),
        *((TABLE[:-removed_count], "truncated") for removed_count in range(2, 20)),
    ],
    ids=lambda _: "",
)
def test_invalid_file_error_names_the_cause(read, text, message):
    with pytest.raises(InputError, match=message):
        read(text, capacity=2000)


def test_all_invalid_cells_are_listed_at_once(read):
    text = TABLE.replace("-1.5", "?").replace(",11,", ",,").replace("300", "soon")
    with pytest.raises(InputError) as error:
        read(text, capacity=20)
    assert sorted(re.findall(r"line (\d)", str(error.value))) == ["3", "4", "5"]


@pytest.mark.parametrize(
    "column",
    [
        ["demand=Kisten", "id=Kunde", "ignore=Volume", "note=Tour"],
        {"demand": "kisten", "id": "Kunde", "ignore": ["Volume"], "note": "Tour"},
    ],
)
def test_column_option_assigns_headings(read, column):
    text = "Kunde,x,y,Kisten,Volume,Tour\nLager,0,0,0,0,\nA,3,4,2,9,north\n"
    instance = read(text, capacity=5, column=column)
    assert (instance.ids, instance.demand.tolist()) == (("Lager", "A"), [0, 2])
    assert instance.metadata.columns == (("Tour", ("", "north")),)


def test_column_option_assigns_or_skips_a_line_above_the_table(read):
    column = ["capacity=Nutzlast", "ignore=Lunch"]
    assert read("Nutzlast: 25\nLunch: 30\n" + TABLE, column=column).capacity == 25


def test_table_without_demands_is_a_routing_problem(read):
    instance = read("id,x,y\nA,3,4\nB,0,0\nC,6,8\n", depot="B", vehicles=1)
    assert (instance.ids, instance.vehicles) == (("B", "A", "C"), 1)
    assert check(instance, [[1, 2]]).violations == []


@pytest.mark.parametrize(
    ("encoding", "option", "name"),
    [("cp1252", None, "Café €"), ("utf-16", None, "Łódź"), ("cp1250", "cp1250", "Łódź")],
)
def test_text_is_decoded(read, encoding, option, name):
    assert (
        read(TABLE.replace("Ann", name).encode(encoding), capacity=20, encoding=option).ids[1]
        == name
    )


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        (TABLE, {"depot": "Zoe"}, "--depot is 'Zoe', but 0 rows"),
        (TABLE, {"depot": "Ann"}, r"depot \(id Ann\) has the demand 11"),
        (TABLE, {"column": "demand=Crates"}, "'crates', but the table has no such heading"),
        (TABLE, {"column": "colour=x"}, "FIELD=HEADING"),
        (TABLE, {"speed": 0}, "speed is 0"),
        (TABLE, {"sheet": "Monday"}, "only to .xlsx"),
        (TABLE, {"encoding": "klingon"}, "--encoding 'klingon'"),
        (TABLE, {"distances": [[0]]}, "must be the path of a file"),
        (SOLOMON, {"speed": 60}, "--speed .* does not apply"),
    ],
    ids=lambda _: "",
)
def test_inapplicable_option_is_rejected(read, text, options, message):
    with pytest.raises(InputError, match=message):
        read(text, capacity=20, **options)


def test_table_options_are_rejected_for_other_sources():
    for source in ("gen-R1-10-1", "R101", read_instance("gen-R1-10-1")):
        with pytest.raises(InputError, match=r"--depot .* does not apply"):
            read_instance(source, depot="1")
    assert read_instance("gen-R1-10-1", capacity=900, vehicles=7).vehicles == 7


def test_size_limits_apply_to_tables(read):
    def make_table(header, count):
        return header + "".join(f"\n{i},{i % 80},{i % 77},08:00-20:00" for i in range(count + 1))

    assert read(make_table("id,x,y,window", 50_000), speed=60).num_customers == 50_000
    with pytest.raises(InputError, match=r"this speed needs a matrix.* 5,000"):
        read(make_table("id,x,y,window", 5001), speed=30)
    with pytest.raises(InputError, match=r"longitude need a matrix.* 5,000"):
        read(make_table("id,lat,lon,window", 5001), speed=60)
