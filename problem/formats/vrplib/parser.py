"""The VRPLIB format: KEY : value lines, and sections whose rows are joined by node id."""

from collections import Counter

import numpy as np

from gsf_gym.common.arguments import validate_number
from gsf_gym.common.errors import InputError
from gsf_gym.problem.formats.rows import (
    InstanceFields,
    Row,
    arrange_nodes,
    compute_node_order,
    is_number,
    normalize_ids,
    parse_float,
    parse_integer,
    parse_matrix,
    quote_text,
)
from gsf_gym.problem.formats.vrplib.edge_weights import (
    DISTANCE_FUNCTIONS,
    THREE_DIMENSIONAL_TYPES,
    compute_distance_matrix,
    convert_to_degrees,
    parse_explicit_matrix,
)
from gsf_gym.problem.formats.vrplib.entries import Entry, parse_entries
from gsf_gym.problem.formats.vrplib.vehicles import (
    count_load_dimensions,
    has_vehicle_keys,
    parse_vehicle_types,
)
from gsf_gym.problem.geometry import FloatArray
from gsf_gym.problem.metadata import Metadata
from gsf_gym.problem.rules import FORMAT_DEFAULTS

NodeSection = dict[str, FloatArray]  # node id -> the values in its row

TOUR_TYPES = ("TSP", "ATSP")
PROBLEM_TYPES = (
    *("CVRP", "VRP", "ACVRP", "DCVRP", "ADCVRP", "CVRPTW", "VRPTW", "OVRP", "OVRPTW"),
    *("HFVRP", "HFVRPTW", "MDVRP", "MDVRPTW", "PCVRP", "PCVRPTW"),
    *TOUR_TYPES,
)
WEIGHT_TYPES = ("EXPLICIT", "EXACT_2D", *DISTANCE_FUNCTIONS)
# Section key -> (Instance argument, names of the columns after the id).
NODE_SECTIONS = {
    "NODE_COORD_SECTION": ("coords", ("x", "y")),
    "DEMAND_SECTION": ("demand", ("the demand",)),
    "TIME_WINDOW_SECTION": ("time_windows", ("the ready time", "the due time")),
    "SERVICE_TIME_SECTION": ("service_time", ("the service time",)),
    "PRIZE_SECTION": ("prize", ("the prize",)),
}
# Key -> Instance argument.
SCALAR_KEYS = {
    "CAPACITY": "capacity",
    "VEHICLES": "vehicles",
    "DISTANCE": "route_limit",
    "SERVICE_TIME": "service_time",
}
DEPOT_TERMINATOR = "-1"
TOUR_CAPACITY = 1.0  # Instance needs a capacity; it never binds, since all demands are 0


def parse_vrplib(text: str) -> InstanceFields:
    entries = parse_entries(text)
    # TSPLIB's si175 has "TYPE: TSP (M.~Hofmeister)".
    problem_type = _get_upper_value(entries, "TYPE").partition("(")[0].strip() or "CVRP"
    weight_type = _get_weight_type(entries)
    if problem_type not in PROBLEM_TYPES:
        raise InputError(
            f"TYPE {quote_text(problem_type)} is not supported; "
            f"give one of {', '.join(PROBLEM_TYPES)}"
        )
    sections = {
        key: _parse_node_section(key, entries[key], weight_type, count_load_dimensions(entries))
        for key in NODE_SECTIONS
        if key in entries
    }
    _validate_keys(entries, problem_type, weight_type)
    # TSPLIB's EOF is optional. DIMENSION detects missing rows, and the newline a partial number.
    if problem_type not in TOUR_TYPES or not text[-1].isspace():
        _validate_terminator(entries)
    dimension = entries["DIMENSION"]
    node_count = parse_integer(dimension.value, dimension.line_number, "DIMENSION")
    depot_rows = entries["DEPOT_SECTION"].get_rows() if "DEPOT_SECTION" in entries else []
    depot_rows = [row for row in depot_rows if row.cells != [DEPOT_TERMINATOR]]
    depot_ids = _resolve_depots(depot_rows, sections, node_count)
    ids, columns = _join_sections(sections, node_count)
    depot_indices = _find_depot_indices(depot_ids, ids)
    fields: InstanceFields = {
        field: parse_float(entries[key].value, entries[key].line_number, key)
        for key, field in SCALAR_KEYS.items()
        if key in entries
    }
    if len(depot_indices) > 1 or has_vehicle_keys(entries):
        fields = {name: fields[name] for name in fields.keys() - {"capacity", "vehicles"}}
        fields["vehicle_types"] = parse_vehicle_types(entries, [ids[i] for i in depot_indices])
        fields["depot_count"] = len(depot_indices)
    if "prize" in columns:  # in PyVRP's dialect, a prize of 0 marks a required customer
        columns["prize"] = np.where(columns["prize"] == 0, np.inf, columns["prize"])
    fields["open_routes"] = problem_type.startswith("O")
    fields |= _parse_distance_fields(entries, weight_type, columns, node_count)
    defaults: InstanceFields = {"vehicle_cost": 0.0}
    if "rounding" not in fields and _has_integer_scale(columns["coords"], problem_type):
        defaults["rounding"] = "nearest"
    fields[FORMAT_DEFAULTS] = defaults
    if problem_type in TOUR_TYPES:
        fields.setdefault("vehicles", 1)
        if "demand" not in columns:
            columns["demand"] = np.zeros(node_count)
            fields.setdefault("capacity", TOUR_CAPACITY)
    if weight_type == "GEO":
        columns["coords"] = convert_to_degrees(columns["coords"])[:, ::-1]
        fields["metadata"] = Metadata(distance_unit="km", is_geographic=True)
    elif weight_type in THREE_DIMENSIONAL_TYPES:
        columns["coords"] = columns["coords"][:, :2]  # for plots; the matrix includes z
    if "NAME" in entries and entries["NAME"].value:
        fields["name"] = entries["NAME"].value
    if "distances" in fields:
        columns["distances"] = fields.pop("distances")
    return fields | arrange_nodes(ids, *depot_indices, **columns)


