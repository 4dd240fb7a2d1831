"""The customer table format: a header and one row per node, as text or in a workbook."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from gsf_gym.common.errors import InputError
from gsf_gym.problem.formats.rows import (
    InstanceFields,
    Row,
    arrange_nodes,
    collect_rows,
    quote_text,
    validate_last_cell,
)
from gsf_gym.problem.formats.spreadsheet.delimited import split_csv_rows, validate_quotes
from gsf_gym.problem.formats.spreadsheet.row_errors import format_names
from gsf_gym.problem.formats.spreadsheet.units import Unit
from gsf_gym.problem.formats.spreadsheet.workbook import MATRIX_SHEET_NAMES, read_sheets
from gsf_gym.problem.formats.table.columns import validate_assignments
from gsf_gym.problem.formats.table.customer_table import CustomerTable
from gsf_gym.problem.formats.table.depot import find_depot_indices
from gsf_gym.problem.formats.table.fleet_fields import create_fleet_fields
from gsf_gym.problem.formats.table.fleet_settings import (
    get_row_label,
    parse_fleet_settings,
    parse_setting_rows,
)
from gsf_gym.problem.formats.table.fleet_table import (
    FLEET_SHEET_NAME,
    FleetTable,
    find_fleet_header_index,
    read_fleet_table,
)
from gsf_gym.problem.formats.table.layout import TableLayout, find_header_index, split_table
from gsf_gym.problem.formats.table.loads import LoadLabel, parse_load_columns
from gsf_gym.problem.formats.table.locations import parse_locations
from gsf_gym.problem.formats.table.matrix import Matrix, parse_matrix_sheet, read_matrix
from gsf_gym.problem.formats.table.options import TableOptions
from gsf_gym.problem.formats.table.time_windows import parse_durations, parse_time_windows
from gsf_gym.problem.formats.table.travel import compute_travel_fields
from gsf_gym.problem.formats.table.vehicle_types import (
    StatedFleet,
    parse_fleet_speed,
    parse_fleet_times,
)
from gsf_gym.problem.geometry import FloatArray
from gsf_gym.problem.limits import validate_customer_count
from gsf_gym.problem.metadata import Metadata
from gsf_gym.problem.validation.values import validate_ids

MatrixLoader = Callable[[Sequence[str]], Matrix]  # node ids -> the matrix in their order
FleetLoader = Callable[[Sequence[LoadLabel]], FleetTable]  # from the labels of the demands


def parse_text_table(text: str, delimiter: str, options: TableOptions) -> InstanceFields:
    if options.sheet is not None:
        raise InputError("--sheet applies only to .xlsx workbooks; remove it")
    validate_quotes(text, delimiter)
    layout = split_table(collect_rows(split_csv_rows(text, delimiter)), options)
    table = _create_table(layout, delimiter, options)
    if len(layout.header.cells) - 1 in map(table.column_indices.get, table.get_numeric_fields()):
        validate_last_cell(text, layout.node_rows)
    return _parse_table(table, layout.metadata_rows, {}, None, options)


def read_workbook_table(path: Path, options: TableOptions) -> InstanceFields:
    """Without `options.sheet`, the other sheets are read too: as matrices, fleet or settings."""
    sheets = read_sheets(path, options.sheet)
    loaders: dict[str, MatrixLoader] = {}
    for kind, pattern in MATRIX_SHEET_NAMES.items():
        names = list(filter(pattern.match, sheets))
        if len(names) == 1 and len(sheets) > 1:
            loaders[kind] = partial(parse_matrix_sheet, names[0], sheets.pop(names[0]), kind)
    if loaders:
        options = replace(options, has_matrix_sheet=True)
    load_fleet = _pop_fleet_sheet(sheets, options)
    names = [name for name, rows in sheets.items() if find_header_index(rows, options) is not None]
    if len(names) != 1:
        raise InputError(
            f"the sheets {format_names(names)} each have a customer table; choose with --sheet"
            if names
            else "no sheet has a header that names x and y, or latitude and longitude; assign "
            "the headings with --column, or give a matrix with --distances"
        )
    layout = split_table(collect_rows(sheets.pop(names[0])), options)
    for name, rows in sheets.items():
        if not name.lower().startswith("note"):
            _validate_settings_sheet(name, rows, options)
            layout.metadata_rows.extend(rows)
    table = _create_table(layout, None, options)
    return _parse_table(table, layout.metadata_rows, loaders, load_fleet, options)


def _pop_fleet_sheet(sheets: dict[str, list[Row]], options: TableOptions) -> FleetLoader | None:
    """Remove the sheet with the fleet table from `sheets`, and return its loader."""
    for name in filter(FLEET_SHEET_NAME.fullmatch, sheets):
        other_sheets = (rows for key, rows in sheets.items() if key != name)
        has_customers = any(find_header_index(rows, options) is not None for rows in other_sheets)
        if has_customers and find_fleet_header_index(sheets[name], options.assignments) is not None:
            source, rows = f"the sheet {quote_text(name)}", collect_rows(sheets.pop(name))
            return partial(FleetTable, source, rows, None, options.assignments)
    return None


def _validate_settings_sheet(name: str, rows: list[Row], options: TableOptions) -> None:
    try:
        parse_setting_rows(collect_rows(rows), options.assignments)
    except InputError as error:
        raise InputError(
            f"the sheet {quote_text(name)} cannot be read as settings; choose the customers' "
            f"sheet alone with --sheet, or correct it:\n  {error}"
        ) from None


def _create_table(
    layout: TableLayout, delimiter: str | None, options: TableOptions
) -> CustomerTable:
    header, rows, _ = layout
    if len(rows) < 2:
        validate_customer_count(0)
    table = CustomerTable(header, rows, delimiter, options.assignments)
    if table.ends_with_totals():
        table = CustomerTable(header, rows[:-1], delimiter, options.assignments)
    validate_customer_count(len(table.rows) - 1, has_matrix=options.has_matrix)
    return table


def _parse_table(
    table: CustomerTable,
    metadata_rows: list[Row],
    sheet_loaders: dict[str, MatrixLoader],
    load_fleet_sheet: FleetLoader | None,
    options: TableOptions,
) -> InstanceFields:
    loads = parse_load_columns(table, "demand", default=0.0)
    demands = [load.label for load in loads]
    demand = np.column_stack([load.values for load in loads] or [np.zeros(len(table.rows))])
    fleet_table = _load_fleet_table(load_fleet_sheet, demands, options)
    tables = [table, fleet_table] if fleet_table else [table]
    validate_assignments(
        options.assignments,
        [*table.header.cells, *map(get_row_label, metadata_rows)],
        fleet_table.header.cells if fleet_table else [],
    )
    if len(currencies := sorted({name for item in tables for name in item.find_currencies()})) > 1:
        raise InputError(f"costs and prizes are in {format_names(currencies)}; use one currency")
    settings = parse_fleet_settings(table, metadata_rows, options)
    locations = parse_locations(table, options)
    service_time, service_unit = parse_durations(table, "service", default=0.0)
    depots = _find_depots(table, demand, options)
    windows, *fleet_hours = parse_time_windows(tables, depots)
    columns = {"time_windows": windows.values, "service_time": service_time}
    columns["demand"] = demand if len(loads) > 1 else demand[:, 0]
    if np.isfinite(prizes := table.parse_prizes(depots)).any():
        columns["prize"] = prizes
    for field in (*table.get_repeated_fields("demand"), table.id_field):
        table.require_cells(field, depots if len(depots) == 1 or field != table.id_field else [])
    table.raise_errors()

    fields = arrange_nodes(
        _get_ids(table, depots), *depots, order=np.arange(len(demand), dtype=np.float64), **columns
    )
    order = fields.pop("order").astype(np.intp)
    if locations.coords is not None:
        locations = locations._replace(coords=locations.coords[order])
    fields["depot_count"] = len(depots)
    fields["metadata"] = Metadata(
        is_geographic=locations.is_geographic,
        has_clock_times=windows.has_clock_times,
        start_date=windows.start_date,
        columns=tuple(
            (heading, tuple(cells[index] for index in order))
            for heading, cells in table.get_descriptive_columns().items()
        ),
    )
    time_units: dict[str, Unit | None] = {"time window": windows.unit} if windows.is_bounded else {}
    if service_time.any():
        time_units["service time"] = service_unit
    if settings.route_limit:
        time_units["route limit"] = settings.route_limit.unit
    speed, fleet = settings.speed, None
    if fleet_table:
        speed = parse_fleet_speed(fleet_table, speed)
        names = table.get_cells("name")
        depot_labels = [
            (depot_id, *names[index : index + 1])
            for depot_id, index in zip(fields["ids"], depots, strict=False)
        ]
        fleet = StatedFleet(fleet_table, parse_fleet_times(fleet_table, *fleet_hours), depot_labels)
        time_units |= fleet.times.get_stated_units()
    matrices = _load_matrices(fields["ids"], sheet_loaders, options)
    travel_fields, converter = compute_travel_fields(
        fields, time_units, locations, matrices, speed, options
    )
    fields |= travel_fields
    return fields | create_fleet_fields(fields, settings, fleet, demands, converter, options)


def _load_fleet_table(
    load_sheet: FleetLoader | None, demands: Sequence[LoadLabel], options: TableOptions
) -> FleetTable | None:
    """A file that the option names overrides the workbook's sheet."""
    if options.fleet:
        return read_fleet_table(options.fleet, options.encoding, options.assignments, demands)
    return load_sheet(demands) if load_sheet else None


