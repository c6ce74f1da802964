"""Measures every ratio of docs/results/performance.md side by side, on an otherwise idle machine.

Run as `python tests/benchmarks/speed.py [--explauto PYTHON] [PART...]`. The peers need `pip install ribs`.
"""

import argparse
import asyncio
import os
import sqlite3
import subprocess
import sys
import tempfile
import time
from contextlib import chdir, contextmanager
from functools import partial
from pathlib import Path
from unittest import mock

import mujoco.rollout
import numpy as np
from scipy.spatial import cKDTree

import autotelic
from autotelic_plugins.bodies.fishing import Fishing
from autotelic_plugins.files.export import export
from autotelic_plugins.reports.page import write_report
from autotelic_plugins.studies import compare

OFF = {"run.evaluate_every": 0}
BATCHED = OFF | {"strategy.batch": 100}
PEAK = "print(open('/proc/self/status').read().split('VmHWM:')[1].split()[0])"


def timed(work, repeats=1):
    """The shortest time, which is the least disturbed."""
    times = []
    for _ in range(repeats):
        started = time.perf_counter()
        work()
        times.append(time.perf_counter() - started)
    return min(times)


class Stopwatch:
    """Counts seconds at the core's first pace, by a fixed loop that it times now and then.

    A shared machine's cores change their pace up to twofold, which would drown a ratio between two parts of a long run.
    """

    def __init__(self):
        self.first = self.slowness = self.loop()
        self.total, self.since = 0, time.perf_counter()

    def loop(self):
        return timed(lambda: sum(number * number for number in range(5000)), 3)

    def __call__(self):
        passed = time.perf_counter() - self.since
        now = self.total + passed * self.first / self.slowness
        if passed > 0.05:
            self.total, self.slowness, self.since = now, self.loop(), time.perf_counter()
        return now


@contextmanager
def clocked(owner, name):
    """Gives the seconds of each call of a method or function."""
    seconds, original = [], getattr(owner, name)

    def call(*arguments, **named):
        started = time.perf_counter()
        result = original(*arguments, **named)
        seconds.append(time.perf_counter() - started)
        return result

    with mock.patch.object(owner, name, call):
        yield seconds


def say(measure, ours, theirs, unit="s"):
    print(
        f"{measure}: {ours:.4g} against {theirs:.4g} {unit}; ratio {ours / theirs:.2f}, inverse {theirs / ours:.2f}",
        flush=True,
    )


def python(*words):
    return subprocess.run([sys.executable, *map(str, words)], check=True, capture_output=True, text=True).stdout


def per_action(scenario, budget, settings=OFF, repeats=1):
    """Microseconds, with storage and without start-up."""
    runs = [autotelic.run(scenario, budget=budget, settings=settings, threads=1) for _ in range(repeats)]
    return 1e6 * min(run.summary()["seconds"] for run in runs) / budget


def casts():
    body, actions, seeds = Fishing(), np.random.default_rng(0).uniform(-1, 1, (1000, 25)), np.arange(1000)
    simulator = body._simulator
    controls = body._movements(actions, seeds).at(seeds, (np.arange(500) + 0.5) * simulator.model.opt.timestep)
    bare = timed(
        lambda: mujoco.rollout.rollout(simulator.model, mujoco.MjData(simulator.model), simulator.start, controls), 2
    )

    def batches():
        for rows in np.split(seeds, 5):
            body.perform(actions[rows], rows)

    one = timed(batches, 3)
    body.use_threads(2)
    say("1,000 casts against a bare rollout", one, bare)
    say("two threads against one", timed(batches, 3), one)
    data = [mujoco.MjData(simulator.model) for _ in range(2)]
    say(
        "a bare rollout on two threads against one",
        timed(lambda: mujoco.rollout.rollout(simulator.model, data, simulator.start, controls), 2),
        bare,
    )


