"""Warm starts, changed bodies and contexts: python tests/benchmarks/adapting.py OUT [PART...] [--seeds 0-9]

Each run is stored under OUT, and is not made again. The part `robots` needs `pip install dm_control`.
"""

import argparse
import logging
import math
from functools import partial
from importlib.util import find_spec
from itertools import product
from pathlib import Path

import numpy as np
from attrs import define
from loky import get_reusable_executor

import autotelic
from autotelic_plugins.studies.seeds import read_seeds

ALTERED = {
    "heavier hook, softer rod": {"mass": {"hook": 2}, "stiffness": {"bend": 0.6, "sway": 0.6}},
    "waist and elbow slipped": {"offset": {"waist": 0.25, "elbow": 0.15}},
    "servo gains halved": {"gain": {"*": 0.5}},
    "twist stuck": {"stuck": {"twist": 0}},
}
ROBOTS = {
    "pusher": ("gymnasium", "envs/mujoco/assets/pusher_v5.xml", "tips_arm", 1.0),
    "swimmer": ("gymnasium", "envs/mujoco/assets/swimmer.xml", "torso", 2.0),
    "fish": ("dm_control", "suite/fish.xml", "torso", 1.5),
}
ALTERATIONS = {"a little": (1.1, 0.9), "much": (1.3, 0.8)}
"""Factors on all masses, and on all gains."""
PAIRS = [(2, 5), (2, 4), (2, 3), (5, 2), (4, 2), (3, 2)]
DAMAGES = [*((joint, None) for joint in range(2, 6)), *((None, joint) for joint in range(2, 6)), *PAIRS]
TARGETS = [(0, 0.62), (0, 0.5), (0.15, 0.45)]
POSTS = {
    "a post": {"radius": 0.1},
    "a thin post": {"radius": 0.04},
    "a post that deflects": {"radius": 0.1, "deflects": True},
}
PENDULUM = {"use": "gymnasium", "env": "Pendulum-v1", "outcome": [0, 1], "steps": 20}
CONTEXTS = {
    "mounted arm": ("mounted-arm", {}),
    "pushed puck": ("push", {}),
    "pendulum": ("recommended", {"body": PENDULUM | {"random_start": True, "context": [0, 1, 2]}}),
}


def run(folder, scenario, seed, budget, every=None, start_from=None, plugins=(), **tables):
    if not folder.exists():
        settings = {f"{table}.{key}": value for table, values in tables.items() for key, value in values.items()}
        settings["run.evaluate_every"] = budget if every is None else every
        autotelic.create(
            scenario, seed=seed, budget=budget, settings=settings, out=folder, start_from=start_from, plugins=plugins
        )
    return autotelic.resume(folder, budget=budget, threads=1, plugins=plugins)


def errors(stored):
    return {score.actions: score.metrics["error"] for score in stored.evaluations()}


def fishing(out, seed):
    source, found = run(out / "source", "fishing-best", seed, 5000, 0), {}
    for name, body in ALTERED.items():
        alone = partial(run, scenario="fishing-best-alone", seed=seed, body=body, evaluation={"search": 12_000})
        found[name, "from nothing, 1,000"] = errors(alone(out / f"cold {name}", budget=1000))[1000]
        found[name, "warm, 0"], found[name, "100"] = errors(
            alone(out / f"warm {name}", budget=100, start_from=source)
        ).values()
        found[name, "1,000"] = errors(alone(out / f"long {name}", budget=1000, start_from=source))[1000]
    return found


def misleading(out, seed):
    """The sources: outcomes dealt out at random, and those of the opposite actions."""
    trials, rng = (
        run(out.parent.parent / "fishing" / out.name / "source", "fishing-best", seed, 5000, 0).trials(),
        np.random.default_rng(seed),
    )
    sources = {
        "shuffled": (trials.actions, rng.permutation(trials.outcomes)),
        "mirrored actions": (-trials.actions, trials.outcomes),
    }
    found = {("nothing", "1,000"): errors(run(out / "cold", "fishing-best-alone", seed, 1000))[1000]}
    for name, (actions, outcomes) in sources.items():
        np.savez(source := out / f"{name}.npz", actions=actions, outcomes=outcomes)
        found[name, "1,000"] = errors(run(out / name, "fishing-best-alone", seed, 1000, start_from=source))[1000]
    return found


def robots(out, seed):
    found = {}
    for name, (package, file, outcome, seconds) in ROBOTS.items():
        model = Path(find_spec(package).origin).parent / file
        body = {"use": "mujoco", "model": str(model), "outcome": outcome, "duration": seconds}
        source = run(out / f"source {name}", "recommended", seed, 3000, 0, body=body)
        for degree, (mass, gain) in ALTERATIONS.items():
            row, altered = f"{name}, {degree}", body | {"mass": {"*": mass}, "gain": {"*": gain}}
            learn = partial(run, scenario="recommended", seed=seed, body=altered, evaluation={"search": 3000})
            found[row, "from nothing, 1,000"] = errors(learn(out / f"cold {row}", budget=1000))[1000]
            warm = learn(out / f"warm {row}", budget=100, start_from=source)
            found[row, "warm, 0"], found[row, "100"] = errors(warm).values()
    return found


