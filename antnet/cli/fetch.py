"""Getting photos from AntWeb."""

import os
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from antnet.sources import addresses

if TYPE_CHECKING:
    from antnet.sources.filters import Filters
    from antnet.sources.listing import Source

app = typer.Typer(
    no_args_is_help=True,
    help="""Download AntWeb's photos, with a table of them. Run it again to continue.

    Example: antnet fetch paper --out data/paper
    """,
)


def _web_address(address: str) -> str:
    if not addresses.web_host(address):
        raise typer.BadParameter("give an address that starts with http:// or https://.")
    return address


def _mirror_option(variable: str, of: str) -> Any:
    return typer.Option(
        metavar="URL", envvar=variable, callback=_web_address, help=f"A mirror of {of}."
    )


Out = Annotated[Path, typer.Option(metavar="DIR", file_okay=False, help="The folder to fill.")]
DryRun = Annotated[bool, typer.Option("--dry-run", help="Write the table, and fetch no photos.")]
Yes = Annotated[bool, typer.Option("--yes", "-y", help="Do not ask before a large download.")]
PhotoHost = Annotated[str, _mirror_option("ANTNET_PHOTO_HOST", "AntWeb's photo host")]
Genera = Annotated[
    list[str] | None,
    typer.Option(metavar="NAMES", help="Such as Atta,Pheidole; may be repeated.  [default: all]"),
]
Caste = Annotated[
    Literal["worker", "queen", "male", "other"] | None,
    typer.Option(case_sensitive=False, help="Only this caste."),
]
Country = Annotated[str, typer.Option(metavar="NAME", help="Only this country.")]
MaxPerGenus = Annotated[
    int | None, typer.Option(min=1, metavar="N", help="At most N specimens of each genus.")
]


@app.command()
def paper(
    out: Out,
    lists: Annotated[
        Path | None,
        typer.Option(
            exists=True, help="A folder or zip of the lists, in place of downloading them."
        ),
    ] = None,
    excluded_genera: Annotated[
        bool,
        typer.Option(
            "--excluded-genera", help="Also fetch 180 specimens of other genera, as excluded.csv."
        ),
    ] = False,
    dry_run: DryRun = False,
    yes: Yes = False,
    lists_url: Annotated[
        str, _mirror_option("ANTNET_LISTS_URL", "the lists' folder")
    ] = addresses.PAPER_LISTS,
    photo_host: PhotoHost = addresses.PHOTO_HOST,
) -> None:
    """The paper's 116,806 photos, with its authors' split.

    Example: antnet fetch paper --out data/paper
    """
    from antnet.sources.paper import paper_source

    _fetch(paper_source(lists, lists_url, excluded_genera), out, photo_host, dry_run, yes)


@app.command()
def archive(
    out: Out,
    path: Annotated[
        Path | None,
        typer.Argument(
            metavar="ARCHIVE", exists=True, help="A zip or its folder.  [default: AntWeb's own]"
        ),
    ] = None,
    genus: Genera = None,
    caste: Caste = None,
    country: Country = "",
    max_per_genus: MaxPerGenus = None,
    dry_run: DryRun = False,
    yes: Yes = False,
    archive_url: Annotated[
        str, _mirror_option("ANTNET_ARCHIVE_URL", "AntWeb's archive")
    ] = addresses.ANTWEB_ARCHIVE,
    photo_host: PhotoHost = addresses.PHOTO_HOST,
) -> None:
    """Today's collection, from a Darwin Core Archive: AntWeb's, or a GBIF download.

    Example: antnet fetch archive --caste worker --max-per-genus 50 --out data/workers
    """
    from antnet.sources.archive import local_archive, remote_archive

    filters = _filters(genus, caste, country, max_per_genus)
    source = local_archive(path, filters) if path else remote_archive(archive_url, filters)
    _fetch(source, out, photo_host, dry_run, yes)


@app.command()
def gbif(
    out: Out,
    genus: Genera = None,
    caste: Annotated[str, typer.Option(hidden=True)] = "",
    country: Country = "",
    max_per_genus: MaxPerGenus = None,
    dry_run: DryRun = False,
    yes: Yes = False,
    api_url: Annotated[str, _mirror_option("ANTNET_GBIF_API", "GBIF's API")] = addresses.GBIF_API,
    photo_host: PhotoHost = addresses.PHOTO_HOST,
) -> None:
    """Today's collection, from GBIF's search, which needs no key and gives no caste.

    Example: antnet fetch gbif --genus Atta,Pheidole --country BR --out data/brazil
    """
    if caste:
        raise typer.BadParameter("GBIF's search has no caste; use `antnet fetch archive`.")
    from antnet.sources.gbif import gbif_source

    source = gbif_source(api_url, _filters(genus, None, country, max_per_genus))
    _fetch(source, out, photo_host, dry_run, yes)


@app.command()
def antweb(
    out: Out,
    genus: Genera = None,
    caste: Caste = None,
    country: Country = "",
    max_per_genus: MaxPerGenus = None,
    dry_run: DryRun = False,
    yes: Yes = False,
    api_url: Annotated[
        str, _mirror_option("ANTNET_ANTWEB_API", "AntWeb's API")
    ] = addresses.ANTWEB_API,
    photo_host: PhotoHost = addresses.PHOTO_HOST,
) -> None:
    """Today's collection, from AntWeb's API, with the key in ANTWEB_API_KEY.

    Example: antnet fetch antweb --genus Atta,Pheidole --max-per-genus 100 --out data/two
    """
    from antnet.sources.antweb import antweb_source

    key = os.environ.get("ANTWEB_API_KEY", "").strip()
    source = antweb_source(api_url, key, _filters(genus, caste, country, max_per_genus))
    _fetch(source, out, photo_host, dry_run, yes)


def _filters(
    genus: list[str] | None, caste: str | None, country: str, max_per_genus: int | None
) -> Filters:
    from antnet.sources.filters import Filters, is_genus

    genera = sorted({name.capitalize() for name in " ".join(genus or []).replace(",", " ").split()})
    for name in genera:
        if not is_genus(name):
            raise typer.BadParameter(f"{name} is not the name of a genus.", param_hint="--genus")
    return Filters(tuple(genera), caste or "", country.strip(), max_per_genus)


def _fetch(source: Source, out: Path, photo_host: str, dry_run: bool, yes: bool) -> None:
    from antnet.sources.fetch import Settings, fetch

    def confirm() -> bool:
        try:
            return yes or typer.confirm("Download them?", err=True)
        except typer.Abort:  # there is no one to answer
            typer.echo(err=True)
            return False

    print(fetch(source, Settings(out, photo_host, dry_run, confirm)))
