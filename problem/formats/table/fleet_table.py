"""Reads the rows of a fleet table, which has one row per vehicle type, from a file or a sheet."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from gsf_gym.common.errors import InputError
from gsf_gym.common.files import translate_read_errors
from gsf_gym.problem.formats.rows import MAX_HEADER_ROWS, Row, collect_rows, is_number, quote_text
from gsf_gym.problem.formats.spreadsheet.delimited import (
    DELIMITERS,
    split_csv_rows,
    validate_quotes,
)
from gsf_gym.problem.formats.spreadsheet.row_errors import format_names, raise_row_errors
from gsf_gym.problem.formats.spreadsheet.workbook import is_workbook, read_sheets
from gsf_gym.problem.formats.table.columns import MAX_HEADER_CELLS, ColumnAssignments
from gsf_gym.problem.formats.table.field_table import FieldTable, has_totals_label
from gsf_gym.problem.formats.table.fleet_columns import (
    find_fleet_column_indices,
    match_fleet_field,
)
from gsf_gym.problem.formats.table.fleet_settings import states_value
from gsf_gym.problem.formats.table.layout import has_numbers, has_units, is_comment, merge_unit_row
from gsf_gym.problem.formats.table.loads import LoadLabel
from gsf_gym.problem.formats.text import read_decoded_text
from gsf_gym.problem.limits import MAX_FILE_BYTES

FLEET_SHEET_NAME = re.compile(r"fleet|vehicles?|vehicle[ _]?types?", re.IGNORECASE)
# In a fleet table, these words are expected in a title, as in "Fleet 2024".
_TITLE_WORD = re.compile(r"(?<!\d )\b(fleet|vehicles?)\b(?![:=])", re.IGNORECASE)


class FleetTable(FieldTable):
    """`source` names the file or sheet in error messages."""

    money_fields = ("fixed_cost", "distance_cost")
    numeric_fields = (*money_fields, "capacity", "ready", "due", "max_duration", "max_distance")

    def __init__(
        self,
        source: Path | str,
        rows: list[Row],
        delimiter: str | None,
        assignments: ColumnAssignments,
        demands: Sequence[LoadLabel],
    ) -> None:
        self.source = source
        with translate_read_errors(Path(source)):
            header, type_rows = _split_table(rows, assignments, demands)
            indices = find_fleet_column_indices(header, type_rows, assignments, demands)
            super().__init__(header, type_rows, delimiter, indices)
            if all(match_fleet_field(h, assignments, demands) != "count" for h in header.cells):
                raise InputError(
                    "no column gives the number of vehicles; add a column 'count' (1 for a single "
                    "vehicle, empty for unlimited), or assign one with --column count=HEADING"
                )

    @contextmanager
    def report_errors(self) -> Iterator[None]:
        """Name `source` in an InputError of the block, and raise the collected errors after it."""
        with translate_read_errors(Path(self.source)):
            yield
            self.raise_errors()


def read_fleet_table(
    path: Path, encoding: str | None, assignments: ColumnAssignments, demands: Sequence[LoadLabel]
) -> FleetTable:
    with translate_read_errors(path):
        rows, delimiter = _read_rows(path, encoding, assignments, demands)
    return FleetTable(path, rows, delimiter, assignments, demands)


def _read_rows(
    path: Path, encoding: str | None, assignments: ColumnAssignments, demands: Sequence[LoadLabel]
) -> tuple[list[Row], str | None]:
    """Return the rows and their delimiter, which is None for a workbook."""
    if is_workbook(path):
        return collect_rows(_select_sheet(read_sheets(path), assignments, demands)), None
    text = read_decoded_text(path, MAX_FILE_BYTES, encoding)
    for delimiter in filter(text.__contains__, DELIMITERS + " "):
        rows = collect_rows(split_csv_rows(text, delimiter))
        if find_fleet_header_index(rows, assignments, demands) is not None:
            validate_quotes(text, delimiter)
            return rows, delimiter
    raise _make_header_error()


def find_fleet_header_index(
    rows: list[Row], assignments: ColumnAssignments, demands: Sequence[LoadLabel] = ()
) -> int | None:
    """A header has no number and names two fields, of which one is the count or a capacity."""
    for index, row in enumerate(rows[:MAX_HEADER_ROWS]):
        cells = list(filter(None, row.cells[:MAX_HEADER_CELLS]))
        fields = {match_fleet_field(cell, assignments, demands) for cell in cells} - {None, "note"}
        if len(fields) > 1 and fields & {"count", "capacity"} and not any(map(is_number, cells)):
            return index
    return None


def _select_sheet(
    sheets: dict[str, list[Row]], assignments: ColumnAssignments, demands: Sequence[LoadLabel]
) -> list[Row]:
    names = [
        name
        for name, rows in sheets.items()
        if find_fleet_header_index(rows, assignments, demands) is not None
    ]
    names = list(filter(FLEET_SHEET_NAME.fullmatch, names)) or names
    if len(names) > 1:
        raise InputError(
            f"the sheets {format_names(names)} may each be the fleet; name exactly one 'Fleet'"
        )
    if not names:
        raise _make_header_error()
    return sheets[names[0]]


def _make_header_error() -> InputError:
    return InputError(
        "there is no header of a fleet table; write one such as 'name,count,capacity' and one row "
        "per vehicle type, or assign the headings with --column count=HEADING and capacity=HEADING"
    )


def _split_table(
    rows: list[Row], assignments: ColumnAssignments, demands: Sequence[LoadLabel]
) -> tuple[Row, list[Row]]:
    """Return the header and the rows of the vehicle types."""
    header_index = find_fleet_header_index(rows, assignments, demands) or 0
    header, other_rows, type_rows = rows[header_index], rows[:header_index], list[Row]()
    for row in rows[header_index + 1 :]:
        if is_comment(row) or (row.cells[0].lower().startswith("note") and not any(row.cells[1:])):
            other_rows.append(row)
        elif row.cells != header.cells:
            type_rows.append(row)
    raise_row_errors(
        [
            f"line {line_number}: {quote_text(' '.join(filter(None, cells)))} may state a "
            "constraint; start it with 'Note', or make it a column of the fleet table"
            for line_number, cells in other_rows
            if states_value(Row(line_number, [_TITLE_WORD.sub("*", cell) for cell in cells]))
        ]
    )
    if len(type_rows) > 1 and not has_numbers(type_rows[0]) and has_units(type_rows[0]):
        header = merge_unit_row(header, type_rows.pop(0))
    if type_rows and has_totals_label(type_rows[-1]):
        type_rows.pop()
    if not type_rows:
        raise InputError("the fleet table has no rows; write one row per vehicle type")
    return header, type_rows