def fishing():
    autotelic.run("fishing-sgim-im", budget=100, settings=OFF)  # Imports are start-up.
    with clocked(mujoco.rollout.Rollout, "rollout") as inside:
        stored = autotelic.run("fishing-sgim-im", threads=1)
    live = stored.summary()["seconds"]
    say("time in MuJoCo against the run, one thread", sum(inside), live)
    stored = autotelic.run("fishing-sgim-im", budget=4999)
    live = stored.summary()["seconds"]
    say("resume against the live run, two threads", timed(lambda: autotelic.resume(stored.folder, budget=5000)), live)
    code = f"import autotelic; autotelic.run('fishing-sgim-im'); {PEAK}"
    peak = []
    print(
        f"the main job: {timed(lambda: peak.append(int(python('-c', code)))):.1f} s, {peak[0] / 1024:.0f} MB;", end=" "
    )
    print(f"its store: {(stored.folder / 'run.sqlite').stat().st_size / 1e6:.1f} MB")


def peers():
    from peers import cma_me_seconds, explauto

    say(
        "goal babbling in batches against pyribs",
        per_action("arm-goal-babbling", 20_000, BATCHED, 3),
        1e6 * cma_me_seconds(20_000),
        "µs",
    )
    if options.explauto:
        for budget, mark in zip(
            (5000, 50_000), explauto(options.explauto, 7, "tree", "nearest_neighbor", 0, (5000, 50_000)), strict=True
        ):
            say(
                f"arm-sagg-riac against explauto's tree at {budget:,}",
                per_action("arm-sagg-riac", budget),
                1e6 * mark["seconds"],
                "µs",
            )
        [mark] = explauto(options.explauto, 7, "random", "LWLR-BFGS", 0, (1000,))
        say("arm-best against LWLR-BFGS at 1,000", per_action("arm-best", 1000, repeats=2), 1e6 * mark["seconds"], "µs")


def best():
    seconds = [autotelic.run(name, threads=1).summary()["seconds"] for name in ("fishing-best", "fishing-sgim-d")]
    say("fishing-best against fishing-sgim-d", *seconds, "s")


def learner():
    """All that is not `perform` counts as the learner's: storage and the tests' answers too."""
    for name, settings in {"with its ten tests": {}, "without tests": OFF}.items():
        with clocked(Fishing, "perform") as inside:
            started = time.perf_counter()
            stored = autotelic.run("fishing-best", seed=7, budget=4999, settings=settings, threads=1)
        whole, live = time.perf_counter() - started, stored.summary()["seconds"]
        say(f"fishing-best {name}: the learner against the simulator", live - sum(inside), sum(inside))
        say(
            "  going on with it against its time live",
            timed(lambda run=stored: autotelic.resume(run.folder, budget=5000, threads=1)),
            whole,
        )


def skills():
    """One goal at a time, each of them new to the skill."""
    for scenario in ("arm-goal-babbling", "arm-best", "fishing-best"):
        stored = autotelic.run(scenario, seed=7, settings=OFF)
        skill, outcomes = autotelic.Skill(stored), stored.trials().outcomes
        tree = cKDTree(outcomes := outcomes[~np.isnan(outcomes[:, 0])])
        goals = np.random.default_rng(0).permutation(outcomes)[:901] + 0.01
        skill.suggest(goals[-1])
        ours, theirs = (
            min(timed(lambda ask=ask, some=some: [*map(ask, some)]) for some in np.split(goals[:900], 3)) / 300e-6
            for ask in (skill.suggest, tree.query)
        )
        say(f"Skill.suggest of {scenario} against a k-d query", ours, theirs, "µs")
        path = np.linspace(goals[0], goals[1], 1000)
        say("  along a path", timed(lambda skill=skill, path=path: [*map(skill.suggest, path)]) / 1000e-6, theirs, "µs")


