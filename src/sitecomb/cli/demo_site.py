"""The small site that the demo crawls."""

import hashlib
import threading
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Self

_LAYOUT = """<!DOCTYPE html>
<html lang="en"><head><meta charset="utf-8"><title>{title}</title></head><body>
<nav><a href="/">Home</a> <a href="/guides/green-tea">Green tea</a> <a href="/shop">Shop</a></nav>
<main><h1>{title}</h1>{body}</main>
<footer>Leaf &amp; Kettle, a shop that does not exist.</footer>
</body></html>"""


@dataclass
class DemoPage:
    title: str
    body: str
    lastmod: str = "2026-03-02T09:00:00Z"


def _pages() -> dict[str, DemoPage]:
    return {
        "/": DemoPage("Leaf and Kettle", "<p>Loose tea, and how to get the best from it.</p>"),
        "/guides/green-tea": DemoPage(
            "Brewing green tea",
            """<p>Boiling water makes green tea <em>bitter</em>. Let the kettle stand first.</p>
            <ol><li>Warm the pot.</li><li>Add 2 g of leaf for each cup.</li><li>Steep.</li></ol>
            <table><tr><th>Tea</th><th>Water</th><th>Time</th></tr>
            <tr><td>Sencha</td><td>75 °C</td><td>1 min</td></tr>
            <tr><td>Gyokuro</td><td>55 °C</td><td>2 min</td></tr></table>
            <p>Both are in <a href="/shop">the shop</a>.</p>""",
        ),
        "/guides/storage": DemoPage("Storing tea", "<p>Keep it dry, dark and airtight.</p>"),
        "/shop": DemoPage("Shop", "<ul><li>Sencha, 9.50</li><li>Gyokuro, 24.00</li></ul>"),
        "/offers/winter": DemoPage("Winter offer", "<p>A free strainer with every pot.</p>"),
        "/staff/rota": DemoPage("Rota", "<p>robots.txt keeps crawlers away from this page.</p>"),
    }


class DemoSite(ThreadingHTTPServer):
    """Serves `pages`, which may be edited while it runs, with a robots.txt and a sitemap."""

    def __init__(self) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.pages = _pages()

    def __enter__(self) -> Self:
        threading.Thread(target=self.serve_forever, args=(0.05,), daemon=True).start()
        return self

    def __exit__(self, *exception: object) -> None:
        self.shutdown()
        self.server_close()

    def edit(self) -> None:
        later = "2026-03-03T09:00:00Z"
        shop = self.pages["/shop"]
        shop.body, shop.lastmod = shop.body.replace("9.50", "10.25"), later
        self.pages["/guides/oolong"] = DemoPage("Oolong", "<p>Steep it many times.</p>", later)
        del self.pages["/offers/winter"]

    def document(self, path: str) -> tuple[str, str] | None:
        """The content type and text at `path`."""
        if path == "/robots.txt":
            return (
                "text/plain",
                f"User-agent: *\nDisallow: /staff/\nSitemap: {self.url}/sitemap.xml\n",
            )
        if path == "/sitemap.xml":
            entries = "".join(
                f"<url><loc>{self.url}{path}</loc><lastmod>{page.lastmod}</lastmod></url>\n"
                for path, page in self.pages.items()
            )
            namespace = "http://www.sitemaps.org/schemas/sitemap/0.9"
            return "application/xml", f'<urlset xmlns="{namespace}">\n{entries}</urlset>\n'
        page = self.pages.get(path)
        return ("text/html", _LAYOUT.format(title=page.title, body=page.body)) if page else None


class _Handler(BaseHTTPRequestHandler):
    """Serves the demo site's documents, with ETags so that a second crawl gets 304s."""

    server: DemoSite

    def do_GET(self) -> None:
        document = self.server.document(self.path)
        if document is None:
            self.send_error(404)
            return
        body = document[1].encode()
        etag = f'"{hashlib.sha256(body).hexdigest()[:16]}"'
        is_known = self.headers["If-None-Match"] == etag
        self.send_response(304 if is_known else 200)
        self.send_header("Content-Type", document[0])
        self.send_header("ETag", etag)
        self.end_headers()
        self.wfile.write(b"" if is_known else body)

    def log_message(self, format: str, *args: object) -> None:
        pass
