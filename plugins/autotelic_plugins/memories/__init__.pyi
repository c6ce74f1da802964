from .locality import Localities as Localities
from .locality import Locality as Locality
from .nearest import Nearest as Nearest
from .regression import Forecasting as Forecasting
from .regression import Regression as Regression
from .trial_and_error import TrialAndError as TrialAndError
