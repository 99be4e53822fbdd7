"""A folder of markdown files that mirrors a site, kept current over many runs."""

from sitecomb.output.tree.mirror import Tree

__all__ = ["Tree"]
