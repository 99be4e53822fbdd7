"""Writes records to files and to standard output."""

from sitecomb.output.destination import Output, open_output
from sitecomb.output.files import AtomicFile
from sitecomb.output.text import printable

__all__ = ["AtomicFile", "Output", "open_output", "printable"]
