"""Reads a table of the user's best known costs, with one row per instance."""

import math
import re
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from gsf_gym.common.csv_files import unescape_cell
from gsf_gym.common.errors import InputError
from gsf_gym.common.files import translate_read_errors
from gsf_gym.problem.formats.rows import MAX_HEADER_ROWS, Row, collect_rows, quote_text
from gsf_gym.problem.formats.spreadsheet.cells import detect_decimal_mark, parse_localized_number
from gsf_gym.problem.formats.spreadsheet.delimited import (
    DELIMITERS,
    split_csv_rows,
    validate_quotes,
)
from gsf_gym.problem.formats.spreadsheet.row_errors import format_names, raise_row_errors
from gsf_gym.problem.formats.spreadsheet.workbook import is_workbook, read_sheets
from gsf_gym.problem.formats.table.columns import MAX_HEADING_LENGTH
from gsf_gym.problem.formats.text import read_decoded_text
from gsf_gym.problem.limits import MAX_FILE_BYTES

_BEST = "(best|bestknown|bks|reference|optimal)?"
# Field -> its headings, in lower case and without anything but letters.
HEADING_PATTERNS = {
    "instance": re.compile("(instance|problem|file)(name)?|name"),
    "cost": re.compile(f"{_BEST}(cost|objective|value)|best|bestknown|bks|reference|optimum"),
    "distance": re.compile(f"{_BEST}(total)?distance"),
    "vehicles": re.compile(f"{_BEST}(vehicles|nv)"),
}
EMPTY_CELLS = ("", "-", "na", "n/a", "#n/a", "nan")


class Reference(NamedTuple):
    """The numbers of one row; None where its cell is empty or the column is absent."""

    cost: float | None = None
    distance: float | None = None
    vehicles: float | None = None


def read_references(path: Path, encoding: str | None = None) -> dict[str, Reference]:
    """Return the rows that state a cost or a distance, by instance name as written."""
    with translate_read_errors(path):
        if is_workbook(path):
            tables = list(filter(None, map(_drop_title_rows, read_sheets(path).values())))
            if len(tables) > 1:
                raise InputError(f"{len(tables)} sheets have reference costs; keep one")
            return _parse_table(tables[0] if tables else [], None)
        text = read_decoded_text(path, MAX_FILE_BYTES, encoding)
        for delimiter in filter(text.__contains__, DELIMITERS + " "):
            if rows := _drop_title_rows(collect_rows(split_csv_rows(text, delimiter))):
                validate_quotes(text, delimiter)
                return _parse_table(rows, delimiter)
        return _parse_table([], None)


def _match_field(heading: str) -> str | None:
    letters = re.sub(r"\(.*\)|[^a-z]", "", heading[:MAX_HEADING_LENGTH].lower())
    return next(
        (name for name, regex in HEADING_PATTERNS.items() if regex.fullmatch(letters)), None
    )


def _drop_title_rows(rows: list[Row]) -> list[Row]:
    """Return the header and the rows below it; [] if there is no header."""
    for index, row in enumerate(rows[:MAX_HEADER_ROWS]):
        fields = set(map(_match_field, row.cells))
        if "instance" in fields and fields & {"cost", "distance"}:
            return rows[index:]
    return []


def _find_column_indices(headings: list[str]) -> dict[str, int]:
    indices: dict[str, int] = {}
    for index, heading in enumerate(headings):
        if (field := _match_field(heading)) and indices.setdefault(field, index) != index:
            raise InputError(
                f"the columns {format_names([headings[indices[field]], heading])} may each be the "
                f"{field}; rename or remove one"
            )
    return indices


def _parse_table(rows: list[Row], delimiter: str | None) -> dict[str, Reference]:
    if not rows:
        raise InputError("there is no header; write 'instance,cost' above one row per instance")
    header, *rows = rows
    indices, width = _find_column_indices(header.cells), len(header.cells)
    name_index = indices.pop("instance")
    rows = [
        Row(line_number, cells + [""] * (width - len(cells)))
        for line_number, cells in rows
        if cells != header.cells and not cells[0].startswith("#")
    ]
    decimal_mark = detect_decimal_mark(row.cells[i] for row in rows for i in indices.values())
    decimal_mark = decimal_mark or ("." if delimiter == "," else None)
    references: dict[str, Reference] = {}
    errors = []
    for line_number, cells in rows:
        try:
            if any(cells[width:]):
                raise InputError(
                    f"line {line_number} has more cells than the header; "
                    "quote a number that contains the delimiter"
                )
            number_cells = ((field, cells[index]) for field, index in indices.items())
            reference = _parse_numbers(number_cells, line_number, decimal_mark)
            if reference.cost is None and reference.distance is None:
                continue
            name = unescape_cell(cells[name_index])
            if not name:
                raise InputError(f"line {line_number} has no instance name; add it")
            if references.setdefault(name, reference) != reference:
                raise InputError(
                    f"line {line_number}: {quote_text(name)} is repeated with another value; "
                    "keep one row"
                )
        except InputError as error:
            errors.append(str(error))
    raise_row_errors(errors)
    return references


def _parse_numbers(
    cells: Iterable[tuple[str, str]], line_number: int, decimal_mark: str | None
) -> Reference:
    numbers = {}
    for field, cell in cells:
        if cell.lower() not in EMPTY_CELLS:
            numbers[field] = parse_localized_number(cell, line_number, f"the {field}", decimal_mark)
            if not 0 < numbers[field] < math.inf:
                raise InputError(
                    f"line {line_number}: the {field} is {quote_text(cell)}; "
                    "write a finite number above 0, or leave the cell empty"
                )
    return Reference(**numbers)
