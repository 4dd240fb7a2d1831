"""Splits a VRPLIB file into entries (KEY : value lines and sections) and rejects unknown keys."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from gsf_gym.common.errors import InputError
from gsf_gym.problem.formats.rows import Row, collect_rows, parse_integer, split_rows
from gsf_gym.problem.limits import MAX_QUOTE_LENGTH, validate_customer_count

# Key -> VehicleType argument. Each key also has a KEY_SECTION with one row per vehicle.
VEHICLE_KEYS = {
    "CAPACITY": "capacity",
    "VEHICLES_DEPOT": "depot",
    "VEHICLES_FIXED_COST": "fixed_cost",
    "VEHICLES_UNIT_DISTANCE_COST": "distance_cost",
    "VEHICLES_MAX_DURATION": "max_duration",
    "VEHICLES_MAX_DISTANCE": "max_distance",
}
SUPPORTED_KEYS = {
    *(key + suffix for key in VEHICLE_KEYS for suffix in ("", "_SECTION")),
    *("NAME", "TYPE", "DIMENSION", "VEHICLES", "DISTANCE", "SERVICE_TIME", "SCALE"),
    *("EDGE_WEIGHT_TYPE", "EDGE_WEIGHT_FORMAT", "EDGE_WEIGHT_SECTION", "NODE_COORD_SECTION"),
    *("DEMAND_SECTION", "TIME_WINDOW_SECTION", "SERVICE_TIME_SECTION", "PRIZE_SECTION"),
    *("DEPOT_SECTION", "EOF"),
}
# Key without _SECTION -> the unsupported feature that it states.
UNSUPPORTED_FEATURES = {
    "BACKHAUL": "pickups",
    "LINEHAUL": "pickups",
    "PICKUP": "pickups",
    "PICKUP_AND_DELIVERY": "paired pickup and delivery requests",
    "RELEASE_TIME": "release times",
    "VEHICLES_RELOAD_DEPOT": "reloads",
    "VEHICLES_MAX_RELOADS": "reloads",
    "VEHICLES_ALLOWED_CLIENTS": "site dependencies",
    "MUTUALLY_EXCLUSIVE_GROUP": "mutually exclusive customer groups",
}
IGNORED_KEYS = {
    *("COMMENT", "BEST_KNOWN", "OPTIMAL_VALUE", "NODE_COORD_TYPE", "DISPLAY_DATA_TYPE"),
    *("DISPLAY_DATA_SECTION", "EDGE_WEIGHT_UNIT_OF_MEASUREMENT"),
}
# A literal \n prefix, unlike ^, lets the regex engine scan a large matrix quickly.
_KEY = re.compile(r"\n[^\S\n]*(?!(?:nan|inf)\b)([a-z]\w*)[^\S\n]*[:=]?", re.IGNORECASE)
_COMMENT_LINE = re.compile(r"\n[^\S\n]*#.*")
_DOS_END_OF_FILE = "\x1a"


class Entry(NamedTuple):
    """The text between a key and the next key."""

    line_number: int
    text: str

    @property
    def value(self) -> str:
        return self.text.strip().strip('"')

    def get_rows(self) -> list[Row]:
        return collect_rows(split_rows(self.text, self.line_number))


def is_vrplib(head: str) -> bool:
    return bool(
        re.search(r"(?im)^[ \t]*(NODE_COORD|EDGE_WEIGHT|DEMAND|DEPOT)_(SECTION|TYPE)\b", head)
    )


def find_matrix_dimension(head: str) -> int | None:
    """Return DIMENSION if the start of a file declares an explicit matrix, else None."""
    match = re.search(r"(?i)DIMENSION[ \t:=]+([0-9]{1,18})", head)
    if match is None or not re.search(r"(?i)EDGE_WEIGHT_TYPE[ \t:=]+EXPLICIT", head):
        return None
    return int(match[1])


def parse_entries(text: str) -> dict[str, Entry]:
    """Return the supported entries in file order, by upper-case key."""
    entries: dict[str, Entry] = {}
    for key, entry in _split_entries(_COMMENT_LINE.sub("\n", "\n" + text)):
        line_number = entry.line_number
        if "EOF" in entries or (key == "EOF" and entry.value.strip(_DOS_END_OF_FILE)):
            raise InputError(
                f"there is text after EOF, near line {line_number}; remove one of them"
            )
        if not key.endswith("_SECTION") and "\n" in entry.value:
            raise InputError(f"line {line_number}: rows follow {key}; add their section name")
        if key in IGNORED_KEYS:
            continue
        if feature := UNSUPPORTED_FEATURES.get(key.removesuffix("_SECTION")):
            raise InputError(
                f"line {line_number}: {key} states {feature}, which are not supported; "
                "remove it if it can be ignored"
            )
        if key not in SUPPORTED_KEYS:
            raise InputError(
                f"line {line_number}: {key[:MAX_QUOTE_LENGTH]} may state a constraint that is not "
                "supported; remove it if it can be ignored"
            )
        if key in entries:
            raise InputError(f"line {line_number}: {key} is given twice; remove one")
        if key == "DIMENSION":
            validate_customer_count(parse_integer(entry.value, line_number, key) - 1)
        entries[key] = entry
    return entries


def _split_entries(text: str) -> Iterator[tuple[str, Entry]]:
    match, line_number, start = _KEY.search(text), 0, 0
    if match and text[: match.start()].strip():
        raise InputError("there are rows before the first key; move them into a section")
    while match:
        next_match = _KEY.search(text, match.end())
        line_number += text.count("\n", start, match.end())
        start, end = match.end(), next_match.start() if next_match else None
        yield match[1].upper(), Entry(line_number, text[start:end])
        match = next_match
