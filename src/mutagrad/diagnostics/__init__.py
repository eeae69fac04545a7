"""Reports on a graph: what it holds, by which line, and what its writes cost."""

from .report import Report, explain

__all__ = ["Report", "explain"]
