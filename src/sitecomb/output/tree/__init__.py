"""A folder of markdown files that mirrors a site, kept current over many runs."""

from sitecomb.output.tree.mirror import TreeWriter

__all__ = ["TreeWriter"]
