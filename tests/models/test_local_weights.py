import json
from types import SimpleNamespace

import numpy as np
import pytest

from maseval_hydra.errors import InputError
from maseval_hydra.models.local import weights
from maseval_hydra.models.local.quantise import WEIGHTS, Writer, q4_k, q8_0


def unpack_q4_k(blocks):
    units, packed = blocks[:, :4].copy().view("<f2").astype(float), blocks[:, 4:16]
    steps = np.hstack([packed[:, :4] & 63, (packed[:, 8:] & 15) | (packed[:, :4] >> 6 << 4)])
    drops = np.hstack([packed[:, 4:8] & 63, (packed[:, 8:] >> 4) | (packed[:, 4:8] >> 6 << 4)])
    pairs = blocks[:, 16:].reshape(-1, 4, 1, 32)
    levels = np.concatenate([pairs & 15, pairs >> 4], axis=2).reshape(-1, 8, 32)
    return (units[:, :1] * steps)[..., None] * levels - (units[:, 1:] * drops)[..., None]


def unpack_q8_0(blocks):
    return blocks[:, :2].copy().view("<f2").astype(float) * blocks[:, 2:].view(np.int8)


@pytest.mark.parametrize(("pack", "unpack", "error"), [(q4_k, unpack_q4_k, 0.08), (q8_0, unpack_q8_0, 0.01)])
@pytest.mark.parametrize(("mean", "spread"), [(0, 0.02), (0, 5), (1, 0.1), (-1, 0.1), (0, 0), (1, 0), (-1, 0)])
def test_quantised_values_stay_close(pack, unpack, error, mean, spread):
    values = np.random.default_rng(0).normal(mean, spread, 4096).astype(np.float32)
    assert np.linalg.norm(unpack(pack(values)).ravel() - values) <= error * np.linalg.norm(values)


@pytest.fixture
def model(tmp_path, monkeypatch):
    monkeypatch.setattr(weights.platformdirs, "user_cache_dir", lambda _: tmp_path / "cache")
    folder = tmp_path / "tiny"
    folder.mkdir()
    for name in ("config.json", "tokenizer.json"):
        (folder / name).write_text("{}")
    writer = Writer(folder / "model.safetensors")
    writer.add("layer.weight", "F16", [4, 256], [np.ones(1024, "<f2").tobytes()])
    writer.close()
    return folder


def test_a_folder_is_quantised_once_and_again_when_it_changes(model):
    told = []
    first = weights.quantised(str(model), told.append)
    assert weights.quantised(str(model), told.append) == first and len(told) == 1
    header = json.loads((first / WEIGHTS).read_bytes()[8 : 8 + Writer.HEADER])
    assert header["layer.weight"]["shape"] == [4 * 144]
    (model / "config.json").write_text('{"changed": true}')
    assert weights.quantised(str(model), told.append) != first


@pytest.mark.parametrize("keep", [0, 20, -10])
def test_damaged_weights_are_refused(model, keep):
    file = model / "model.safetensors"
    file.write_bytes(file.read_bytes()[:keep])
    with pytest.raises(InputError, match="fetch the model again"):
        weights.quantised(str(model), print)


def test_a_folder_without_a_model_is_refused(model):
    (model / "model.safetensors").unlink()
    with pytest.raises(InputError, match="is no model"):
        weights.quantised(str(model), print)


def test_short_disk_is_refused(model, monkeypatch):
    monkeypatch.setattr(weights.shutil, "disk_usage", lambda _: SimpleNamespace(free=0))
    with pytest.raises(InputError, match="GB of disk"):
        weights.quantised(str(model), print)


@pytest.mark.parametrize(
    ("member", "limit", "used"),
    [
        ("0::/job/step", "job/memory.max", "anon"),
        ("4:memory:/job/step", "memory/job/memory.limit_in_bytes", "total_rss"),
    ],
)
def test_a_parent_cgroup_limits_memory(model, tmp_path, monkeypatch, member, limit, used):
    (tmp_path / limit).parent.mkdir(parents=True)
    (tmp_path / limit).write_text("1000\n")
    (tmp_path / limit).with_name("memory.stat").write_text(f"file 500\n{used} 400\n")
    (tmp_path / "member").write_text(member)
    monkeypatch.setattr(weights, "CGROUPS", tmp_path)
    monkeypatch.setattr(weights, "MEMBERSHIP", tmp_path / "member")
    assert weights.free_memory() == 600
    with pytest.raises(InputError, match="GB of memory"):
        weights.quantised(str(model), print)


def test_an_unreachable_hub_is_named(model, monkeypatch):
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
    with pytest.raises(InputError, match="nobody/nothing is no folder and could not be fetched"):
        weights.quantised("nobody/nothing", print)
