"""Real HTTP servers on this machine, which behave as AntWeb and GBIF are documented to."""

import json
import threading
from contextlib import suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, unquote, urlsplit

import cv2
import numpy as np

JPEG = cv2.imencode(".jpg", np.random.default_rng(0).integers(0, 255, (48, 64), np.uint8))[1]
JPEG = JPEG.tobytes()
HTML = b"<!DOCTYPE html><html><title>Just a moment...</title></html>"
STORAGE_DENIAL = b'<?xml version="1.0"?>\n<Error><Code>AccessDenied</Code></Error>'
KEY = "aw_0123456789abcdef"


@dataclass
class Request:
    path: str
    query: dict
    headers: object
    port: int  # the client's, which names the connection


@dataclass
class Reply:
    """A body that is not bytes is an iterable of them, and ends by closing the connection."""

    body: object = b""
    status: int = 200
    headers: dict = field(default_factory=dict)


def json_reply(value, status=200, headers=None):
    return Reply(json.dumps(value).encode(), status, headers or {})


def cut(content):
    return Reply([content[: len(content) // 2]], headers={"Content-Length": len(content)})


def in_turn(*replies):
    """Each reply once, and the last from then on."""
    waiting = list(replies)
    return lambda _: waiting.pop(0) if len(waiting) > 1 else waiting[0]


class Server(ThreadingHTTPServer):
    """`routes` maps a path to a reply or a function that gives one. `default` takes the rest."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.routes, self.default, self.requests = {}, Reply(status=404), []
        self.closing = threading.Event()
        threading.Thread(target=self.serve_forever, args=[0.005], daemon=True).start()

    def paths(self):
        return [request.path for request in self.requests]

    def hang(self, _=None):
        self.closing.wait()
        return Reply([])

    def close(self):
        self.closing.set()
        self.shutdown()
        self.server_close()


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_GET(self):
        address = urlsplit(self.path)
        query = dict(parse_qsl(address.query))
        request = Request(unquote(address.path), query, self.headers, self.client_address[1])
        self.server.requests.append(request)
        reply = self.server.routes.get(request.path, self.server.default)
        reply = reply(request) if callable(reply) else reply
        is_whole = isinstance(reply.body, bytes)
        length = {"Content-Length": len(reply.body)} if is_whole else {"Connection": "close"}
        self.send_response(reply.status)
        for name, value in (length | reply.headers).items():
            self.send_header(name, str(value))
        self.end_headers()
        for chunk in [reply.body] if is_whole else reply.body:
            self.wfile.write(chunk)

    def handle(self):
        with suppress(ConnectionError):
            super().handle()

    def log_message(self, *_):
        pass


@dataclass
class Ant:
    code: str
    genus: str = "Atta"
    shots: str = "hpdl"
    caste: str = "worker"
    country: str = "Brazil"
    family: str = "Formicidae"
    fossil: bool = False

    @property
    def country_code(self):
        return {"Brazil": "BR", "Costa Rica": "CR"}[self.country]

    def address(self, shot, host="static", size="med"):
        return f"https://{host}.antweb.org/images/{self.code}/{self.code}_{shot}_1_{size}.jpg"


def collection():
    return [
        *(Ant(f"casent{number:02}") for number in range(10)),
        Ant("casent10", caste="queen", country="Costa Rica"),
        *(Ant(f"casent2{number}", "Pheidole") for number in range(4)),
        Ant("casent24", "Pheidole", shots="p", caste="male"),
        Ant("casent30", "Pheidole", shots="l"),
        Ant("casent31", "(Formicinae)"),
        Ant("casent32", "Indet"),
        Ant("casent33", "Apis", family="Apidae"),
    ]


USABLE = {ant.code for ant in collection()[:16]}


class Gbif:
    def __init__(self, server, ants):
        self.ants, self.page_size = ants, 4
        server.routes |= {"/occurrence/search": self.search, "/species/match": self.match}

    def match(self, request):
        name = {"Oligomyrmex": "Carebara"}.get(request.query["name"], request.query["name"])
        if name not in {"Carebara", *(ant.genus for ant in self.ants)}:
            return json_reply({"matchType": "NONE"})
        return json_reply({"matchType": "EXACT", "genus": name, "genusKey": sum(name.encode())})

    def search(self, request):
        query = request.query
        offset, limit = int(query["offset"]), min(int(query["limit"]), self.page_size)
        found = [
            self.record(key, ant)
            for key, ant in enumerate(self.ants)
            if query.get("country") in {None, ant.country_code}
            and query.get("genusKey") in {None, str(sum(ant.genus.encode()))}
        ]
        page = {"offset": offset, "limit": limit, "endOfRecords": offset + limit >= len(found)}
        return json_reply(page | {"count": len(found), "results": found[offset : offset + limit]})

    def record(self, key, ant):
        media = [
            {"type": "StillImage", "identifier": ant.address(shot), "creator": None}
            for shot in ant.shots
        ]
        taxon = {"family": ant.family} | ({"genus": ant.genus} if ant.genus.isalpha() else {})
        place = {"country": ant.country, "countryCode": ant.country_code}
        return {"key": key, "catalogNumber": ant.code, "media": media} | taxon | place


class AntWeb:
    FILTERS = frozenset({"hasImage", "fossil", "genus", "caste", "country", "specimenCode"})

    def __init__(self, server, ants):
        self.ants, self.page_size, self.requests_left = ants, 7, 5000
        for route in ("specimens", "images", "taxaImages"):
            server.routes[f"/{route}"] = self.answer

    def answer(self, request):
        query, key = request.query, request.headers["X-API-Key"]
        if key not in {None, KEY}:
            return json_reply({"error": f"The key {key} is unknown."}, 401)
        if set(query) - self.FILTERS - {"limit", "offset", "afterCode"}:
            return json_reply({"error": "Unknown parameter"}, 400)
        if not self.requests_left:
            return json_reply({"error": "Daily limit reached"}, 429, {"Retry-After": 40000})
        self.requests_left -= 1
        limit = min(int(query["limit"]), self.page_size)
        route = request.path[1:]
        about, listed = (self.specimens if route == "specimens" else self.images)(request, limit)
        if limit < int(query["limit"]) and sum(about.get(n, 0) for n in _COUNTS) == limit:
            about["limitNotice"] = "The reply was cut."
        return json_reply({"metaData": about | {"limit": limit}, route: listed})

    def specimens(self, request, limit):
        query = request.query
        found = [
            ant
            for ant in self.ants
            if ant.family == "Formicidae"
            and ant.code > query.get("afterCode", "")
            and all(query.get(n) in {None, getattr(ant, n)} for n in ("genus", "caste", "country"))
        ]
        page = found[:limit]
        about = {"returned": len(page), "complete": len(found) <= limit}
        about |= {"nextAfterCode": page[-1].code} if len(found) > limit else {}
        about |= {} if "afterCode" in query else {"total": len(found)}
        place = {"subfamily": "myrmicinae", "decimalLatitude": -3.5, "decimalLongitude": -60}
        return about, [{"specimenCode": ant.code, **vars(ant), **place} for ant in page]

    def images(self, request, limit):
        query, is_by_taxon = request.query, request.path == "/taxaImages"
        page = [
            (ant, shot)
            for ant in self.ants
            if query.get("genus") in {None, ant.genus.lower()}
            and query.get("specimenCode") in {None, ant.code}
            for shot in ant.shots
        ][int(query.get("offset", 0)) :][:limit]
        entries = {}
        for ant, shot in page:
            urls = [ant.address(shot, "www", size) for size in ("low", "med", "high", "thumbview")]
            entry = entries.setdefault(ant.code, {"specimenCode": ant.code, "images": []})
            entry["images"].append({"shotType": shot, "urls:" if is_by_taxon else "urls": urls})
        if is_by_taxon:
            return {"imageCount": len(page)}, [{"specimen": [*entries.values()]}] if page else []
        return {"count": len(page)}, [*entries.values()]


_COUNTS = ("returned", "count", "imageCount")