def damaged(out, seed):
    """Each seed has its own map, and a seventh of the 42 cases. Seven seeds in a row cover them all."""
    source, found = run(out / "map", "damaged-arm-map", seed, 200_000, 0), {}
    cases = [*product(DAMAGES, TARGETS)]
    for scenario in ("damaged-arm", "damaged-arm-ite"):
        counts = []
        for number in range(seed % 7, len(cases), 7):
            joints, target = cases[number]
            body = {
                key: {} if joint is None else {str(joint): math.pi / 4}
                for key, joint in zip(("stuck", "offset"), joints, strict=True)
            }
            (goal := out / "goal.csv").write_text("x,y\n{},{}\n".format(*target))
            stored = run(
                out / f"{scenario} {number}", scenario, seed, 20, 0, source, body=body, goals={"file": str(goal)}
            )
            near = np.linalg.norm(stored.history().practised.outcomes - target, axis=1) <= 0.05
            counts.append(near.argmax() + 1 if near.any() else np.inf)
        found[scenario, "trials"] = counts
    return found


def slipped(out, seed):
    """The joint and the moment differ from seed to seed."""
    at, slip = 2000 + 10 * (seed % 10), {"offset": {f"joint_{seed % 3}": 0.6}}
    changes = {"slip.at": at, "slip.offset": slip["offset"]}
    found = errors(run(out / "arm", "arm-slips", seed, at + 200, at + 200, changes=changes))
    return {("7 joints", "200 actions after"): found[at + 200]}


@define
class Post(autotelic.Body):
    """An arm of four links. A pose with a joint in the post is a miss or, if it `deflects`, ends 0.3 aside."""

    radius: float = 0.0
    deflects: bool = False
    actions, rest = autotelic.Box.unit(4), np.array([1.0, 0])

    def perform(self, actions, seeds):
        places = np.exp(1j * np.cumsum(actions * np.pi / 3, axis=1)).cumsum(axis=1) / 4
        hit = (abs(places[:, :3] - (0.45 - 0.2j)) < self.radius).any(axis=1)
        tips = places[:, -1] + np.where(hit, 0.3j if self.deflects else np.nan, 0)
        return autotelic.Trials(actions, np.c_[tips.real, tips.imag])


def obstacle(out, seed):
    """The source is of the same seed, and learned without the post."""
    learn = partial(run, scenario="recommended", seed=seed, plugins=[Post], evaluation={"search": 2000})
    source, found = learn(out / "source", budget=1500, every=0, body={"use": "post"}), {}
    for (name, post), (start, given) in product(POSTS.items(), (("cold", None), ("warm", source))):
        scores = errors(
            learn(out / f"{start} {name}", budget=500, every=50, start_from=given, body={"use": "post"} | post)
        )
        found |= {(name, f"{start}, {actions}"): scores[actions] for actions in (50, 200, 500)}
    return found


def contexts(out, seed):
    found = {}
    for name, (scenario, tables) in CONTEXTS.items():
        learn = partial(run, scenario=scenario, seed=seed, budget=3000, **tables)
        ours = learn(out / name)
        found[name, "ours"] = errors(ours)[3000]
        found[name, "blind"] = errors(learn(out / f"blind {name}", memory={"context_weight": 0}))[3000]
        goals = ours.arrays()["evaluation"]["goals"]
        box = {"use": "box", "low": goals.min(axis=0).tolist(), "high": goals.max(axis=0).tolist()}
        for weight in (0.3, 1):
            memory, strategy = {"use": "nearest", "context_weight": weight}, {"use": "goal-babbling"}
            peer = learn(out / f"nearest {weight} {name}", memory=memory, strategy=strategy, goals=box)
            found[name, f"nearest, weight {weight}"] = errors(peer)[3000]
    return found


PARTS = {part.__name__: part for part in (fishing, misleading, robots, damaged, slipped, obstacle, contexts)}


def measure(part, out, seed):
    logging.disable(logging.WARNING)
    (out := out / part / f"seed-{seed}").mkdir(parents=True, exist_ok=True)
    return PARTS[part](out, seed)


def summary(values):
    if isinstance(values[0], list):
        counts = np.concatenate(values)
        return f"median {np.median(counts):g}, solved {np.isfinite(counts).sum()} of {len(counts)}"
    return f"{np.mean(values):.3g} (at most {max(values):.3g})"


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("out", type=Path)
    parser.add_argument("parts", nargs="*", default=[*PARTS])
    parser.add_argument("--seeds", default="0-9")
    given = parser.parse_args()
    for part in given.parts:
        seeds = [*get_reusable_executor().map(partial(measure, part, given.out), read_seeds(given.seeds))]
        for row in dict.fromkeys(row for row, _ in seeds[0]):
            cells = [f"{key[1]}: {summary([seed[key] for seed in seeds])}" for key in seeds[0] if key[0] == row]
            print(f"{row:26}", " | ".join(cells), flush=True)
