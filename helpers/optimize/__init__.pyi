from .functions import LANDSCAPES as LANDSCAPES
from .functions import Landscape as Landscape
from .run import Run as Run
from .search import OPTIMIZERS as OPTIMIZERS
from .search import minimize as minimize
