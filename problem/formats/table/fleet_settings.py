"""Parses a table's fleet settings, from columns or from rows such as 'Capacity: 9'."""

import re
from typing import NamedTuple

import numpy as np

from gsf_gym.common.errors import InputError
from gsf_gym.problem.formats.rows import Row, quote_text
from gsf_gym.problem.formats.spreadsheet.cells import parse_localized_number, split_quantity
from gsf_gym.problem.formats.spreadsheet.clock import parse_duration
from gsf_gym.problem.formats.spreadsheet.row_errors import raise_row_errors
from gsf_gym.problem.formats.spreadsheet.units import MINUTE, Unit, find_known_unit, parse_unit
from gsf_gym.problem.formats.table.columns import (
    ColumnAssignments,
    match_field,
    split_heading,
)
from gsf_gym.problem.formats.table.customer_table import CustomerTable
from gsf_gym.problem.formats.table.loads import LoadColumn, parse_load_label
from gsf_gym.problem.formats.table.options import TableOptions

FLEET_FIELDS = ("capacity", "vehicles", "route_limit", "max_distance", "speed")
MAX_METADATA_CELLS = 3  # label, value and unit
_SETTING_ROW = re.compile(
    r"((?:[^\d:=]|(?<=m)3){1,40}?)[ :=]+(\d[\d.,':]*(?: \d{3})*) ?([^\W\d_][\w/^]{0,12})?"
)
_CONSTRAINT_WORD = re.compile(
    r"\b(capacity|limit|max|maximum|minimum|service time|speed|shifts?|breaks?|vehicles?|trucks?"
    r"|vans?|drivers?|fleet|payload|depots?|returns?|open routes|units?|costs?)\b",
    re.IGNORECASE,
)
# Parts of a title that have digits but state no constraint: a date with its time, or a label.
_DOCUMENT_DETAIL = re.compile(
    r"\b\d{1,4}[-/.]\d\d?[-/.]\d{1,4}([T, ]+\d\d?:\d\d(:\d\d)?( ?[ap]m)?)?"
    r"|\b(week|page|version|revision|year|quarter|phone|tel|rows|records"
    r"|table|sheet|day|tour|route)\W{0,3}\d[\d ./-]*",
    re.IGNORECASE,
)
_DOCUMENT_LABEL = re.compile(r"\W*(notes?|date|exported|generated|printed|created|source)\b", re.I)
_ASSIGNED_VALUE = re.compile(r"[:=\t]\s*([-+]?\d|(yes|no|true|false)\b)|\d:\d\d", re.IGNORECASE)

_TRAILING_NUMBER = re.compile(r"(^|\s)\d[\d.,]*$")
_TRAILING_DATE = re.compile(
    r"\b(20[1-9]\d|(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z.]{0,6} \d\d?)$", re.I
)


class Setting(NamedTuple):
    label: str  # including any unit, as in a column heading
    cell: str
    line_number: int


class Quantity(NamedTuple):
    value: float
    unit: Unit | None


class FleetSettings(NamedTuple):
    capacities: list[LoadColumn]  # each with one value
    vehicles: Quantity | None = None
    route_limit: Quantity | None = None  # a duration
    max_distance: Quantity | None = None
    speed: Quantity | None = None


def match_setting_row(row: Row, assignments: ColumnAssignments | None = None) -> Setting | None:
    """Return the fleet setting that `row` states, or None for any other row."""
    cells = [cell for cell in row.cells if cell]
    if len(cells) > MAX_METADATA_CELLS:
        return None
    match = _SETTING_ROW.fullmatch(" ".join(cells).lstrip("# "))
    if match is None or match_field(match[1], assignments or {}) not in FLEET_FIELDS:
        return None
    label, number, unit = match.groups()
    if unit and split_heading(label)[1] not in (None, parse_unit(unit)):
        return None
    cell = next((cell for cell in cells if cell == number), number)  # keeps a NativeCell
    return Setting(f"{split_heading(label)[0]} ({unit})" if unit else label, cell, row.line_number)


