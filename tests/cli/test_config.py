from pathlib import Path

import pytest

import sitecomb
from sitecomb.cli.config import Config, read_config
from tests.support.running import read_jsonl, run


@pytest.mark.slow
def test_flags_beat_a_sites_settings_which_beat_the_general_ones(site, elsewhere, monkeypatch):
    monkeypatch.setenv("SHOP_KEY", "k3y")
    for each in (site, elsewhere):
        each.publish(["/a", "/b"])
    Path("etc").mkdir()
    config = f"""
        output = "pages.jsonl"
        db = "store.db"
        format = "text"
        no-links = true
        max_pages = 1
        since = 2020-01-01
        user_agent = "general"

        [[sites]]
        url = "{site.url}"
        format = "html"
        user_agent = "of the site"
        header = {{ X-Key = "${{SHOP_KEY}}" }}

        [[sites]]
        url = "{elsewhere.url}"
    """
    Path("etc/nightly.toml").write_text(config, encoding="utf-8-sig", newline="\r\n")

    result = run("crawl", "--config", "etc/nightly.toml", "--user-agent", "flag")

    contents = sorted(record["content"][:4] for record in read_jsonl("etc/pages.jsonl"))
    assert contents == ["<h1>", "Page"]
    assert {(r.headers["User-Agent"], r.headers["X-Key"]) for r in site.requests} == {
        ("flag", "k3y")
    }
    assert {r.headers["X-Key"] for r in elsewhere.requests} == {None}
    assert b"k3y" not in Path("etc/store.db").read_bytes() + result.stderr.encode()
    assert run("export", "--config", "etc/nightly.toml").stdout.count("\n") == 2
    assert run("urls", site.url, "--config", "etc/nightly.toml").stdout == f"{site.url}/a\n"


@pytest.mark.slow
def test_secrets_from_the_environment(site, monkeypatch):
    monkeypatch.setenv("SITECOMB_AUTH", "ann:secret")
    monkeypatch.setenv("SITECOMB_HEADER", "X-One: a b\nX-Two: c")
    run("urls", site.url, "--sitemap-url", "/sitemap.xml")
    sent = [site.requests[0].headers[name] for name in ("Authorization", "X-One", "X-Two")]
    assert sent == ["Basic YW5uOnNlY3JldA==", "a b", "c"]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_a_config_as_people_save_it(encoding):
    text = '# Café\nFORMAT = "Text"\n\n[[Sites]]\nURL = "a.example"\nMax-Pages = 2\n'
    Path("c.toml").write_text(text, encoding, newline="\r\n")
    assert read_config("c.toml") == Config({"format": "text"}, [("a.example", {"max_pages": 2})])


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be"])
@pytest.mark.parametrize("query", ["tea", "thé", "Žluť Šťastný Łódź", "Магазин", "a+AOk-b"])
def test_a_short_unicode_file_is_read_exactly(query, encoding):
    Path("c.toml").write_text(f'query = "{query}"', encoding)
    assert read_config("c.toml").settings == {"query": query}


@pytest.mark.parametrize(
    ("name", "key", "value"),
    [("header", "a", "b"), ("data", "a", "css:b"), ("map_host", "a.example", "https://b.example")],
)
def test_pairs_may_be_a_table(name, key, value):
    Path("c.toml").write_text(f"{name} = {{'{key}' = '{value}'}}")
    assert read_config("c.toml").settings == {name: {key: value}}


def test_the_clusters_options_belong_in_it_too():
    Path("c.toml").write_text("ray-workers = 3")
    assert read_config("c.toml").settings == {"ray_workers": 3}


@pytest.mark.parametrize("db", ["postgresql://ann:hunter2@localhost/db", "postgres:/db"])
def test_a_database_url_is_not_a_path(db):
    Path("c.toml").write_text(f'db = "{db}"')
    assert read_config("c.toml").settings == {"db": db}


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (r'output = "C:\temp\new.jsonl"', "single quotes"),
        (r'output = "C:\Users\ann.jsonl"', "single quotes"),
        (r'db = "C:\temp\new.db"', "single quotes"),
        ("exclude = {staff = '/staff/**'}", "not a table"),
        pytest.param("exclude = " + "[" * 3000, "nested too deeply", id="brackets"),
        pytest.param("delay = " + "9" * 5000, "too long", id="digits"),
        ("changed-only = True", "line 1, column 16.*changed-only = true"),
        ("query = “tea”", "straight quotes"),
        ("delay =\xa01", "line 1, column 8.*plain spaces"),
        ("delay = 0,5", "line 1, column 10.*delay = 0.5"),
        ("Nightly crawl\ndelay = 1", "line 1, column 9.*# a note"),
        ("db = postgresql://ann:hunter2@localhost/db", 'line 1, column 6.*query = "text"'),
        ('query = "thé"', "query has non-ASCII characters.*save the file as UTF-8"),
        ('[sites."bücher.example"]', "save the file as UTF-8"),
        ('since = "01/02/2026"', "such as 2026-05-12"),
        ('exclude = "/a/**, /b/**"', "several globs"),
        ("max-pages = 1\nmax_pages = 2", "max_pages is given twice"),
        ("whole-page = true\nmain_content = true", "main_content is given twice"),
        ("[sitecomb]\ndelay = 1", "at the top of the file"),
        ("sites = ['a.example', {url = 'www.a.example', delay = 1}]", "twice, with different"),
    ],
)
def test_a_mistake_is_named(text, cause):
    Path("c.toml").write_text(text, "cp1252")
    with pytest.raises(sitecomb.OptionsError, match=cause) as raised:
        read_config("c.toml")
    assert "hunter2" not in str(raised.value)


@pytest.mark.parametrize(
    ("config", "cause"),
    [
        ("concurency = 2", "concurency is not an option; did you mean concurrency?"),
        ("[[sites]]\nurl = 'example.com'\nmaxpages = 2", "did you mean max_pages?"),
        ("[[sites]]\nurl = 'example.com'\ndb = 'x'", "db belongs at the top"),
        ("[[sites]]\ndelay = 1", "needs a url"),
        ("delay = 'soon'", "c.toml: delay must be a number of seconds"),
        ("auth = '${SITECOMB_UNSET}'", "SITECOMB_UNSET, which is not set"),
        ("auth = 'hunter2'", "auth must look like"),
        ("delay: 1", "not valid TOML"),
    ],
)
def test_a_bad_config(site, config, cause):
    Path("c.toml").write_text(config)
    result = run("crawl", site.url, "--config", "c.toml")
    assert (result.returncode, site.requests) == (2, [])
    assert cause in result.stderr
    assert "hunter2" not in result.stderr
