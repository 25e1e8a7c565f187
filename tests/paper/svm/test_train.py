import hashlib
import json
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import numpy as np
import pytest
from sklearn.svm import SVC

from antnet.engines import open_engine
from antnet.engines.torch.devices import pick_device
from antnet.engines.torch.network import Network
from antnet.errors import AntnetError
from antnet.evaluate.run import evaluate_run
from antnet.formats.caffe_pb2 import NetParameter
from antnet.formats.database import Database
from antnet.formats.prototxt import read_net
from antnet.paper.run import GENERAL
from antnet.paper.svm import features
from antnet.paper.svm.features import Extractor, alexnet_deploy, alexnet_weights
from antnet.paper.svm.machine import Kernels
from antnet.paper.svm.record import Searches, finished_machines
from antnet.paper.svm.train import train_svms
from antnet.paper.train import train_nets
from tests.support import antnet, edit


def on_own_net(run, engine, **options):
    train_svms(run, engine, deploy=run.deploy, weights=run.weights(GENERAL), **options)


def test_table_2_is_what_plain_svc_makes_of_fc7(trained, engine):
    on_own_net(trained, engine)
    results = evaluate_run(trained, engine).as_json()
    net = engine.net(trained.deploy)
    net.load_weights(trained.weights(GENERAL))
    train, val = (Database(trained.database(split, "head")) for split in ("train", "val"))
    train, val = train.images(0, len(train)), val.images(0, len(val))
    x, x_val = (
        net.forward(trained.preparation()(side.images), ["fc7"])[0] for side in (train, val)
    )
    for kernel in ("linear", "rbf"):
        c = Searches.read(trained).chosen_c[f"svm-{kernel}_head"]
        plain = SVC(C=c, kernel=kernel, gamma="auto").fit(x, train.labels)
        assert results["val"][f"svm-{kernel}/head"]["accuracy"]["1"] == plain.score(
            x_val, val.labels
        )
        assert f"svm-{kernel}/profile" in results["test"]
    assert "over svm-rbf/head" in results["hypotheses"]["1"]["head"]["differences"]
    page = (trained.report / "index.html").read_text()
    assert "Table 2" in page
    assert "not of the paper's ImageNet AlexNet" in page


def test_an_interrupted_search_goes_on_without_repeating_work(trained, monkeypatch):
    fits, fit = [], Kernels.fit

    def counted_fit(kernels, c):
        fits.append(c)
        if len(fits) == 30:
            raise KeyboardInterrupt
        return fit(kernels, c)

    monkeypatch.setattr(Kernels, "fit", counted_fit)
    with open_engine("torch") as engine:
        with pytest.raises(KeyboardInterrupt):
            on_own_net(trained, engine)
        assert len(finished_machines(trained)) == 1
        on_own_net(trained, engine)
        resumed, fits_in_two_goes = Searches.read(trained), len(fits)
        monkeypatch.setattr(Extractor, "_extract", lambda *_: pytest.fail("features are kept"))
        on_own_net(trained, engine, restart=True)
    assert Searches.read(trained) == resumed
    assert fits_in_two_goes == len(fits) - fits_in_two_goes + 1


def test_svms_follow_their_weights_and_are_not_replaced_by_others(trained):
    with open_engine("torch") as engine:
        on_own_net(trained, engine)
        other = trained.weights(trained.trainings[1])
        with pytest.raises(AntnetError, match="--restart"):
            train_svms(trained, engine, deploy=trained.deploy, weights=other)
        train_nets(trained, "general", engine, iterations=1, restart=True)
        assert not finished_machines(trained)
        on_own_net(trained, engine)
    assert len(finished_machines(trained)) == 6


@pytest.fixture
def v1_alexnet(tmp_path_factory):
    """A slim AlexNet with random weights, saved as Caffe saved them in 2014."""
    folder = tmp_path_factory.mktemp("alexnet")
    deploy, weights = folder / "deploy.prototxt", folder / "slim.caffemodel"
    deploy.write_text(alexnet_deploy().read_text())
    edit(deploy, r"num_output: \d+", "num_output: 16")
    old, random = NetParameter(), np.random.default_rng(0)
    for step in Network(read_net(deploy), pick_device("float32", gpu=None), {}).steps:
        kind = {"Convolution": "CONVOLUTION", "InnerProduct": "INNER_PRODUCT"}.get(
            step.layer.spec.type
        )
        for index, blob in enumerate(step.layer.blobs):
            layer = (
                old.layers[-1] if index else old.layers.add(name=step.layer.spec.name, type=kind)
            )
            axes = zip(
                ("num", "channels", "height", "width"), (1, 1, 1, *blob.shape)[-4:], strict=True
            )
            values = random.normal(0, np.prod(blob.shape[1:]) ** -0.5, blob.shape)
            layer.blobs.add(**dict(axes), data=values.astype("<f4").tobytes())
    weights.write_bytes(old.SerializeToString())
    return deploy, weights


def test_a_v1_colour_net_gives_stock_pycaffes_fc7(run, engine, caffe, v1_alexnet):
    np.save(run.folder / "grey.npy", Database(run.database("test", "head")).images(0, 8).images)
    code = """
net = caffe.Net(sys.argv[1], caffe.TEST, weights=sys.argv[2])
crop = np.load("grey.npy")[:, :, 14:241, 14:241].astype(np.float32)
data = np.concatenate([crop - mean for mean in (104, 117, 123)], axis=1)
print(json.dumps(net.forward_all(data=data, blobs=["fc7"])["fc7"].tolist()))"""
    expected = np.array(caffe.script(code, *v1_alexnet, cwd=run.folder))
    found = Extractor(run, engine, *v1_alexnet).features("test", "head").values
    assert expected.max() > 0.1
    np.testing.assert_allclose(found, expected, atol=1e-4 * expected.max())


def test_svms_alone_make_a_report(run, v1_alexnet):
    antnet("train", run.folder, "svm", "--deploy", v1_alexnet[0], "--weights", v1_alexnet[1])
    antnet("evaluate", run.folder)
    assert len(json.loads((run.report / "results.json").read_text())["val"]) == 6


def test_our_deploy_net_has_the_layers_of_bvlcs(real_data):
    def described(path):
        steps = Network(read_net(path), pick_device("float32", gpu=None), {}).steps
        return [
            (
                s.layer.spec.name,
                s.layer.output_shape[1:],
                [b.shape for b in s.layer.blobs],
                s.layer.spec.lrn_param,
            )
            for s in steps
            if s.layer.spec.type != "Dropout"
        ]

    assert described(alexnet_deploy()) == described(
        real_data / "caffe/bvlc-alexnet/deploy.prototxt"
    )


def test_the_download_counts_only_with_the_right_checksum(tmp_path, monkeypatch):
    (tmp_path / "weights").write_bytes(b"stand-in")
    handler = partial(SimpleHTTPRequestHandler, directory=tmp_path)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        monkeypatch.setenv(features.URL_VARIABLE, f"http://127.0.0.1:{server.server_port}/weights")
        monkeypatch.setattr(features, "user_cache_path", lambda name: tmp_path / name)
        with pytest.raises(AntnetError, match="not the published file"):
            alexnet_weights()
        assert not list(tmp_path.glob("antnet/*"))
        monkeypatch.setattr(features, "ALEXNET_SHA1", hashlib.sha1(b"stand-in").hexdigest())
        assert alexnet_weights().read_bytes() == b"stand-in"
        server.shutdown()
    assert alexnet_weights().read_bytes() == b"stand-in"
