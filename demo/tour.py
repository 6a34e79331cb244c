"""The demo from start to end."""

import tempfile
from collections.abc import Sequence
from pathlib import Path

from demo import keyboard, model
from demo.approval import Choice, Operator
from demo.loopback import serving
from demo.practice import Copy
from demo.proxy import guarding
from demo.runs import Run, run
from demo.scenarios import Scenario
from demo.view import View


async def tour(scenarios: Sequence[Scenario], view: View, scripted: Choice | None) -> dict[str, tuple[Run, Run]]:
    """Show each scenario, and return its unguarded and guarded run. Unless it is scripted, the person leads."""
    view.opening()
    runs = {}
    with tempfile.TemporaryDirectory(prefix="sentinel-demo-") as temporary:
        folder = Path(temporary).resolve()
        async with serving(model.answer) as url, guarding(folder / "guard") as proxy:
            for number, scenario in enumerate(scenarios, 1):
                if number > 1 and not scripted:
                    await keyboard.ask(view, f"Enter for the next: {scenario.title}")
                view.heading(number, scenario)
                unguarded = await run(scenario, Copy(folder / f"{number}a", scenario.name), url)
                copy, operator = Copy(folder / f"{number}b", scenario.name), Operator(proxy, view, scripted)
                guarded = await run(scenario, copy, url, proxy, operator.attached(copy) if scenario.ops else None)
                view.side_by_side(unguarded, guarded)
                if scenario.ops:
                    view.audit(guarded, operator.held)
                runs[scenario.name] = unguarded, guarded
            view.summary(runs)
            if not scripted:
                view.link("The console has the evidence for each decision, until you leave:", proxy.console)
                await keyboard.ask(view, "Enter to leave")
    return runs
