"""Euclidean and great-circle distances, and the rounding rules."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

FloatArray = NDArray[np.float64]

EARTH_RADIUS_KM = 6371.0088  # the mean radius of the WGS 84 ellipsoid

ROUNDING_RULES: dict[str, Callable[[FloatArray], FloatArray]] = {
    "exact": lambda distance: distance,
    # Round half up, as in TSPLIB; np.round rounds half to even.
    "nearest": lambda distance: np.floor(distance + 0.5),
    "dimacs": lambda distance: np.floor(10 * distance) / 10,
    "thousandths": lambda distance: np.floor(1000 * distance + 0.5) / 1000,
}


def compute_euclidean(tails: FloatArray, heads: FloatArray) -> FloatArray:
    """Return the distances between two broadcastable arrays of (x, y) points."""
    dx, dy = tails[..., 0] - heads[..., 0], tails[..., 1] - heads[..., 1]
    # np.hypot can differ from the kernels' formula in the last bit.
    return np.sqrt(dx * dx + dy * dy)


def compute_great_circle(tails: FloatArray, heads: FloatArray) -> FloatArray:
    """Return haversine distances in km between broadcastable (longitude, latitude) degrees."""
    tails, heads = np.radians(tails), np.radians(heads)
    haversines = np.sin((tails - heads) / 2) ** 2
    total = haversines[..., 1] + np.cos(tails[..., 1]) * np.cos(heads[..., 1]) * haversines[..., 0]
    return np.asarray(2 * EARTH_RADIUS_KM * np.arcsin(np.sqrt(np.minimum(total, 1))))


def project_degrees(points: FloatArray) -> FloatArray:
    """Project (longitude, latitude) equirectangularly around the first point, in degrees of arc."""
    eastings = (points[:, 0] - points[0, 0] + 180) % 360 - 180  # continuous across 180 degrees
    return np.column_stack([eastings * np.cos(np.radians(points[:, 1].mean())), points[:, 1]])
