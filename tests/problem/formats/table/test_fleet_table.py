import csv
import datetime
from dataclasses import replace

import pytest
import xlsxwriter
from problem_samples import SOLOMON, replace_existing

from gsf_gym import VehicleType, read_instance
from gsf_gym.common.errors import InputError

STOPS = """\
id,x (km),y (km),Weight (kg),Pallets,window,type
North,0,0,,,06:00-20:00,depot
South,50,0,,,06:00-20:00,depot
A,3,4,700,1,08:00-12:00,
B,46,3,2000,8,,
"""
HEADER = "name,count,capacity (kg),capacity (pallets),fixed cost,cost per km,depot,start,end,"
HEADER += "max duration (min),max distance (km)"
ROWS = (
    "van,4,1200,6,80,0.5,North,07:00,18:00,480,\n"
    "truck,1,7500,18,150.5,1.25,South,06:30,15:00,,300\n"
)
FLEET = f"{HEADER}\n{ROWS}"
EXPECTED_TYPES = (
    VehicleType(
        name="van",
        count=4,
        capacity=[1200, 6],
        fixed_cost=80,
        distance_cost=0.5,
        time_window=(420, 1080),
        max_duration=480,
    ),
    VehicleType(
        name="truck",
        count=1,
        capacity=[7500, 18],
        fixed_cost=150.5,
        distance_cost=1.25,
        depot=1,
        time_window=(390, 900),
        max_distance=300,
    ),
)
PLAIN_STOPS = "id,x,y,demand\ndepot,0,0,0\nA,3,4,1\n"


@pytest.fixture
def read_fleet(read, tmp_path):
    def read_tables(fleet, stops=STOPS, **options):
        path = tmp_path / "fleet.csv"
        path.write_bytes(fleet if isinstance(fleet, bytes) else fleet.encode())
        return read(stops, fleet=path, **{"speed": 60} | options)

    return read_tables


def edit_fleet(*replacements):
    text = FLEET
    for old, new in zip(replacements[::2], replacements[1::2], strict=True):
        text = replace_existing(text, old, new)
    return text


def append_column(heading, first_cell="1", second_cell="2"):
    lines = zip(FLEET.splitlines(), (heading, first_cell, second_cell), strict=True)
    return "".join(f"{line},{cell}\n" for line, cell in lines)


@pytest.mark.parametrize(
    "text",
    [
        FLEET,
        FLEET.encode("utf-16"),
        "sep=;\n" + FLEET.replace(",", ";").replace(".", ",").replace("7500", "7.500"),
        "Fleet 2024\n\n" + FLEET.replace("\n", "\r\n") + "Total,5\nNote: 1 van is in repair\n",
        "\n".join(",".join(line.split(",")[::-1]) for line in FLEET.splitlines()),
        "Vehicle type,Number,Payload (kg),Pallets,Cost per day (€),EUR/km,Home depot,Shift start,"
        "Shift end,Shift length,Range\n" + ROWS,
        "type,num_available,capacity_kg,capacity_pallets,fixed_cost,cost_per_km,depot_id,tw_early,"
        "tw_late,max_duration,max_distance\n" + ROWS,
        "Vehicle,Vehicles,Max weight,Max pallets,fixedCost,Distance cost,Depot,From,To,"
        "Max minutes,Max km\n" + ROWS,
        edit_fleet("(kg)", "(t)", "1200", "1.2", "7500", "7.5", "(min)", "(h)", "480", "8"),
        edit_fleet(" (min)", "", "480", "8:00", "18:00", "6:00 PM", "300", "300000 m"),
        edit_fleet(",80,", ",€80,", "150.5", "150.50 EUR", "North", "north"),
        edit_fleet("start,end", "shift", "07:00,", "07:00-", "06:30,", "06:30 - "),
        edit_fleet(" (kg)", "", " (pallets)", "", "(km)\n", "\n,,kg,pallets,,,,,,,km\n"),
        FLEET + "bike,0,50,0,0,0,North,,,,\n",
        append_column("Number plate", "AB 1", ""),
    ],
    ids=lambda _: "",
)
def test_spreadsheet_exports_give_the_same_types(read_fleet, text):
    assert read_fleet(text).vehicle_types == EXPECTED_TYPES


@pytest.mark.parametrize("is_option", [False, True])
def test_workbook_sheet_is_a_fleet_table(tmp_path, is_option):
    path = tmp_path / "plan.xlsx"
    with xlsxwriter.Workbook(path, {"strings_to_numbers": True}) as workbook:
        for name, text in {"Stops": STOPS, "Fleet": FLEET}.items():
            sheet = workbook.add_worksheet(name)
            for index, row in enumerate(csv.reader(text.splitlines())):
                sheet.write_row(index, 0, row)
        sheet.write("H2", datetime.time(7), workbook.add_format({"num_format": "hh:mm"}))
    instance = read_instance(path, speed=60, fleet=path if is_option else None)
    assert instance.vehicle_types == EXPECTED_TYPES


def test_depot_id_matches_in_any_unicode_normal_form(read_fleet):
    instance = read_fleet(edit_fleet("South", "Su\u0308d"), STOPS.replace("South", "S\u00fcd"))
    assert instance.vehicle_types == EXPECTED_TYPES


def test_costs_and_limits_are_converted_to_the_distance_unit(read_fleet):
    truck = read_fleet(FLEET, STOPS.replace("(km)", "(m)")).vehicle_types[1]
    assert (truck.distance_cost, truck.max_distance) == (0.00125, 300_000)


