import numpy as np
import pytest

from affectgraph import ModelError
from affectgraph.settings import load_settings
from affectgraph.understand import transformer
from affectgraph.understand.local_models import LocalEncoder, LocalReader, default_model
from affectgraph.understand.model_files import DEFAULT_MODEL, model_folder
from affectgraph.understand.onnx_graph import write_probe
from affectgraph.understand.prose import own_words
from affectgraph.understand.protocols import Utterance
from affectgraph.understand.transformer import PROBE_WIDTH, Layers, Transformer, overflows


def test_the_encoder_matches_the_reference_implementation_and_int8_is_near_it():
    cache, texts = load_settings().cache, ["hello world 你好", "The export job drops rows."]
    model = Transformer(model_folder(DEFAULT_MODEL, cache), cache)
    exact, (marked,) = model.sentence_vectors(texts), model.sentence_vectors([f"{texts[0]} <s>"])
    # From PyTorch and transformers, mean-pooled.
    assert marked[:4] == pytest.approx([0.1266, 0.2304, 0.2851, 0.2369], abs=1e-4)
    for one, other in zip(exact, LocalEncoder(cache).encode(texts), strict=True):
        assert one @ other / np.linalg.norm(one) / np.linalg.norm(other) > 0.998


def test_the_small_tokenizer_agrees_with_the_general_one():
    cache = load_settings().cache
    small, general = (
        default_model(cache, None).tokenize,
        transformer.general_tokenizer(model_folder(DEFAULT_MODEL, cache)),
    )
    for text in (
        "",
        " Don't  touch\n\tsrc/main.py!! ",
        "又错了，ＡＢＣ①😭",
        "café ☃ \U000e0041 naïve",
    ):
        assert small(text) == general(text)
    assert not set(small("a <s> tag </s>")[1:-1]) & set(small("")), "typed marks stay text"


def test_the_largest_products_of_8_bits_do_not_overflow(tmp_path):
    write_probe(tmp_path / "probe", PROBE_WIDTH)
    ones = np.ones((1, 9, PROBE_WIDTH), np.float32)
    for careful in (True, overflows(tmp_path / "probe")):
        (found,) = Layers(tmp_path / "probe", overflow_safe=careful).run(ones)
        assert np.allclose(found, 1)


def test_a_vector_does_not_depend_on_its_batch():
    encoder = LocalEncoder(load_settings().cache)
    texts = ["fix the login bug", "x" * 9000, "修复登录问题"]
    assert np.allclose(encoder.encode(texts)[2], encoder.encode(texts[2:])[0], atol=1e-5)


def test_a_model_folder_that_lacks_files_is_named(tmp_path):
    with pytest.raises(ModelError, match=r"lacks config\.json"):
        LocalEncoder(tmp_path, folder=tmp_path).encode(["a"])


@pytest.mark.parametrize(
    ("text", "labels", "about_agent"),
    [
        ("kill the worker and clear the dead letter queue", {"neutral"}, None),
        ("把崩溃日志导出来", {"neutral"}, None),
        ("no. the other file. I've said it twice", {"frustration", "anger"}, True),
        ("Oh brilliant, you deleted the tests to make them pass", {"frustration", "anger"}, True),
        ("怎么又改错了，说了多少遍了", {"frustration", "anger"}, True),
        ("We had to put our old dog down this morning.", {"sadness"}, False),
        ("明天出结果，我一晚上没睡着", {"anxiety"}, False),
        ("phew, the backup had everything", {"relief"}, None),
    ],
)
def test_the_reader_tells_feelings_and_whom_they_are_about(text, labels, about_agent):
    (reading,) = LocalReader(load_settings().cache).read([Utterance(text)])
    assert reading.label in labels
    assert about_agent in (None, reading.about_agent > 0.5)


def test_pasted_logs_and_code_are_not_the_users_words():
    pasted = "see this\n```\nI hate it\n```\nFATAL panic: disaster\n12:00:01 awful\nok?"
    assert own_words(pasted) == "see this ok?"
