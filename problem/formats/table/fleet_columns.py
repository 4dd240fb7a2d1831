"""Maps the column headings of a fleet table to fields."""

import re
from collections.abc import Sequence

from gsf_gym.problem.formats.rows import Row, quote_text
from gsf_gym.problem.formats.spreadsheet.money import split_currency
from gsf_gym.problem.formats.spreadsheet.row_errors import raise_row_errors
from gsf_gym.problem.formats.spreadsheet.units import Unit, find_known_unit
from gsf_gym.problem.formats.table.columns import (
    MAX_HEADING_LENGTH,
    ColumnAssignments,
    add_repeated_field,
    describe_duplicate_field,
    find_assignment_key,
    find_nonempty_indices,
    is_load_unit,
    split_heading,
    split_words,
)
from gsf_gym.problem.formats.table.loads import LoadLabel, parse_load_label

_VEHICLE = "(vehicle|truck|van)"
_SHIFT = "(shift|work|working|available|tw|window)"
_MAX = "(max|maximum)"
_ROUTE = "(route|tour|trip|shift|work|working|daily)"
_PER_ROUTE = "per(day|vehicle|route|tour|trip|use|shift)"
# By field. Headings are matched in lower case, without spaces, punctuation or a unit.
_HEADING_PATTERNS = {
    "name": f"{_VEHICLE}?(type|class|kind)?(name)?|label",
    "id": f"({_VEHICLE}|type)?(id|no|nr|code)|{_VEHICLE}number|model",
    "count": f"{_VEHICLE}?(count|quantity|qty)|(number|num|no)?available|number|fleetsize"
    f"|(numberof|noof|num|max|available)?{_VEHICLE}s(available)?",
    "depot": "(home|start)?(depot|warehouse|base)(id|name)?",
    "ready": f"{_SHIFT}?(ready|start|from|begin|early|earliest(start|departure)?)(time)?",
    "due": f"{_SHIFT}?(due|end|to|until|finish|late|latest(end|return|finish)?)(time)?",
    "window": "shift|(shift|work|working)?hours|(time)?window|tw",
    "max_duration": f"{_MAX}{_ROUTE}?(duration|time|hours)|{_MAX}?shift(length|duration|limit)"
    f"|{_MAX}shift|(route|time|duration)limit",
    "max_distance": f"{_MAX}{_ROUTE}?distance|{_MAX}?range|distancelimit",
    "speed": "(average|avg|vehicle)?speed",
    "note": f"(notes?|comments?|remarks?|description).*|{_VEHICLE}?(make|brand|colou?r)"
    "|(licen[cs]e|number)?plate|registration|driver(name)?|phone|index|unnamed.*",
}
# The unit of these headings determines their field, as in "Max km" or "Shift (h)".
_LIMIT_NAME = re.compile(f"{_MAX}{_ROUTE}?(length)?|(route)?limit|shift|working")
_FIELD_BY_LIMIT_DIMENSION = {"length": "max_distance", "time": "max_duration"}
# These are matched with their units of time, but without currencies and units of length.
_FIXED_COST = re.compile(f"(fixed|daily|vehicle)+costs?({_PER_ROUTE}|day)?|costs?{_PER_ROUTE}")
_DISTANCE_COST = re.compile("(unit)?(distance|variable)costs?|costs?per(unit)?distance(unit)?")
_COST_PER_LENGTH = re.compile("(distance|variable|running)?(costs?|rate|price)(per)?")
# The fields of a customer table that --column may assign to a fleet table's headings too.
_FIELD_ALIASES = {"vehicles": "count", "route_limit": "max_duration", "demand": "capacity"}
_FIELDS = {*_HEADING_PATTERNS, "capacity", "fixed_cost", "distance_cost", "ignore"}


def find_cost_unit(heading: str) -> Unit | None:
    """Return the unit of length in a heading such as "Cost per km" or "Cost (EUR/mi)"."""
    units = filter(None, map(find_known_unit, split_words(heading)))
    return next((unit for unit in units if unit.dimension == "length"), None)


def match_fleet_field(
    heading: str, assignments: ColumnAssignments, demands: Sequence[LoadLabel]
) -> str | None:
    """Return the field that `heading` names, or None. `demands` are the customer table's."""
    if len(heading) > MAX_HEADING_LENGTH:
        return None
    key = find_assignment_key(heading, assignments)
    if (
        key is not None
        and (field := _FIELD_ALIASES.get(assignments[key], assignments[key])) in _FIELDS
    ):
        return field
    if cost_field := _match_cost_field(heading):
        return cost_field
    name, unit = split_heading(heading)
    if not (letters := "".join(split_words(name))):
        return "id" if unit is None else "capacity" if is_load_unit(unit) else None
    if unit and unit.dimension in _FIELD_BY_LIMIT_DIMENSION and _LIMIT_NAME.fullmatch(letters):
        return _FIELD_BY_LIMIT_DIMENSION[unit.dimension]
    for field, pattern in _HEADING_PATTERNS.items():
        # "Quantity (kg)" is a load, not a count.
        if re.fullmatch(pattern, letters) and not (field == "count" and unit):
            return field
    return "capacity" if _is_capacity(parse_load_label(heading), demands) else None


def _match_cost_field(heading: str) -> str | None:
    text, currency = split_currency(heading)
    words, unit = split_words(text), find_cost_unit(text)
    letters = "".join(w for w in words if w != "in" and (not unit or find_known_unit(w) != unit))
    if unit is None and _FIXED_COST.fullmatch(letters):
        return "fixed_cost"
    is_rate = _COST_PER_LENGTH.fullmatch(letters) or (currency and letters in ("", "per"))
    return "distance_cost" if _DISTANCE_COST.fullmatch(letters) or (unit and is_rate) else None


def _is_capacity(label: LoadLabel, demands: Sequence[LoadLabel]) -> bool:
    if label.unit and not is_load_unit(label.unit):
        return False
    if label.name:
        return any(label.name in (demand.name, demand.kind) for demand in demands)
    return bool(label.kind or re.search("cap|load|demand", label.heading, re.IGNORECASE))


def find_fleet_column_indices(
    header: Row, rows: Sequence[Row], assignments: ColumnAssignments, demands: Sequence[LoadLabel]
) -> dict[str, int]:
    """Return each field's column index. A column that may state a constraint is rejected."""
    indices: dict[str, int] = {}
    errors = []
    nonempty_indices = sorted(find_nonempty_indices(header, rows))
    for index in nonempty_indices:
        heading = header.cells[index]
        field = match_fleet_field(heading, assignments, demands)
        if not heading and index > nonempty_indices[0]:  # only the first may be a row index
            field = None
        if field == "capacity":
            add_repeated_field(indices, field, index)
        elif field is None:
            errors.append(
                f"column {index + 1}, {quote_text(heading)}, may state a constraint that is not "
                "supported; skip it with --column ignore=HEADING, or assign it a field, as in "
                "capacity=HEADING (others are count, fixed_cost, distance_cost, depot, ready, "
                "due, max_duration and max_distance)"
            )
        elif field in ("name", "id", "note", "ignore") or field not in indices:
            indices.setdefault(field, index)
        else:
            errors.append(describe_duplicate_field(header.cells[indices[field]], heading, field))
    raise_row_errors(errors)
    return {field: index for field, index in indices.items() if field not in ("note", "ignore")}
