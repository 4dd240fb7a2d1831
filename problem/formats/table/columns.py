"""Maps the column headings of a customer table to fields and units."""

import re
import unicodedata
from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import TypeAlias

from gsf_gym.common.errors import InputError
from gsf_gym.problem.formats.rows import Row, quote_text
from gsf_gym.problem.formats.spreadsheet.row_errors import format_names, raise_row_errors
from gsf_gym.problem.formats.spreadsheet.units import DEGREE, Unit, find_known_unit, parse_unit

ColumnAssignments: TypeAlias = dict[str, str]  # normalized heading -> field, "note" or "ignore"

MAX_HEADER_CELLS = 100  # inspected by match_fields
MAX_HEADING_LENGTH = 99

# Optional prefixes and suffixes of headings.
_NODE = "(cust|customer|client|node|stop|location|site|order|store)"
_WINDOW = "(tw|window|timewindow|time|available|delivery|deliver|deliverywindow|open)"
_TIME = "(time|date|datetime|arrival)?"
# By field. Headings are matched in lower case, without spaces, punctuation or a unit.
HEADING_PATTERNS = {
    "id": f"{_NODE}?(id|no|nr|num|number|code)|i|",
    "name": f"{_NODE}(name)?|name|label",
    "x": "(coord|pos|position)?x|x(coord|coordinate|pos|position)|easting",
    "y": "(coord|pos|position)?y|y(coord|coordinate|pos|position)|northing",
    "latitude": f"({_NODE}|gps|geo|y)?(lat|latitude)",
    "longitude": f"({_NODE}|gps|geo|x)?(lon|lng|long|longitude)",
    "demand": f"{_NODE}?(demands?|quantity|qty|load|weight|volume|amount|pallets)|q|delivery",
    "ready": f"{_WINDOW}?(ready|earliest|early|open|opens|opening|start|from|begin){_TIME}",
    "due": f"{_WINDOW}?(due|latest|late|close|closes|closing|end|to|until|deadline){_TIME}",
    "window": "(delivery)?(time)?(window|slot)|tw|openinghours",
    "date": "(delivery)?date",
    "service": "(service|stop|unloading)(time|duration)|service|duration",
    "role": f"{_NODE}?(type|kind|role)|(is)?depot",
    "capacity": "(vehicle|truck|van)?(weight|volume|pallet)?capacity",
    "vehicles": "(numberof|num|max)?(vehicles|trucks|vans)|fleet(size)?",
    "route_limit": "routelimit|max(imum)?route(time|duration)|(max)?shift(length|duration)",
    "max_distance": "max(imum)?(route)?distance|distancelimit",
    "prize": f"{_NODE}?prize|(unserved|drop|skip)(cost|penalty)",
    "speed": "(average|avg|vehicle)?speed",
}
_FLEET_TABLE_FIELDS = ("count", "fixed_cost", "distance_cost", "depot", "max_duration")
_ASSIGNABLE_FIELDS = (*HEADING_PATTERNS, *_FLEET_TABLE_FIELDS, "note", "ignore")
_COORDINATE_FIELDS = {"x", "y", "latitude", "longitude"}
_BRACKET_SUFFIX = re.compile(r"[(\[]([^()\[\]]*)[)\]]$")
_LAST_WORD = re.compile(r"(?:[ _/,]in[ _]|[ _/,]|(?<=[a-z])(?=[A-Z]))([^ _/,][a-z3³.]*|[A-Z3]+)$")
# Text in brackets that describes a column's format or axis, and is no unit.
_FORMAT_HINT = re.compile(r"h?h:mm(:ss)?|24 ?h|time|clock|local|optional|east(ing)?|north(ing)?")
_DESCRIPTIVE_WORD = re.compile(
    r"\b(notes?|comments?|remarks?|description|name|company|address|street|city|town|zip|postal"
    r"|postcode|country|region|state|phone|telephone|email|contact|index|unnamed)\b"
)
_CONSTRAINT_WORD = re.compile(r"pick ?up|vehicle|driver|skill|release|backhaul|priority|depot")


def normalize_heading(heading: str) -> str:
    return " ".join(heading.split()).casefold()


def split_words(text: str) -> list[str]:
    """Return the lower-case words of text such as "maxLoad_kg"."""
    return re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", text).lower())


