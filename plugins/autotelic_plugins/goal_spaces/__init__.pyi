from .box import Bounded as Bounded
from .box import BoxGoals as BoxGoals
from .given import Given as Given
from .regions import Regions as Regions
