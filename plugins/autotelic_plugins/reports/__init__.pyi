from .drawing import figure as figure
from .figures import Condition as Condition
from .figures import ReportFigure as ReportFigure
from .figures import by_seeds as by_seeds
from .figures import legend as legend
from .figures import panels as panels
from .page import write_report as write_report
