"""The part of the API that the page reviews with. All of it works on the workspace."""

import asyncio
from functools import partial
from typing import Annotated

from fastapi import APIRouter, Body, File, Form, Path, Request, Response, UploadFile
from fastapi.responses import StreamingResponse
from pydantic import BaseModel, Field

from antnet.errors import AntnetError
from antnet.photos.decode import BadPhotoError
from antnet.web.backlog import Backlog
from antnet.web.grouping import Group, Grouping, LeftOut, Name, View, group_drop
from antnet.web.heat import HeatMaps
from antnet.web.identify_api import Jpeg
from antnet.web.limits import MOST_DROPPED_FILES
from antnet.web.places import places_in_table, typed_place
from antnet.web.scorer import Scorer
from antnet.web.specimens import KeptPhoto, Specimen
from antnet.web.tables import results_table, reviewed_archive
from antnet.web.workspace import Changes, MissingError, Workspace

Edition = Annotated[int, Body(embed=True, description="The specimen's, as the person saw it.")]
KeptFile = Annotated[str, Path(pattern=r"^[0-9a-f]{64}\.(jpg|png|tif)$")]
Degrees = Annotated[float | str, Body(description="Decimal degrees.")]
_FOREVER = {"Cache-Control": "private, max-age=31536000, immutable"}


class State(Changes):
    folder: str
    trouble: str | None = Field(description="Why specimens are not being identified.")


class Added(BaseModel):
    specimen: Specimen | None = Field(description="Null if none of the photos can be read.")
    new_photos: int
    left_out: list[LeftOut]


class Placed(BaseModel):
    placed: int = Field(description="How many of the workspace's specimens the table places.")
    unplaced: list[str] = Field(description="The codes of those that still have no place.")


def specimens_api(workspace: Workspace, scorer: Scorer, backlog: Backlog) -> APIRouter:
    api = APIRouter(prefix="/api", tags=["Reviewing"])

    @api.post("/groups")
    def group(
        names: Annotated[list[Name], Body(max_length=MOST_DROPPED_FILES)],
        tables: Annotated[
            dict[Name, str], Body(default_factory=dict, description="Each photos.csv, by name.")
        ],
    ) -> Grouping:
        """The specimens and views that the command would find among these files' names."""
        return group_drop(names, tables)

    @api.get("/specimens")
    async def specimens(since: str = "") -> State:
        """The workspace's specimens, or those that have changed."""
        changes = dict(workspace.changes(since))
        return State(**changes, folder=str(workspace.folder), trouble=backlog.trouble)

    @api.post("/specimens")
    async def add(
        group: Annotated[str, Form(description="One of `groups` from /api/groups, as JSON.")],
        photos: Annotated[list[UploadFile], File(description="Its photos, in that order.")],
    ) -> Added:
        """Keep a specimen's photos. Its record follows, in /api/specimens."""
        named = Group.model_validate_json(group)
        if len(named.photos) != len(photos):
            raise AntnetError("Send one file for each photo of the group.")

        def keep(upload: UploadFile) -> str:
            return workspace.pictures.keep(upload.file.read())

        kept, left_out = [], []
        for photo, upload in zip(named.photos, photos, strict=True):
            try:
                file = await scorer.decoding(partial(keep, upload))
                kept.append(KeptPhoto(name=photo.name, view=photo.view, file=file))
            except BadPhotoError as error:
                left_out.append(LeftOut(name=photo.name, reason=str(error)))
        specimen, new_photos = (
            workspace.add(named.specimen, kept, named.place) if kept else (None, 0)
        )
        return Added(specimen=specimen, new_photos=new_photos, left_out=left_out)

    @api.patch("/specimens/{key}", status_code=204)
    async def rename(key: str, code: Annotated[Name, Body(embed=True)]) -> None:
        """Given the code of another specimen, it joins that one."""
        workspace.rename(key, code)

    @api.delete("/specimens/{key}", status_code=204)
    async def remove_specimen(key: str) -> None:
        specimen = workspace.specimen(key)
        workspace.remove(specimen, specimen.photos)

    @api.put("/specimens/{key}/decision")
    async def decide(
        key: str,
        edition: Edition,
        genus: Annotated[Name | None, Body(description="Leave it out to skip.")] = None,
    ) -> Specimen:
        """A person's genus for the specimen, which need not be one that the model knows."""
        return workspace.decide(key, edition, genus)

    @api.delete("/specimens/{key}/decision")
    async def undo(key: str, edition: int) -> Specimen:
        return workspace.undo(key, edition)

    @api.get("/results.csv", response_class=Response)
    async def results() -> Response:
        """A row for each specimen, with who decided its genus."""
        table = results_table(workspace.specimens.values())
        return Response(table, media_type="text/csv", headers=_saved_as("results.csv"))

    @api.get("/reviewed.zip", response_class=Response)
    async def reviewed() -> Response:
        """The photos that people have named, and their table. Unpacked, it is PHOTOS."""
        chunks = reviewed_archive([*workspace.specimens.values()], workspace.folder)
        headers = _saved_as("reviewed.zip")
        return StreamingResponse(chunks, media_type="application/zip", headers=headers)

    return api


