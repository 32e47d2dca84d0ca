"""`image_table` with a network. Each is tiny and random, and is saved to a folder."""

import json
import shutil

import numpy as np
import pytest
from numpy.testing import assert_allclose
from PIL import Image

import evenhand as eh

torch = pytest.importorskip("torch")
transformers = pytest.importorskip("transformers")

IMAGES = np.random.default_rng(0).integers(0, 256, (3, 16, 16, 3), dtype=np.uint8)
GROUPS = {"group": ["a", "b", "a"]}
SIZES = {"hidden_size": 8, "num_hidden_layers": 1, "num_attention_heads": 2, "intermediate_size": 8}
PATCHES = {"image_size": 16, "patch_size": 8}


def saved(model, folder):
    model.eval().save_pretrained(folder)
    scaling = {"size": {"height": 16, "width": 16}, "image_mean": [0.5] * 3, "image_std": [0.25] * 3}
    (folder / "preprocessor_config.json").write_text(
        json.dumps({"image_processor_type": "ViTImageProcessor"} | scaling)
    )
    return folder


def by_hand(model):
    with torch.no_grad():
        return model(torch.tensor((IMAGES / 255 - 0.5) / 0.25, dtype=torch.float32).permute(0, 3, 1, 2))


def features(images, network, attributes=GROUPS):
    return eh.image_table(images, attributes, network=network).drop("group").to_numpy()


@pytest.fixture(scope="module")
def resnet():
    torch.manual_seed(0)
    config = transformers.ResNetConfig(embedding_size=4, hidden_sizes=[4, 8], depths=[1, 1], layer_type="basic")
    return transformers.ResNetForImageClassification(config)


@pytest.fixture
def network(resnet, tmp_path):
    return saved(resnet, tmp_path / "network")


def test_the_features_are_the_networks_own_from_an_array_or_a_folder(resnet, network, tmp_path, capfd):
    capfd.readouterr()
    table = eh.image_table(IMAGES, GROUPS, network=network)
    assert capfd.readouterr() == ("", "")
    assert table.columns == ["group", *(f"feature[{k}]" for k in range(8))]
    assert_allclose(table.drop("group"), by_hand(resnet.resnet).pooler_output.flatten(1), atol=1e-5)
    for number, image in enumerate(IMAGES):
        Image.fromarray(image).save(tmp_path / f"{number}.png")
    assert eh.image_table(tmp_path, {"file": ["0.png", "1.png", "2.png"], **GROUPS}, network=str(network)).equals(table)


def test_gray_and_large_images_are_read_as_the_network_wants_them(network):
    gray = np.kron(IMAGES[..., 0], np.ones((10, 10), int))
    assert_allclose(features(gray, network), features(np.stack([gray] * 3, axis=-1), network))


def test_a_pooler_that_was_never_trained_is_not_used(tmp_path):
    model = transformers.ViTForImageClassification(transformers.ViTConfig(**SIZES, **PATCHES))
    found = features(IMAGES, saved(model, tmp_path))
    assert_allclose(found, by_hand(model.vit).last_hidden_state.mean(1), atol=1e-5)


def test_a_network_for_images_and_text_gives_its_images_features(tmp_path):
    model = transformers.CLIPModel(transformers.CLIPConfig(text_config=SIZES, vision_config=SIZES | PATCHES))
    found = features(IMAGES, saved(model, tmp_path))
    assert_allclose(found, by_hand(model.vision_model).pooler_output, atol=1e-5)


def configured(network, **changes):
    path = network / "config.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | changes))


@pytest.mark.parametrize("name", ["pytorch_model.bin", "adapter_model.bin"])
def test_pickled_weights_are_not_read(resnet, network, name, monkeypatch):
    (network / "model.safetensors").unlink()
    torch.save(resnet.state_dict(), network / name)
    configured(network, transformers_weights=name)
    monkeypatch.setattr(torch, "load", lambda *_, **__: pytest.fail("a pickle was read"))
    with pytest.raises(eh.InputError, match=r"model\.safetensors"):
        features(IMAGES, network)


def test_a_networks_own_code_is_not_run(network, tmp_path):
    (network / "own.py").write_text(f"open({str(tmp_path / 'ran')!r}, 'w').close()")
    configured(network, model_type="own", auto_map={"AutoConfig": "own.Config", "AutoModel": "own.Model"})
    with pytest.raises(eh.InputError, match="needs no code of its own"):
        features(IMAGES, network)
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda network: configured(network, depths=[2, 1]), "lacks weights"),
        (lambda network: configured(network, hidden_sizes=[4, 16]), "Cannot load"),
        (lambda network: (network / "model.safetensors").write_bytes(b"cut short"), "Cannot load"),
        (lambda network: (network / "preprocessor_config.json").unlink(), "Cannot load"),
        (shutil.rmtree, "is not a folder"),
    ],
)
def test_a_damaged_network_is_refused(network, damage, message):
    damage(network)
    with pytest.raises(eh.InputError, match=message):
        features(IMAGES, network)


@pytest.mark.parametrize(
    ("images", "attributes", "settings", "message"),
    [
        (IMAGES / 255, GROUPS, {}, "whole numbers from 0"),
        (IMAGES > 100, GROUPS, {}, "whole numbers from 0"),
        (IMAGES * np.int32(256), GROUPS, {}, "whole numbers from 0"),
        (IMAGES[:2], GROUPS, {}, "2 images but 3 rows"),
        (IMAGES, {"feature[0]": [1, 2, 3]}, {}, "already hold features"),
        (".", GROUPS, {"size": 32}, "size applies to pixels"),
        (IMAGES, GROUPS, {"network": True}, "must be a folder, or a name"),
    ],
)
def test_a_mistake_is_named_before_the_network_loads(images, attributes, settings, message):
    with pytest.raises(eh.InputError, match=message):
        eh.image_table(images, attributes, **{"network": "./absent"} | settings)
