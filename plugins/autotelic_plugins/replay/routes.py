"""A graph of remembered states, to chain short drives into a long one. It knows senses and never a place."""

import networkx as nx
import numpy as np
from attrs import frozen

from autotelic import Array, Indices, Rng


def nearest_rows(points: Array, landmarks: Array) -> Indices:
    halves = (landmarks**2).sum(axis=1) / 2
    return np.concatenate(
        [(halves - part @ landmarks.T).argmin(axis=1) for part in np.array_split(points, len(points) // 2000 + 1)]
    )


@frozen(eq=False)
class Routes:
    """Landmarks, and how often the rover went straight from the surroundings of one to those of another."""

    landmarks: Array
    passages: Array
    """Rows of (from, to, count)."""

    @classmethod
    def survey(cls, senses: Array, count: int, rng: Rng) -> "Routes":
        """Each new landmark is the remembered state least like all earlier ones, which spreads them evenly."""
        pool = rng.choice(senses, min(len(senses), 10 * count), replace=False).astype(np.float32)
        norms, gaps, chosen = (pool**2).sum(axis=1), np.full(len(pool), np.inf), []
        for _ in range(min(count, len(pool) // 10 + 1)):
            chosen.append(int(gaps.argmax()))
            gaps = np.minimum(gaps, norms + norms[chosen[-1]] - 2 * pool @ pool[chosen[-1]])
        visited = nearest_rows(senses.astype(np.float32), pool[chosen])
        moves = np.column_stack([visited[:-1], visited[1:]])[visited[:-1] != visited[1:]]
        pairs, counts = np.unique(moves, axis=0, return_counts=True)
        return cls(pool[chosen].astype(float), np.column_stack([pairs, counts]).astype(float))

    def waypoints(self, goals: Array, ahead: int) -> Indices:
        """For each goal and landmark, the landmark `ahead` passages along the best route; -1 to head for the goal."""
        backward: nx.DiGraph[int] = nx.DiGraph()
        backward.add_nodes_from(range(len(self.landmarks)))
        # A rare passage may join two places that merely look alike, so it counts as longer.
        backward.add_weighted_edges_from((int(b), int(a), 1 + 4 / count) for a, b, count in self.passages.tolist())
        table = np.empty((len(goals), len(self.landmarks)), dtype=np.int64)
        for row, end in enumerate(nearest_rows(goals, self.landmarks).tolist()):
            following = np.full(len(self.landmarks) + 1, -1)
            for landmark, nearer in nx.dijkstra_predecessor_and_distance(backward, end)[0].items():
                following[landmark] = nearer[0] if nearer and nearer[0] != end else -1
            reached = np.arange(len(self.landmarks))
            for _ in range(ahead):
                reached = following[reached]
            table[row] = reached
        return table
