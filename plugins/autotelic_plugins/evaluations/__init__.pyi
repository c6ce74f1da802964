from .coverage import Coverage as Coverage
from .reach import Reach as Reach
from .several import Several as Several
