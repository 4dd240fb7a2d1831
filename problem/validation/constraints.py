"""Range checks of arrays, and the message that lists unservable customers."""

from collections.abc import Callable

import numpy as np

from gsf_gym.common.arguments import MAX_VALUE
from gsf_gym.common.errors import InputError
from gsf_gym.problem.geometry import FloatArray

NodeDescriber = Callable[[int], str]  # node index -> its name in error messages

MAX_DESCRIBED_CUSTOMERS = 20
MAX_LISTED_CUSTOMERS = 500


def format_number(value: float) -> str:
    """Format with enough digits to distinguish a limit from a value just above its tolerance."""
    return f"{value:.14g}"


def validate_range(
    name: str,
    values: FloatArray,
    describe_node: NodeDescriber,
    *,
    minimum: float = 0.0,
    maximum: float = MAX_VALUE,
) -> None:
    """Reject the first entry of a vector or matrix that is not in [minimum, maximum]."""
    if not minimum <= values.min() <= values.max() <= maximum:
        is_valid = (values >= minimum) & (values <= maximum)
        index = np.unravel_index(np.argmin(is_valid), values.shape)
        nodes = " to ".join(describe_node(int(node)) for node in index)
        raise InputError(
            f"the {name} {'of' if values.ndim == 1 else 'from'} {nodes} is "
            f"{format_number(values[index])}; it must be a number from {minimum:g} to {maximum:g}"
        )


def validate_ranges(
    vectors: dict[str, FloatArray], describe_node: NodeDescriber, *, minimum: float = 0.0
) -> None:
    """Apply `validate_range` to each named vector. Valid input takes one pass over all of them."""
    values = np.concatenate(list(vectors.values()))
    if not minimum <= values.min() <= values.max() <= MAX_VALUE:
        for name, vector in vectors.items():
            validate_range(name, vector, describe_node, minimum=minimum)


def reject_unservable(
    nodes: list[int],
    describe_causes: Callable[[int], list[str]],
    ids: tuple[str, ...],
    customer_count: int,
) -> None:
    """Raise one error for all `nodes`: the causes for the first ones, and the ids of the rest."""
    if not nodes:
        return
    lines = [cause for node in nodes[:MAX_DESCRIBED_CUSTOMERS] for cause in describe_causes(node)]
    if listed := nodes[MAX_DESCRIBED_CUSTOMERS:MAX_LISTED_CUSTOMERS]:
        omitted_count = len(nodes) - MAX_LISTED_CUSTOMERS
        suffix = f" and {omitted_count:,} more" if omitted_count > 0 else ""
        lines.append(f"also the ids {', '.join(ids[node] for node in listed)}{suffix}")
    if len(nodes) > 1:
        lines.insert(0, f"{len(nodes):,} of {customer_count:,} customers cannot be served:")
    raise InputError("\n  ".join(lines))
