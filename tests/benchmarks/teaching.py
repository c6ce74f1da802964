"""Gives ten fishing demonstrations in the terminal UI by scripted keys, going only by what the screen shows.

Run as `python tests/benchmarks/teaching.py [SEED...]`. It presses the arrow that brings the aim nearer the goal, and
then gives the movement. While that lands over 0.1 away it first previews again, up to three times.
"""

import asyncio
import os
import sys
import tempfile
from pathlib import Path

import numpy as np

from autotelic import Run
from autotelic_plugins.tui.app import Autotelic
from autotelic_plugins.tui.teaching.teach import Teach

MOST_KEYS = 25


async def until(pilot, wanted):
    while not wanted():
        await pilot.pause(0.02)


async def demonstrate(pilot):
    """Returns the number of keys."""
    screen, keys = pilot.app.screen, 0

    async def press(key):
        await pilot.press(key)
        return keys + 1

    await until(pilot, lambda: screen.previews and not screen.busy)
    step = screen.scene.bounds.span.max() / 24
    while np.abs(gap := screen.goal - screen.map.point).max() > step / 2 and keys < MOST_KEYS - 4:
        axis = np.abs(gap).argmax()
        keys = await press([["left", "right"], ["down", "up"]][axis][int(gap[axis] > 0)])
    for _ in range(3):
        await until(pilot, lambda: not screen.busy)
        if not np.linalg.norm(screen.previews[-1].outcome - screen.goal) <= 0.1:
            keys = await press("p")
    await until(pilot, lambda: not screen.busy)
    keys = await press("g" if np.isfinite(screen.previews[-1].outcome).all() else "d")
    await until(pilot, lambda: pilot.app.screen is not screen)
    return keys


async def teach(seed):
    Path("lesson.toml").write_text(
        f'extends = "fishing-human"\n[run]\nseed = {seed}\nbudget = 50000\n[strategy]\ncap = 10'
    )
    keys, folder = [], f"runs/lesson-seed{seed}"
    async with Autotelic().run_test(size=(80, 24)) as pilot:
        await pilot.pause()
        await pilot.press("home", "r")
        while not keys or len(Run(folder).demonstrations()) < 10:
            await pilot.pause(0.05)
            if isinstance(pilot.app.screen, Teach):
                keys.append(await demonstrate(pilot))
    asked = Run(folder).requests()
    gaps = [np.linalg.norm(one.demonstration.outcome - one.goal) for one in asked if one.demonstration]
    print(f"seed {seed}: median {np.median(gaps):.3f} m, farthest {max(gaps):.2f}; keys {keys}", flush=True)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        os.chdir(scratch)
        for seed in sys.argv[1:] or range(10):
            asyncio.run(teach(seed))
