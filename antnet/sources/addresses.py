"""Where the services are."""

from urllib.parse import quote, urlsplit

PHOTO_HOST = "https://static.antweb.org"
ANTWEB_API = "https://www.antweb.org/v4"
ANTWEB_ARCHIVE = "http://ipt.calacademy.org:8080/archive.do?r=antweb"
GBIF_API = "https://api.gbif.org/v1"
PAPER_LISTS = (
    "https://raw.githubusercontent.com/marcosmrai/antweb_crawler/"
    "526379e29dc9ce99ae2d369f3206fee50a03f280/dataset57/split"
)


def web_host(address: str) -> str:
    """The host of an http or https address. Anything else has none."""
    try:
        parts = urlsplit(address)
    except ValueError:
        return ""
    return (parts.hostname or "") if parts.scheme in {"http", "https"} else ""


def antweb_photo(code: str, name: str) -> str:
    return f"{PHOTO_HOST}/images/{quote(code, safe='()')}/{quote(name, safe='()')}"


def on_mirror(address: str, photo_host: str) -> str:
    """Where to ask for a photo, when `photo_host` stands in for AntWeb's."""
    if address.startswith(f"{PHOTO_HOST}/"):
        return photo_host.rstrip("/") + address.removeprefix(PHOTO_HOST)
    return address
