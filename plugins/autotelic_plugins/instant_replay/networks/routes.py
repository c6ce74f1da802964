"""A graph of remembered states, to chain short drives into a long one. It knows senses and never a place."""

import networkx as nx
import numpy as np
from attrs import frozen

from autotelic import Array, Indices, Rng
from autotelic_plugins.instant_replay.networks.network import Floats, standards


def _nearest_rows(points: Floats, landmarks: Floats) -> Indices:
    halves = (landmarks**2).sum(axis=1) / 2
    parts = np.array_split(points, len(points) // 500 + 1)
    return np.concatenate([(halves - part @ landmarks.T).argmin(axis=1) for part in parts])


@frozen(eq=False)
class Routes:
    """Landmarks, and how often the rover went from the surroundings of one to those of another within a short drive."""

    landmarks: Array
    scale: Array
    """Senses are compared in units of their deviation."""
    passages: Array
    """Rows of (from, to, count)."""

    @classmethod
    def survey(cls, senses: Floats, count: int, steps: int, rng: Rng) -> "Routes":
        """Each new landmark is the remembered state least like all earlier ones, which spreads them evenly.

        A passage spans several `steps`. With one, routes would slip sideways through the slack around each landmark.
        """
        scale = standards(senses)[1]
        pool = rng.choice(senses, min(len(senses), 10 * count), replace=False) / scale
        norms, gaps, chosen = (pool**2).sum(axis=1), np.full(len(pool), np.inf, pool.dtype), []
        for _ in range(min(count, len(pool) // 10 + 1)):
            chosen.append(int(gaps.argmax()))
            gaps = np.minimum(gaps, norms + norms[chosen[-1]] - 2 * (pool @ pool[chosen[-1]]))
        visited = _nearest_rows(senses / scale, pool[chosen])
        moves = np.column_stack([visited[:-steps], visited[steps:]])
        pairs, counts = np.unique(moves[moves[:, 0] != moves[:, 1]], axis=0, return_counts=True)
        return cls(
            (pool[chosen] * scale).astype(float), scale.astype(float), np.column_stack([pairs, counts]).astype(float)
        )

    def locate(self, senses: Array) -> Indices:
        return _nearest_rows(senses / self.scale, self.landmarks / self.scale)

    def waypoints(self, goals: Array) -> Indices:
        """For each goal and landmark, the next landmark on the best route; -1 to head for the goal itself."""
        backward: nx.DiGraph[int] = nx.DiGraph()
        backward.add_nodes_from(range(len(self.landmarks)))
        # A rare passage may join two places that merely look alike, so it counts as longer.
        backward.add_weighted_edges_from((int(b), int(a), 1 + 1 / count) for a, b, count in self.passages.tolist())
        table = np.full((len(goals), len(self.landmarks)), -1)
        for row, end in enumerate(self.locate(goals).tolist()):
            for landmark, nearer in nx.dijkstra_predecessor_and_distance(backward, end)[0].items():
                if nearer and nearer[0] != end:
                    table[row, landmark] = nearer[0]
        return table
