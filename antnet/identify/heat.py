"""Where a model looked: cover one part of the photo at a time, and score it again."""

import io
import re
from itertools import batched, product
from pathlib import Path

import cv2
import numpy as np
from PIL import Image

from antnet.arrays import Floats, Pixels
from antnet.decide.sightings import Sightings
from antnet.files.atomic import fingerprint_of, write_bytes
from antnet.models import Model
from antnet.photos.photo import Photo

STEPS = 5  # along a side; a cover is two steps wide, so a photo is scored 37 times
OVERLAY_SIDE = 448


def heat_map(model: Model, pixels: Pixels, view: str, genus: str) -> Floats:
    """From 0 to 1 for each pixel: how much the genus's lead over the others needs it."""
    _, height, width = pixels.shape
    covers = [np.s_[:0, :0], *product(_spans(height), _spans(width))]
    plain = np.median(pixels, axis=(1, 2), keepdims=True)
    scores = []
    for batch in batched(covers, model.batch_size, strict=False):
        covered = np.stack([pixels] * len(batch))
        for image, (rows, columns) in zip(covered, batch, strict=True):
            image[:, rows, columns] = plain
        scores.append(model.score(covered, view)[0])
    seen = Sightings(np.vstack(scores), model.kind, np.arange(len(covers)), [view] * len(covers))
    label = model.labels.index(genus)
    leads = seen.evidence[:, label] - np.delete(seen.evidence, label, axis=1).max(axis=1)

    losses, counts = np.zeros((2, height, width))
    for cover, lead in zip(covers, leads, strict=True):
        losses[cover] += max(0, leads[0] - lead)
        counts[cover] += 1
    heat = cv2.GaussianBlur(
        losses / counts, (0, 0), width / STEPS / 3, borderType=cv2.BORDER_CONSTANT
    )
    return np.asarray(heat / max(heat.max(), 1e-12))


def overlay(pixels: Pixels, heat: Floats) -> bytes:
    """A JPEG file of the photo in grey, glowing where it is hot."""
    colours = cv2.applyColorMap((255 * heat).astype(np.uint8), cv2.COLORMAP_INFERNO)[..., ::-1]
    blend = 0.55 * pixels.mean(axis=0)[..., None] + 0.6 * colours
    image = Image.fromarray(blend.clip(0, 255).astype(np.uint8))
    out = io.BytesIO()
    image.resize((OVERLAY_SIDE, OVERLAY_SIDE)).save(out, "JPEG", quality=88)
    return out.getvalue()


def save_heat_map(folder: Path, model: Model, photo: Photo, pixels: Pixels, genus: str) -> Path:
    name = re.sub(r"[^\w-]+", "-", f"{photo.specimen[-50:]}_{photo.view or 'unknown'}")
    tag = fingerprint_of([str(photo.path.absolute()), photo.specimen, model.fingerprint])[:8]
    path = folder / f"{name}_{tag}_heat.jpg"
    write_bytes(path, overlay(pixels, heat_map(model, pixels, photo.view, genus)))
    return path


def _spans(length: int) -> list[slice]:
    """They hang over the edges, so that every pixel is covered equally often."""
    return [
        slice(max(0, length * (at - 1) // STEPS), length * (at + 1) // STEPS)
        for at in range(STEPS + 1)
    ]
