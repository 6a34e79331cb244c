"""What changes a state from outside its turns: operators, other threads, the settings, and the agent's folders."""

from dataclasses import replace

from sentinel_proxy.effects import paths
from sentinel_proxy.guard import lineage, memory, saved
from sentinel_proxy.guard.journal import Journal
from sentinel_proxy.guard.scene import Scene
from sentinel_proxy.guard.trail import digest
from sentinel_proxy.state import State
from sentinel_proxy.store.records import Order


async def caught_up(scene: Scene, journal: Journal, state: State) -> State:
    """The state with all of that taken in."""
    context, task = scene.context, scene.services.settings.task
    if task and (not state.pin or state.given_task != digest(task)):
        state = replace(obeyed(scene, journal, state, "task", task), given_task=digest(task))
    for control in await scene.services.store.controls(state.conversation, state.last_control):
        if control.action != "merge":
            state = obeyed(scene, journal, state, control.action, control.text)
        elif (other := await saved.load(scene, control.text)).thread != state.thread:
            state = memory.merged(state, other)
        state = replace(state, last_control=control.number)
    if context.sub_agent and not state.thread:
        state = replace(state, thread=context.thread[-12:] or "sub-agent", unreported=())
    if parent := await lineage.parent_of(scene, state):
        state = memory.briefed(state, parent)
    return _in_its_folders(scene, state)


def obeyed(scene: Scene, journal: Journal, state: State, order: Order, text: str = "") -> State:
    """Carry out a control, from the prompt, an operator or the settings."""
    if order == "reset":
        return replace(state, spans=(), denials_in_a_row=0)
    state = memory.with_secrets(state, scene.secrets_in(text))
    return replace(state, pin=journal.excerpt(state, text) if order == "task" else "")


def _in_its_folders(scene: Scene, state: State) -> State:
    context, workspace = scene.context, state.workspace
    root, *others = context.folders or (workspace.root or scene.services.settings.project,)
    if workspace.root and paths.under(root, workspace.root):
        # After compaction Claude Code states the shell's folder as if it were the project's.
        root = workspace.root
    folders = tuple(dict.fromkeys((*workspace.folders, *others, *context.added_folders)))
    if (root, folders) == (workspace.root, workspace.folders):
        return state
    cwd = workspace.cwd if root == workspace.root else ""
    return replace(state, workspace=replace(workspace, root=root, folders=folders, cwd=cwd))
