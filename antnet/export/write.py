"""A model's folder to an export's."""

from dataclasses import asdict, replace
from pathlib import Path

import onnx_ir as ir
from onnx_ir.passes.common import ClearMetadataAndDocStringPass

from antnet import __version__
from antnet.console import counted, say, track
from antnet.decide.judge import Judge
from antnet.decide.sightings import UNKNOWN_VIEW
from antnet.decide.store import write_judge
from antnet.errors import AntnetError
from antnet.export.check import Check, compare
from antnet.export.examples import Examples
from antnet.export.folder import staged
from antnet.export.int8 import quantise
from antnet.export.source import Source, source_of
from antnet.files.atomic import sha256_of, write_bytes, write_text
from antnet.files.manifest import Manifest, read_manifest
from antnet.files.tables import format_table
from antnet.identify.identifier import Identifier
from antnet.models import Model
from antnet.models.exported import KIND, Contents, ExportedModel
from antnet.photos.find import find_photos
from antnet.photos.photo import by_specimen
from antnet.photos.table import SPLIT_TABLE, read_own_photos

LARGEST_WEIGHTS = 2_100_000_000  # in bytes: protobuf's limit, less room for the nodes
SHARED_COLUMNS = ("specimen", "view", "genus", "split", "group", "sha256")


def export_model(
    model: Path, folder: Path, *, int8: bool = False, check_photos: Path | None = None
) -> Check | None:
    """With `check_photos`, an export that strays too far from the model is not written."""
    described = read_manifest(model)
    if described.kind == KIND:
        raise AntnetError(f"{model} is an export; give the model that it was made from.")
    specimens = by_specimen(find_photos([check_photos])) if check_photos else {}
    with Identifier(model) as original:
        if not (judge := original.judge):
            raise AntnetError(
                f"An export needs its model's calibration; run `antnet train {model} calibration`."
            )
        origin = {"source_fingerprint": original.model.fingerprint, "int8": int8}
        manifest = _manifest(described, original.views, origin)
        examples, check = Examples(judge.references, original.model.shape), None
        with staged(folder, origin) as staging:
            _write_tables(model, manifest.labels, staging)
            source = source_of(model, original.model)
            nets = _write_nets(source, original.model, examples if int8 else None, staging)
            contents = Contents(original.model.kind, source.photos_at_once, nets, _hashes(staging))
            _write_descriptions(manifest, contents, judge, staging)
            if specimens:
                check = compare(original, ExportedModel(staging), specimens, examples.used)
                check.require_enough(int8=int8)
                provenance = manifest.provenance | {"check": asdict(check)}
                replace(manifest, provenance=provenance).write(staging)
    _announce(folder, contents, check, int8=int8)
    return check


def _manifest(source: Manifest, views: list[str], origin: dict[str, object]) -> Manifest:
    """The preprocessing ends at decoded pixels, as the graphs hold the rest."""
    decoding = {step: source.preprocessing[step] for step in ("colour", "shape", "resize")}
    provenance = {
        "antnet": __version__,
        "synthetic": source.provenance["synthetic"],
        **origin,
        "check": None,
        "source_kind": source.kind,
        "source": source.provenance,
    }
    return Manifest(KIND, source.labels, views, decoding, provenance)


def _write_tables(model: Path, labels: list[str], folder: Path) -> None:
    """An export is passed on, so its table of photos names no folders and no places."""
    rows = (
        [photo.path.name, *(getattr(photo, column) for column in SHARED_COLUMNS)]
        for photo in read_own_photos(model)
    )
    write_text(folder / SPLIT_TABLE, format_table(["path", *SHARED_COLUMNS], rows))
    write_text(folder / "labels.txt", "".join(f"{genus}\n" for genus in labels))


def _write_nets(
    source: Source, model: Model, int8_examples: Examples | None, folder: Path
) -> dict[str, list[str]]:
    """A file for each net, as an ensemble can outgrow one. Give each view's files."""
    nets = {v or UNKNOWN_VIEW: source.nets_for(v) for v in (*model.views, "") if model.sees(v)}
    distinct = dict.fromkeys(net for of_view in nets.values() for net in of_view)
    for net in track(distinct, "exporting", len(distinct)):
        graph = source.graph(net)
        if int8_examples:
            views = [view for view, of_view in nets.items() if net in of_view]
            photos = int8_examples.of(views, source.int8_examples)
            quantise(graph, source.int8_layers(graph), photos)
        _write_graph(graph, folder / f"{net}.onnx")
    return {view: [f"{net}.onnx" for net in of_view] for view, of_view in nets.items()}


def _write_graph(graph: ir.Model, path: Path) -> None:
    tensors = (value.const_value for value in graph.graph.initializers.values())
    if sum(tensor.nbytes for tensor in tensors if tensor is not None) > LARGEST_WEIGHTS:
        raise AntnetError("The network passes the 2 GB that an ONNX file holds; try --int8.")
    ClearMetadataAndDocStringPass()(graph)  # they hold tracebacks, with local paths
    write_bytes(path, ir.to_proto(graph).SerializeToString())


def _write_descriptions(manifest: Manifest, contents: Contents, judge: Judge, folder: Path) -> None:
    write_judge(folder, judge, contents.fingerprint(manifest))
    replace(contents, sha256=_hashes(folder)).write(folder)
    manifest.write(folder)


def _hashes(folder: Path) -> dict[str, str]:
    return {path.name: sha256_of(path) for path in sorted(folder.glob("[!.]*"))}


def _announce(folder: Path, contents: Contents, check: Check | None, *, int8: bool) -> None:
    nets = {net for of_view in contents.nets.values() for net in of_view}
    megabytes = sum((folder / net).stat().st_size for net in nets) / 1e6
    precision = "int8" if int8 else "float32"
    say(f"Wrote {counted(len(nets), 'net')} in {precision} to {folder}: {megabytes:,.1f} MB.")
    if check:
        say(f"It {check}.")
    elif int8:
        say("Its agreement with the model is not measured; --check PHOTOS does that.")
