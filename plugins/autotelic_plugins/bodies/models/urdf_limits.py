"""The narrowest range that a URDF file states for each joint."""

import logging
import math
from typing import Any

from lxml import etree

from autotelic import InputError
from autotelic_plugins.points import listed

Range = tuple[float, float]
_ANY = -math.inf, math.inf
_FAR = 400.0
"""In rad or m. Exporters write a huge number for a side that has no limit, and the other side must still hold."""
_SLIVER = 0.01
"""A follower's limits contradict its leader's if they leave less than this share of that one's range."""


def narrow_limits(robot: Any) -> None:
    """Write into each `<limit>` the range that it, the soft limits and the joints that mimic it all allow.

    A joint whose range is a single position is locked. One that mimics another is held by its leader's range alone.
    """
    joints = {joint.get("name"): joint for joint in robot.findall("joint")}
    ranges = {
        name: _own_range(joint) for name, joint in joints.items() if joint.get("type") in ("revolute", "prismatic")
    }
    for name, joint in joints.items():
        if joint.get("type") == "continuous":
            ranges[name] = _ANY
    followers = [name for name in ranges if _leader(joints[name]) in ranges]
    for name in sorted(followers, key=lambda name: -_depth(name, joints)):
        _limit_leader(joints[name], ranges)

    locked = [name for name, (low, high) in ranges.items() if low == high and name not in followers]
    for name, (low, high) in ranges.items():
        _write(joints[name], *(_ANY if name in followers else (low, high)))
    if locked:
        logging.getLogger("autotelic").warning(
            f"The limits of {listed(locked, 4)} allow only one position, so they are locked. "
            "To let such a joint move, give its <limit> a lower and an upper value."
        )
    for name in ranges:
        if ranges[name] == (0, 0) and name in locked and name not in {_leader(joints[one]) for one in followers}:
            joints[name].set("type", "fixed")


def number_in(element: Any, key: str, default: float = 0) -> float:
    """An attribute of a joint's child element."""
    try:
        value = float(element.get(key, default))
    except ValueError:
        value = math.nan
    if math.isnan(value):
        joint = element.getparent().get("name")
        raise InputError(
            f'model: {key} in the <{element.tag}> of the joint "{joint}" is no number: {element.get(key)}.'
        )
    return value


def _own_range(joint: Any) -> Range:
    """The range that a joint's own limits allow.

    By the specification, an omitted side is 0. A `<safety_controller>` with neither side limits only the speed.
    """
    low, high = _ANY
    for element, lower, upper in (
        (joint.find("limit"), "lower", "upper"),
        (joint.find("safety_controller"), "soft_lower_limit", "soft_upper_limit"),
    ):
        if element is None or not (element.tag == "limit" or {lower, upper} & {*element.attrib}):
            continue
        least = number_in(element, lower)
        most = number_in(element, upper)
        if least > most:
            raise InputError(
                f'model: the joint "{joint.get("name")}" has {lower}="{least:g}" above {upper}="{most:g}". Swap them, '
                "or give both: an omitted one is 0."
            )
        if least > high or most < low:
            raise InputError(f'model: the soft limits of the joint "{joint.get("name")}" lie outside its <limit>.')
        low = max(low, least)
        high = min(high, most)
    return low, high


def _leader(joint: Any) -> str | None:
    mimic = joint.find("mimic")
    return None if mimic is None else str(mimic.get("joint"))


def _depth(name: str, joints: dict[str, Any]) -> int:
    """How many joints lie between this one and the first leader of its line."""
    line = [name]
    while (leader := _leader(joints[line[-1]])) in joints and leader not in line:
        line.append(leader)
    return len(line)


def _limit_leader(follower: Any, ranges: dict[str, Range]) -> None:
    """Narrow the leader's range to where multiplier × leader + offset keeps within the follower's."""
    name = follower.get("name")
    mimic = follower.find("mimic")
    leader = mimic.get("joint")
    multiplier = number_in(mimic, "multiplier", 1)
    if not multiplier:
        return
    least, most = sorted((side - number_in(mimic, "offset")) / multiplier for side in ranges[name])
    low, high = ranges[leader]
    both = max(low, least), min(high, most)
    if both[1] - both[0] >= _SLIVER * min(high - low, math.tau):
        ranges[leader] = both
        return
    logging.getLogger("autotelic").warning(
        f'The limits of "{name}" contradict its <mimic> of "{leader}": together they would let neither move. '
        f'"{name}" follows "{leader}", whose own limits hold.'
    )


def _write(joint: Any, low: float, high: float) -> None:
    limit = joint.find("limit")
    if low < -_FAR and high > _FAR:
        etree.strip_attributes(joint, "lower", "upper")
        return
    if limit is None:
        limit = etree.SubElement(joint, "limit")
    if joint.get("type") == "continuous":
        joint.set("type", "revolute")
    low = max(low, min(high, 0) - _FAR)
    high = min(high, max(low, 0) + _FAR)
    limit.attrib.update({"lower": repr(low), "upper": repr(max(high, low + 1e-6))})
