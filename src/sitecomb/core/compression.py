"""Zstandard, with contexts that are kept: to make one takes longer than a small value does."""

import threading

import zstandard

_LEVEL = 1  # The default, 3, takes 70% longer over a page of HTML to save 7% of its size.


class _Contexts(threading.local):
    """One of each for each thread, as they cannot be shared."""

    def __init__(self) -> None:
        self.compressor = zstandard.ZstdCompressor(_LEVEL)
        self.decompressor = zstandard.ZstdDecompressor()


_contexts = _Contexts()


def compress(data: bytes) -> bytes:
    return _contexts.compressor.compress(data)


def decompress(packed: bytes) -> bytes:
    return _contexts.decompressor.decompress(packed)


def decompress_start(packed: bytes, size: int) -> bytes:
    return _contexts.decompressor.stream_reader(packed).read(size)
