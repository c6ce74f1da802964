"""ALP-GMM (Portelas, Colas, Hofmann and Oudeyer, 2019) as an Autotelic plugin."""

from pathlib import Path

from autotelic import hookimpl


@hookimpl
def autotelic_components() -> dict[str, str]:
    return {"alp-gmm": "alp_gmm.goals:AlpGmm", "alp-babbling": "alp_gmm.strategy:AlpBabbling"}


@hookimpl
def autotelic_scenarios() -> list[Path]:
    return [Path(__file__).parent]
