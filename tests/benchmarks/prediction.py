"""The error of `Skill.predict`, and the share of new outcomes that lie within two of its deviations on an axis.

Usage: prediction.py [FIRST_SEED [SEEDS]]. Near actions are stored ones, varied by 1 % of their range.
"""

import sys
import tempfile

import numpy as np

import autotelic

CASES = {"arm-best": 1000, "fishing-best": 1000}


def measure(scenario, seed):
    with tempfile.TemporaryDirectory() as out:
        run = autotelic.run(scenario, seed=seed, budget=CASES[scenario], settings={"run.evaluate_every": 0}, out=out)
        skill, trials = autotelic.Skill(run), run.trials()
    body, rng = autotelic.check(scenario).components["body"], autotelic.random_stream(seed, "new actions")
    kinds = {
        "near": body.actions.perturb(rng.choice(trials.actions, 400), 0.01, rng),
        "answers": skill.suggest(rng.choice(trials.outcomes[~trials.missed], 400) + rng.normal(0, 0.03, (400, 2))),
        "random": body.actions.sample(400, rng),
    }
    for actions in kinds.values():
        new, predicted = body.perform(actions, autotelic.draw_seeds(400, rng)), skill.predict(actions)
        errors = (new.outcomes - predicted.outcomes)[~new.missed]
        yield np.linalg.norm(errors, axis=1).mean(), (np.abs(errors) <= 2 * predicted.deviations[~new.missed]).mean()


if __name__ == "__main__":
    first, count = [*map(int, sys.argv[1:]), *(0, 10)[len(sys.argv) - 1 :]]
    for scenario, budget in CASES.items():
        found = np.mean([list(measure(scenario, seed)) for seed in range(first, first + count)], axis=0)
        parts = (
            f"{kind} {error:.2g}, {within:.1%}"
            for kind, (error, within) in zip(("near", "answers", "random"), found, strict=True)
        )
        print(f"{scenario} after {budget:,}: {'; '.join(parts)}", flush=True)
