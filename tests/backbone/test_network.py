import json
import shutil

import numpy as np
import pytest
import scipy.linalg
import timm
import torch
from huggingface_hub import hf_hub_download
from safetensors import safe_open

from antnet.backbone import network
from antnet.backbone.network import Features
from antnet.backbone.pretrained import OPEN_CLIP_WEIGHTS, _from_open_clip, load_pretrained
from antnet.cli.fit import DEFAULT_BACKBONE
from antnet.errors import AntnetError

pytestmark = pytest.mark.usefixtures("no_gradients")


@pytest.fixture
def no_gradients():
    with torch.no_grad():
        yield


def images(side):
    return torch.randn(1, 3, side, side, generator=torch.Generator().manual_seed(0))


def test_pooling_is_the_square_root_of_the_weighted_covariance(monkeypatch):
    monkeypatch.setattr(network, "ROOT_STEPS", 14)
    random = np.random.default_rng(0)
    patches, weights = random.normal(3, 1, (90, 12)), random.dirichlet(np.ones(90))
    pool = network._Covariance(12, seed=0)
    ours = pool(torch.tensor(patches[None]).float(), torch.tensor(weights[None, :, None]).float())
    points = (patches - weights @ patches) @ pool.basis.numpy()
    points /= np.linalg.norm(points, axis=1, keepdims=True)
    root = scipy.linalg.sqrtm(points.T @ np.diag(weights) @ points)
    np.testing.assert_allclose(ours[0], root[np.triu_indices(12)], atol=1e-5)


def test_whitening_takes_the_mean_matrix_to_its_square_root():
    points = np.random.default_rng(0).normal(0, 1, (30, 6))
    mean = points.T @ points
    mean /= np.trace(mean) / 6
    triangle, whitening = torch.tensor(mean[np.triu_indices(6)]).float(), network._Whitening(6)
    whitening.fit(triangle)
    root = scipy.linalg.sqrtm(mean)[np.triu_indices(6)]
    np.testing.assert_allclose(whitening(triangle[None])[0], root, atol=1e-5)


def test_the_weights_of_patches_are_the_last_blocks_own_attention():
    architecture, trunk = load_pretrained(DEFAULT_BACKBONE)
    attention, seen = trunk.blocks[-1].attn, []
    attention.fused_attn = False
    attention.attn_drop.register_forward_hook(lambda _, given, __: seen.append(given[0]))
    trunk(images(architecture.side))
    theirs = seen[0][0, :, 0, trunk.num_prefix_tokens :]
    theirs = (theirs / theirs.sum(dim=1, keepdim=True)).mean(dim=0)
    [(_, ours), *_] = Features(architecture, trunk)._attended(images(architecture.side))
    torch.testing.assert_close(ours.flatten(), theirs)


def test_a_convolutional_backbone_loads_by_name_from_a_folder_and_from_a_file(tmp_path):
    for name in ("config.json", "model.safetensors"):
        shutil.copy(hf_hub_download("timm/resnet18.a1_in1k", name), tmp_path / name)
    pixels = (images(224) * 40 + 128).byte()
    first, *others = (
        Features(*load_pretrained(*source))(pixels)
        for source in (
            ["resnet18.a1_in1k"],
            ["hf-hub:timm/resnet18.a1_in1k"],
            [str(tmp_path)],
            ["resnet18", tmp_path / "model.safetensors"],
        )
    )
    assert first.std() > 0
    assert all(torch.equal(first, other) for other in others)


def test_an_open_clip_repository_gives_the_tower_that_timm_has_for_it():
    theirs = timm.get_pretrained_cfg("vit_base_patch32_clip_quickgelu_224.openai")
    architecture, ours = load_pretrained(theirs.hf_hub_id)
    assert (architecture.name, tuple(architecture.mean)) == (theirs.architecture, theirs.mean)
    with safe_open(hf_hub_download(theirs.hf_hub_id, OPEN_CLIP_WEIGHTS[0]), "torch") as file:
        last = file.get_tensor("visual.transformer.resblocks.11.attn.in_proj_weight")
    assert torch.equal(ours.blocks[11].attn.qkv.weight, last.float())
    assert Features(architecture, ours)(images(224)).isfinite().all()


def test_a_tower_of_bioclip_2s_size_has_a_name_in_timm():
    tower = {"image_size": 224, "layers": 24, "width": 1024, "patch_size": 14}
    config = {"model_cfg": {"vision_cfg": tower}, "preprocess_cfg": {"mean": [0], "std": [1]}}
    with torch.device("meta"):
        trunk = _from_open_clip(config).build()
    assert (trunk.embed_dim, len(trunk.blocks), trunk.patch_embed.num_patches) == (1024, 24, 256)


def test_what_cannot_be_loaded_is_explained(tmp_path):
    with pytest.raises(AntnetError, match="not a network of timm's"):
        load_pretrained("vit_smal")
    with pytest.raises(AntnetError, match="were not found"):
        load_pretrained(str(tmp_path))
    (tmp_path / "config.json").write_text(json.dumps({"model_type": "dinov2"}))
    with pytest.raises(AntnetError, match="neither timm's layout nor OpenCLIP's"):
        load_pretrained(str(tmp_path))
    with pytest.raises(AntnetError, match="cannot be loaded"):
        load_pretrained("resnet18", tmp_path / "config.json")
