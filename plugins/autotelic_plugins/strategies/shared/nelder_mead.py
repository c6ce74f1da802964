"""Nelder-Mead, one point at a time.

SciPy's version calls the cost itself, so each search would need its own single casts. This one hands its points out,
so that the searches for several goals can share each batch.
"""

from collections.abc import Generator

from autotelic import Array

Search = Generator[Array, float, None]


def nelder_mead(start: Array, known: Array, costs: list[float]) -> Search:
    """Yield each point to try, and take its cost. The simplex is `start` and the `known` points with their `costs`."""
    simplex = [*zip(costs, known, strict=True), ((yield start), start)]
    while True:
        simplex.sort(key=lambda vertex: vertex[0])
        (best, lowest), (second_worst, _), (worst, highest) = simplex[0], simplex[-2], simplex[-1]
        centre = sum((point for _, point in simplex[1:-1]), lowest) / (len(simplex) - 1)
        away = centre - highest
        reflected = (yield centre + away), centre + away
        if reflected[0] < best:
            expanded = (yield centre + 2 * away), centre + 2 * away
            simplex[-1] = expanded if expanded[0] < reflected[0] else reflected
        elif reflected[0] < second_worst:
            simplex[-1] = reflected
        else:
            point = centre + away / 2 if reflected[0] < worst else centre - away / 2
            if (cost := (yield point)) <= reflected[0] and cost < worst:
                simplex[-1] = cost, point
                continue
            for index in range(1, len(simplex)):
                point = (lowest + simplex[index][1]) / 2
                simplex[index] = (yield point), point
