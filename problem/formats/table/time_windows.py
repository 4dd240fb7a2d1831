"""Converts the time windows of nodes and vehicle types to numbers on one time axis."""

import datetime
import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from gsf_gym.common.errors import InputError
from gsf_gym.problem.formats.rows import quote_text
from gsf_gym.problem.formats.spreadsheet.cells import split_quantity
from gsf_gym.problem.formats.spreadsheet.clock import (
    MINUTES_PER_DAY,
    Timestamp,
    parse_dates,
    parse_duration,
    parse_timestamp,
    restore_midnights,
    split_time_range,
)
from gsf_gym.problem.formats.spreadsheet.units import MINUTE, Unit, compute_conversion_factor
from gsf_gym.problem.formats.table.field_table import FieldTable
from gsf_gym.problem.geometry import FloatArray

MIN_DATE_SERIAL, MAX_DATE_SERIAL = 36_526, 73_050  # the years 2000 to 2099
MAX_DATE_SERIAL_SPAN = 31  # days

Bounds = tuple[Timestamp | None, Timestamp | None]  # ready and due; None for an empty cell


class TimeWindows(NamedTuple):
    values: FloatArray  # one (ready, due) row per table row
    unit: Unit | None
    has_clock_times: bool = False
    start_date: datetime.date | None = None  # the time 0 is this date's midnight

    @property
    def is_bounded(self) -> bool:
        return bool(self.values[:, 0].any() or np.isfinite(self.values[:, 1]).any())


class _WindowRow(NamedTuple):
    bounds: Bounds
    line_number: int
    errors: list[str]  # those of the row's table


def parse_time_windows(tables: Sequence[FieldTable], depots: list[int]) -> list[TimeWindows]:
    """Return the windows of each table. `depots` are row indices of the first table.

    Invalid rows are added to their table's `errors`.
    """
    window_cells = list(map(_get_window_cells, tables))
    distinct_cells = {cell for _, columns in window_cells for cells in columns for cell in cells}
    timestamps = {cell: parse_timestamp(cell) for cell in distinct_cells}
    start_date = _parse_date_column(tables[0])
    if not any(timestamps.values()):
        return [
            _reject_date_serials(_parse_numeric_windows(table, *cells))
            for table, cells in zip(tables, window_cells, strict=True)
        ]
    rows = [
        row
        for table, (_, columns) in zip(tables, window_cells, strict=True)
        for row in _parse_bounds(table, columns, timestamps)
    ]
    if any(timestamp and timestamp.date for timestamp in timestamps.values()):
        values, start_date = _resolve_dated_windows(rows, depots[0])
    else:
        values = _resolve_clock_windows(rows, depots)
    parts = np.split(values, np.cumsum([len(table.rows) for table in tables])[:-1])
    return [TimeWindows(part, MINUTE, True, start_date) for part in parts]


def _get_window_cells(table: FieldTable) -> tuple[list[str], list[list[str]]]:
    """Return the fields and the cells of the ready and due times."""
    fields = ["ready", "due"]
    columns = [table.get_cells(field) or [""] * len(table.rows) for field in fields]
    if "window" in table.headings:
        if table.headings.keys() & fields:
            table.errors.append(
                f"{quote_text(table.headings['window'])} and another column both give the time "
                "window; skip one of them with --column ignore=HEADING"
            )
        pairs = table.map_cells(split_time_range, table.get_cells("window"), ("", ""))
        fields, columns = ["window"] * 2, [list(column) for column in zip(*pairs, strict=True)]
    return fields, list(map(restore_midnights, columns))


