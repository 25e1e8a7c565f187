"""Names for the kinds of array that pass between the layers."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

type Pixels = NDArray[np.uint8]
type Floats = NDArray[np.floating[Any]]
type Integers = NDArray[np.integer[Any]]
type Flags = NDArray[np.bool]