def parse_fleet_settings(
    table: CustomerTable, metadata_rows: list[Row], options: TableOptions
) -> FleetSettings:
    """Return the FLEET_FIELDS that the table states. Repeated values must be equal."""
    settings = parse_setting_rows(metadata_rows, options.assignments)
    for key in (key for field in FLEET_FIELDS for key in table.get_repeated_fields(field)):
        for cell, row in zip(table.get_cells(key), table.rows, strict=True):
            if cell:
                settings.append(Setting(table.headings[key], cell, row.line_number))
    quantities: dict[tuple[str | None, ...], Quantity] = {}
    capacities, others = {}, {}
    for setting in settings:
        quantity = _parse_quantity(setting, table.decimal_mark)
        field = str(match_field(setting.label, options.assignments))
        if field == "route_limit" and options.format1_rules:  # units were not converted
            quantity = Quantity(quantity.value, None)
        elif field == "route_limit" and quantity.unit and quantity.unit.dimension == "length":
            field = "max_distance"
        if field == "capacity":
            label = parse_load_label(setting.label, quantity.unit)
            identity: tuple[str | None, ...] = (field, label.name, label.kind)
            capacities[identity] = LoadColumn(label, np.array([quantity.value]))
        else:
            identity, others[field] = (field,), quantity
        if quantities.setdefault(identity, quantity) != quantity:
            raise InputError(
                f"line {setting.line_number}: {quote_text(setting.label)} is {setting.cell} here "
                f"but {quantities[identity].value:g} elsewhere; give one value, in one unit, or "
                "describe a mixed fleet with --fleet"
            )
    return FleetSettings(list(capacities.values()), **others)


def parse_setting_rows(rows: list[Row], assignments: ColumnAssignments) -> list[Setting]:
    """Return the settings among `rows`. Reject other rows that state a value; titles remain."""
    settings, errors = [], []
    for row in rows:
        if setting := match_setting_row(row, assignments):
            settings.append(setting)
        elif states_value(row) and match_field(get_row_label(row), assignments) != "ignore":
            errors.append(
                f"line {row.line_number}: {quote_text(' '.join(filter(None, row.cells)))} may "
                "state a constraint; start it with 'Note', or write 'Capacity: 200', "
                "'Vehicles: 5', 'Shift length: 8 h', 'Max distance: 200 km' or 'Speed: 40 km/h', "
                "each on its own line"
            )
    raise_row_errors(errors)
    return settings


def get_row_label(row: Row) -> str:
    return re.split("[:=]", next(filter(None, row.cells)))[0].strip("# ")


def states_value(row: Row) -> bool:
    text = _DOCUMENT_DETAIL.sub("", "\t".join(filter(None, row.cells)))
    if text.lower().lstrip("# ").startswith("note"):
        return False
    if _CONSTRAINT_WORD.search(get_row_label(row)) and re.search("[:=\t].", text):
        return True
    if "CAPACITY" in row.cells or (_CONSTRAINT_WORD.search(text) and re.search(r"\d", text)):
        return True
    if _DOCUMENT_LABEL.match(text):
        return False
    if _TRAILING_NUMBER.search(text) and not _TRAILING_DATE.search(text):
        return True
    words = re.findall(r"\d ?([^\W\d_][\w/]*)|\bin (\w+)", text)
    return bool(_ASSIGNED_VALUE.search(text)) or any(find_known_unit(a or b) for a, b in words)


def _parse_quantity(setting: Setting, decimal_mark: str | None) -> Quantity:
    label, cell, line_number = setting
    label_unit = split_heading(label)[1]
    if (minutes := parse_duration(cell, label_unit, line_number)) is not None:
        return Quantity(minutes, MINUTE)
    number, unit = split_quantity(cell)
    value = parse_localized_number(number, line_number, quote_text(label), decimal_mark)
    return Quantity(value, unit or label_unit)
