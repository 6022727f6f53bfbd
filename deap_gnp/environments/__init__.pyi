from .ant import SantaFeAnt as SantaFeAnt
from .gym import GymTask as GymTask
from .tileworld import Tileworld as Tileworld
