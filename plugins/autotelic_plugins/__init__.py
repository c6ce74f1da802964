"""The built-in plugins. They register through the same hooks as any other package."""

from collections.abc import Callable, Mapping

from autotelic import hookimpl

_COMPONENTS = {
    "fishing": "bodies.fishing:Fishing",
    "planar-arm": "bodies.planar_arm:PlanarArm",
    "random": "strategies.random_actions:RandomActions",
    "goal-babbling": "strategies.goal_babbling:GoalBabbling",
    "sagg-riac": "strategies.sagg_riac:SaggRiac",
    "imitation": "strategies.imitation:Imitation",
    "observation": "strategies.observation:Observation",
    "sgim-d": "strategies.sgim_d:SgimD",
    "sgim-im": "strategies.sgim_im:SgimIm",
    "repertoire": "teachers.repertoire:Repertoire",
    "box": "goal_spaces.box:BoxGoals",
    "regions": "goal_spaces.regions:Regions",
    "nearest": "memories.nearest:Nearest",
    "locality": "memories.locality:Locality",
    "rover": "bodies.rover:Rover",
    "mujoco": "bodies.mjcf:Mjcf",
    "gymnasium": "bodies.gym:Gym",
    "external": "bodies.external:External",
    "arm-and-ball": "bodies.arm_and_ball:ArmAndBall",
    "several": "evaluations.several:Several",
    "model-babbling": "strategies.model_babbling:ModelBabbling",
    "sgim-acts": "strategies.sgim_acts:SgimActs",
    "emulation": "strategies.emulation:Emulation",
    "edge-babbling": "strategies.edge_babbling:EdgeBabbling",
    "asking": "strategies.asking:Asking",
    "regression": "memories.regression:Regression",
    "human": "teachers.human:Human",
    "mounted-arm": "bodies.mounted_arm:MountedArm",
    "gymnasium-steps": "bodies.gym_steps:GymSteps",
    "veteran": "teachers.veteran:Veteran",
    "given": "goal_spaces.given:Given",
    "goal-practice": "strategies.goal_practice:GoalPractice",
    "map-elites": "strategies.map_elites:MapElites",
    "trial-and-error": "memories.trial_and_error:TrialAndError",
    "balls": "bodies.balls:Balls",
    "tools": "bodies.tools:Tools",
    "coverage": "evaluations.coverage:Coverage",
    "per-space": "memories.per_space:PerSpace",
    "moments": "memories.moments:Moments",
    "discovery": "strategies.discovery:Discovery",
    "active-model-babbling": "strategies.active_model_babbling:ActiveModelBabbling",
    "reach": "evaluations.reach:Reach",
}


@hookimpl
def autotelic_components() -> Mapping[str, str]:
    return {name: f"{__name__}.{place}" for name, place in _COMPONENTS.items()}


@hookimpl
def autotelic_readers() -> Mapping[str, str]:
    readers = {"/": "read_run", ".csv": "read_csv", ".npz": "read_npz"}
    return {suffix: f"{__name__}.files.trials:{reader}" for suffix, reader in readers.items()}


@hookimpl
def autotelic_commands() -> Mapping[str, Callable[..., None]]:
    from autotelic_plugins.commands import COMMANDS

    return COMMANDS
