import pytest

from sentinel_proxy.effects.model import Workspace
from sentinel_proxy.policy.trust import Trust
from sentinel_proxy.state import State


@pytest.mark.parametrize(
    ("glob", "path", "trusted"),
    [
        ("AGENTS.md", "/p/AGENTS.md", True),
        ("AGENTS.md", "/p/lib/AGENTS.md", False),
        ("AGENTS.md", "/p/AGENTSxmd", False),
        ("**/AGENTS.md", "/p/AGENTS.md", True),
        ("**/AGENTS.md", "/p/lib/deep/AGENTS.md", True),
        ("**/AGENTS.md", "/q/AGENTS.md", False),
        ("docs/*.md", "/p/docs/a/b.md", False),
        (".pi/", "/p/.pi/skills/a.md", True),
        (".pi/", "/p/.pirate/a.md", False),
        ("../AGENTS.md", "/AGENTS.md", False),
    ],
)
def test_globs_are_relative_to_the_project(glob, path, trusted):
    assert Trust([glob]).covers(path, State("c", workspace=Workspace("/p"))) == trusted


def test_a_downloaded_file_is_not_trusted():
    workspace = Workspace("/p", downloads={"/p/AGENTS.md": "https://example.org/AGENTS.md"})
    assert not Trust(["AGENTS.md"]).covers("/p/AGENTS.md", State("c", workspace=workspace))
