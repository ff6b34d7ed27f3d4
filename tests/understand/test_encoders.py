"""Encoders other than the default: their pooling, their prefixes, and who they are."""

import json
import shutil

import numpy as np
import pytest
from safetensors.numpy import load_file, save_file

from affectgraph import Memory, ModelError
from affectgraph.settings import load_settings
from affectgraph.understand.local_models import LocalEncoder, load_transformer
from affectgraph.understand.model_files import DEFAULT_MODEL, model_folder
from tests.helpers import ids

SMALL = "sentence-transformers/all-MiniLM-L6-v2"


@pytest.fixture(scope="module")
def cache():
    return load_settings().cache


@pytest.fixture(scope="module")
def variant(cache, tmp_path_factory):
    """A two-layer copy of a small model, with some of its files changed."""
    source = model_folder(SMALL, cache)
    tensors = load_file(source / "model.safetensors")
    tensors = {k: v for k, v in tensors.items() if ".layer." not in k or int(k.split(".")[2]) < 2}

    def make(config=(), files=(), weights=lambda same: same):
        folder = tmp_path_factory.mktemp("model")
        shutil.copy(source / "tokenizer.json", folder)
        save_file(weights(tensors), folder / "model.safetensors")
        settings = json.loads((source / "config.json").read_text()) | {"num_hidden_layers": 2}
        for name, value in {"config.json": settings | dict(config), **dict(files)}.items():
            (folder / name).parent.mkdir(exist_ok=True)
            (folder / name).write_text(json.dumps(value))
        return folder

    return make


def test_a_model_is_pooled_and_prefixed_as_its_makers_say(variant, tmp_path):
    folder = variant(
        files={
            "1_Pooling/config.json": {
                "pooling_mode_cls_token": True,
                "pooling_mode_mean_tokens": False,
            },
            "config_sentence_transformers.json": {"prompts": {"query": "find: "}},
        }
    )
    encoder, model = LocalEncoder(tmp_path, folder=folder), load_transformer(str(folder), tmp_path)
    assert np.allclose(encoder.encode(["rent"])[0], model.top(model.trunk(["rent"]))[0][0])
    assert np.allclose(encoder.encode_queries(["rent"]), encoder.encode(["find: rent"]))


def test_a_roberta_counts_its_positions_from_after_the_padding(variant, tmp_path):
    def as_roberta(tensors):
        name = "embeddings.position_embeddings.weight"
        shifted = tensors | {name: np.vstack([np.zeros((2, 384), np.float32), tensors[name]])}
        return {f"roberta.{key}": value for key, value in shifted.items()}

    roberta = variant({"model_type": "xlm-roberta", "pad_token_id": 1}, weights=as_roberta)
    vectors = [LocalEncoder(tmp_path, folder=f).encode(["the rent"]) for f in (roberta, variant())]
    assert np.allclose(*vectors, atol=1e-5)


def test_the_store_knows_an_encoder_by_its_weights(memory, server, variant, cache):
    memory.observe("The landlord raised the rent.", scenario="rent")
    with Memory(memory.user, settings=server | {"encoder": DEFAULT_MODEL}) as named:
        named.reindex()
    with Memory(
        memory.user, settings=server | {"encoder_path": model_folder(DEFAULT_MODEL, cache)}
    ) as same:
        assert ids(same.recall("landlord")) == ["rent"]
    with Memory(memory.user, settings=server | {"encoder_path": variant()}) as other:
        with pytest.raises(ModelError, match="reindex"):
            other.recall("landlord")
        assert [check.name for check in other.doctor() if not check.ok] == ["vectors"]
        other.reindex()
    with Memory(memory.user, settings=server | {"encoder_path": variant()}) as moved:
        assert ids(moved.recall("landlord")) == ["rent"]


def test_a_hub_name_that_format_1_recorded_is_still_accepted(memory, server, cypher):
    with Memory(memory.user, settings=server | {"encoder": SMALL}) as small:
        small.observe("The landlord raised the rent.", scenario="rent")
        cypher(
            "MATCH (p:Persona {ag_user: $user}) SET p.encoder = $name", user=memory.user, name=SMALL
        )
        assert ids(small.recall("landlord")) == ["rent"]


def test_a_models_onnx_export_gives_what_its_weights_give(cache):
    texts = ["The landlord raised the rent."]
    exported, built_in = (LocalEncoder(cache, name) for name in ("Xenova/all-MiniLM-L6-v2", SMALL))
    assert np.allclose(exported.encode(texts), built_in.encode(texts), atol=1e-3)


def test_a_model_with_a_step_that_we_lack_is_refused(variant, tmp_path):
    folder = variant(files={"modules.json": [{"type": "sentence_transformers.models.Dense"}]})
    with pytest.raises(ModelError, match="lacks: Dense"):
        LocalEncoder(tmp_path, folder=folder).encode(["rent"])
