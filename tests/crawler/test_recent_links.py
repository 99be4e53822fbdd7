from sitecomb.crawler.recent_links import RecentLinks


def test_no_new_link_is_taken_for_a_known_one_and_few_are_forgotten_as_it_grows():
    recent = RecentLinks()
    links = [f"https://example.com/{number}" for number in range(50_000)]
    for start in range(0, len(links), 100):
        batch = links[start : start + 100]
        assert recent.add(batch) == batch
    assert len(recent.add(links)) < len(links) / 2


def test_a_menu_is_given_once():
    recent, menu = RecentLinks(), ["https://example.com/"]
    assert [recent.add(menu), recent.add(menu)] == [menu, []]
