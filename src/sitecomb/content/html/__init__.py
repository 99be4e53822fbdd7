"""From bytes to a parsed tree, and from the tree to metadata and blocks of text."""
