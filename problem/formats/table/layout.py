"""Finds a customer table's header, and separates its node rows from the other rows."""

import re
from itertools import islice, zip_longest
from typing import NamedTuple

from gsf_gym.problem.formats.rows import MAX_HEADER_ROWS, Row, is_number
from gsf_gym.problem.formats.spreadsheet.delimited import split_csv_rows
from gsf_gym.problem.formats.spreadsheet.units import find_known_unit, parse_unit
from gsf_gym.problem.formats.table.columns import is_header, match_fields, split_heading
from gsf_gym.problem.formats.table.fleet_settings import MAX_METADATA_CELLS, match_setting_row
from gsf_gym.problem.formats.table.options import TableOptions


class TableLayout(NamedTuple):
    header: Row
    node_rows: list[Row]
    metadata_rows: list[Row]  # titles, comments and settings


def find_header_index(rows: list[Row], options: TableOptions) -> int | None:
    """With a matrix the table needs only ids, so the row that names most fields qualifies."""
    first_rows = rows[:MAX_HEADER_ROWS]
    for index, row in enumerate(first_rows):
        if is_header(row.cells, options.assignments):
            return index
    if not options.has_matrix:
        return None
    fields = [match_fields(row.cells, options.assignments) for row in first_rows]
    candidates = [index for index, names in enumerate(fields) if names & {"id", "name"}]
    return max(candidates, key=lambda index: len(fields[index]), default=None)


def detect_delimiter(head: str, candidates: str, options: TableOptions) -> str | None:
    """Return the one of `candidates` that splits one of the first rows into a table header."""
    fallback = None
    for delimiter in candidates:
        if delimiter not in head and delimiter != candidates[0]:
            continue
        rows = list(islice(split_csv_rows(head, delimiter), MAX_HEADER_ROWS))
        if (index := find_header_index(rows, options)) is not None:
            if len(rows[index].cells) > 1:
                return delimiter
            fallback = fallback or delimiter  # a single column of ids
    return fallback


def split_table(rows: list[Row], options: TableOptions) -> TableLayout:
    header_index = find_header_index(rows, options) or 0
    header, node_rows, metadata_rows = rows[header_index], list[Row](), rows[:header_index]
    for row in rows[header_index + 1 :]:
        cell_count = len(row.cells) - row.cells.count("")
        if cell_count <= MAX_METADATA_CELLS and (match_setting_row(row) or is_comment(row)):
            metadata_rows.append(row)
        elif row.cells != header.cells:
            node_rows.append(row)
    if node_rows and _is_unit_row(node_rows[0], header, options):
        header = merge_unit_row(header, node_rows.pop(0))
    return TableLayout(header, node_rows, metadata_rows)


def merge_unit_row(header: Row, unit_row: Row) -> Row:
    pairs = zip_longest(header.cells, unit_row.cells, fillvalue="")
    return Row(header.line_number, [_append_unit(name, unit) for name, unit in pairs])


def has_numbers(row: Row) -> bool:
    return any(re.match(r"[-+.,]?\d", cell) for cell in row.cells)


def has_units(row: Row) -> bool:
    return any(find_known_unit(cell.strip("()[]")) for cell in row.cells[1:])


def _append_unit(heading: str, cell: str) -> str:
    unit = cell.strip("()[]")
    return (
        heading if parse_unit(unit) in (None, split_heading(heading)[1]) else f"{heading} ({unit})"
    )


def _is_unit_row(row: Row, header: Row, options: TableOptions) -> bool:
    if has_numbers(row):
        return False
    # Without coordinates, the depot's row may have no numbers either.
    has_coordinates = bool(match_fields(header.cells, options.assignments) & {"x", "latitude"})
    return has_coordinates or has_units(row)


def is_comment(row: Row) -> bool:
    # A node row whose id starts with # has a digit after the # or a numeric cell.
    return bool(re.match(r"#(?!\d)", row.cells[0])) and not any(map(is_number, row.cells))
