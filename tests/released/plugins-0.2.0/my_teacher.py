import numpy as np
from attrs import define

from autotelic import Demonstration, Puppet, Request, Rng, Teacher, draw_seeds, parameter


@define
class MyTeacher(Teacher):
    """Rehearse a few movements, and show the one that lands nearest the requested goal or farthest from rest."""

    body: Puppet
    rehearsals: int = parameter(8, "Movements to choose from.", at_least=1)

    def demonstrate(self, request: Request, rng: Rng) -> Demonstration | None:
        movements = [self.body.trajectory(action) for action in self.body.actions.sample(self.rehearsals, rng)]
        outcomes = self.body.follow(movements, draw_seeds(self.rehearsals, rng))
        landed = np.flatnonzero(~np.isnan(outcomes[:, 0]))
        if not len(landed):
            return None
        if request.goal is None:
            best = landed[np.linalg.norm(outcomes[landed] - self.body.rest, axis=1).argmax()]
        else:
            best = landed[np.nansum((outcomes[landed] - request.goal) ** 2, axis=1).argmin()]
        return Demonstration(movements[best], outcomes[best])
