import json
import re
import shutil

import numpy as np
import pytest
from sklearn.metrics import top_k_accuracy_score

from antnet.engines import open_engine
from antnet.evaluate.run import evaluate_run
from antnet.paper.build import Settings, build_run
from antnet.paper.run import GENERAL, Run, Training
from antnet.paper.train import train_nets
from tests.support import noise

# Each net's `prob` for the test LMDBs, by pycaffe alone.
PLAIN_PYCAFFE = """
from caffe.proto import caffe_pb2
blob = caffe_pb2.BlobProto.FromString(open("mean.binaryproto", "rb").read())
mean = caffe.io.blobproto_to_array(blob)
out = {}
for view in ("head", "dorsal", "profile"):
    with open("reader.prototxt", "w") as file:
        file.write('layer { type: "Data" top: "data" top: "label" data_param '
                   '{ source: "lmdb/test_%s" backend: LMDB batch_size: 8 } }' % view)
    reader = caffe.Net("reader.prototxt", caffe.TEST)
    batch = reader.forward()
    for name in ("general", "specific_" + view, "transfer_" + view):
        net = caffe.Net("prototxt/deploy.prototxt", caffe.TEST)
        net.copy_from("models/%s.caffemodel" % name)
        prob = net.forward_all(data=(batch["data"] - mean) * float(sys.argv[1]))["prob"]
        out[name.split("_")[0] + "/" + view] = prob[np.argsort(batch["label"])].tolist()
print(json.dumps(out))
"""


def evaluate(run, engine):
    evaluate_run(run, engine)
    return json.loads((run.report / "results.json").read_text())


def test_the_results_are_what_plain_pycaffe_and_scikit_learn_give(trained, caffe, engine):
    results = evaluate(trained, engine)
    scale = trained.manifest.preprocessing["transform"]["scale"]
    nets = caffe.script(PLAIN_PYCAFFE, scale, cwd=trained.folder)  # one specimen of each genus
    expected = dict(nets)
    for kind in ("general", "specific", "transfer", "all"):
        members = [prob for name, prob in nets.items() if kind in {"all", name.split("/")[0]}]
        expected[f"ensemble/{kind}"] = np.sum(members, axis=0)
    assert set(results["test"]) == set(results["val"]) == set(expected)
    for name, scores in expected.items():
        assert set(results["test"][name]) == {"accuracy", "average_precision", "minimum_precision"}
        accuracies = {str(k): top_k_accuracy_score(range(8), scores, k=k) for k in (1, 3, 5)}
        assert results["test"][name]["accuracy"] == pytest.approx(accuracies)


def test_the_page_is_self_contained_and_says_what_it_is(trained, engine):
    evaluate(trained, engine)
    page = (trained.report / "index.html").read_text()
    assert {address[:11] for address in re.findall(r'(?:src|href)="(.*?)"', page)} == {
        "data:image/"
    }
    for text in (
        "Table 1",
        "Table 3",
        "Table 4",
        "Table 5",
        "not comparable",
        "synthetic drawings",
    ):
        assert text in page
    assert "data:image/jpeg" in page  # the mistakes' photos


def test_a_half_trained_run_is_evaluated_as_far_as_it_goes(trained, engine):
    for training in trained.trainings:
        if training != Training("specific", "head"):
            trained.weights(training).unlink()
    results = evaluate(trained, engine)
    assert set(results["val"]) == {"specific/head", "ensemble/specific", "ensemble/all"}
    assert results["hypotheses"]["2"]["head"]["verdict"] == "inconclusive"


def test_scores_are_kept_until_the_weights_change(trained, engine):
    evaluate(trained, engine)
    files = sorted((trained.folder / "scores").iterdir())
    before = [path.stat().st_mtime_ns for path in files]
    shutil.copy(trained.weights(GENERAL), trained.weights(Training("specific", "head")))
    results = evaluate(trained, engine)
    renewed = [p.stem for p, at in zip(files, before, strict=True) if p.stat().st_mtime_ns != at]
    assert renewed == ["specific_head_test", "specific_head_val"]
    assert results["val"]["specific/head"] == results["val"]["general/head"]


def test_photos_without_views_and_names_with_markup(tmp_path, caffe):
    for seed in range(20):
        noise(tmp_path / "photos" / ["<b>$x^$", "蟻"][seed % 2] / f"<i>{seed}.png", seed)
    run = Run(tmp_path / "run")
    build_run(tmp_path / "photos", run.folder, Settings("quick", 10, 0, []))
    with open_engine("caffe") as engine:
        train_nets(run, "all", engine, iterations=1)
        assert "general/unknown" in evaluate(run, engine)["test"]
    page = (run.report / "index.html").read_text()
    assert "&lt;b&gt;$x^$" in page
    assert "<b>$" not in page
