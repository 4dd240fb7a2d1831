"""Parses locale-formatted numbers and quantities in spreadsheet cells."""

import re
from collections.abc import Iterable

from gsf_gym.common.errors import InputError
from gsf_gym.problem.formats.rows import parse_float, quote_text
from gsf_gym.problem.formats.spreadsheet.units import Unit, find_known_unit

MAX_QUANTITY_LENGTH = 60

# In 1.234 or 1,234 the separator may be a decimal mark or a thousands separator.
_AMBIGUOUS_NUMBER = re.compile(r"[+-]?[1-9]\d{0,2}[.,]\d{3}")
# A number has one kind of thousands separator, so the comma in 6 655,548 is a decimal mark.
_NUMBER_BY_DECIMAL_MARK = {
    ".": re.compile(r"[+-]?(\d*|[1-9]\d{0,2}([,' ])\d{3}(\2\d{3})*)(\.\d*)?([eE][+-]?\d+)?"),
    ",": re.compile(r"[+-]?(\d*|[1-9]\d{0,2}([.' ])\d{3}(\2\d{3})*)(,\d*)?([eE][+-]?\d+)?"),
}
_QUANTITY = re.compile(r"(.*\d) ?([^\W\d_][\w/^ .]{0,20}|°)")
_TO_ASCII = str.maketrans({"\N{MINUS SIGN}": "-", "\N{RIGHT SINGLE QUOTATION MARK}": "'"})


class NativeCell(str):
    """The text of a workbook's number or date. Unlike typed text, it has no locale."""


def _find_valid_marks(cell: str) -> list[str]:
    """Return the decimal marks under which `cell` is a number."""
    return [mark for mark, pattern in _NUMBER_BY_DECIMAL_MARK.items() if pattern.fullmatch(cell)]


def detect_decimal_mark(cells: Iterable[str]) -> str | None:
    """Return the decimal mark of the unambiguous cells, or None unless they use exactly one."""
    distinct_cells = {cell for cell in cells if not isinstance(cell, NativeCell)}
    used_marks = {marks[0] for cell in distinct_cells if len(marks := _find_valid_marks(cell)) == 1}
    return used_marks.pop() if len(used_marks) == 1 else None


def parse_localized_number(
    cell: str, line_number: int, name: str, decimal_mark: str | None
) -> float:
    """Parse `cell`. The table's `decimal_mark` applies only if the cell itself is ambiguous."""
    if cell.isdecimal():
        return float(cell)
    if isinstance(cell, NativeCell):
        return parse_float(cell, line_number, name)
    cell = cell.translate(_TO_ASCII)
    if not _AMBIGUOUS_NUMBER.fullmatch(cell):
        marks = _find_valid_marks(cell)
        if not marks:
            return parse_float(cell, line_number, name)
        decimal_mark = marks[0]
    elif decimal_mark is None:
        leading_digits, trailing_digits = re.split("[.,]", cell)
        raise InputError(
            f"line {line_number}: {name} is {quote_text(cell)}, which may mean "
            f"{leading_digits}{trailing_digits} or about {leading_digits}; "
            "write it without a thousands separator, or with a fourth decimal"
        )
    ungrouped = re.sub(f"[^\\deE+\\-{decimal_mark}]", "", cell)
    return parse_float(ungrouped.replace(",", "."), line_number, name)


def split_quantity(cell: str) -> tuple[str, Unit | None]:
    """Split a cell such as "5 kg" into its number and its unit."""
    if not cell[-1:].isdecimal() or cell.endswith(("m3", "t3", "^3")):
        match = _QUANTITY.fullmatch(cell) if len(cell) <= MAX_QUANTITY_LENGTH else None
        if match and (unit := find_known_unit(match[2])):
            return match[1], unit
    return cell, None