def ask_tell():
    """The last 1,000 of 5,000 actions. The store's own syncs are turned off, and the journal's are taken out."""
    body, marks, watch = autotelic.check("arm-best").components["body"], {}, Stopwatch()
    autotelic.run("arm-best", settings=OFF, observer=lambda status: marks.setdefault(status.actions // 1000, watch()))
    connect, spent = sqlite3.connect, []

    class Unsynced(sqlite3.Connection):
        def execute(self, text, *values):
            return super().execute(text.replace("synchronous = FULL", "synchronous = OFF"), *values)

    unsynced = mock.patch("sqlite3.connect", partial(connect, factory=Unsynced))
    with unsynced, clocked(os, "fsync") as syncs, autotelic.AskTell("arm-best", "real", tests=False) as loop:
        for _ in range(5000):
            syncs.clear()
            started = watch()
            action = loop.ask().action
            moving = timed(lambda action=action: spent.append(body.perform(action[None], None).outcomes[0]))
            loop.tell(spent[-1])
            spent[-1] = watch() - started - (moving + sum(syncs)) * watch.first / watch.slowness
    say(
        "ask and tell against an action of a plain run", 1e6 * np.mean(spent[4000:]), 1000 * (marks[5] - marks[4]), "µs"
    )


def gymnasium():
    """In turns, since a shared machine's cores change their pace from one second to the next."""
    settings = OFF | {"body.use": "gymnasium", "body.env": "HalfCheetah-v5", "body.outcome": [0, 1], "body.steps": 150}
    for name, scenario in {"goal babbling": "arm-goal-babbling", "the recommended learner": "recommended"}.items():
        runs = [autotelic.run(scenario, budget=1500, settings=settings, threads=count) for count in (2, 1) * 3]
        assert len({run.trials().outcomes.tobytes() for run in runs}) == 1
        two, one = (np.median([run.summary()["seconds"] for run in runs[first::2]]) for first in (0, 1))
        say(f"a half cheetah by {name}, two cores against one", two, one)


def printing():
    folder = autotelic.run("arm-goal-babbling", settings=OFF).folder
    np.savetxt(
        "goals.csv", np.random.default_rng(0).uniform(-1, 1, (100_000, 2)), delimiter=",", header="x,y", comments=""
    )
    words = "-m", "autotelic", "reach", folder, "--goals", "goals.csv"
    say(
        "reach for 100,000 goals against --json",
        timed(lambda: python(*words), 2),
        timed(lambda: python(*words, "--json"), 2),
    )


def growth():
    """The 5,000 actions before 100,000 against those before 10,000."""
    source, watch = autotelic.run("arm-best", seed=8, settings=OFF), Stopwatch()
    for name, scenario, options in (
        ("contexts", "mounted-arm", {"settings": OFF}),
        ("a warm start", "arm-best", {"settings": OFF | {"body.max_angle": 1.0}, "start_from": source}),
        ("15 spaces", "tools-best", {"settings": OFF}),
    ):
        marks = {}

        def observe(status, marks=marks):
            marks.setdefault(status.actions // 5000, watch())

        autotelic.run(scenario, seed=7, budget=100_000, observer=observe, **options)
        say(f"with {name}, at 100,000 against 10,000", 200 * (marks[20] - marks[19]), 200 * (marks[2] - marks[1]), "µs")


def logs():
    """A planar arm's log at 1 kHz, with a speed and an effort beside each position."""
    found = []
    for megabytes in (100, 10):
        times = np.arange(megabytes * 4000) / 1000
        joints = np.sin(times[:, None] / 5 + np.arange(7)) * 0.9
        names = [f"{kind}_{number}" for kind in ("joint", "speed", "effort") for number in range(7)]
        table = np.column_stack([times // 10, times, joints, joints, joints])
        np.savetxt("log.csv", table, "%.8f", ",", header=",".join(["demonstration", "time", *names]), comments="")
        code = "import autotelic\nautotelic.check('recommended', settings={'body.use': 'planar-arm', "
        code += "'teacher.use': 'repertoire', "
        peak = []
        seconds = timed(
            lambda code=code, peak=peak: peak.append(
                python("-c", code + f"'teacher.demonstrations': 'log.csv'}})\n{PEAK}")
            )
        )
        found.append((seconds, int(peak[0]) / 1024))
    say("a log of 100 MB against one of 10 MB", found[0][0], found[1][0])
    say("  its peak memory", found[0][1], found[1][1], "MB")


def scale():
    """The cost of the last 4,000 actions of a run, of which all but the last 5,000 were random to save time."""
    watch = Stopwatch()
    for memory in ("nearest", "locality", "regression"):
        costs = []
        for size in (500_000, 5000):
            marks, settings = {}, {"memory.use": memory, "strategy.use": "late-babbling", "strategy.after": size - 5000}
            stored = autotelic.run(
                "arm-goal-babbling",
                budget=size,
                settings=OFF | settings,
                plugins=[Path(__file__).with_name("late_babbling.py")],
                observer=lambda status, marks=marks: marks.setdefault(status.actions, watch()),
            )
            costs.append(1e6 * (marks[size] - marks[size - 4000]) / 4000)
        say(f"{memory} at 500,000 against 5,000", *costs, "µs")
    say(
        "a whole run of nearest, 500,000 against 5,000",
        *(per_action("arm-goal-babbling", size) for size in (500_000, 5000)),
        "µs",
    )
    code = "import autotelic\nfor n in (100, 500_000):\n"
    code += f" autotelic.run('arm-goal-babbling', budget=n, settings={BATCHED}, out=f'n{{n}}'); {PEAK}"
    before, after = map(int, python("-c", code).split())
    say("peak memory against the raw trials", (after - before) / 1000, 500_000 * 9 * 8 / 1e6, "MB")
    large, small = autotelic.Run("n500000"), autotelic.run("arm-goal-babbling", budget=50_000, settings=BATCHED)
    goals = stored.trials().outcomes[:300]
    for name, work in {
        "export": lambda run: export(run, "a.csv"),
        "report": lambda run: write_report(run.folder),
        "reach": lambda run: autotelic.Skill(run).reach(goals),
    }.items():
        say(
            f"{name} at 500,000 against 50,000",
            *(timed(lambda run=run, work=work: work(run)) for run in (large, small)),
        )


def commands():
    say(
        "--help against importing NumPy",
        timed(lambda: python("-m", "autotelic", "--help"), 7),
        timed(lambda: python("-c", "import numpy"), 7),
    )
    two, one = (
        timed(lambda jobs=jobs: compare("fishing-sgim-im", seeds="0-7", jobs=jobs, out=f"jobs{jobs}"))
        for jobs in (2, 1)
    )
    say("a study with two jobs against one", two, one)


def tui():
    from autotelic_plugins.tui.app import Autotelic
    from autotelic_plugins.tui.common import Follow

    async def drive():
        async with Autotelic().run_test(size=(160, 50)) as pilot:
            app = pilot.app
            await pilot.pause(2)
            await pilot.press("r")
            started = time.perf_counter()
            while not app.queue.current:
                await asyncio.sleep(0.01)
            while app.queue.current:
                await asyncio.sleep(0.02)
            seconds, waits = time.perf_counter() - started, []
            app.post_message(Follow([large.folder]))
            chart = app.watcher.map
            await pilot.pause(2)
            drawn, render = asyncio.Event(), chart.render
            chart.render = lambda: (render(), (chart.point != before).any() and drawn.set())[0]
            for key in ["left", "right"] * 30:
                before, started = chart.point.copy(), time.perf_counter()
                drawn.clear()
                app.simulate_key(key)
                await drawn.wait()
                waits.append(time.perf_counter() - started)
                await asyncio.sleep(0.05)
        return seconds, waits

    large = autotelic.run("arm-goal-babbling", budget=500_000, settings=BATCHED)
    seconds, waits = asyncio.run(drive())
    say(
        "a run from the terminal UI against the command",
        seconds,
        timed(lambda: python("-m", "autotelic", "run", "fishing-sgim-im")),
    )
    print(f"a key at 500,000 trials: median {1000 * np.median(waits):.0f} ms, longest {1000 * max(waits):.0f} ms")


if __name__ == "__main__":
    every = (
        casts,
        fishing,
        best,
        learner,
        skills,
        ask_tell,
        gymnasium,
        peers,
        printing,
        logs,
        growth,
        scale,
        commands,
        tui,
    )
    parts = {part.__name__: part for part in every}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--explauto", help="a Python 3.7 that has explauto")
    parser.add_argument("parts", nargs="*", help=f"some of {', '.join(parts)}")
    options = parser.parse_args()
    for name in options.parts or parts:
        with tempfile.TemporaryDirectory() as folder, chdir(folder):
            parts[name]()
