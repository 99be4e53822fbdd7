import pytest

from sitecomb import OptionsError
from sitecomb.discovery.seed import SeedUrl


def test_a_host_name_is_no_longer_than_dns_allows():
    longest = "a." * 126 + "b"
    assert SeedUrl.parse(f"https://{longest}./").origin.host == f"{longest}."
    with pytest.raises(OptionsError, match="254 characters; DNS allows 253"):
        SeedUrl.parse(f"{longest}c")