@pytest.mark.parametrize(
    ("fleet", "options", "expected"),
    [
        ("count,capacity\n2,5\n", {}, 1000),
        ("count,capacity,fixed cost\n2,5,0\n", {}, 0),
        ("count,capacity,cost per km\n2,5,2\n", {}, 0),
        ("count,capacity\n2,5\n", {"vehicle_cost": 7}, 7),
    ],
)
def test_vehicle_cost_is_1000_only_without_stated_costs(read_fleet, fleet, options, expected):
    assert read_fleet(fleet, PLAIN_STOPS, **options).vehicle_cost == expected


def test_limits_of_the_customer_table_bound_every_type(read_fleet):
    instance = read_fleet(FLEET, "Shift length: 9 h\nMax distance: 200 km\n" + STOPS)
    assert instance.vehicle_types == (
        replace(EXPECTED_TYPES[0], max_distance=200),
        replace(EXPECTED_TYPES[1], max_distance=200, max_duration=540),
    )


def test_capacities_of_one_unit_are_matched_by_name(read_fleet):
    stops = "id,x,y,Frozen (kg),Dry (kg)\ndepot,0,0,0,0\nA,3,4,1,2\n"
    fleet = "Anzahl,Dry capacity (kg),Frozen (t),Garage\n,900,0.2,3\n"
    column = {"demand": ["Frozen", "Dry"], "count": "Anzahl", "ignore": "Garage"}
    expected = VehicleType(count=None, capacity=[200, 900])
    assert read_fleet(fleet, stops, column=column).vehicle_types == (expected,)


@pytest.mark.parametrize(
    ("depot_hours", "shift", "expected"),
    [
        ("22:00-06:00", "01:00-05:00", (1500, 1740)),
        ("2024-03-04 06:00 - 2024-03-04 20:00", "07:00-15:00", (420, 900)),
        ("", "07:00-15:00", (420, 900)),
    ],
)
def test_shifts_are_on_the_time_axis_of_the_depot(read_fleet, depot_hours, shift, expected):
    stops = f"id,x,y,window\ndepot,0,0,{depot_hours}\nA,3,4,\n"
    instance = read_fleet(f"count,shift,speed\n1,{shift},30\n", stops, speed=None)
    assert instance.vehicle_types[0].time_window == expected
    assert (instance.metadata.has_clock_times, instance.metadata.speed) == (True, 30)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        *(
            (append_column(heading), f"fleet.csv: column 12, '{heading}', may state a constraint")
            for heading in (
                *("Skills", "End depot", "Reloads", "Max stops", "Cost per hour", "Cost"),
                *("Cost per 100 km", "Battery capacity", "Start address", "Height", ""),
            )
        ),
        (append_column("Speed"), "a speed per vehicle type"),
        (append_column("Volume (m3)"), r"'Volume \(m3\)' matches no demand"),
        (append_column("Shift start"), "'start' and 'Shift start' both give"),
        ("Break: 30 min\n" + FLEET, "line 1: 'Break: 30 min' may state a constraint"),
        ("3 vehicles\n" + FLEET, "line 1: '3 vehicles' may state a constraint"),
        (edit_fleet("(pallets)", "(m3)"), "no capacity matches the demand 'Pallets'"),
        (edit_fleet("South", "East"), "line 3: the depot is 'East'.*'North', 'South'"),
        (edit_fleet("South", ""), "line 3: the depot is empty"),
        (edit_fleet("depot", "note"), "2 depots.*add a column 'depot'"),
        (edit_fleet("count", "id"), "no column gives the number of vehicles"),
        (edit_fleet("van,4", "van,1.5"), "line 2: 'count' is '1.5'"),
        (edit_fleet("van,4", "van,0", "truck,1", "truck,0"), "every vehicle type is 0"),
        (edit_fleet("1200", ""), r"line 2: 'capacity \(kg\)' is empty"),
        (edit_fleet(",0.5", ","), "line 2: 'cost per km' is empty"),
        (edit_fleet(",80", ",-80"), "line 2: .*fixed_cost is -80"),
        (edit_fleet(",80", ",$80", "150.5", "€150"), "one currency"),
        (edit_fleet("07:00", "7"), "fleet.csv: line 2: clock times are mixed with '7'"),
        (edit_fleet(" (min)", "", "480", "8"), "may be hours or minutes"),
        (FLEET[:-12], "truncated"),
        (HEADER, "no rows"),
        ("", "no header"),
    ],
    ids=lambda _: "",
)
def test_invalid_fleet_error_names_the_cause(read_fleet, text, message):
    with pytest.raises(InputError, match=message):
        read_fleet(text)


@pytest.mark.parametrize(
    ("stops", "options", "message"),
    [
        (PLAIN_STOPS, {"capacity": 9}, "--capacity conflicts with the fleet table"),
        (PLAIN_STOPS, {"vehicles": 9}, "--vehicles conflicts with the fleet table"),
        (PLAIN_STOPS, {"speed": None}, "give --speed"),
        (SOLOMON, {"speed": None}, "--fleet .* does not apply"),
    ],
    ids=lambda _: "",
)
def test_fleet_that_conflicts_with_other_input_is_rejected(read_fleet, stops, options, message):
    with pytest.raises(InputError, match=message):
        read_fleet("count,capacity,max hours\n2,5,8\n", stops, **options)