def _find_depots(table: CustomerTable, demand: FloatArray, options: TableOptions) -> list[int]:
    ids, names, roles = map(table.get_cells, (table.id_field, "name", "role"))
    try:
        return find_depot_indices(ids, np.abs(demand).sum(axis=1), names, roles, options.depots)
    except InputError:
        table.raise_errors()  # an invalid demand may be the cause
        raise


def _get_ids(table: CustomerTable, depots: list[int]) -> list[str]:
    """Without an id column, the ids are the node indices: depots first, each in row order."""
    if cells := table.get_cells(table.id_field):
        return [str(cell) or "depot" for cell in cells]
    is_customer = ~np.isin(range(len(table.rows)), depots)
    return list(map(str, np.argsort(np.argsort(is_customer, kind="stable"))))


def _load_matrices(
    ids: list[str], sheet_loaders: dict[str, MatrixLoader], options: TableOptions
) -> dict[str, Matrix]:
    """A file that an option names overrides the workbook's sheet."""
    matrices = {}
    for kind, path in {"distances": options.distances, "durations": options.durations}.items():
        if path is not None or kind in sheet_loaders:
            validate_ids(ids, len(ids))
            matrices[kind] = (
                read_matrix(path, kind, ids, options.encoding) if path else sheet_loaders[kind](ids)
            )
    return matrices
