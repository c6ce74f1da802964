"""One request of a learner, with all that the person needs to answer it."""

from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
from attrs import evolve, frozen

from autotelic import Array, InputError, Registry, Run, Skill
from autotelic.engine import plan_of
from autotelic.scenarios import Plugin, wire
from autotelic_plugins.points import views_of
from autotelic_plugins.tui.drawing.canvas import Scene, around, flat
from autotelic_plugins.tui.drawing.scenes import View, scene_of, views_in
from autotelic_plugins.tui.follower import Follower
from autotelic_plugins.tui.teaching.rehearsal import Rehearsal

_WATCHED = 20_000
"""Of the learner's latest trials."""


@frozen(eq=False)
class Lesson:
    body: Any
    goal: Array | None
    """A whole outcome, with NaN where it is free."""
    maps: list[tuple[View, Scene]]
    """One for each pair of the space's axes."""
    rehearsal: Rehearsal
    first: Array
    """The learner's best action for the goal."""
    given: int

    @classmethod
    def of(cls, folder: Path, goal: Array | None, plugins: list[Plugin]) -> "Lesson":
        run, picture = Run(folder), Follower(folder).look()
        facts = picture.facts
        body = wire(plan_of(run, Registry(plugins), ["body"]).at(facts["actions"])).components["body"]
        spaces = [(view.plane, view.space) for view in views_in(picture) if view.space]
        asked = [pair for pair in spaces if goal is not None and np.isfinite(goal[pair[1].columns]).all()]
        plane, space = (asked or spaces)[0]
        rehearsal = Rehearsal(body, space, np.random.default_rng())
        reached = rehearsal.warm_up(trials := run.history(max(facts["trials"] - _WATCHED, 0)).trials)
        landed = trials.actions[~trials.missed]
        first, framed = landed[-1] if len(landed) else body.actions.centre, [reached, space.rest[None]]
        if goal is not None and asked:
            framed.append(goal[None, space.columns])
            with suppress(InputError):  # It may have no memory of this space, or need a context.
                first = Skill(run, plugins, space=space.name).suggest(goal[space.columns])[0]
        maps = [
            (view, evolve(scene_of(picture, view)[0], bounds=around(*(flat(points, view.axes) for points in framed))))
            for view in (View(plane, axes, space) for axes in views_of(space, reached))
        ]
        return cls(body, goal, maps, rehearsal, first, facts["demonstrations"])
