"""What code in a worker process can say to its parent."""

from __future__ import annotations

import pickle
import sys
from typing import Literal


def tell_parent(kind: Literal["result", "error", "log", "progress"], value: object) -> None:
    pickle.dump((kind, value), sys.stdout.buffer)
    sys.stdout.buffer.flush()
