"""What a run has learned: a description of the body, an outcome space and a memory. It needs no body or test."""

import logging
import shutil
import tempfile
import tomllib
import weakref
from collections.abc import Iterable, Iterator
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import tomli_w
from attrs import evolve
from numpy.typing import ArrayLike

from autotelic.api.abilities import Divided, Driving, Filmed, Guarded, Listening, Predicting, Restored, Stepped
from autotelic.api.arrays import LARGEST, Array, Rng
from autotelic.api.errors import InputError, hint
from autotelic.api.films import Film
from autotelic.api.interfaces import Anatomy, Body, Memory, kind_of, space_of
from autotelic.api.randomness import draw_seeds, random_stream
from autotelic.api.records import Attempts, Prediction, Trajectory, Trials
from autotelic.api.spaces import LearnedSpace, Space
from autotelic.api.states import Starts, Stateful
from autotelic.engine.feeding import feed
from autotelic.engine.gate import RATE, Gate, refuse_if_far
from autotelic.engine.outcomes import readable, roll_out
from autotelic.engine.running import described, plan_of
from autotelic.engine.same_body import BodyCheck
from autotelic.engine.threads import one_blas_thread
from autotelic.scenarios.description import Description
from autotelic.scenarios.plan import Plan
from autotelic.scenarios.registry import Plugin, Registry
from autotelic.scenarios.resolving import resolved, stored_plan
from autotelic.scenarios.wiring import Wiring, wire
from autotelic.storage.files import user_path
from autotelic.storage.history import in_first_batches
from autotelic.storage.reader import Run
from autotelic.storage.skills import Knowledge, read_skill, write_skill

FORWARD_MODEL = "regression"
"""The plugin that predicts for a memory that cannot."""


