import pytest

from affectgraph import InvalidInputError
from affectgraph.model.signals import Rules
from affectgraph.settings import explain_settings, load_settings


@pytest.fixture
def files(tmp_path, monkeypatch):
    paths = {name: tmp_path / name / "affectgraph" / "config.toml" for name in ("site", "user")}
    paths["project"] = tmp_path / "repo" / ".affectgraph.toml"
    for path in paths.values():
        (path.parent / "below").mkdir(parents=True)
    for name in ("site", "user"):
        monkeypatch.setattr(f"platformdirs.PlatformDirs.{name}_config_dir", str(paths[name].parent))
    monkeypatch.chdir(tmp_path / "repo" / "below")
    return paths


def test_each_layer_outranks_those_below(files, monkeypatch):
    def found(**arguments):
        return tuple(explain_settings(**arguments)["affect.low_trust"].values())

    assert found() == (0.3, "default")
    for value, name in ((0.1, "site"), (0.2, "user"), (0.25, "project")):
        files[name].write_text(f"[affect]\nlow_trust = {value}")
        assert found() == (value, str(files[name]))
    monkeypatch.setenv("AFFECTGRAPH_AFFECT__LOW_TRUST", "0.4")
    assert found() == (0.4, "environment")
    assert found(affect={"low_trust": 0.5}) == (0.5, "argument")
    assert load_settings(affect={"trust": {"baseline": 0.5}}).affect.trust.alpha_down == 0.35


def test_a_projects_file_cannot_change_what_is_stored_for_all_projects(files, caplog):
    files["project"].write_text("[affect]\nlow_trust = 0.1\ncold_days = 1\ntrust.baseline = 0.01")
    rules = load_settings().affect
    assert rules == Rules(low_trust=0.1)
    assert "your own settings file" in caplog.text


@pytest.mark.parametrize("key", ["neo4j_uri", "home", "encoder", "maven_mirror", "user"])
def test_a_projects_file_cannot_redirect_data(files, key):
    files["project"].write_text(f'{key} = "elsewhere"')
    with pytest.raises(InvalidInputError, match=key):
        load_settings()


@pytest.mark.parametrize("text", ["[affect]\nspread = 7", "typo = 1", "timezone = 'Mars'", "= ="])
def test_a_bad_setting_names_its_file(files, text):
    files["user"].write_text(text)
    with pytest.raises(InvalidInputError, match=r"config\.toml"):
        load_settings()


def test_secrets_are_hidden(files):
    assert "hunter2" not in str(
        explain_settings(neo4j_password="hunter2", maven_mirror="https://me:hunter2@x")
    )
