"""The fishing line and its hook, hung straight down from the rod's tip."""

import mujoco
import numpy as np

LENGTH = 0.36
CHAIN_MASS = 0.003
CHAIN_TIMESTEP = 0.001


def hang_line(spec: mujoco.MjSpec, segments: int) -> None:
    """Add the line, the hook, and a sensor of the hook's position."""
    model = spec.compile()
    data = mujoco.MjData(model)
    mujoco.mj_kinematics(model, data)
    hook = _on_tendon(spec, data) if segments == 1 else _on_chain(spec, data, segments)
    hook.add_geom(spec.find_default("hook"), name="hook")
    hook.add_site(name="eye")
    spec.add_sensor(name="hook", type=mujoco.mjtSensor.mjSENS_FRAMEPOS, objtype=mujoco.mjtObj.mjOBJ_SITE, objname="eye")


def _on_tendon(spec: mujoco.MjSpec, data: mujoco.MjData) -> mujoco.MjsBody:
    """A free point mass on a weightless line that can go slack but not stretch."""
    hook = spec.worldbody.add_body(name="hook", pos=data.site("tip").xpos - [0, 0, LENGTH])
    for axis in np.eye(3):
        hook.add_joint(type=mujoco.mjtJoint.mjJNT_SLIDE, axis=axis)
    line = spec.add_tendon(spec.find_default("line"), name="line", limited=True, range=[0, LENGTH])
    line.wrap_site("tip")
    line.wrap_site("eye")
    return hook


def _on_chain(spec: mujoco.MjSpec, data: mujoco.MjData, segments: int) -> mujoco.MjsBody:
    """Rigid links on ball joints. Such light links need a shorter time step."""
    spec.option.timestep = CHAIN_TIMESTEP
    style, down = spec.find_default("line"), [0, 0, -LENGTH / segments]
    upright = data.body("rod top").xquat * [1, -1, -1, -1]
    link = spec.body("rod top").add_body(pos=spec.site("tip").pos, quat=upright)
    for _ in range(segments):
        link.add_joint(style, type=mujoco.mjtJoint.mjJNT_BALL)
        link.add_geom(style, fromto=[0, 0, 0, *down], mass=CHAIN_MASS / segments)
        link = link.add_body(pos=down)
    return link
