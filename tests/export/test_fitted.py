"""A fitted model's exports, against the model itself."""

import cv2
import numpy as np
import onnx
import pytest

from antnet.export.fitted import FittedSource
from antnet.export.write import export_model
from antnet.models import open_model
from antnet.photos.decode import decode
from tests.export.support import embeddings, probabilities, records_of, run_the_manuals_example


@pytest.fixture(scope="module")
def unseen(sample):
    return sorted((sample / "SyntheticA").glob("*010_*"))


@pytest.fixture(scope="module")
def expected(fitted, unseen):
    return records_of(fitted, unseen)


def test_float32_answers_as_the_model_does(fitted, unseen, expected, tmp_path):
    export_model(fitted, tmp_path / "export")
    found = records_of(tmp_path / "export", unseen)
    np.testing.assert_allclose(probabilities(found), probabilities(expected), atol=1e-4)
    np.testing.assert_allclose(embeddings(found), embeddings(expected), atol=1e-4)
    assert found[0].answer == expected[0].answer

    large = tmp_path / "large.jpg"
    cv2.imwrite(large, cv2.resize(cv2.imread(unseen[0]), (900, 600)))
    _, scores = run_the_manuals_example(tmp_path / "export", large, tmp_path)
    with open_model(fitted, "torch") as model:
        [theirs], _ = model.score(decode(large.read_bytes(), model.shape)[None], "profile")
    np.testing.assert_allclose(scores, theirs, atol=1e-5)


def test_int8_rounds_the_backbone_alone(fitted, unseen, expected, tmp_path, monkeypatch):
    monkeypatch.setattr(FittedSource, "int8_examples", 2)
    export_model(fitted, tmp_path, int8=True)
    found = records_of(tmp_path, unseen)
    np.testing.assert_allclose(probabilities(found), probabilities(expected), atol=0.03)
    assert (embeddings(found) * embeddings(expected)).sum(axis=1).min() > 0.995
    kinds = [node.op_type for node in onnx.load(tmp_path / "backbone.onnx").graph.node]
    assert kinds.count("MatMulInteger") == 11 * 4 + 1  # the last block gives only its attention
    assert (kinds.count("Conv"), kinds.count("Gemm")) == (1, 1)  # the stem and the head
