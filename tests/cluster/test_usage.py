import pytest

from tests.support.running import run
from tests.support.stores import on_postgres

POSTGRES = "postgresql://127.0.0.1:1/never-opened"


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ("crawl --ray 127.0.0.1:1", "a SQLite file cannot be shared among machines"),
        ("watch --cron @daily --ray 127.0.0.1:1 --db x.db", "a SQLite file cannot be shared"),
        (f"crawl --ray local --db {POSTGRES}", "of a running cluster"),
        (f"crawl --ray 127.0.0.1:1 --db {POSTGRES} -o pages.jsonl", "the pages go to the store"),
        ("crawl --ray-workers 2", "needs --ray"),
    ],
)
def test_what_cannot_work_is_refused_with_the_reason(site, flags, cause):
    result = run(*flags.split(), site.url)
    assert (result.returncode, site.requests) == (2, [])
    assert cause in result.stderr


@on_postgres
def test_no_cluster_is_started_where_none_answers(db, site, dead_port):
    for port, cause in [(dead_port, "refused"), (site.server_port, "another service")]:
        result = run("crawl", site.url, "--ray", f"127.0.0.1:{port}")
        assert (result.returncode, site.requests) == (1, [])
        assert "no Ray cluster answers" in result.stderr
        assert cause in result.stderr
