"""Streets, and the buildings between them."""

import math
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
import shapely

from udn_sim.errors import InputError
from udn_sim.schema.area import Manhattan
from udn_sim.schema.limits import MIN_SPAN_M
from udn_sim.world.area import Area

if TYPE_CHECKING:
    import networkx as nx

_SHORTEST_NETWORK_M = 200.0
MAX_BLOCKS = 250_000


class Streets:
    """Straight, two-way streets. Nodes are numbered from 0 and carry `x_m` and `y_m`."""

    def __init__(self, nodes_m: np.ndarray, edges: np.ndarray) -> None:
        edges = np.unique(np.sort(edges, axis=1), axis=0)
        lengths_m = np.linalg.norm(nodes_m[edges[:, 1]] - nodes_m[edges[:, 0]], axis=1)
        self.nodes_m = nodes_m
        self.edges, self.lengths_m = edges[lengths_m > 0], lengths_m[lengths_m > 0]
        self._reach_m = np.cumsum(self.lengths_m)
        self.length_m = float(self._reach_m[-1])

    def next_to(self, node: int) -> list[int]:
        """In rising order. Asking `graph` would add the import of networkx, a twentieth, to a short run."""
        nodes, others = self._both_ways
        return others[nodes.searchsorted(node) : nodes.searchsorted(node, side="right")].tolist()

    @cached_property
    def _both_ways(self) -> np.ndarray:
        return np.unique(np.vstack([self.edges, self.edges[:, ::-1]]), axis=0).T.copy()

    @cached_property
    def graph(self) -> "nx.Graph":
        import networkx as nx

        graph = nx.Graph()
        graph.add_nodes_from((node, {"x_m": x, "y_m": y}) for node, (x, y) in enumerate(self.nodes_m.tolist()))
        weighted = zip(*self.edges.T.tolist(), self.lengths_m.tolist(), strict=True)
        graph.add_weighted_edges_from(weighted, weight="length_m")
        return graph

    def random_places(self, rng: np.random.Generator, count: int) -> tuple[np.ndarray, np.ndarray]:
        """Points [count, xy] that are uniform over the streets' length, and the edges [count, 2] that they lie on."""
        draws = rng.random((count, 2))
        edges = self.edges[self._reach_m.searchsorted(draws[:, 0] * self.length_m)]
        start_m, end_m = self.nodes_m[edges[:, 0]], self.nodes_m[edges[:, 1]]
        return start_m + draws[:, 1:] * (end_m - start_m), edges

    def lines(self) -> np.ndarray:
        return shapely.linestrings(self.nodes_m[self.edges])


@dataclass(frozen=True)
class City:
    streets: Streets | None = None
    footprints: np.ndarray = field(default_factory=lambda: np.empty(0, dtype=object))
    heights_m: np.ndarray = field(default_factory=lambda: np.empty(0))


def streets_within(area: Area, nodes_m: np.ndarray, edges: np.ndarray) -> Streets | None:
    """The streets as far as they lie in the area, without the scraps on which a UE would only pace to and fro."""
    from scipy.sparse import coo_array, csgraph

    pieces = shapely.linestrings(nodes_m[edges])
    is_whole = shapely.covers(area.shape, pieces)
    cut = shapely.get_parts(shapely.intersection(pieces[~is_whole], area.shape))
    cut = cut[shapely.length(cut) > 0]
    cut_m = np.stack([shapely.get_coordinates(shapely.get_point(cut, end)) for end in (0, -1)], axis=1)
    ends_m = np.vstack([nodes_m[edges[is_whole]], cut_m])
    if not len(ends_m):
        return None
    nodes, ends = np.unique(ends_m.reshape(-1, 2).round(3) @ [1, 1j], return_inverse=True)
    nodes_m, edges = np.column_stack([nodes.real, nodes.imag]), ends.reshape(-1, 2)
    _, parts = csgraph.connected_components(
        coo_array((np.ones(len(edges)), edges.T), (len(nodes),) * 2), directed=False
    )
    part_m = np.bincount(parts[edges[:, 0]], np.abs(nodes[edges[:, 1]] - nodes[edges[:, 0]]))
    kept = part_m[parts[edges[:, 0]]] >= min(_SHORTEST_NETWORK_M, part_m.max())
    return Streets(nodes_m, edges[kept]) if part_m.max() >= MIN_SPAN_M else None


def manhattan(grid: Manhattan, size_m: np.ndarray) -> City:
    """As many streets as fit, centred on the rectangle."""
    counts = [math.floor((side_m - grid.street_m) / grid.block_m + 1e-9) + 1 for side_m in size_m]
    if min(counts) < 1 or max(counts) < 2:
        raise InputError(f"area.map: the area is too small for one block of {grid.block_m:g} m and its streets")
    if counts[0] * counts[1] > MAX_BLOCKS:
        raise InputError(f"area.map: more than the limit of {MAX_BLOCKS:,} blocks")
    # One more line on each side bounds the blocks at the area's edge.
    xs_m, ys_m = (
        side_m / 2 + (np.arange(-1, count + 1) - (count - 1) / 2) * grid.block_m
        for side_m, count in zip(size_m, counts, strict=True)
    )
    nodes = np.arange(counts[0] * counts[1]).reshape(counts)
    edges = np.vstack([np.column_stack([way[:-1].ravel(), way[1:].ravel()]) for way in (nodes, nodes.T)])
    nodes_m = np.array([(x_m, y_m) for x_m in xs_m[1:-1] for y_m in ys_m[1:-1]])
    west_m, south_m = (corner.ravel() + grid.street_m / 2 for corner in np.meshgrid(xs_m[:-1], ys_m[:-1]))
    side_m = grid.block_m - grid.street_m
    blocks = shapely.clip_by_rect(shapely.box(west_m, south_m, west_m + side_m, south_m + side_m), 0, 0, *size_m)
    blocks = blocks[shapely.area(blocks) > 1e-6]
    return City(Streets(nodes_m, edges), blocks, np.full(len(blocks), grid.building_height_m))
