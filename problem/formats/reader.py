"""Reads an instance file, detecting its format from the content."""

from collections.abc import Callable
from itertools import islice
from pathlib import Path
from typing import Any

from gsf_gym.common.errors import InputError
from gsf_gym.common.files import translate_read_errors
from gsf_gym.problem.formats import orlib, solomon
from gsf_gym.problem.formats.rows import MAX_HEADER_ROWS, InstanceFields, Row, is_number, split_rows
from gsf_gym.problem.formats.spreadsheet.delimited import DELIMITERS
from gsf_gym.problem.formats.spreadsheet.workbook import is_workbook
from gsf_gym.problem.formats.table.fleet_fields import APPLIED_OPTIONS
from gsf_gym.problem.formats.table.layout import detect_delimiter
from gsf_gym.problem.formats.table.matrix import is_matrix
from gsf_gym.problem.formats.table.options import parse_table_options
from gsf_gym.problem.formats.table.parser import parse_text_table, read_workbook_table
from gsf_gym.problem.formats.text import decode_text, read_decoded_text
from gsf_gym.problem.formats.vrplib.entries import find_matrix_dimension, is_vrplib
from gsf_gym.problem.formats.vrplib.parser import parse_vrplib
from gsf_gym.problem.instance import Instance
from gsf_gym.problem.limits import MAX_FILE_BYTES, MAX_MATRIX_FILE_BYTES, validate_customer_count
from gsf_gym.problem.options import FILE_OPTIONS, TABLE_OPTIONS, reject_options
from gsf_gym.problem.rules import apply_rules

Parser = Callable[[str], InstanceFields]

HEAD_LENGTH = 100_000  # characters at the start of a file from which its format is detected


def read_instance_file(path: Path, *, format1_rules: bool = False, **options: Any) -> Instance:
    """`options` are FILE_OPTIONS or arguments of Instance, which override the file's values.

    A rounding rule that the file states is not overridden.
    """
    with translate_read_errors(path):
        fields = _parse_file(path, options | {"format1_rules": format1_rules})
        return create_instance({"name": path.stem} | fields, options, format1_rules)


def create_instance(
    fields: InstanceFields, options: dict[str, Any], format1_rules: bool = False
) -> Instance:
    """Return the instance of a parser's `fields` under the user's `options`."""
    applied = (*FILE_OPTIONS, *fields.pop(APPLIED_OPTIONS, ()))
    options = {name: value for name, value in options.items() if name not in applied}
    if "rounding" in fields:
        options.pop("rounding", None)
    fields = apply_rules(fields, options, format1_rules)
    if not fields.keys() & {"capacity", "vehicle_types"}:
        raise InputError("no vehicle capacity is stated; give one with --capacity or capacity=")
    return Instance(**fields)


def _parse_file(path: Path, options: dict[str, Any]) -> InstanceFields:
    table_options = parse_table_options(options)
    if is_workbook(path):
        if not (table_options.has_matrix or table_options.fleet):
            reject_options(options, ["encoding"], "a workbook")
        return read_workbook_table(path, table_options)
    text = read_decoded_text(path, _determine_size_limit(path), table_options.encoding)
    head = text[:HEAD_LENGTH]
    parse = _detect_format_by_keywords(head)
    if parse is None:
        first_rows = list(islice(split_rows(head), MAX_HEADER_ROWS))
        # Solomon's column names contain spaces, so that header is not a space-delimited table's.
        candidates = DELIMITERS + ("" if any(map(solomon.is_column_header, first_rows)) else " ")
        if delimiter := detect_delimiter(head, candidates, table_options):
            return parse_text_table(text, delimiter, table_options)
        parse = _detect_format_by_shape(head, first_rows)
    reject_options(options, TABLE_OPTIONS, "a Solomon, VRPLIB or OR-Library file")
    return parse(text)


def _detect_format_by_keywords(head: str) -> Parser | None:
    if is_vrplib(head):
        return parse_vrplib
    first_rows = islice(split_rows(head), MAX_HEADER_ROWS)
    if any(row.cells == ["VEHICLE"] or row.cells == ["NUMBER", "CAPACITY"] for row in first_rows):
        return solomon.parse_solomon
    return None


def _detect_format_by_shape(head: str, first_rows: list[Row]) -> Parser:
    has_solomon_header = any(map(solomon.is_column_header, first_rows))
    if is_matrix(head):
        raise InputError(
            "the file is a matrix; give a table of the stops as the instance, "
            "and pass this file as --distances or --durations"
        )
    cell_counts = [len(row.cells) for row in first_rows if all(map(is_number, row.cells))]
    if cell_counts[:2] == [len(orlib.HEADER_COLUMNS), len(orlib.DEPOT_COLUMNS)]:
        orlib.reject_cordeau_format(cell_counts)
        return orlib.parse_orlib
    if has_solomon_header or {len(solomon.COLUMNS), solomon.LI_LIM_COLUMN_COUNT} & set(cell_counts):
        return solomon.parse_solomon
    raise InputError(
        f"{'the file format is unknown' if first_rows else 'the file is empty'}; give a Solomon, "
        "VRPLIB or OR-Library file, or a table whose header names x and y, or latitude and "
        "longitude (--column assigns other headings; with --distances, ids suffice)"
    )


def _determine_size_limit(path: Path) -> int:
    """Return the maximum file size in bytes. An oversized matrix is rejected before it is read."""
    if path.is_file():
        with path.open("rb") as file:
            head = decode_text(file.read(HEAD_LENGTH), None)
        dimension = find_matrix_dimension(head.replace("\r", "\n"))
        if dimension is not None:
            validate_customer_count(dimension - 1, has_matrix=True)
            return MAX_MATRIX_FILE_BYTES
    return MAX_FILE_BYTES
