import random

import pytest

from sitecomb.core.errors import StoreError
from sitecomb.store.cache import CacheEntry, PageCache


@pytest.mark.slow
def test_the_oldest_entries_make_room(tmp_path):
    cache, chance = PageCache(tmp_path, 2**20), random.Random(1)
    for number in range(60):
        text = " ".join(f"w{chance.randrange(5000)}" for _ in range(1500))
        cache.put([CacheEntry(str(number), f"/{number}", chance.randbytes(5000), "site", "", text)])
    assert cache.get("0") is None
    assert cache.get("59")
    assert sum(file.stat().st_size for file in tmp_path.iterdir()) < 2**20


def test_a_damaged_file_is_replaced(tmp_path):
    cache = PageCache(tmp_path, 2**20)
    cache.put([CacheEntry("key", "/a", b"old")])
    next(tmp_path.iterdir()).write_bytes(b"no database" * 100)
    with pytest.raises(StoreError):
        cache.get("key")
    cache.put([CacheEntry("key", "/a", b"new")])
    assert cache.get("key")[0] == b"new"
