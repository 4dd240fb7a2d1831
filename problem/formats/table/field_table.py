"""Access by field name to the columns of a table."""

import math
from collections.abc import Callable, Collection
from typing import TypeVar

import numpy as np

from gsf_gym.common.errors import InputError
from gsf_gym.problem.formats.rows import Row, quote_text
from gsf_gym.problem.formats.spreadsheet.cells import (
    detect_decimal_mark,
    parse_localized_number,
    split_quantity,
)
from gsf_gym.problem.formats.spreadsheet.money import split_currency
from gsf_gym.problem.formats.spreadsheet.row_errors import raise_row_errors
from gsf_gym.problem.formats.spreadsheet.units import Unit, compute_conversion_factor
from gsf_gym.problem.formats.table.columns import get_repeated_fields, split_heading
from gsf_gym.problem.geometry import FloatArray

Value = TypeVar("Value")

_TOTALS_LABELS = ("total", "totals", "sum", "grand total")


def has_totals_label(row: Row) -> bool:
    return next(filter(None, row.cells)).lower().rstrip(":") in _TOTALS_LABELS


class FieldTable:
    """Rows whose columns have been mapped to fields.

    Invalid cells are collected in `errors`, so that `raise_errors` reports all of them.
    """

    numeric_fields: tuple[str, ...] = ()  # their cells determine the decimal mark
    money_fields: tuple[str, ...] = ()  # their cells may have a currency, and have no unit

    def __init__(
        self, header: Row, rows: list[Row], delimiter: str | None, column_indices: dict[str, int]
    ) -> None:
        self.header, self.rows, self.errors = header, rows, list[str]()
        self.column_indices = column_indices
        self.headings = {field: header.cells[index] for field, index in self.column_indices.items()}
        min_cell_count = max(self.column_indices.values(), default=0) + 1
        raise_row_errors(
            [
                f"line {line_number} has {len(cells)} cells instead of {len(header.cells)}; "
                "the row is incomplete or the file is truncated"
                for line_number, cells in rows
                if len(cells) < min_cell_count
            ]
        )
        cells = (cell for field in self.get_numeric_fields() for cell in self.get_cells(field))
        numbers = [split_quantity(cell)[0] for cell in cells]
        self.decimal_mark = detect_decimal_mark(numbers)
        # Locales with a decimal comma do not export comma- or space-delimited tables.
        if self.decimal_mark is None and delimiter in (",", " ") and "," not in "".join(numbers):
            self.decimal_mark = "."

    def get_cells(self, field: str) -> list[str]:
        """Return the column's cells without currencies, or [] if there is no such column."""
        index = self.column_indices.get(field)
        cells = [] if index is None else [row.cells[index] for row in self.rows]
        return [split_currency(cell)[0] for cell in cells] if field in self.money_fields else cells

    def get_repeated_fields(self, field: str) -> list[str]:
        return get_repeated_fields(self.column_indices, field)

    def get_numeric_fields(self) -> list[str]:
        return [key for field in self.numeric_fields for key in self.get_repeated_fields(field)]

    def find_currencies(self) -> set[str]:
        """Return the currencies that the headings and cells of `money_fields` state."""
        indices = [self.column_indices[key] for key in self.money_fields if key in self.headings]
        cells = {row.cells[index] for row in (self.header, *self.rows) for index in indices}
        return {currency for cell in cells if (currency := split_currency(cell)[1])}

    def get_heading_unit(self, field: str) -> Unit | None:
        return split_heading(self.headings.get(field, ""))[1]

    def map_cells(
        self, parse: Callable[[str, int], Value], cells: list[str], fallback: Value
    ) -> list[Value]:
        """Call `parse(cell, line_number)` for each row. An invalid cell gives `fallback`."""
        values = []
        for cell, row in zip(cells, self.rows, strict=True):
            try:
                values.append(parse(cell, row.line_number))
            except InputError as error:
                self.errors.append(str(error))
                values.append(fallback)
        return values

    def parse_number(self, cell: str, line_number: int, field: str) -> float:
        decimal_mark = self.decimal_mark
        if field in ("latitude", "longitude"):  # too small for a thousands separator
            decimal_mark = "," if "," in cell else "."
        name = quote_text(self.headings[field])
        value = parse_localized_number(cell, line_number, name, decimal_mark)
        if math.isnan(value):
            raise InputError(f"line {line_number}: {name} is {quote_text(cell)}; write a number")
        return value

    def parse_column(
        self, field: str, default: float | None = None
    ) -> tuple[FloatArray, Unit | None]:
        """Return the values and their unit: the heading's, or else the first that a cell states.

        `default` replaces empty cells and a missing column; with None, empty cells are errors.
        """
        if field not in self.column_indices:
            return np.full(len(self.rows), default), None
        cells, heading_unit = self.get_cells(field), self.get_heading_unit(field)
        cell_units = list(dict.fromkeys(filter(None, (split_quantity(cell)[1] for cell in cells))))
        column_unit = heading_unit or next(iter(cell_units), None)

        def parse_cell(cell: str, line_number: int) -> float:
            if not cell and default is not None:
                return default
            number, unit = (cell, None) if field in self.money_fields else split_quantity(cell)
            value = self.parse_number(number, line_number, field)
            if not cell_units:
                return value
            subject = f"line {line_number}: {quote_text(self.headings[field])}"
            if value and not (unit or heading_unit) and len(cell_units) > 1:
                raise InputError(f"{subject} has no unit, but other rows have several; add one")
            return value * compute_conversion_factor(unit, column_unit, subject)

        return np.array(self.map_cells(parse_cell, cells, math.nan)), column_unit

    def require_cells(self, field: str, exempt_indices: Collection[int]) -> None:
        """An empty cell in this column is an error, except in the rows `exempt_indices`."""
        self.errors += [
            f"line {self.rows[index].line_number}: {quote_text(self.headings[field])} is empty; "
            "give a value"
            for index, cell in enumerate(self.get_cells(field))
            if not cell and index not in exempt_indices
        ]

    def raise_errors(self) -> None:
        raise_row_errors(self.errors)
