"""Background runs: they outlive the tab or command that started them, and resume from their saved steps."""

from .records import Snapshot
from .run import AbsolutePath, Job, Params, Run, gather, required
from .runtime import LOCAL_OWNER, Runtime

__all__ = ["LOCAL_OWNER", "AbsolutePath", "Job", "Params", "Run", "Runtime", "Snapshot", "gather", "required"]
