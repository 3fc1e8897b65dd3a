"""Background runs: they outlive the tab or command that started them, and resume from their saved steps."""

from .lobby import LOCAL_OWNER
from .records import Snapshot
from .run import AbsolutePath, Job, Params, Run, gather, required
from .runtime import Runtime

__all__ = ["LOCAL_OWNER", "AbsolutePath", "Job", "Params", "Run", "Runtime", "Snapshot", "gather", "required"]
