"""A GEO's findings, as lines and as a page."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
from sklearn.manifold import TSNE

from antnet import __version__
from antnet.console import counted
from antnet.errors import AntnetError
from antnet.evaluate.geo import NEIGHBOURS, GeoFindings
from antnet.files.atomic import read_json, write_json, write_text
from antnet.files.locks import in_turn
from antnet.files.results import format_columns
from antnet.geo.folder import Geo
from antnet.geo.model import Predictor
from antnet.report import geo_plots
from antnet.report.bootstrap import Estimate
from antnet.report.page import render
from antnet.training.history import History

MOST_EMBEDDED = 1200  # species in the plot
HEADINGS = "MRR", "MRR, mean over taxa", "top-1", "top-30"


def in_lines(findings: GeoFindings) -> Iterator[str]:
    yield (
        f"{counted(findings.records, 'record')} in {counted(findings.blocks, 'block')}: "
        f"{findings.tested_on}. Intervals are at 95%, by block.\n"
    )
    for reason, count in findings.left_out.items():
        yield f"Left out {counted(count, 'record')} {reason}.\n"
    for rank, by_method in findings.metrics.items():
        yield "\n"
        rows = [[name, *map(_in_words, vars(found).values())] for name, found in by_method.items()]
        yield from format_columns([[rank, *HEADINGS], *rows])
    lead = _in_words(findings.against_neighbours)
    yield f"\nThe model's MRR over that of the {NEIGHBOURS}: {lead}\n"


def _in_words(estimate: Estimate) -> str:
    return f"{estimate.value:.3f} ({estimate.low:.3f}-{estimate.high:.3f})"


def require_geo_report_folder(folder: Path) -> None:
    results = folder / "results.json"
    is_ours = results.is_file() and "against_neighbours" in read_json(results)
    if not is_ours and any(folder.glob("[!.]*")):
        raise AntnetError(f"{folder} holds other files; choose a new or empty folder.")


def write_geo_report(folder: Path, geo: Geo, findings: GeoFindings) -> None:
    predictor = Predictor.of(geo)
    taxonomy, settings = predictor.survey.taxonomy, predictor.survey.settings
    lineages = [*zip(*map(taxonomy.names, taxonomy.steps), strict=True)]
    shown = np.argsort(-predictor.known.frequency, kind="stable")[:MOST_EMBEDDED]
    vectors = predictor.net.species_vectors().detach().cpu().numpy()[shown]
    layout = TSNE(perplexity=min(30, (len(shown) - 1) / 3), max_iter=500, random_state=0)
    history = History.read(geo.checkpoints("split").record)
    page = render(
        "geo.html",
        version=__version__,
        findings=findings,
        settings=settings,
        headings=HEADINGS,
        survey=predictor.survey,
        history=history,
        tree=geo_plots.taxonomy_tree(taxonomy.steps, lineages),
        embedded=len(shown),
        embeddings=geo_plots.embeddings(
            layout.fit_transform(vectors), [lineages[at][0] for at in shown], taxonomy.steps[0]
        ),
    )
    with in_turn(folder, "report"):
        write_json(folder / "results.json", findings.as_json())
        write_text(folder / "index.html", page)
