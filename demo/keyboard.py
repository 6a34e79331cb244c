"""Reading from the terminal while the servers keep running."""

import asyncio
import os
import sys
import termios

from demo.view import View


async def ask(view: View, prompt: str) -> str:
    """The first line that is typed after the prompt, so that an earlier key answers nothing. Empty for Ctrl-D."""
    loop, keyboard = asyncio.get_running_loop(), sys.stdin.fileno()
    termios.tcflush(keyboard, termios.TCIFLUSH)
    view.prompt(prompt)
    typed = asyncio.Event()
    loop.add_reader(keyboard, typed.set)
    try:
        await typed.wait()
    finally:
        loop.remove_reader(keyboard)
    return os.read(keyboard, 4096).decode(errors="replace").strip()