def is_load_unit(unit: Unit | None) -> bool:
    return unit is not None and unit.dimension in ("mass", "volume", None)


def add_repeated_field(indices: dict[str, int], field: str, index: int) -> None:
    """Add a column of a field that may have several. Later ones get keys such as "demand#4"."""
    indices[f"{field}#{index}" if field in indices else field] = index


def get_repeated_fields(indices: dict[str, int], field: str) -> list[str]:
    """Return the keys of all columns of `field`, from left to right."""
    return sorted((key for key in indices if key.split("#")[0] == field), key=indices.__getitem__)


def parse_column_assignments(value: object) -> ColumnAssignments:
    """Parse "FIELD=HEADING", a list of such strings, or a mapping from field to headings."""
    if isinstance(value, Mapping):
        value = [
            f"{field}={heading}"
            for field, headings in value.items()
            for heading in (headings if isinstance(headings, list | tuple) else [headings])
        ]
    items = value if isinstance(value, list | tuple) else [] if value is None else [value]
    assignments: ColumnAssignments = {}
    for item in items:
        field, separator, heading = str(item).partition("=")
        if not separator or field not in _ASSIGNABLE_FIELDS:
            raise InputError(
                f"column is {item!r}; give FIELD=HEADING, such as demand=Pallets, where FIELD is "
                f"one of {', '.join(_ASSIGNABLE_FIELDS)}"
            )
        if assignments.setdefault(normalize_heading(heading), field) != field:
            raise InputError(f"column assigns {quote_text(heading)} twice; give it one field")
    return assignments


@lru_cache(maxsize=1024)
def split_heading(heading: str) -> tuple[str, Unit | None]:
    """Return the name and the unit of a heading such as "Load (kg)", "load_kg" or "loadKg"."""
    if len(heading) > MAX_HEADING_LENGTH:
        return heading, None
    heading = unicodedata.normalize("NFKC", heading)  # full-width brackets
    if match := _BRACKET_SUFFIX.search(heading):
        name, suffix = heading[: match.start()].rstrip(), match[1].lower()
        if (field := _match_name(suffix)) in ("latitude", "longitude"):
            return field, DEGREE
        return name, None if _FORMAT_HINT.fullmatch(suffix) else parse_unit(suffix)
    match = None if _match_name(heading) else _LAST_WORD.search(heading)
    if match and (unit := find_known_unit(match[1])):
        return heading[: match.start()], unit
    return heading, find_known_unit(heading)


def find_assignment_key(heading: str, assignments: ColumnAssignments) -> str | None:
    """Return the key of `assignments` that names `heading`, with or without its unit."""
    keys = map(normalize_heading, (heading, split_heading(heading)[0]))
    return next((key for key in keys if key in assignments), None)


def match_field(heading: str, assignments: ColumnAssignments) -> str | None:
    """Return the field that `heading` names, or None. An empty heading names the id."""
    name, unit = split_heading(heading)
    key = find_assignment_key(heading, assignments)
    is_assigned = key is not None and assignments[key] not in _FLEET_TABLE_FIELDS
    field = assignments[str(key)] if is_assigned else _match_name(name)
    if unit == DEGREE and field in ("x", "y"):
        return "longitude" if field == "x" else "latitude"
    return field


@lru_cache(maxsize=1024)
def _match_name(name: str) -> str | None:
    letters = re.sub(r"[\W_]", "", name.lower())
    matches = (field for field, regex in HEADING_PATTERNS.items() if re.fullmatch(regex, letters))
    return next(matches, None)


def match_fields(cells: Sequence[str], assignments: ColumnAssignments) -> set[str]:
    """Return the fields that `cells` would name as a header."""
    headings = (cell for cell in cells[:MAX_HEADER_CELLS] if 0 < len(cell) <= MAX_HEADING_LENGTH)
    fields = (match_field(heading, assignments) for heading in headings)
    return {field for field in fields if field in HEADING_PATTERNS}


def is_header(cells: Sequence[str], assignments: ColumnAssignments) -> bool:
    """A header names x and y, or two fields of which one is the demand or in degrees."""
    fields = match_fields(cells, assignments)
    return {"x", "y"} <= fields or (
        len(fields) > 1 and bool(fields & {"demand", "latitude", "longitude"})
    )


