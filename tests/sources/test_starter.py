import io
import subprocess
from zipfile import ZipFile

from antnet import Identifier
from tests.sources import test_archive
from tests.sources.servers import Ant, Reply
from tests.support import ROOT


def test_make_starter_model_goes_from_nothing_to_a_model(
    api, host, fitted, few_photos, tmp_path, monkeypatch
):
    genera = {"SyntheticA": "Camponotus", "SyntheticG": "Pheidole", "SyntheticD": "Atta"}
    ants = {}
    for photo in (photo for photo in few_photos if photo.genus in genera):
        code = photo.specimen.replace("-", "")
        ants[code] = Ant(code, genera[photo.genus], shots="hpd")
        address = f"/images/{code}/{code}_{photo.view[0]}_1_high.jpg"
        host.routes[address] = Reply(photo.path.read_bytes())
    monkeypatch.setattr(test_archive, "collection", ants.values)
    with ZipFile(content := io.BytesIO(), "w") as archive:
        for name, text in test_archive.antweb_files().items():
            archive.writestr(name, text)
    api.default = Reply(content.getvalue())
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")  # `fitted` has downloaded the backbone

    settings = f"DATA={tmp_path}/photos", f"MODEL={tmp_path}/model", "MAX_PER_GENUS=4"
    command = ["make", "-o", ".venv/.ready", "starter-model", *settings]
    done = subprocess.run(command, cwd=ROOT, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert len(host.requests) == 2 * 4 * 3  # Atta is not one of the paper's genera
    with Identifier(tmp_path / "model") as identifier:
        [record] = identifier.identify([photo.path for photo in few_photos[:3]])
        assert identifier.judge.taxonomy.subfamilies == ["Myrmicinae"]
    assert record.candidates[0].genus == "Camponotus"
