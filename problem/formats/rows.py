"""Parsing steps that all formats share: splitting rows, parsing numbers and ordering nodes."""

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from gsf_gym.common.errors import InputError
from gsf_gym.problem.geometry import FloatArray
from gsf_gym.problem.limits import MAX_CUSTOMERS, MAX_QUOTE_LENGTH

# The keyword arguments of Instance that a file specifies.
InstanceFields = dict[str, Any]

MAX_HEADER_ROWS = 100
MAX_LINE_LENGTH = 100_000
MAX_LISTED_IDS = 5  # in an error message
MAX_NUMERIC_ID_DIGITS = 9
MIN_ROWS_FOR_TRUNCATION_CHECK = 4


class Row(NamedTuple):
    line_number: int
    cells: list[str]


def quote_text(text: str) -> str:
    """Escape and shorten file content for an error message."""
    return repr(text if len(text) <= MAX_QUOTE_LENGTH else text[: MAX_QUOTE_LENGTH - 3] + "...")


def split_lines(text: str, first_line_number: int = 1) -> Iterator[str]:
    """Yield lines with their terminators, lazily, so that an oversized file fails early."""
    for line_number, match in enumerate(re.finditer(r".*\n|.+", text), first_line_number):
        if match.end() - match.start() > MAX_LINE_LENGTH:
            raise InputError(
                f"line {line_number} has over {MAX_LINE_LENGTH:,} characters; "
                "write one node per line"
            )
        yield match[0]


def split_rows(text: str, first_line_number: int = 1) -> Iterator[Row]:
    """Yield the lines split at whitespace, without # comments and blank lines."""
    for line_number, line in enumerate(split_lines(text, first_line_number), first_line_number):
        if cells := line.partition("#")[0].split():
            yield Row(line_number, cells)


def collect_rows(rows: Iterable[Row]) -> list[Row]:
    """Return `rows` as a list, failing as soon as their count exceeds the customer limit."""
    collected: list[Row] = []
    for row in rows:
        collected.append(row)
        if len(collected) > MAX_CUSTOMERS + MAX_HEADER_ROWS:
            raise InputError(
                f"the row count exceeds the limit of {MAX_CUSTOMERS:,} customers; split the problem"
            )
    return collected


def is_number(cell: str) -> bool:
    try:
        float(cell)
    except ValueError:
        return False
    return True


def parse_float(cell: str, line_number: int, name: str) -> float:
    """Parse `cell`. `line_number` and `name` identify it in the error message."""
    try:
        return float(cell)
    except ValueError:
        actual = quote_text(cell) if cell else "empty"
        raise InputError(
            f"line {line_number}: {name} is {actual}; write a number such as 12.5"
        ) from None


def parse_integer(cell: str, line_number: int, name: str) -> int:
    """Parse a non-negative integer, which may be written as a float (7.0)."""
    value = parse_float(cell, line_number, name)
    if not value.is_integer() or value < 0:
        raise InputError(
            f"line {line_number}: {name} is {quote_text(cell)}; write a non-negative integer"
        )
    return int(value)


def parse_matrix(rows: Sequence[Row], column_names: Sequence[str]) -> FloatArray:
    """Parse rows that each hold exactly one number per column."""
    for line_number, cells in rows:
        if len(cells) != len(column_names):
            cause = (
                "the row is incomplete or the file is truncated"
                if len(cells) < len(column_names)
                else "extra columns may state a constraint that is not supported, so remove them"
            )
            raise InputError(
                f"line {line_number} has {len(cells)} values instead of {len(column_names)} "
                f"({', '.join(column_names)}); {cause}"
            )
    values = [
        [
            parse_float(cell, line_number, name)
            for cell, name in zip(cells, column_names, strict=True)
        ]
        for line_number, cells in rows
    ]
    return np.array(values, dtype=np.float64).reshape(len(rows), len(column_names))


def normalize_ids(first_column: FloatArray, rows: Sequence[Row]) -> list[str]:
    """Return the parsed first column as integer strings, so that 7, 07 and 7.0 are the same id."""
    return [
        str(
            int(value)
            if value.is_integer()
            else parse_integer(row.cells[0], row.line_number, "the id")
        )
        for value, row in zip(first_column.tolist(), rows, strict=True)
    ]


def validate_last_cell(text: str, rows: Sequence[Row]) -> None:
    """Reject a file that is truncated inside its last number.

    This is detectable only if the last column is constant over the preceding customer rows.
    """
    distinct_cells = {row.cells[-1] for row in rows[1:-1]}
    is_constant = len(rows) >= MIN_ROWS_FOR_TRUNCATION_CHECK and len(distinct_cells) == 1
    if is_constant and not text[-1].isspace():
        expected, actual = distinct_cells.pop(), rows[-1].cells[-1]
        if expected != actual and expected.startswith(actual):
            raise InputError(
                f"line {rows[-1].line_number} ends with {quote_text(actual)} where the other rows "
                f"have {quote_text(expected)}, so the file seems truncated; if it is complete, "
                "end it with a newline"
            )


def compute_node_order(ids: Sequence[str]) -> list[int]:
    """Return row indices: sorted by id if the ids are consecutive integers, else in file order."""
    if all(node_id.isdecimal() and len(node_id) <= MAX_NUMERIC_ID_DIGITS for node_id in ids):
        values = np.array(list(map(int, ids)))
        if (np.diff(np.sort(values)) == 1).all():
            return [int(index) for index in np.argsort(values)]
    return list(range(len(ids)))


def arrange_nodes(ids: Sequence[str], *depot_indices: int, **columns: FloatArray) -> InstanceFields:
    """Permute `ids` and `columns` to the depots, then the customers by `compute_node_order`."""
    depots = set(depot_indices)
    order = [*depot_indices, *(index for index in compute_node_order(ids) if index not in depots)]
    fields: InstanceFields = {name: column[order] for name, column in columns.items()}
    if "distances" in fields:
        fields["distances"] = fields["distances"][:, order]
    return fields | {"ids": [ids[index] for index in order]}