def _parse_bounds(
    table: FieldTable, columns: list[list[str]], timestamps: dict[str, Timestamp | None]
) -> list[_WindowRow]:
    def parse_bound(cell: str, line_number: int) -> Timestamp | None:
        if timestamps[cell] is None and cell.strip("0.,"):
            raise InputError(
                f"line {line_number}: clock times are mixed with {quote_text(cell)}; "
                "write every time as HH:MM or YYYY-MM-DD HH:MM"
            )
        return timestamps[cell]

    ready, due = (table.map_cells(parse_bound, column, None) for column in columns)
    table.errors += [
        f"line {row.line_number}: the due time {cell} is ambiguous beside clock times; "
        "write it as HH:MM, or leave it empty"
        for cell, row in zip(columns[1], table.rows, strict=True)
        if cell and not cell.strip("0.,")
    ]
    return [
        _WindowRow(bounds, row.line_number, table.errors)
        for bounds, row in zip(zip(ready, due, strict=True), table.rows, strict=True)
    ]


def _parse_date_column(table: FieldTable) -> datetime.date | None:
    cells = sorted(set(filter(None, table.get_cells("date"))))
    if len(cells) > 1:
        raise InputError(
            f"{quote_text(table.headings['date'])} has {len(cells)} different dates; create one "
            "table per day, or write the dates in the time windows and use --column note=HEADING"
        )
    timestamp = parse_timestamp(cells[0]) if cells else None
    dates = parse_dates([timestamp.date]) if timestamp and timestamp.date else None
    return min(dates.values()) if dates else None


def _parse_numeric_windows(
    table: FieldTable, fields: list[str], columns: list[list[str]]
) -> TimeWindows:
    """The two bounds share a unit, unless each states its own."""
    if fields[0] == "window":

        def parse_bound(cell: str, line_number: int) -> float:
            return table.parse_number(cell, line_number, "window") if cell else math.nan

        values = np.column_stack([table.map_cells(parse_bound, cells, 0.0) for cells in columns])
        values = np.where(np.isnan(values), [0.0, math.inf], values)
        return TimeWindows(values, table.get_heading_unit("window"))
    ready, ready_unit = table.parse_column("ready", default=0.0)
    due, due_unit = table.parse_column("due", default=math.inf)
    due *= compute_conversion_factor(due_unit, ready_unit, "the due time")
    return TimeWindows(np.column_stack([ready, due]), ready_unit or due_unit)


def _reject_date_serials(windows: TimeWindows) -> TimeWindows:
    """A spreadsheet exports a date cell without a date format as days since 1900."""
    times = windows.values[np.isfinite(windows.values) & (windows.values != 0)]
    if windows.unit is not None or not (times % 1).any():
        return windows
    if MIN_DATE_SERIAL <= times.min() <= MAX_DATE_SERIAL and np.ptp(times) <= MAX_DATE_SERIAL_SPAN:
        raise InputError(
            f"times such as {times.max():g} look like a spreadsheet's date serials; format those "
            "cells as dates, or add their unit to the heading"
        )
    return windows


def _resolve_dated_windows(
    rows: list[_WindowRow], depot_index: int
) -> tuple[FloatArray, datetime.date | None]:
    """Count minutes from the midnight before the earliest time, and return that date."""
    bounds = [row.bounds for row in rows]
    timestamps = [timestamp for pair in bounds for timestamp in pair if timestamp]
    dates = parse_dates(timestamp.date for timestamp in timestamps if timestamp.date)
    start_date = min(dates.values()) if dates else None
    days = (
        {text: (date - min(dates.values())).days for text, date in dates.items()} if dates else {}
    )
    offsets = [timestamp.utc_offset for timestamp in timestamps if timestamp.date]
    if None in offsets and set(offsets) != {None}:
        raise InputError("only some times have a UTC offset; give it for all times, or for none")
    # The schedule shows the depot's local time.
    depot_offsets = [bound.utc_offset for bound in bounds[depot_index] if bound and bound.date]
    reference_offset = (depot_offsets or offsets)[0] or 0
    is_single_day = not any(days.values())

    def get_minutes(timestamp: Timestamp, day: int, is_due: bool) -> float:
        if timestamp.minutes is None:
            return (day + is_due) * MINUTES_PER_DAY
        shift = 0 if timestamp.utc_offset is None else reference_offset - timestamp.utc_offset
        return day * MINUTES_PER_DAY + timestamp.minutes + shift

    values = np.tile([0.0, math.inf], (len(bounds), 1))
    for window, pair, row in zip(values, bounds, rows, strict=True):
        row_date = next((bound.date for bound in pair if bound and bound.date), None)
        if any(pair) and row_date is None and not is_single_day:
            row.errors.append(
                f"line {row.line_number}: the time window has no date, but the table has several; "
                "write YYYY-MM-DD HH:MM"
            )
        for side, bound in enumerate(pair):
            if bound:
                window[side] = get_minutes(
                    bound, days.get(bound.date or row_date or "", 0), side > 0
                )
        if pair[1] and not pair[1].date and (window[1] < window[0] or window[1] == 0):
            window[1] += MINUTES_PER_DAY
    return np.maximum(values, 0), start_date


