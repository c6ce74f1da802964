from .box import Bounded as Bounded
from .box import BoxGoals as BoxGoals
from .regions import Regions as Regions