def find_column_indices(
    header: Row, rows: Sequence[Row], assignments: ColumnAssignments
) -> tuple[dict[str, int], list[int]]:
    """Return each field's column index, and the indices of the descriptive columns.

    A column that may state a constraint is rejected.
    """
    nonempty_indices = find_nonempty_indices(header, rows)
    indices: dict[str, int] = {}
    descriptive_indices, errors = [], []
    # Assigned columns come first and unnamed ones last, so that the id is the best candidate.
    for index in sorted(
        nonempty_indices,
        key=lambda index: (
            find_assignment_key(header.cells[index], assignments) is None,
            header.cells[index] in ("", "#"),
            index,
        ),
    ):
        heading = header.cells[index]
        field = match_field(heading, assignments)
        if field == "id" and not heading and index > min(nonempty_indices):
            field = None
        if field == "ignore":
            continue
        if field == "demand" or (field is None and _is_bare_load_unit(heading)):
            add_repeated_field(indices, "demand", index)
        elif field == "capacity":
            add_repeated_field(indices, field, index)
        elif field is not None and field != "note" and field not in indices:
            indices[field] = index
        elif field in ("note", "id", "name") or (field is None and _is_descriptive(heading)):
            descriptive_indices += [index] if heading else []
        elif field is None:
            errors.append(
                f"column {index + 1}, {quote_text(heading)}, may state a constraint that is not "
                "supported; skip it with --column ignore=HEADING, keep it as text with "
                "note=HEADING, or assign it a field, as in demand=HEADING"
            )
        else:
            errors.append(describe_duplicate_field(header.cells[indices[field]], heading, field))
    raise_row_errors(errors)
    if {"x", "y"} <= indices.keys():
        descriptive_indices += [indices.pop(f) for f in ("latitude", "longitude") if f in indices]
    _validate_coordinate_fields(indices)
    return indices, sorted(descriptive_indices)


def find_nonempty_indices(header: Row, rows: Sequence[Row]) -> set[int]:
    """Return the indices of the columns that have a value. Each must be within the header."""
    indices = {index for row in rows for index, cell in enumerate(row.cells) if cell}
    if max(indices, default=0) >= len(header.cells):
        line_number = next(row.line_number for row in rows if any(row.cells[len(header.cells) :]))
        raise InputError(
            f"line {line_number} has more cells than the header; "
            "quote cells that contain the delimiter, or name the extra column"
        )
    return indices


def describe_duplicate_field(first_heading: str, heading: str, field: str) -> str:
    return (
        f"the columns {quote_text(first_heading)} and {quote_text(heading)} both give the "
        f"{field}; skip one of them with --column ignore=HEADING"
    )


def validate_assignments(
    assignments: ColumnAssignments, headings: Sequence[str], fleet_headings: Sequence[str]
) -> None:
    """Reject an assignment that matches no heading of a table that has its field."""
    for key, field in assignments.items():
        is_fleet_field = field in _FLEET_TABLE_FIELDS
        candidates = [*([] if is_fleet_field else headings), *fleet_headings]
        if all(find_assignment_key(heading, assignments) != key for heading in candidates):
            raise InputError(
                f"--column names {quote_text(key)}, but the {'fleet ' * is_fleet_field}table has "
                f"no such heading; it has {format_names(list(filter(None, candidates))) or 'none'}"
            )


def _is_bare_load_unit(heading: str) -> bool:
    """A heading such as "kg" or "Boxes" names a demand. "t", "Unit" and "Box" may not."""
    unit = find_known_unit(heading)
    if unit is None or not is_load_unit(unit):
        return False
    return len(heading) > 1 if unit.dimension else heading.lower().endswith("s")


def _is_descriptive(heading: str) -> bool:
    words = re.sub(r"(?<=[a-z])(?=[A-Z])|_", " ", heading).lower().replace("e-mail", "email")
    return words.startswith("note") or bool(
        _DESCRIPTIVE_WORD.search(words) and not _CONSTRAINT_WORD.search(words)
    )


def _validate_coordinate_fields(indices: dict[str, int]) -> None:
    fields = _COORDINATE_FIELDS & indices.keys()
    if fields not in (set(), {"x", "y"}, {"latitude", "longitude"}):
        raise InputError(
            f"the coordinate columns give {' and '.join(sorted(fields))}; "
            "give x and y, or latitude and longitude"
        )
