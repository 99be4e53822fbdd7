"""sitecomb demo"""

import tempfile
from pathlib import Path

import click
import msgspec

from sitecomb.cli.crawl import run_crawl
from sitecomb.cli.status import Status


@click.command()
def demo() -> Status:
    """Serve a small bundled site on loopback and crawl it. Works offline."""
    from sitecomb.cli.demo_site import DemoSite

    with tempfile.TemporaryDirectory() as folder, DemoSite() as site:
        output = Path(folder, "pages.jsonl")
        click.secho(f"$ sitecomb crawl {site.url} -o pages.jsonl", bold=True)
        status = run_crawl(site.url, {"output": output, "db": Path(folder, "sitecomb.db")})
        pages = [msgspec.json.decode(line) for line in output.read_bytes().splitlines()]
        for page in pages:
            click.echo(f"  {page['change']:<9} {page['url']}  {page['title'] or page['reason']}")
        shown = max(pages, key=lambda page: len(page["content"] or ""))
        click.secho(f"\n{shown['url']} as markdown:\n", bold=True)
        click.echo(shown["content"])
    return status
