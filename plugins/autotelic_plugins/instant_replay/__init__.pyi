from .babbling import MotorBabbling as MotorBabbling
from .discovered import Discovered as Discovered
from .goal_memory import GoalMemory as GoalMemory
from .replay_networks import ReplayNetworks as ReplayNetworks
from .revisit import Revisit as Revisit
from .strategy import InstantReplay as InstantReplay
