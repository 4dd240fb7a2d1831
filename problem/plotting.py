"""Route plots. They avoid pyplot, so they open no window and change no global state."""

import math
from collections.abc import Sequence

import numpy as np
from matplotlib import colormaps
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure
from numpy.typing import NDArray

from gsf_gym.problem.checker import check
from gsf_gym.problem.geometry import FloatArray, project_degrees
from gsf_gym.problem.instance import Instance
from gsf_gym.problem.solution import Solution

MAX_LANDMARKS = 200
MIN_RELATIVE_EIGENVALUE = 1e-9
MAX_TITLE_NAME_LENGTH = 40

Routes = Solution | Sequence[Sequence[int]]


def draw_routes(
    instance: Instance, routes: Routes, vehicle_types: Sequence[int] | None = None
) -> Figure:
    """Plot each route in its own colour. Depot arcs are translucent, to keep the rest visible.

    Unserved optional customers are crosses. `vehicle_types` has the default of `check`.
    """
    solution = check(instance, routes, vehicle_types=vehicle_types).solution
    points = compute_plot_positions(instance)
    figure = Figure(figsize=(6.4, 6.4), dpi=100)
    FigureCanvasAgg(figure)
    axes = figure.add_axes((0.03, 0.03, 0.94, 0.9))
    colormap = colormaps["tab10"]
    colours = colormap(np.arange(solution.vehicles) % colormap.N)
    marker_size = float(np.clip(14 / instance.num_customers**0.3, 1, 5))
    paths = [points[route] for route in solution.routes]
    depots = points[instance.fleet.depots[solution.vehicle_types]]
    for end_index in (0,) if instance.open_routes else (0, -1):
        depot_arcs = [
            np.array([depot, path[end_index]]) for depot, path in zip(depots, paths, strict=True)
        ]
        axes.add_collection(
            LineCollection(depot_arcs, colors=colours, linewidths=marker_size / 4, alpha=0.3)
        )
    axes.add_collection(LineCollection(paths, colors=colours, linewidths=marker_size / 2.5))
    served = points[np.setdiff1d(instance.customers, np.array(solution.unserved, int))]
    axes.plot(*served.T, "o", color="0.2", markersize=marker_size, markeredgewidth=0)
    if solution.unserved:
        axes.plot(*points[solution.unserved].T, "x", color="0.6", markersize=1.3 * marker_size)
    axes.plot(
        *points[: instance.depot_count].T, "s", color="black", markersize=9, markeredgecolor="white"
    )
    axes.set_aspect("equal", adjustable="datalim")
    axes.set_axis_off()
    vehicles = f"{solution.vehicles} vehicle{'' if solution.vehicles == 1 else 's'}"
    title = f"{instance.name[:MAX_TITLE_NAME_LENGTH]}: {vehicles}, distance {solution.distance:.2f}"
    if solution.unserved:
        title += f", {len(solution.unserved)} unserved"
    axes.set_title(title, parse_math=False, usetex=False)
    return figure


def render_routes(
    instance: Instance, routes: Routes, vehicle_types: Sequence[int] | None = None
) -> NDArray[np.uint8]:
    """Return the route plot as an RGB array of shape (height, width, 3)."""
    canvas = FigureCanvasAgg(draw_routes(instance, routes, vehicle_types))
    canvas.draw()  # type: ignore[no-untyped-call]
    return np.array(canvas.buffer_rgba())[..., :3].copy()  # type: ignore[no-untyped-call]


def compute_plot_positions(instance: Instance) -> FloatArray:
    """Return the coordinates or, without any, a 2D embedding of the distance matrix.

    The embedding is landmark multidimensional scaling (MDS): classical MDS on at most
    MAX_LANDMARKS nodes, then a projection of every node by its distances to those.
    """
    if instance.coords is not None:
        is_geographic = instance.metadata is not None and instance.metadata.is_geographic
        return project_degrees(instance.coords) if is_geographic else instance.coords
    matrix = instance.distances
    assert matrix is not None
    landmarks = np.arange(0, len(matrix), math.ceil(len(matrix) / MAX_LANDMARKS))
    squared = _compute_landmark_distances(matrix, landmarks) ** 2
    squared -= squared[landmarks].mean(axis=0)
    gram = -(squared[landmarks] - squared[landmarks].mean(axis=1, keepdims=True)) / 2
    eigenvalues, eigenvectors = (array[..., -2:] for array in np.linalg.eigh(gram))
    # Dividing by a near-zero eigenvalue would amplify rounding errors, so that axis is zeroed.
    threshold = MIN_RELATIVE_EIGENVALUE * max(eigenvalues[-1], 0)
    scales = np.sqrt(np.where(eigenvalues > threshold, eigenvalues, np.inf))
    return np.asarray(-squared @ eigenvectors / (2 * scales))


def _compute_landmark_distances(matrix: FloatArray, landmarks: NDArray[np.intp]) -> FloatArray:
    """Return symmetrized node-to-landmark distances. A forbidden arc counts as a two-arc detour."""
    outbound, inbound = matrix[:, landmarks], matrix[landmarks].T
    distances: FloatArray = (outbound + inbound) / 2
    distances = np.where(np.isinf(distances), np.minimum(outbound, inbound), distances)
    for node in np.flatnonzero(np.isinf(distances).any(axis=1)):
        is_forbidden = np.isinf(distances[node])
        detours = matrix[node, landmarks, None] + outbound[landmarks][:, is_forbidden]
        distances[node, is_forbidden] = detours.min(axis=0)
    return np.where(np.isinf(distances), distances[np.isfinite(distances)].max(), distances)
