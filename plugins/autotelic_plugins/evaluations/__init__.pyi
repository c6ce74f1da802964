from .reach import Reach as Reach
from .several import Several as Several
