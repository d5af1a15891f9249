"""From features to a classifier's inputs."""

from dataclasses import dataclass
from typing import Any

from numpy.typing import NDArray

Array = NDArray[Any]


@dataclass(frozen=True, eq=False)
class Projection:
    """Picks `columns`, centres and scales them, then takes principal `components` if there are any."""

    columns: Array
    centre: Array
    scale: Array
    components: Array | None = None  # outputs x columns

    def __call__(self, features: Array) -> Array:
        scaled = (features[:, self.columns] - self.centre) * self.scale
        return scaled if self.components is None else scaled @ self.components.T
