from .arm_and_ball import ArmAndBall as ArmAndBall
from .external import External as External
from .fishing import Fishing as Fishing
from .gym import Gym as Gym
from .mjcf import Mjcf as Mjcf
from .planar_arm import PlanarArm as PlanarArm
from .rover import Rover as Rover
