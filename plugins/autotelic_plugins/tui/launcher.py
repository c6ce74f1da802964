"""What several tabs can set going, with the questions that come first: runs, studies and reports."""

import asyncio
import re
import sys
from collections.abc import Coroutine, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

from textual.app import App

import autotelic
from autotelic import InputError, Registry, Run, Study
from autotelic.api.errors import printable
from autotelic.engine import Caller, wire_for
from autotelic.scenarios import Scenario
from autotelic.storage import is_locked
from autotelic_plugins.display import has_display
from autotelic_plugins.studies.design import design
from autotelic_plugins.studies.seeds import read_seeds, seeds_text
from autotelic_plugins.tui.common import Follow, aside, explain
from autotelic_plugins.tui.dialogs import Notice, Prompt
from autotelic_plugins.tui.queue import RunQueue

MAX_QUEUED = 100


class Launcher:
    def __init__(self, app: App[None], registry: Registry, queue: RunQueue) -> None:
        self.app, self.registry, self.queue = app, registry, queue
        self.asking = False
        """A question is open or on its way. Keys that are typed ahead are meant for it, and not for a tab."""

    def attempt(self, flow: Coroutine[Any, Any, None], failure: str, asks: bool = True) -> None:
        """Carry out something that may ask questions. If it fails, say why under the title `failure`."""

        async def guarded() -> None:
            try:
                await flow
            except Exception as error:
                self.app.push_screen(Notice(failure, explain(error)))
            finally:
                self.asking &= not asks

        self.asking |= asks
        self.app.run_worker(guarded())

    def say(self, text: str) -> None:
        self.app.notify(printable(text), markup=False, timeout=3 + len(text) / 15)

    async def run(self, scenario: Scenario | str, ask_seeds: bool = False) -> None:
        def create(seed: int | None) -> Path:
            caller = Caller(teach=lambda _: None)  # Someone is here to teach, once the run goes.
            return autotelic.create(scenario, seed=seed, plugins=self.queue.plugins, caller=caller).folder

        def queued(text: str) -> Sequence[int]:
            if len(seeds := read_seeds(text)) > MAX_QUEUED:
                raise InputError(f"The queue takes {MAX_QUEUED} seeds at once. For more, press c to make a study.")
            return seeds

        seeds: Sequence[int | None] = [None]
        if ask_seeds:
            text = await self.app.push_screen_wait(Prompt("Which seeds? Like 0-4 or 1,7.", "0-4", queued))
            seeds = queued(text) if text else []
        for seed in seeds:
            self._add(await aside(partial(create, seed)))

    async def study(self, sources: Sequence[str]) -> None:
        """Of some scenarios, or of one study's name or file."""
        asked = await aside(lambda: design(sources, self.registry, None, {}, {}))
        plans = await aside(lambda: asked.conditions(self.registry))
        question = f"Compare {len(plans)} condition{'s' * (len(plans) > 1)} on which seeds? A verdict needs five."
        if seeds := await self.app.push_screen_wait(Prompt(question, seeds_text(asked.seeds), read_seeds)):
            await aside(lambda: [wire_for(plan) for plan in plans.values()])
            self._add(asked.folder, scenarios=[*sources], seeds=seeds_text(read_seeds(seeds)))

    async def resume(self, folders: Sequence[Path], extend: bool = False) -> None:
        """Go on with runs or studies, or `extend` them to a budget that is asked for."""
        idle = [one for one in folders if self.queue.state_of(one) in (None, "failed") and not is_locked(one)]
        if not idle:
            self.say("It is under way already.")
            return
        orders = {folder: await aside(partial(_order, folder, extend)) for folder in idle}
        if not extend and not (orders := {folder: own for folder, own in orders.items() if not own.pop("finished")}):
            self.say("It has finished. Press e to extend it to a larger budget.")
        elif extend:
            spent = max(own.pop("spent") for own in orders.values())
            question = f"It has spent up to {spent:,} actions. Extend it to how many?"
            budget = partial(_budget_above, spent)
            if not (text := await self.app.push_screen_wait(Prompt(question, str(2 * spent or 1000), budget))):
                return
            orders = {folder: own | {"budget": budget(text)} for folder, own in orders.items()}
        for folder, own in orders.items():
            self._add(folder, **own)

    async def report(self, folders: Sequence[Path], metric: str | None = None) -> None:
        """In a process of its own, since drawing would hold up the keys."""
        self.say("Writing the report…")
        words = ["-P", "-m", "autotelic", "report", *[f"--metric={metric}"] * bool(metric), "--", *map(str, folders)]
        pipes = asyncio.subprocess
        process = await asyncio.create_subprocess_exec(
            sys.executable, "-X", "utf8", *words, stdin=pipes.DEVNULL, stdout=pipes.PIPE, stderr=pipes.PIPE
        )
        try:
            output, errors = (text.decode(errors="replace").strip() for text in await process.communicate())
        finally:
            with suppress(ProcessLookupError):
                process.kill()
        if process.returncode:
            raise InputError(errors)
        self.say(line := output.splitlines()[-1])
        if has_display():  # Without one, a browser for the terminal would take over the screen.
            await aside(partial(self.app.open_url, Path(line.removeprefix("Wrote ")).resolve().as_uri()))

    def _add(self, folder: Path, **arguments: Any) -> None:
        if self.queue.current or self.queue.waiting:
            self.say(f"{folder} is queued.")
        else:
            self.app.post_message(Follow([folder]))
        self.queue.add(folder, **arguments)


def _budget_above(spent: int, text: str) -> int:
    digits = re.sub("[, _]", "", text)
    if not re.fullmatch(r"\d{1,18}", digits) or int(digits) <= spent:
        raise InputError(f'Give a whole number above {spent:,}, not "{text}".')
    return int(digits)


def _order(folder: Path, extend: bool) -> dict[str, Any]:
    """The arguments to go on with, and `spent` or `finished`."""
    if not Study.is_in(folder):
        if Study.is_in(study := folder.resolve().parent.parent):
            raise InputError(f"This run is part of the study {study.name}. Go on with that as a whole.")
        facts = Run(folder).facts()
        return {"spent": facts["actions"]} if extend else {"finished": facts["finished"]}
    manifest, groups = Study(folder).manifest(), Study(folder).runs().values()
    finished = all(len(runs) == len(manifest["seeds"]) for runs in groups)
    if finished and not extend:
        return {"finished": True}
    if not isinstance(repeat := manifest.get("repeat"), dict):
        raise InputError("This study was started with settings. Repeat its `autotelic compare` command.")
    order = {"scenarios": repeat["scenarios"], "budget": repeat["budget"], "seeds": seeds_text(manifest["seeds"])}
    spent = max((run.facts()["actions"] for runs in groups for run in runs), default=0)
    return order | ({"spent": spent} if extend else {"finished": False})