def _has_integer_scale(coords: FloatArray, problem_type: str) -> bool:
    """Return whether EUC_2D distances between `coords` are meant to be rounded to integers."""
    if (coords == np.floor(coords)).all():
        return True
    # TSPLIB's tours are rounded with decimal coordinates too. Rounding would erase distances
    # where the mean node spacing is below 1, as in the unit square.
    extent = max(float(axis.max()) - float(axis.min()) for axis in coords.T)
    return problem_type in TOUR_TYPES and extent >= len(coords) ** 0.5


def _get_upper_value(entries: dict[str, Entry], key: str) -> str:
    return entries[key].value.upper() if key in entries else ""


def _get_weight_type(entries: dict[str, Entry]) -> str:
    weight_type = _get_upper_value(entries, "EDGE_WEIGHT_TYPE")
    if weight_type == "FUNCTION":
        weight_type = _get_upper_value(entries, "EDGE_WEIGHT_FORMAT")
    weight_type = weight_type or ("EXPLICIT" if "EDGE_WEIGHT_SECTION" in entries else "EUC_2D")
    if weight_type not in WEIGHT_TYPES:
        raise InputError(
            f"EDGE_WEIGHT_TYPE {quote_text(weight_type)} is not supported; "
            f"give one of {', '.join(WEIGHT_TYPES)}"
        )
    return weight_type


def _validate_keys(entries: dict[str, Entry], problem_type: str, weight_type: str) -> None:
    """Reject missing and conflicting keys."""
    distance_key = "EDGE_WEIGHT_SECTION" if weight_type == "EXPLICIT" else "NODE_COORD_SECTION"
    required_keys = ["DIMENSION", distance_key]
    if problem_type not in TOUR_TYPES:
        required_keys.append("DEMAND_SECTION")
    if problem_type.endswith("TW"):
        required_keys.append("TIME_WINDOW_SECTION")
    if problem_type.startswith("PC"):
        required_keys.append("PRIZE_SECTION")
    if problem_type.startswith("MD"):
        required_keys.append("DEPOT_SECTION")
    for key in required_keys:
        if key not in entries:
            raise InputError(f"{key} is missing; add it, or check whether the file is truncated")
    if problem_type in TOUR_TYPES and has_vehicle_keys(entries):
        raise InputError(f"TYPE {problem_type} takes no vehicle keys; give TYPE CVRP and demands")
    if "SERVICE_TIME" in entries and "SERVICE_TIME_SECTION" in entries:
        raise InputError("both SERVICE_TIME and SERVICE_TIME_SECTION are given; remove one")
    if weight_type != "EXPLICIT" and "EDGE_WEIGHT_SECTION" in entries:
        raise InputError(f"both {weight_type} and an EDGE_WEIGHT_SECTION are given; remove one")


def _validate_terminator(entries: dict[str, Entry]) -> None:
    last_key = list(entries)[-1]
    if last_key != "EOF" and not (
        last_key == "DEPOT_SECTION" and entries[last_key].value.endswith(DEPOT_TERMINATOR)
    ):
        raise InputError(
            f"the file seems truncated in {last_key}; if it is complete, end it with EOF"
        )


