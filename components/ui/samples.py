"""The bundled examples, which lie beside this package in a checkout and inside it in the wheel."""

import importlib
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import examples
else:
    examples = importlib.import_module("studiolo.examples" if __package__ == "studiolo.ui" else "examples")

__all__ = ["examples"]