def _resolve_clock_windows(rows: list[_WindowRow], depots: list[int]) -> FloatArray:
    """Place each daily window on the day on which it overlaps the depots' hours."""
    values, is_overnight = np.empty((len(rows), 2)), False
    for index in depots:
        ready, due = _get_minutes(rows[index].bounds)
        ends_next_day = due is not None and due <= (ready or 0)
        due = math.inf if due is None else due + ends_next_day * MINUTES_PER_DAY
        values[index] = ready or 0, due
        is_overnight |= ends_next_day
    opening, closing = values[depots, 0].min(), values[depots, 1].max()
    for index, row in enumerate(rows):
        if index in depots:
            continue
        windows = _find_occurrences(*_get_minutes(row.bounds), opening, closing, is_overnight)
        values[index] = windows[0]
        if len(windows) > 1:
            row.errors.append(
                f"line {row.line_number}: the time window overlaps the depot's hours twice, before "
                "and after midnight; correct it, give the depot's hours, or add dates"
            )
    return values


def _get_minutes(pair: Bounds) -> tuple[float | None, float | None]:
    """A due time of 00:00 is the end of the day."""
    ready, due = (bound.minutes if bound else None for bound in pair)
    return ready, MINUTES_PER_DAY if due == 0 else due


def _find_occurrences(
    ready: float | None, due: float | None, opening: float, closing: float, is_overnight: bool
) -> list[tuple[float, float]]:
    """Return the occurrences of a daily window between `opening` and `closing`, or the window."""
    if due is None:
        is_next_day = is_overnight and ready is not None and ready + MINUTES_PER_DAY <= closing
        return [((ready or 0) + is_next_day * MINUTES_PER_DAY, math.inf)]
    if ready is None:
        return [(0, due + (is_overnight and due <= opening) * MINUTES_PER_DAY)]
    days = [0, 1] if is_overnight else [0]
    if due < ready:
        due, days = due + MINUTES_PER_DAY, [-1, *days]
    elif due - ready >= MINUTES_PER_DAY - 1 and is_overnight:  # 00:00 to 23:59 is always open
        return [(0, math.inf)]
    windows = [(ready + day * MINUTES_PER_DAY, due + day * MINUTES_PER_DAY) for day in days]
    overlapping = [
        (max(start, 0), end) for start, end in windows if start < closing and end > opening
    ]
    return overlapping or [(ready, due)]


def parse_durations(
    table: FieldTable, field: str, default: float
) -> tuple[FloatArray, Unit | None]:
    """Return a column of durations and their unit. A cell such as 0:15 is hours and minutes."""
    cells = table.get_cells(field)
    if not any(":" in cell for cell in cells):
        return table.parse_column(field, default)

    def parse_cell(cell: str, line_number: int) -> float:
        if not cell:
            return default
        unit = table.get_heading_unit(field)
        if (minutes := parse_duration(cell, unit, line_number)) is not None:
            return minutes
        number, cell_unit = split_quantity(cell)
        subject = f"line {line_number}: {quote_text(table.headings[field])}"
        factor = compute_conversion_factor(cell_unit or unit, MINUTE, subject)
        return factor * table.parse_number(number, line_number, field)

    return np.array(table.map_cells(parse_cell, cells, math.nan)), MINUTE
