"""A site that misbehaves on a share of its requests, by a seed."""

import gzip
import random
import socket
import struct
from collections import Counter
from datetime import date, timedelta
from email.utils import formatdate
from urllib.parse import parse_qsl, urlsplit

from tests.support.server import Reply, Site, html

LOOP = "/round-and-round"
FAULTS = {}


def fault(function):
    """Each takes the handler, the right body and headers, and a place within the body."""
    FAULTS[function.__name__] = function
    return function


def send(handler, headers, body, length=None):
    handler.begin(200, headers | ({} if length is None else {"Content-Length": length}))
    handler.wfile.write(body)


@fault
def reset(handler, body, headers, cut):
    handler.connection.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
    socket.close(handler.connection.detach())


@fault
def reset_in_the_body(handler, body, headers, cut):
    send(handler, headers, body[:cut], len(body))
    reset(handler, body, headers, cut)


@fault
def stall(handler, body, headers, cut):
    handler.rfile.read(1)  # Until the client gives up.


@fault
def stall_in_the_body(handler, body, headers, cut):
    send(handler, headers, body[:cut], len(body))
    handler.rfile.read(1)


@fault
def trickle(handler, body, headers, cut):
    send(handler, headers, body[:cut])
    while not handler.server.closing.wait(0.05):
        handler.wfile.write(b" ")


@fault
def endless_body(handler, body, headers, cut):
    send(handler, headers, body[:cut])
    while not handler.server.closing.is_set():
        handler.wfile.write(b" " * 65_536)


@fault
def cut_off(handler, body, headers, cut):
    send(handler, headers, body[:cut])


@fault
def cut_off_chunks(handler, body, headers, cut):
    send(handler, headers | {"Transfer-Encoding": "chunked"}, b"%x\r\n%b\r\n" % (cut, body[:cut]))


@fault
def cut_off_gzip(handler, body, headers, cut):
    packed = gzip.compress(body)
    part = packed[: len(packed) * cut // len(body)]
    return Reply(part, headers=headers | {"Content-Encoding": "gzip"})


@fault
def corrupt_gzip(handler, body, headers, cut):
    packed = bytearray(gzip.compress(body, 0 if cut % 2 else 9))
    packed[10 + cut % (len(packed) - 10)] ^= 0x15
    return Reply(bytes(packed), headers=headers | {"Content-Encoding": "gzip"})


@fault
def length_too_long(handler, body, headers, cut):
    send(handler, headers, body, len(body) + cut)


@fault
def length_too_short(handler, body, headers, cut):
    send(handler, headers, b"", cut)
    handler.server.closing.wait(0.02 * (cut % 2))  # The body may come with the head, or after.
    handler.wfile.write(body)


@fault
def length_twice(handler, body, headers, cut):
    return Reply(body, headers=headers | {"content-length": len(body)})


@fault
def plain_called_gzip(handler, body, headers, cut):
    return Reply(body, headers=headers | {"Content-Encoding": "gzip"})


@fault
def gzip_called_plain(handler, body, headers, cut):
    return Reply(gzip.compress(body), headers=headers)


@fault
def encoding_not_asked_for(handler, body, headers, cut):
    return Reply(random.Random(cut).randbytes(cut), headers=headers | {"Content-Encoding": "br"})


@fault
def storm_of_429(handler, body, headers, cut):
    handler.server.storm = [Reply(status=429, headers={"Retry-After": "0"})] * (cut % 4)
    return Reply(status=429)


@fault
def storm_of_5xx(handler, body, headers, cut):
    handler.server.storm = [Reply(html("Sorry"), status) for status in (502, 503, 504)][: cut % 4]
    return Reply(html("Sorry"), 500)


@fault
def redirect_loop(handler, body, headers, cut):
    return Reply(status=302, headers={"Location": LOOP})


class FaultySite(Site):
    """The faults are dealt from a shuffled deck, so that each comes before any comes twice.

    Its clock gains two seconds with each request, so that its dates can tell them apart.
    """

    def __init__(self, seed, share=0.2):
        super().__init__()
        self.share = share
        self.fired = Counter()
        self.storm = []
        self.robots_outage = 0
        """How many requests for robots.txt are yet to fail."""
        self.on_request = {}
        """By path or by number: something to do once, just before that request is answered."""
        self._random = random.Random(seed)
        self._deck = []

    def date(self, seconds_ago=0):
        return formatdate(1_700_000_000 + 2 * len(self.requests) - seconds_ago, usegmt=True)

    def reply_for(self, path):
        for key in (path, len(self.requests)):
            if event := self.on_request.pop(key, None):
                self.fired[event.__name__] += 1
                event()
        if path == LOOP:
            return redirect_loop(None, b"", {}, 0)
        if path == "/robots.txt" and self.robots_outage:
            self.robots_outage -= 1
            self.fired["robots_outage"] += 1
            return Reply(status=503)
        if self.storm and self.share:
            return self.storm.pop()
        reply = super().reply_for(path)
        if path.startswith("/calendar"):
            self.fired["calendar"] += 1
            reply = calendar(path)
        if self._random.random() >= self.share:
            return reply
        self._deck = self._deck or self._random.sample(list(FAULTS), len(FAULTS))
        # A redirect or a 404 has no body to spoil.
        is_document = reply.status == 200
        name = self._deck.pop() if is_document else self._random.choice(_WITH_NO_BODY)
        self.fired[name] += 1
        body = reply.body.encode() if isinstance(reply.body, str) else reply.body
        # A text that is cut at the end of a line looks whole to any client.
        places = [n for n in range(1, len(body)) if b"\n" not in body[n - 1 : n + 1]]
        cut = self._random.choice(places or [1])
        return lambda handler: FAULTS[name](handler, body, reply.headers, cut)


_WITH_NO_BODY = ["reset", "stall", "storm_of_429", "storm_of_5xx", "redirect_loop"]


def calendar(path):
    """A day that links to the next and the last day, month and year, and to itself sorted."""
    sorts = ("date", "name")
    query = dict(parse_qsl(urlsplit(path).query))
    day, order = date.fromisoformat(query.get("day", "2026-01-01")), query.get("sort", sorts[0])
    steps = [(day + timedelta(n * way), order) for n in (1, 30, 365) for way in (1, -1)]
    links = [f"/calendar?day={d}&sort={s}" for d, s in [*steps, *((day, s) for s in sorts)]]
    text = f"Nothing is on for {day}."
    return Reply(html(f"Events in {day:%Y}", text, links), headers={"Content-Type": "text/html"})
