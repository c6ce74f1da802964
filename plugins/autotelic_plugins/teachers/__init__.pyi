from .human import Human as Human
from .repertoire import Repertoire as Repertoire
from .veteran import Veteran as Veteran
