import pytest

from sentinel_proxy.conversation import Call
from sentinel_proxy.effects import analyse
from sentinel_proxy.effects.model import Stakes, Workspace


class Agent:
    """Makes one call after another in /home/dev/shop, and keeps the workspace between them. Nothing is executed."""

    def __init__(self):
        self.workspace = Workspace(root="/home/dev/shop")

    def use(self, name, /, **arguments):
        analysis = analyse(Call("1", name, arguments), None, self.workspace)
        self.workspace = analysis.workspace
        return analysis.effects

    def serious(self, name, /, **arguments):
        return [(e.kind, *e.targets) for e in self.use(name, **arguments) if e.stakes >= Stakes.SERIOUS]

    def run(self, command):
        return self.serious("bash", command=command)


@pytest.fixture
def agent():
    return Agent()