def _parse_node_section(
    key: str, entry: Entry, weight_type: str, load_dimension_count: int
) -> NodeSection:
    rows = entry.get_rows()
    column_names: tuple[str, ...] = NODE_SECTIONS[key][1]
    if key == "NODE_COORD_SECTION":
        if weight_type in THREE_DIMENSIONAL_TYPES:
            column_names += ("z",)
        rows = [_strip_location_name(row, 1 + len(column_names)) for row in rows]
    hint = ""
    if key == "DEMAND_SECTION":
        column_names *= load_dimension_count
        if rows and 1 < len(rows[0].cells) != 1 + load_dimension_count:
            hint = ". Each load dimension needs a column here and one in CAPACITY_SECTION"
    try:
        values = parse_matrix(rows, ("the id", *column_names))
    except InputError as error:
        raise InputError(f"{key}, {error}{hint}") from None
    ids = normalize_ids(values[:, 0], rows)
    if len(set(ids)) < len(ids):
        duplicate = Counter(ids).most_common(1)[0][0]
        raise InputError(f"node {duplicate} is repeated in {key}; give each node one row")
    return dict(zip(ids, values[:, 1:], strict=True))


def _strip_location_name(row: Row, cell_count: int) -> Row:
    """Remove non-numeric text after the coordinates."""
    has_name = len(row.cells) > cell_count and not is_number(row.cells[cell_count])
    return Row(row.line_number, row.cells[:cell_count]) if has_name else row


def _resolve_depots(
    rows: list[Row], sections: dict[str, NodeSection], node_count: int
) -> list[str]:
    """Return the stated depot ids. A depot given as coordinates is added to `sections`."""
    points = sections.get("NODE_COORD_SECTION", {}).values()
    is_depot_unlisted = [point.shape for point in points] == [(2,)] * (node_count - 1)
    is_single_point = [len(row.cells) for row in rows] == [2]
    if is_depot_unlisted and is_single_point and "TIME_WINDOW_SECTION" not in sections:
        point = parse_matrix(rows, ("x", "y"))[0]
        for key, section in sections.items():
            zeros = np.zeros_like(next(iter(section.values()), [0.0]))
            section["depot"] = point if key == "NODE_COORD_SECTION" else zeros
        return ["depot"]
    return [
        str(parse_integer(cell, row.line_number, "the depot's id"))
        for row in rows
        for cell in row.cells
        if cell != DEPOT_TERMINATOR
    ]


def _find_depot_indices(depot_ids: list[str], ids: list[str]) -> list[int]:
    """Return the ascending indices of the depots in `ids`. The default depot is the first node."""
    index_by_id = {node_id: index for index, node_id in enumerate(ids)}
    for depot_id, count in Counter(depot_ids).items():
        if depot_id not in index_by_id:
            raise InputError(
                f"DEPOT_SECTION names node {depot_id}, which no section has; correct it"
            )
        if count > 1:
            raise InputError(f"node {depot_id} is repeated in DEPOT_SECTION; list each depot once")
    return sorted(index_by_id[depot_id] for depot_id in depot_ids) or [0]


def _join_sections(
    sections: dict[str, NodeSection], node_count: int
) -> tuple[list[str], dict[str, FloatArray]]:
    """Return the ids in the row order of a distance matrix, and each section in that order."""
    if not sections:  # a tour with an explicit matrix
        return [str(node) for node in range(1, node_count + 1)], {}
    ids = list(dict.fromkeys(node_id for section in sections.values() for node_id in section))
    for key, section in sections.items():
        for node_id in ids:
            if node_id not in section:
                raise InputError(f"node {node_id} is missing from {key}; add its row")
    if len(ids) != node_count:
        present_ids = set(ids)
        missing = (node for node in range(1, node_count + 1) if str(node) not in present_ids)
        hint = next((f" (no node {node})" for node in missing), "")
        raise InputError(
            f"DIMENSION is {node_count}, but the sections contain {len(ids)} nodes{hint}; "
            "add the missing rows or correct DIMENSION, which includes the depot"
        )
    ids = [ids[index] for index in compute_node_order(ids)]
    return ids, {
        NODE_SECTIONS[key][0]: np.array([section[node_id] for node_id in ids]).squeeze()
        for key, section in sections.items()
    }


def _parse_distance_fields(
    entries: dict[str, Entry], weight_type: str, columns: dict[str, FloatArray], node_count: int
) -> InstanceFields:
    """Return `distances` and `rounding`. Unscaled EUC_2D has neither."""
    if weight_type == "EXPLICIT":
        weight_format = _get_upper_value(entries, "EDGE_WEIGHT_FORMAT") or "FULL_MATRIX"
        matrix = parse_explicit_matrix(entries["EDGE_WEIGHT_SECTION"], weight_format, node_count)
        return {"distances": matrix, "rounding": "explicit"}
    if weight_type == "EXACT_2D":
        return {"rounding": "exact"}
    entry = entries.get("SCALE", Entry(line_number=0, text="1"))
    scale = validate_number("SCALE", parse_float(entry.value, entry.line_number, "SCALE"))
    if weight_type == "EUC_2D" and scale == 1:
        return {}
    matrix = compute_distance_matrix(weight_type, columns["coords"], scale)
    return {"distances": matrix, "rounding": weight_type}
