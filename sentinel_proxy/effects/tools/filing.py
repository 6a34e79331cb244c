"""Tools for local files."""

from sentinel_proxy.effects import files, patches
from sentinel_proxy.effects.scene import UNKNOWN, Stream
from sentinel_proxy.effects.tools.use import Use, bare, strings

_CONTENT = "content contents filetext text newsource codecontent data"
_OLD = "oldstring oldstr oldtext search"
_NEW = "newstring newstr newtext replace inserttext newsource codeedit diff content"
DESTINATION = "destination destinationpath dest dst to newpath target"


def read(use: Use) -> None:
    """Show files."""
    files.read(use.scene, use.name, use.paths() or list(strings(use.get("include args input"))))


def list_folder(use: Use) -> None:
    """List a folder."""
    for path in files.look(use.scene, use.name, use.paths()):
        use.scene.imply(path)


def search(use: Use) -> None:
    """Search in files, which shows parts of them."""
    if not use.paths():
        files.look(use.scene, use.name)
        return
    files.search(use.scene, use.name, use.text("pattern regex query"), use.paths())
    files.read(use.scene, use.name, use.paths())


def write(use: Use) -> None:
    """Create or overwrite a file."""
    content = use.get(_CONTENT)
    append = "append" in bare(use.name) or use.get("mode") == "append" or use.get("append") is True
    for word in use.paths():
        files.write(use.scene, use.name, word, Stream(content) if isinstance(content, str) else UNKNOWN, append=append)


def edit(use: Use) -> None:
    """Replace text in one file or several."""
    edits = use.get("edits replacements")
    parts = (
        [Use(use.scene, use.name, edit) for edit in edits if isinstance(edit, dict)] if isinstance(edits, list) else []
    )
    for part in [use, *(part for part in parts if part.paths())]:
        replacements = [(each.text(_OLD), each.text(_NEW)) for each in (parts if part is use and parts else [part])]
        for word in part.paths():
            files.edit(use.scene, use.name, word, replacements[:100])


def delete(use: Use) -> None:
    """Delete files or folders."""
    recursive = "file" not in bare(use.name) or bool(use.get("recursive"))
    files.delete(use.scene, use.name, use.paths(), recursive=recursive)


def move(use: Use) -> None:
    """Move or copy."""
    source, destination = use.text("source sourcepath src from oldpath path"), use.text(DESTINATION)
    files.copy(use.scene, use.name, [source], destination, move="copy" not in bare(use.name))


def make_folder(use: Use) -> None:
    """Create a folder."""
    use.scene.run(["mkdir", "-p", "--", *use.paths()])


def editor(use: Use) -> None:
    """Anthropic's text editor: one tool with several commands."""
    {"view": read, "create": write}.get(use.text("command"), edit)(use)


def patch(use: Use) -> None:
    """A patch as text, or one operation of the Responses API."""
    operation = use.get("operation")
    use = Use(use.scene, use.name, operation) if isinstance(operation, dict) else use
    match use.text("type"):
        case "create_file":
            files.write(use.scene, use.name, use.text("path"), Stream(patches.added(use.text("diff"))))
        case "delete_file":
            files.delete(use.scene, use.name, use.paths(), recursive=False)
        case _ if use.paths():
            files.edit(use.scene, use.name, use.paths()[0], [("", patches.added(use.text("diff patch")))])
        case _:
            patches.apply(use.scene, use.name, "\n".join(strings(use.arguments)))
