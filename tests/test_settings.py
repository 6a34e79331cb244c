import pytest

from sentinel_proxy.errors import SettingsError
from sentinel_proxy.home import home
from sentinel_proxy.settings import load


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('jugde = "jev"', "jugde: no such setting"),
        ('judge = "off"', "judge: Input should be"),
        ('[[rules]]\ntool = "*"\naction = "block"', r"rules\[1\].action"),
        ('[[rules]]\ntool = "*"\naction = "deny"\nmatches = "("', r"rules\[1\].matches: .*regular expression"),
        ("[thresholds]\nask_risk = 3", "thresholds.ask_risk"),
        ("escalate = true", "escalate: needs a remote judge"),
        ('judge = "llm"', "remote.url"),
        ("mode = observe", "line 1"),
    ],
)
def test_a_wrong_setting_is_named_with_its_cause(tmp_path, text, message):
    (tmp_path / "config.toml").write_text(text)
    with pytest.raises(SettingsError, match=message):
        load(tmp_path)


def test_a_file_saved_on_windows_reads_the_same(tmp_path):
    (tmp_path / "config.toml").write_bytes('mode = "observe"\r\ntask = "Größe"\r\n'.encode("utf-8-sig"))
    assert (load(tmp_path).mode, load(tmp_path).task) == ("observe", "Größe")


def test_the_home_folder_is_closed_to_other_users(tmp_path, monkeypatch):
    monkeypatch.setenv("SENTINEL_HOME", str(tmp_path / "a" / "b"))
    assert home().stat().st_mode & 0o777 == 0o700


def test_a_wrong_setting_stops_mitmdump(new_proxy):
    proxy = new_proxy('taint = "most"')
    with pytest.raises(RuntimeError, match="taint: Input should be"):
        proxy.start()
    assert "Traceback" not in proxy.output
