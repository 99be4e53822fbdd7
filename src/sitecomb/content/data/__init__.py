"""Data columns: one typed value from a page for each `name=spec`.

JSON-LD, microdata -> things -> schema (a path) -+-> columns (a type) <- numbers
                         elements (a selector) -+
"""

from sitecomb.content.data.columns import read_columns

__all__ = ["read_columns"]
