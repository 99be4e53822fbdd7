"""A folder of markdown files that mirrors a site, kept current over many runs."""

from sitecomb.output.tree.mirror import TreeWriter
from sitecomb.output.tree.reader import TreeReader

__all__ = ["TreeReader", "TreeWriter"]
