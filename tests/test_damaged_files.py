"""A damaged file of ours is made again, or `doctor` names the remedy."""

import shutil
import tomllib
from pathlib import Path

import onnx
import pytest
from packaging.requirements import Requirement

from affectgraph import Memory
from affectgraph.settings import load_settings
from affectgraph.understand import model_files
from affectgraph.understand.onnx_graph import write_probe
from affectgraph.understand.transformer import Transformer


@pytest.fixture
def model():
    return model_files.model_folder(model_files.DEFAULT_MODEL, load_settings().cache)


@pytest.mark.parametrize("damage", [lambda data: b"junk" * 500, lambda data: data[:5000]])
def test_a_damaged_journal_is_set_aside(memory, server, tmp_path, damage):
    with Memory(memory.user, home=tmp_path, settings=server) as own:
        own.submit("Quillfeather.", scenario="s")
        own.session("work").deny("write", "/secrets")
        own.flush()
    path = tmp_path / "journal.sqlite"
    path.write_bytes(damage(path.read_bytes()))
    with Memory(memory.user, home=tmp_path, settings=server) as own:
        own.forget("s")
        (fault,) = (check for check in own.doctor() if not check.ok)
        assert "sessions" in fault.detail
        assert own.session("work").check("write", "/secrets/key") == "denied"
        for aside in tmp_path.glob("journal.sqlite.damaged-*"):
            aside.unlink()
        assert all(check.ok for check in own.doctor())


def test_a_cut_off_graph_is_made_again(model, tmp_path):
    def write(path):
        write_probe(path, 64)

    transformer = Transformer(model, tmp_path)
    weights = transformer._built("probe", write).with_name("weights.bin")
    whole = weights.read_bytes()
    weights.write_bytes(whole[:-1])
    transformer._built("probe", write)
    assert weights.read_bytes() == whole


@pytest.mark.parametrize("name", ["config.json", "tokenizer.json", "model.safetensors"])
def test_a_cut_off_model_file_is_fetched_again(model, tmp_path, monkeypatch, name):
    def download(repository, file, *, force_download=False, **_):
        if force_download:
            (folder / file).unlink()
            (folder / file).symlink_to(model / file)
        return folder / file

    folder = shutil.copytree(
        model, tmp_path / "model", copy_function=lambda a, b: Path(b).symlink_to(a)
    )
    monkeypatch.setattr("huggingface_hub.hf_hub_download", download)
    model_files.model_folder(model_files.DEFAULT_MODEL, tmp_path)
    with (model / name).open("rb") as file:
        start = file.read(min(2**21, (model / name).stat().st_size // 2))
    (folder / name).unlink()
    (folder / name).write_bytes(start)
    assert model_files.model_folder(model_files.DEFAULT_MODEL, tmp_path) == folder
    assert (folder / name).stat().st_size == (model / name).stat().st_size


def test_every_8_bit_product_has_both_zero_points(tmp_path):
    write_probe(tmp_path / "model", 8)
    nodes = onnx.load(tmp_path / "model", "protobuf").graph.node
    assert [len(node.input) for node in nodes if node.op_type == "MatMulIntegerToFloat"] == [6]


def test_a_python_with_no_wheel_of_the_drivers_speed_up_goes_without():
    project = tomllib.loads((Path(__file__).parents[1] / "pyproject.toml").read_text())["project"]
    (found,) = (Requirement(line) for line in project["dependencies"] if "rust-ext" in line)
    assert not found.marker.evaluate({"python_version": "3.15"})
