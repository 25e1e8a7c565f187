import numpy as np
from PIL import Image, ImageDraw

from antnet import Identifier
from antnet.backbone.fit import Settings, fit_model
from antnet.identify.heat import heat_map
from antnet.photos.decode import decode


def draw(path, seed, spot):
    """Grey blobs, and perhaps a red spot, whose place is in parts of the side."""
    random = np.random.default_rng(seed)
    image = Image.fromarray(random.integers(90, 170, (8, 8), np.uint8)).resize((224, 224))
    image = image.convert("RGB")
    if spot is not None:
        ImageDraw.Draw(image).circle(tuple(224 * np.array(spot)), 14, fill="red")
    path.parent.mkdir(parents=True, exist_ok=True)
    image.save(path)
    return path


def test_the_heat_lies_on_a_planted_feature(tmp_path, feature_cache):
    for seed, spot in enumerate(np.random.default_rng(0).uniform(0.15, 0.85, (8, 2))):
        draw(tmp_path / f"photos/Spotted/s{seed}.png", seed, spot)
        draw(tmp_path / f"photos/Plain/p{seed}.png", seed + 50, None)
    fit_model(
        [tmp_path / "photos"], tmp_path / "model", Settings("resnet18.a1_in1k", feature_cache)
    )
    with Identifier(tmp_path / "model") as identifier:
        for spot in [(0.25, 0.7), (0.8, 0.3)]:
            content = draw(tmp_path / "new.png", 99, spot).read_bytes()
            heat = heat_map(identifier.model, decode(content, (3, 224, 224)), "", "Spotted")
            row, column = np.unravel_index(heat.argmax(), heat.shape)
            assert np.hypot(column / 224 - spot[0], row / 224 - spot[1]) < 0.15
            assert np.median(heat) < 0.2
