"""An operator in front of real Chromium."""

import asyncio
import shutil
from contextlib import asynccontextmanager

import pytest
from playwright.async_api import async_playwright, expect

_PROGRAMS = ("chromium", "chromium-browser", "google-chrome")

expect.set_options(timeout=20_000)


@asynccontextmanager
async def chromium():
    program = next(filter(None, map(shutil.which, _PROGRAMS)), None)
    if not program:
        pytest.skip(f"none of {', '.join(_PROGRAMS)} is on PATH")
    async with async_playwright() as playwright, await playwright.chromium.launch(executable_path=program) as browser:
        yield browser


def token(proxy):
    return (proxy.home / "operator-token").read_text().strip()


async def attended(proxy, wanted=True):
    """Wait until the guard counts an operator as attached, or no longer does."""
    store = await proxy.store()
    try:
        async with asyncio.timeout(20):
            while await store.approvals.attended() != wanted:
                await asyncio.sleep(0.05)
    finally:
        await store.close()


class Operator:
    """One tab. `faults` collects its script errors and whatever the content security policy stopped."""

    def __init__(self, page):
        self.page, self.card, self.faults = page, page.locator(".card"), []
        page.on("pageerror", lambda error: self.faults.append(str(error)))
        page.on("console", lambda said: "Content Security Policy" in said.text and self.faults.append(said.text))

    async def enter(self, proxy):
        await self.page.goto(f"{proxy.console}#token={token(proxy)}")
        await self.is_("Live")
        return self

    async def is_(self, connection):
        await expect(self.page.locator("#connection")).to_have_text(connection)

    async def asked(self, work):
        """Start an agent's step, and return it once its call is held."""
        await expect(self.card).to_have_count(0)
        step = asyncio.ensure_future(work)
        await expect(self.card).to_have_count(1)
        assert not step.done()
        return step

    async def press(self, name):
        await self.page.get_by_role("button", name=name, exact=True).click()

    async def open_newest(self):
        await self.page.locator("#list a").first.click()