class Skill:
    """Answers goals as a run's learner would, and predicts what actions do. The run is not changed.

    Args:
        run: A stored run, or its folder.
        plugins: Those that are not installed: the memory's and, for `reach`, the body's.
        space: The name of the outcome space whose memory answers. By default, the one that was tested first.

    >>> import autotelic
    >>> skill = Skill(autotelic.run("arm-best", budget=300))
    >>> action = skill.suggest([0.5, 0.5])
    >>> skill.predict(action).outcomes.round(2)
    array([[0.5, 0.5]])
    >>> skill.save("arm.npz")
    >>> bool((Skill.load("arm.npz").suggest([0.5, 0.5]) == action).all())
    True
    """

    body: Description
    """What is known of the body."""
    space: Space
    """Where goals lie."""
    memory: Memory
    """The inverse model."""

    def __init__(self, run: Run | str | Path, plugins: Iterable[Plugin] = (), *, space: str | None = None) -> None:
        stored, registry = run if isinstance(run, Run) else Run(run), Registry(plugins)
        facts = described(stored, registry)
        if not (spaces := facts["memories"]):
            raise InputError(f"{stored.folder} has no memory, so it has learned no skill.")
        tables = facts.get("parts", {}) | {own: table for table, own in reversed(spaces.items())}
        if space is not None and space not in tables:
            raise InputError(f'{stored.folder} has no memory of the space "{space}". {hint(space, tables)}')
        table, history = next(iter(spaces)) if space is None else tables[space], stored.history()
        knowledge = Knowledge(
            {**facts, "space": space, "real": stored.is_real},
            table,
            history.trials,
            stored.batches(history),
            stored.arrays(),
        )
        self._build(knowledge, stored.folder, registry, stored)

    @classmethod
    def load(cls, path: str | Path, plugins: Iterable[Plugin] = ()) -> "Skill":
        """The skill that `save` wrote. It needs neither the run nor the model's files, only the memory's plugin."""
        skill, inputs = cls.__new__(cls), Path(tempfile.mkdtemp())
        weakref.finalize(skill, shutil.rmtree, inputs, ignore_errors=True)
        skill._build(read_skill(user_path(path), inputs), inputs, Registry(plugins), None)
        return skill

    @property
    def dimensions(self) -> int:
        """How many numbers a goal has."""
        return self.space.dimensions

    def save(self, path: str | Path) -> None:
        """Write one NPZ file, over nothing but an earlier saved skill. It holds the model, for `trajectory`."""
        if "body" in self._wiring.plan.parts:
            raise InputError("This memory uses an ability of the body, so it cannot be saved without the body.")
        known, (document, inputs) = self._knowledge, resolved(self._wiring)
        parts = [*self._wiring.plan.parts.values()]
        if self._model:
            model, files = resolved(self._model)
            document, inputs, parts = model | document, files | inputs, [*parts, *self._model.plan.parts.values()]
        facts = self.body.as_facts() | {"name": known.facts["name"], "scenario": tomli_w.dumps(document)}
        plugins = {part.use: self._registry.components.package(part.use) for part in parts}
        facts |= {
            "guarded": bool(self._model),
            "real": known.facts.get("real"),
            "space": known.facts.get("space"),
            "plugins": plugins,
            "versions": self._registry.versions({*plugins.values()}),
        }
        trials = evolve(
            known.trials, states=None, stream=known.trials.stream if self._wiring.having(Listening) else None
        )
        arrays = {table: known.arrays.get(table, {}) for table in self._wiring.having(Restored)}
        write_skill(user_path(path), Knowledge(facts, known.table, trials, known.batches, arrays), inputs)

    def suggest(self, goals: ArrayLike, contexts: ArrayLike | None = None) -> Array:
        """The action (n, action dimensions) for each of `goals` (n, dimensions), without trying it.

        Args:
            contexts: For a body that has them: one row, or one for each goal.
        """
        rows = self._goals(goals)
        seen = self._contexts(contexts, len(rows))
        with one_blas_thread():
            return self.memory.suggest(rows) if seen is None else self.memory.suggest_in(rows, seen)

    def goals_of(self, pictures: ArrayLike) -> Array:
        """The goals (n, dimensions) that `pictures` (n, ...) show, for a skill that has learned its space from such."""
        known, given = self._knowledge.trials.observations, np.asarray(pictures)
        if not isinstance(self.space, LearnedSpace) or known is None:
            raise InputError("This skill has not learned from pictures. Give its goals as numbers.")
        if given.shape[-(known.ndim - 1) :] != known.shape[1:]:
            raise InputError(f"This skill's pictures have the shape {known.shape[1:]}, not {given.shape}.")
        if given.dtype.kind == "f" != known.dtype.kind and given.max() <= 1 < known.max():
            raise InputError(
                f"This skill's pictures have values up to {known.max()}, not up to 1. Scale the given ones."
            )
        with one_blas_thread():
            return self.space.encode(given.reshape(-1, *known.shape[1:]))

    def trajectory(
        self, goal: ArrayLike, rate: float = RATE, context: ArrayLike | None = None, tolerance: float | None = None
    ) -> Trajectory:
        """The commands that reach one goal, for each named joint in its own unit, with `rate` samples per second.

        Raises an InputError if the movement collides or passes a limit in the model, or is expected to miss.

        Args:
            tolerance: How far from the goal it may end. By default, a twentieth of the extent that was reached.
        """
        return self.checked_movement(goal, rate, context, tolerance)[0]

    def checked_movement(
        self, goal: ArrayLike, rate: float = RATE, context: ArrayLike | None = None, tolerance: float | None = None
    ) -> tuple[Trajectory, Attempts]:
        """What `trajectory` gives, and the attempt that playing it is expected to make."""
        goals = self._goals(goal)
        if len(goals) > 1:
            raise InputError(f"A trajectory leads to one goal, not to {len(goals)}.")
        if tolerance is not None and not tolerance > 0:
            raise InputError(f"tolerance must be above 0, not {tolerance:g}.")
        actions = self.suggest(goals, context)
        contexts = self._contexts(context, 1)
        model = self._model.components["body"] if self._model else None
        gate = Gate(self.body.primitive or model or self._tester, model)
        commands, rehearsed = gate.release(actions[0], np.empty(0) if contexts is None else contexts[0], rate)
        if rehearsed and not self._knowledge.facts.get("real"):
            outcomes = self.space.of(Trials(actions, np.array(rehearsed)))
        else:
            outcomes = self._expected(goals, actions, contexts)
        errors = self.space.distance(goals, outcomes)
        refuse_if_far(errors.max(), tolerance, self.space, self._knowledge.trials)
        return commands, Attempts(goals, actions, outcomes[-1:], errors[-1:], contexts)

    def predict(self, actions: ArrayLike, contexts: ArrayLike | None = None) -> Prediction:
        """What each of `actions` (n, action dimensions) is expected to bring about, and its chance of a miss."""
        rows = _rows(actions, self.body.actions.dimensions, "action")
        seen = self._contexts(contexts, len(rows))
        with one_blas_thread():
            found = (self.memory if isinstance(self.memory, Predicting) else self._forward_model).predict(rows, seen)
            if found.miss_chances is None and not (self.body.stepped or isinstance(self.space, LearnedSpace)):
                return evolve(found, miss_chances=self._forward_model.predict(rows, seen).miss_chances)
        return found

    def reach(self, goals: ArrayLike, body: Body | None = None, contexts: ArrayLike | None = None) -> Attempts:
        """Try each of `goals` (n, dimensions) on `body` or, by default, on the run's own simulated one as it is now.

        Args:
            contexts: To put the body into. By default, one that has contexts begins in random ones.
        """
        rows, tester = self._goals(goals), body or self._tester
        with one_blas_thread():
            if isinstance(tester, Driving):
                self._refuse_context(contexts)
                return tester.attempt(rows, self._rng())
            return roll_out(tester, self.memory, rows, self._rng(), self._starts(tester, contexts, len(rows)))

    def can_try(self, contexts: ArrayLike) -> bool:
        """Whether the run's own body can be put into these contexts."""
        body = self._tester
        return isinstance(body, Stateful) and body.states_in(np.array(contexts, dtype=float, ndmin=2)) is not None

    def film(self, goal: ArrayLike, context: ArrayLike | None = None) -> Film:
        """The attempt that `reach` makes at one goal."""
        row, tester = self._goals(goal)[:1], self._tester
        if isinstance(tester, Driving):
            self._refuse_context(context)
            with one_blas_thread():
                return tester.film(row, self._rng())
        starts, seed = self._starts(tester, context, 1), int(draw_seeds(1, self._rng())[0])
        if not isinstance(tester, Filmed):
            raise InputError("This body cannot be drawn. `autotelic reach` gives the action and its outcome.")
        action, whole = (
            self.suggest(row, starts.contexts if starts else None)[0],
            self.space.whole(row, len(self.body.rest)),
        )
        return tester.film_from(starts.states[0], action, seed, whole) if starts else tester.film(action, seed, whole)

    def _goals(self, given: ArrayLike) -> Array:
        rows = _rows(given, self.dimensions, "goal")
        if any(not rows[:, axes].any(axis=1).all() for axes in self.space.quaternions):
            raise InputError("A goal's orientation is a quaternion (w, x, y, z), which cannot be all zeros.")
        return rows

    def _expected(self, goals: Array, actions: Array, contexts: Array | None) -> Array:
        """The outcome of an action that no model rehearsed: tried on the run's body if possible, else predicted."""
        if self._run and not self._run.is_real and self._body_class and (contexts is None or self.can_try(contexts)):
            return self.reach(goals, contexts=contexts).outcomes
        if isinstance(self.space, LearnedSpace):
            return np.asarray(self.memory.nearest(goals, 1).outcomes[0])
        if not self._run and "guarded" not in self._knowledge.facts:
            logging.getLogger("autotelic").warning(
                "This skill was saved before 0.3, without its model, so only its own trials vouch for the movement. "
                "Save it anew from its run."
            )
        expected = self.predict(actions, contexts)
        return np.where(np.asarray(expected.miss_chances)[:, None] < 0.5, expected.outcomes, np.nan)

    def _refuse_context(self, given: ArrayLike | None) -> None:
        if given is not None:
            raise InputError("This run drives in closed loop from starts of its own. Leave the context out.")

    def _contexts(self, given: ArrayLike | None, count: int) -> Array | None:
        names = self.body.context_names
        if given is None and not names:
            return None
        if given is None:
            raise InputError(f"This skill's actions depend on a context. Give its numbers: {', '.join(names[:20])}.")
        if not names:
            raise InputError("This skill's body has no context. Leave it out.")
        if len(rows := _rows(given, len(names), "context")) not in (1, count):
            raise InputError(f"Give one context, or one for each of the {count} rows, and not {len(rows)}.")
        if self._learned_contexts:
            low, high = self._learned_contexts
            for axis in np.flatnonzero((np.abs(rows - rows.clip(low, high)) > (high - low) / 4).any(axis=0)).tolist():
                logging.getLogger("autotelic").warning(
                    f"{names[axis]} was learned from {low[axis]:.3g} to {high[axis]:.3g}. This is far outside."
                )
        return np.broadcast_to(rows, (count, len(names)))

    def _starts(self, body: object, contexts: ArrayLike | None, count: int) -> Starts | None:
        if contexts is None:
            seeds = draw_seeds(count, self._rng())
            return body.starts(seeds) if isinstance(body, Stateful) and body.context_names else None
        seen = np.asarray(self._contexts(contexts, count))
        if not isinstance(body, Stateful) or (states := body.states_in(seen)) is None:
            raise InputError(
                "This body draws its own starts, and cannot be put into a given context. Leave the context out, or "
                "take the action without trying it, from Skill.suggest or --trajectory."
            )
        return Starts(states, seen)

    def _build(self, knowledge: Knowledge, folder: Path, registry: Registry, run: Run | None) -> None:
        self._folder = folder
        self._registry, self._run, self.body = registry, run, Description.from_facts(knowledge.facts)
        trials = evolve(knowledge.trials, outcomes=readable(knowledge.trials.outcomes, self.body))
        self._knowledge = evolve(knowledge, trials=trials)
        plan = stored_plan(knowledge.facts, folder, registry, [knowledge.table], given=["body"])
        if run and _borrows_from_body(plan):
            self._wiring = wire(plan_of(run, registry, ["body", knowledge.table]).at(0))
        else:
            self._wiring = wire(plan, {"body": self.body})
        memory, memories = self._wiring.components[knowledge.table], self._wiring.having(Memory).values()
        with one_blas_thread():
            for batch in self._batches():
                feed(batch, memories, hidden=self.body.hides_outcomes)
            for table, component in self._wiring.having(Restored).items():
                component.restore(knowledge.arrays.get(table, {}))
            name = knowledge.facts.get("space")
            self.memory = memory.part(name) if name and isinstance(memory, Divided) else memory
        self.space = space_of(self.body, self.memory)

    def _batches(self) -> Iterator[Trials]:
        return in_first_batches(self._knowledge.trials, self._knowledge.batches)

    def _rng(self) -> Rng:
        return random_stream(self._wiring.plan.schedule.seed, "reach")

    @cached_property
    def _learned_contexts(self) -> tuple[Array, Array] | None:
        """The lowest and the highest of each number."""
        known = self._knowledge.trials.contexts
        return None if known is None or not len(known) else (np.nanmin(known, axis=0), np.nanmax(known, axis=0))

    @cached_property
    def _forward_model(self) -> Predicting:
        if isinstance(self.space, LearnedSpace):
            raise InputError("This skill has learned its own space from pictures, and has no forward model.")
        if self.body.stepped:
            raise InputError("This body's outcome depends on its state, so an action alone predicts nothing.")
        body = evolve(self.body, defined={self.space.name: self.space})
        model: Any = self._registry.component(FORWARD_MODEL)(body, space=self.space.name)
        model.add(self._knowledge.trials)
        found: Predicting = model
        return found

    @cached_property
    def _body_class(self) -> type | None:
        """The body's plugin, if the run or the file has a body and that is at hand."""
        use = tomllib.loads(self._knowledge.facts["scenario"]).get("body", {}).get("use")
        return self._registry.component(use) if use in self._registry.components else None

    @cached_property
    def _model(self) -> Wiring | None:
        """The body as it is now, if it has a model to rehearse movements on."""
        facts = self._knowledge.facts
        if not (facts.get("guarded") or (self._body_class and issubclass(self._body_class, Guarded))):
            return None
        return wire(stored_plan(facts, self._folder, self._registry, ["body"]).at(facts.get("actions", 0)))

    @cached_property
    def _tester(self) -> Body | Driving:
        """The run's body or, if that has its own way to pursue a goal, its evaluation."""
        if not (run := self._run):
            raise InputError("A loaded skill has no body. Give one, as in skill.reach(goals, body).")
        if run.is_real:
            raise InputError(
                f"{run.folder} is a real robot's run, so nothing here can try a goal. "
                "autotelic.Skill(run).suggest gives its actions, and --trajectory the movement of a body with joints."
            )
        facts = self._knowledge.facts
        plan = plan_of(run, self._registry, ["body", "evaluation"] if facts["driving"] else ["body"])
        wiring = wire(plan.at(facts["actions"]), self._wiring.having(Memory))
        with one_blas_thread():
            check = BodyCheck(plan, run.facts())
            if check.edited and (change := check.change(run.history(), thorough=False)):
                logging.getLogger("autotelic").warning(
                    f"The body has changed since {run.folder} was learned: {change}. "
                    "These attempts are made on today's body."
                )
        if facts["driving"]:
            for batch in self._batches():
                wiring.components["evaluation"].observe(batch)
        elif self.body.stepped:
            raise InputError("This body is stepped in closed loop, and the run's evaluation cannot drive it to a goal.")
        tester: Body | Driving = wiring.components["evaluation" if facts["driving"] else "body"]
        return tester


def _borrows_from_body(plan: Plan) -> bool:
    needs = {link.needs for part in plan.parts.values() for link, table in part.links() if table == "body"}
    return any(need not in (Anatomy, Stepped) and not kind_of(need) for need in needs)


def _rows(given: ArrayLike, width: int, noun: str) -> Array:
    try:
        rows = np.array(given, dtype=float, ndmin=2)
    except (ValueError, TypeError):
        raise InputError(f"Give {noun}s as rows of {width} numbers each.") from None
    if rows.ndim != 2 or rows.shape[1] != width or not len(rows):
        raise InputError(f"Each {noun} of this skill has {width} numbers, not {rows.shape[-1]}.")
    if np.count_nonzero(np.abs(rows) <= LARGEST) < rows.size:
        raise InputError(f"Each {noun} must be finite numbers, of at most 1e12.")
    return rows
