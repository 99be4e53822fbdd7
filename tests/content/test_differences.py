import pytest

from sitecomb.content.data.differences import value_changes
from sitecomb.core.records import Page


def changes(old, new):
    page = Page(site="", run=2, url="", change="changed", data=new, previous={"data": old})
    return [" ".join(filter(None, change[1:5])) for change in value_changes(page)]


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        (19.99, 17.5, "19.99 17.50 -2.49 -12.5%"),
        (0.1, 0.3, "0.10 0.30 +0.20 +200.0%"),
        (1200, 1500.0, "1,200 1,500 +300 +25.0%"),
        (1.799, 1.819, "1.799 1.819 +0.020 +1.1%"),
        (0, 5, "0 5 +5"),
        ("£51.77", "£49.05", "£51.77 £49.05 -2.72 -5.3%"),
        ("1.099,00 €", "999,00 €", "1.099,00 € 999,00 € -100 -9.1%"),
        ("$10", "€12", "$10 €12"),
        ("00417", "00418", "00417 00418"),
        ("2026-05-12", "2026-05-13", "2026-05-12 2026-05-13"),
        ("InStock", "OutOfStock", "InStock OutOfStock"),
        (12.5, None, "12.50 none"),
        (True, False, "True False"),
        (["a"], ["a", "b"], "a a, b"),
    ],
)
def test_amounts_get_their_difference(old, new, expected):
    assert changes({"value": old, "same": 1}, {"value": new, "same": 1}) == [expected]


def test_a_column_that_is_new_to_the_crawl_has_not_changed():
    assert changes({}, {"price": 30}) == []
