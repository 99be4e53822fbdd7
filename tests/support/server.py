"""A real HTTP server on loopback, whose every answer a test can script."""

import contextlib
import hashlib
import threading
import time
from dataclasses import dataclass, field
from email.message import Message
from email.utils import formatdate
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from xml.sax.saxutils import escape

NAMESPACE = "http://www.sitemaps.org/schemas/sitemap/0.9"


@dataclass
class Reply:
    body: str | bytes = b""
    status: int = 200
    headers: dict = field(default_factory=dict)
    wait: float = 0


@dataclass
class Request:
    path: str
    headers: Message
    time: float
    status: int | None = None
    peer: str | None = None


def html(title, text=None, links=(), head="", footer=""):
    anchors = "".join(f'<a href="{link}">link</a> ' for link in links)
    return (
        f"<!DOCTYPE html><html><head><title>{title}</title>{head}</head><body><nav>{anchors}</nav>"
        f"<main><h1>{title}</h1><p>{text or f'All about {title}.'}</p></main>"
        f"<footer>{footer}</footer></body></html>"
    )


def breaks_off(body, at):
    def answer(handler):
        handler.begin(200, {"Content-Length": len(body)})
        handler.wfile.write(body[:at].encode())
        time.sleep(0.1)

    return answer


class Site(ThreadingHTTPServer):
    """`routes` maps a path to a Reply, to a list of them whose last repeats, or to a function of
    the handler that returns one or writes its own answer."""

    request_queue_size = 128

    def __init__(self, host="127.0.0.1", tls=None):
        super().__init__((host, 0), Handler)
        if tls:
            self.socket = tls.wrap_socket(self.socket, server_side=True)
        self.authority = f"{host}:{self.server_port}"
        self.url = f"{'https' if tls else 'http'}://{self.authority}"
        self.routes = {}
        self.requests = []
        self.in_flight = self.most_in_flight = 0
        self.lock = threading.Lock()
        self.closing = threading.Event()
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def __exit__(self, *exception):
        self.closing.set()
        self.shutdown()
        self.server_close()

    @property
    def requested(self):
        return [request.path for request in self.requests]

    def requests_for(self, path):
        return [request for request in self.requests if request.path == path]

    def reply_for(self, path):
        reply = self.routes.get(path) or self.routes.get("*") or Reply(status=404)
        if isinstance(reply, list):
            return reply.pop(0) if len(reply) > 1 else reply[0]
        return reply

    def date(self):
        return formatdate(usegmt=True)

    def full(self, path):
        return path if "://" in path else self.url + path

    def serve(self, path, body, content_type="text/html", **headers):
        headers = {name.replace("_", "-"): value for name, value in headers.items()}
        self.routes[path] = Reply(body, headers={"Content-Type": content_type, **headers})

    def page(self, path, text=None, *, etag=True, **parts):
        body = html(parts.pop("title", f"Page {path}"), text, **parts)
        self.serve(path, body, **({"ETag": tag_of(body)} if etag else {}))

    def redirect(self, path, to, status=301):
        self.routes[path] = Reply(status=status, headers={"Location": to})

    def robots(self, *lines):
        self.serve("/robots.txt", "\n".join(["User-agent: *", *lines, ""]), "text/plain")

    def urlset(self, pages):
        """`pages` holds paths, or maps them to a lastmod or to their fields."""
        entries = []
        for path in pages:
            fields = (pages[path] if isinstance(pages, dict) else None) or {}
            fields = {"lastmod": fields} if isinstance(fields, str) else fields
            rest = "".join(f"<{name}>{value}</{name}>" for name, value in fields.items())
            entries.append(f"<url><loc>{escape(self.full(path))}</loc>{rest}</url>\n")
        return f'<urlset xmlns="{NAMESPACE}">\n{"".join(entries)}</urlset>'

    def sitemap(self, pages, at="/sitemap.xml"):
        body = self.urlset(pages)
        self.serve(at, body, "application/xml", ETag=tag_of(body))

    def index(self, children, at="/sitemap.xml"):
        entries = "".join(f"<sitemap><loc>{escape(self.full(c))}</loc></sitemap>" for c in children)
        self.serve(at, f'<sitemapindex xmlns="{NAMESPACE}">{entries}</sitemapindex>', "text/xml")

    def publish(self, pages, at="/sitemap.xml"):
        """Serve the pages and a sitemap of them."""
        for path in pages:
            self.page(path)
        self.sitemap(pages, at)


def tag_of(body):
    return f'"{hashlib.sha256(body.encode()).hexdigest()[:12]}"'


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def handle(self):
        with contextlib.suppress(OSError):
            if self.rfile.peek(1)[:1] == b"\x16":  # A TLS hello, which has no line to read.
                self.wfile.write(b"HTTP/1.1 400 Bad Request\r\n\r\n")
            else:
                super().handle()

    def do_GET(self):
        site = self.server
        request = Request(self.path, self.headers, time.monotonic(), peer=self.client_address[0])
        with site.lock:
            site.requests.append(request)
            site.in_flight += 1
            site.most_in_flight = max(site.most_in_flight, site.in_flight)
            reply = site.reply_for(self.path)
        try:
            reply = reply(self) if callable(reply) else reply
            site.closing.wait(reply.wait if reply else 0)
        finally:
            with site.lock:
                site.in_flight -= 1
        if reply is None:
            self.close_connection = True
            return
        body = reply.body.encode() if isinstance(reply.body, str) else reply.body
        is_known = self.headers.get("If-None-Match", "") == reply.headers.get("ETag")
        request.status, body = (304, b"") if is_known else (reply.status, body)
        self.begin(request.status, {"Content-Length": len(body), **reply.headers})
        self.wfile.write(body)

    do_POST = do_GET

    def begin(self, status=200, headers=None):
        self.send_response(status)
        for name, value in (headers or {}).items():
            self.send_header(name, str(value))
        self.end_headers()

    def date_time_string(self):
        return self.server.date()

    def log_message(self, format, *args):
        pass
