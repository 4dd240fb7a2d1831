"""Identifies the depots' rows in a customer table."""

import re
from collections.abc import Sequence

import numpy as np

from gsf_gym.common.errors import InputError
from gsf_gym.problem.formats.rows import compute_node_order, quote_text
from gsf_gym.problem.formats.spreadsheet.row_errors import format_names
from gsf_gym.problem.geometry import FloatArray

# The whole name must match: "Office Depot" is a shop.
_DEPOT_NAME = re.compile(r"((main|central)[ _])?(dep[oô]t|dépôt|warehouse)[ _#-]*\d*", re.I)
_DEPOT_ROLES = {"depot", "warehouse", "d", "yes", "y", "true", "x", "1"}
_CUSTOMER_ROLES = {"customer", "client", "delivery", "stop", "c", "no", "n", "false", "0", ""}


def find_depot_indices(
    ids: list[str], demand: FloatArray, names: list[str], roles: list[str], depots: Sequence[str]
) -> list[int]:
    """Return the rows that `depots` or roles identify, or else unambiguous rows without demand.

    `ids`, `names` and `roles` are empty if the table has no such column.
    """
    labels = ids or [str(number) for number in range(1, len(demand) + 1)]
    if unknown_roles := sorted(
        {r for r in roles if r.lower() not in _DEPOT_ROLES | _CUSTOMER_ROLES}
    ):
        raise InputError(
            f"the type {format_names(unknown_roles)} is not supported; write 'depot' or "
            "'customer', or skip that column with --column ignore=HEADING"
        )
    declared = [index for index, role in enumerate(roles) if role.lower() in _DEPOT_ROLES]
    if not depots:
        return declared or _infer_depot_indices(ids, labels, demand, names)
    requested = [
        label.strip()
        for depot in depots
        for label in ([depot] if depot in labels or depot in names else depot.split(","))
    ]
    indices = sorted({_find_requested_row(label, labels, names) for label in requested})
    if declared not in ([], indices):
        raise InputError(
            f"--depot is {format_names(requested)}, but the table marks "
            f"{format_names([labels[index] for index in declared])} as the depot; "
            "remove one of the two"
        )
    return indices


def _find_requested_row(depot: str, labels: list[str], names: list[str]) -> int:
    for column in (labels, names):
        if column.count(depot) == 1:
            return column.index(depot)
    raise InputError(
        f"--depot is {quote_text(depot)}, but {labels.count(depot)} rows have that id; "
        f"the ids are {format_names(labels)}"
    )


def _infer_depot_indices(
    ids: list[str], labels: list[str], demand: FloatArray, names: list[str]
) -> list[int]:
    candidates: list[int] = np.flatnonzero(demand == 0).tolist()
    for column in filter(None, (ids, names)):
        named = [index for index in candidates if _DEPOT_NAME.fullmatch(column[index])]
        # "Depot 1" and "Depot 2" are a series, but "Warehouse 3" beside them may be a customer.
        if len({column[index].lower().rstrip(" _#-0123456789") for index in named}) > 1:
            raise InputError(
                f"the rows {format_names([labels[index] for index in named])} may each be a "
                "depot; name every depot with --depot"
            )
        if named:
            return named
    if "0" in ids and ids.index("0") in candidates:
        return [ids.index("0")]
    # Elsewhere in the table, a row without demand may be a customer with no order.
    if candidates == compute_node_order(labels)[:1]:
        return candidates
    listed_rows = format_names([labels[index] for index in candidates])
    cause = f"the rows without demand are {listed_rows}" if candidates else "every row has a demand"
    raise InputError(
        f"cannot determine which row is the depot: {cause}; name its "
        f"{'id' if ids else 'row number'} with --depot, or add a row with the id 'depot'"
    )