def places_api(workspace: Workspace) -> APIRouter:
    api = APIRouter(prefix="/api", tags=["Reviewing"])

    @api.put("/places", status_code=204)
    async def set_place(
        specimens: Annotated[list[str], Body(description="Their ids.")],
        latitude: Degrees,
        longitude: Degrees,
    ) -> None:
        """One place for these specimens. Two empty strings take their places away."""
        place = typed_place(str(latitude), str(longitude))
        if not place and f"{latitude}{longitude}".strip():
            raise AntnetError("0, 0 stands for no place; give the real one.")
        workspace.place(dict.fromkeys(specimens, place))

    @api.post("/places")
    async def place_by_table(name: Annotated[Name, Body()], text: Annotated[str, Body()]) -> Placed:
        """Places from a table with the columns specimen, latitude and longitude."""
        by_code = await asyncio.to_thread(places_in_table, name, text)
        specimens = workspace.specimens
        places = {
            key: by_code[each.code] for key, each in specimens.items() if each.code in by_code
        }
        if not places:
            raise AntnetError(f"{name} places none of the specimens here; add their photos first.")
        workspace.place(places)
        unplaced = [each.code for each in specimens.values() if not each.place]
        return Placed(placed=len(places), unplaced=unplaced)

    return api


def photos_api(workspace: Workspace, scorer: Scorer) -> APIRouter:
    api = APIRouter(prefix="/api", tags=["Reviewing"])
    pictures = workspace.pictures
    heat_maps = HeatMaps(scorer, pictures)

    @api.patch("/photos/{key}", status_code=204)
    async def change_photo(
        key: str,
        view: Annotated[View | None, Body()] = None,
        specimen: Annotated[Name | None, Body(description="A code, which may be new.")] = None,
    ) -> None:
        """Correct a photo's view, or move it to another specimen."""
        workspace.change_photo(key, view, specimen)

    @api.delete("/photos/{key}", status_code=204)
    async def remove_photo(key: str) -> None:
        specimen, photo = workspace.photo(key)
        workspace.remove(specimen, [photo])

    @api.get("/photos/{key}/heat", response_class=Jpeg)
    async def heat(key: str, genus: str, request: Request) -> Jpeg:
        """Which parts of the photo speak for the genus. It takes 37 passes of the model."""
        _, photo = workspace.photo(key)
        return Jpeg(await heat_maps.of(photo, genus, request.is_disconnected))

    @api.get("/pictures/{file}", response_class=Jpeg)
    async def picture(file: KeptFile, small: bool = False) -> Jpeg:
        """A photo's `file`, upright and as a JPEG."""
        try:
            if small:
                return Jpeg(pictures.thumbnail(file), headers=_FOREVER)
            return Jpeg(await scorer.decoding(partial(pictures.preview, file)), headers=_FOREVER)
        except BadPhotoError as error:
            raise MissingError(f"The workspace's copy cannot be read: {error}.") from None

    return api


def _saved_as(name: str) -> dict[str, str]:
    return {"Content-Disposition": f'attachment; filename="{name}"'}
