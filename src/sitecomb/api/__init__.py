"""The public functions, and the iterators that they return."""
