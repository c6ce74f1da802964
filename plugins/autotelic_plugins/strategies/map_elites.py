"""MAP-Elites (Mouret and Clune, 2015), which makes the map of Intelligent Trial and Error."""

import numpy as np
from attrs import define, field

from autotelic import Array, Memory, Strategy, Trials, World, parameter
from autotelic_plugins.goal_spaces.box import Bounded
from autotelic_plugins.memories.models.elites import Elites, cells_parameter


@define
class MapElites(Strategy):
    """Keep the action with the most even numbers in each cell of a grid over the outcomes, and vary those."""

    goals: Bounded
    memory: Memory
    cells: int = cells_parameter()
    spread: float = parameter(0.05, "The largest variation, as a share of each action's range.", above=0, at_most=10)
    batch: int = parameter(200, "Actions per episode. The first episode is random.", at_least=1, at_most=10_000)
    _elites: Elites | None = field(init=False, default=None)

    def episode(self, world: World) -> None:
        if self._elites is None:
            self._elites = Elites(self.goals.box, self.cells, world.actions)
            if world.inherited:
                self._keep(self._elites, world.inherited, world)
        actions = self._varied(self._elites.actions, world) if len(self._elites) else None
        trials = world.act(world.actions.sample(self.batch, world.rng) if actions is None else actions)
        self._keep(self._elites, trials, world)

    def _varied(self, elites: Array, world: World) -> Array:
        """By noise of many sizes, and along the line to another elite (Vassiliades and Mouret, 2018)."""
        parents, others = elites[world.rng.integers(len(elites), size=(2, self.batch))]
        along = parents + 0.2 * world.rng.standard_normal((self.batch, 1)) * (others - parents)
        return world.actions.perturb(along, self.spread * np.square(world.rng.random((self.batch, 1))), world.rng)

    def _keep(self, elites: Elites, trials: Trials, world: World) -> None:
        elites.add(trials.actions, world.space(self.memory).of(trials))
