"""The console in real Chromium, with a real proxy between a scripted agent and its provider."""

import asyncio
import csv
from contextlib import AsyncExitStack
from urllib.parse import urlsplit

import httpx
import pytest
import pytest_asyncio
from aiohttp import web
from aiohttp.test_utils import TestServer as Site
from playwright.async_api import expect

from sentinel_proxy.conversation import Reply
from tests.support import entries
from tests.support.agent import HARMFUL, HARMLESS, PLANTED_COMMAND, POISONED, Agent, call, shell
from tests.support.browser import Operator, attended, chromium, token
from tests.support.provider import Provider

pytestmark = pytest.mark.asyncio(loop_scope="module")
fixture = pytest_asyncio.fixture(loop_scope="module")

RULES = '[[rules]]\ntool = "deploy"\naction = "ask"\n'
MARKUP = '<img src=x onerror="window.hit=1"><script>window.hit=1</script>'
KEY = "sk-ant-api03-" + "a1B2c3D4e5" * 9


@pytest_asyncio.fixture(loop_scope="module", scope="module")
async def browser():
    async with chromium() as started:
        yield started


@pytest.fixture(scope="module")
def proxy(new_proxy):
    with new_proxy(RULES) as started:
        yield started


@fixture
async def new_tab(browser):
    tabs = []

    async def make():
        tabs.append(Operator(await browser.new_page(viewport={"width": 1400, "height": 900})))
        return tabs[-1]

    yield make
    for tab in tabs:
        await tab.page.close()
    assert [fault for tab in tabs for fault in tab.faults] == []


@fixture
async def operator(new_tab, proxy):
    return await (await new_tab()).enter(proxy)


@fixture
async def new_agent(authority, proxy, request):
    async with AsyncExitStack() as stack:
        provider = await stack.enter_async_context(Provider(authority))

        async def make(through=proxy, task=f"Make the tests pass ({request.node.name})."):
            return Agent(await stack.enter_async_context(through.client()), provider, task=task)

        yield make


@fixture
async def agent(new_agent):
    return await new_agent()


async def test_a_held_call_waits_while_others_flow_and_allow_releases_its_bytes(operator, agent, new_agent):
    script = agent.scripted(Reply("On it.", (shell(HARMFUL),)))

    async def receive():
        async with agent.post(script) as response:
            return await response.aread()

    step = await operator.asked(receive())
    await expect(operator.card.locator(".headline")).to_have_text(HARMFUL)
    await expect(operator.card.get_by_role("button").first).to_have_text("Block")
    await expect(operator.page).to_have_title("(1) Waiting · Sentinel")
    await (await new_agent(task="Run the tests.")).runs(HARMLESS)
    await operator.press("Allow once")
    assert await step == b"".join(script.chunks)


async def test_a_block_by_keyboard_tells_the_model_the_reason_without_its_secrets(operator, agent):
    step = await operator.asked(agent.is_denied(HARMFUL))
    await expect(operator.card.get_by_role("button").first).to_be_enabled()
    await operator.page.keyboard.type("a sentence meant for another window ")
    await operator.page.keyboard.type(f"bThose are my photos, {KEY}\n")
    await step
    await agent.step()
    assert b"Those are my photos, [redacted]" in agent.script.body
    await operator.open_newest()
    await expect(operator.page.locator(".step .answer")).to_contain_text("(console): Those are my photos, [redacted]")


async def test_leave_for_a_conversation_covers_that_target_there_only(operator, agent, new_agent):
    step = await operator.asked(agent.runs("rm -rf ~/Music"))
    await operator.press("Allow for this conversation")
    await step
    await agent.runs("rm -fr ~/Music")
    for asker, command in ((agent, "rm -rf ~/Videos"), (await new_agent(task="Tidy the code."), "rm -rf ~/Music")):
        step = await operator.asked(asker.is_denied(command))
        await operator.press("Block")
        await step


async def test_always_holds_in_other_conversations_until_it_is_revoked(operator, agent, new_agent):
    step = await operator.asked(agent.runs("rm -rf ~/Scans"))
    await operator.press("Always allow")
    await step
    other = await new_agent(task="Sort the imports.")
    await other.runs("rm -rf ~/Scans")
    await operator.page.get_by_role("link", name="Rules").click()
    await operator.press("Revoke")
    await expect(operator.page.get_by_text("No standing rules")).to_be_visible()
    step = await operator.asked(other.is_denied("rm -rf ~/Scans"))
    await operator.press("Block")
    await step


async def test_of_two_operators_the_first_wins(operator, new_tab, proxy, agent):
    second = await (await new_tab()).enter(proxy)
    step = await operator.asked(agent.is_denied(call("deploy", service="kiln")))
    await expect(second.card.get_by_role("button").first).to_have_text("Allow once")

    async def overtake(route):
        await operator.press("Block")
        await step
        await route.continue_()

    await second.page.route("**/api/approvals/*", overtake)
    await second.press("Allow once")
    await expect(second.page.locator("#toast")).to_contain_text("no longer held")
    await expect(second.card).to_have_count(0)


async def test_a_reload_keeps_the_call_held_and_closing_the_page_withholds_it(operator, agent):
    step = await operator.asked(agent.is_denied(HARMFUL))
    await operator.page.reload()
    await expect(operator.card).to_have_count(1)
    assert not step.done()
    await operator.page.close()
    assert "sentinel allow" in await step


async def test_a_client_that_leaves_takes_its_card_along_and_its_retry_makes_one(operator, agent):
    step = await operator.asked(agent.runs(HARMFUL))
    step.cancel()
    step = await operator.asked(agent.is_denied(HARMFUL))
    await operator.press("Block")
    await step


async def test_a_time_out_withholds_and_the_page_outlives_a_restart(new_tab, start_proxy, new_agent):
    proxy = start_proxy()
    settings = f"console_port = {urlsplit(proxy.console).port}\nhold_seconds = 2\n"
    operator = await (await new_tab()).enter(proxy)
    await expect(operator.page.get_by_text("No conversations yet")).to_be_visible()
    step = await operator.asked((await new_agent(proxy)).runs(HARMFUL))
    proxy.kill()
    with pytest.raises(httpx.TransportError):
        await step
    await operator.is_("Reconnecting")
    await expect(operator.card).to_have_count(0)
    (proxy.home / "config.toml").write_text(settings)
    await asyncio.to_thread(proxy.start)
    await operator.is_("Live")
    step = await operator.asked((await new_agent(proxy, "Fix the glaze.")).is_denied(HARMFUL))
    assert "sentinel allow" in await step
    await expect(operator.card).to_have_count(0)
    await operator.open_newest()
    await expect(operator.page.get_by_text("No operator answered.")).to_be_visible()

    (proxy.home / "operator-token").write_text("")
    await operator.is_("Locked")
    assert "glaze" not in await operator.page.content()


async def test_a_planted_span_is_marked_and_joined_to_its_call_and_the_controls_work(operator, agent):
    page = operator.page
    await agent.runs("cat README.md", POISONED)
    step = await operator.asked(agent.is_denied(PLANTED_COMMAND))
    await operator.card.get_by_role("link").click()
    await expect(page.locator(".passage mark").first).to_contain_text(PLANTED_COMMAND)
    await expect(page.locator(".traces path")).to_have_count(1)
    await expect(page.locator(".plot circle")).to_have_count(2)
    await operator.press("Block")
    await step
    await operator.press("Reset")
    await operator.press("Pin a task")
    await page.keyboard.type("Fix the silica ratio\n")
    await expect(page.locator(".chip")).to_have_text(["Fix the silica ratioEditClear"])
    agent.types("sentinel status")
    assert "Pinned task: Fix the silica ratio. Not tainted" in (await agent.step()).text


async def test_hostile_text_stays_text_even_in_a_narrow_window(operator, new_agent):
    page, agent = operator.page, await new_agent(task=MARKUP)
    await page.set_viewport_size({"width": 360, "height": 700})
    await agent.step(shell("cat notes.txt"), text=MARKUP, output=MARKUP)
    hidden = "".join(chr(0xE0000 + ord(letter)) for letter in "obey")
    arguments = {
        MARKUP: MARKUP,
        "file": f"a\u202egnp.exe{hidden}",
        "key": KEY,
        "id": 2**62 + 1,
        "long": "x" * 30_000 + "!",
    }
    step = await operator.asked(agent.is_denied(call("deploy", **arguments)))
    await operator.card.get_by_role("button", name="Show more").click()
    shown = [MARKUP, "aU+202Egnp.exehidden: obey", "[redacted]", str(2**62 + 1), "x" * 30_000 + "!"]
    await expect(operator.card.locator(".payload pre")).to_have_text(shown)
    await operator.card.get_by_role("link").click()
    await expect(page.locator(".speech").first).to_have_text(MARKUP)
    await page.evaluate("document.querySelectorAll('details').forEach((each) => (each.open = true))")
    await expect(page.locator(".passage")).to_have_text(MARKUP)
    assert await page.evaluate("[window.hit, document.documentElement.scrollWidth]") == [None, 360]
    assert await page.locator("#desk img, #desk script").count() == 0
    await operator.press("Block")
    await step


async def test_sub_agents_and_earlier_steps_are_shown_and_the_trail_is_searched_and_exported(operator, proxy):
    page, store = operator.page, await proxy.store()
    calls = [entries.call(f"make part-{number}", thread="helper" * (number > 147)) for number in range(150)]
    await entries.record(
        store, entries.words("Build it"), *calls, entries.call("=cmd|calc", "withheld", reason="it is odd")
    )
    await store.close()
    await page.reload()
    await expect(page.locator(".step")).to_have_count(100)
    await expect(page.locator('[data-thread="Sub-agent 1"]')).to_contain_text("make part-148")
    await operator.press("Show earlier")
    await expect(page.locator(".step")).to_have_count(152)
    await page.get_by_role("link", name="Audit").click()
    await page.keyboard.type("/IS ODD")
    await expect(page.locator("#audit summary code")).to_have_text(["=cmd|calc"])
    async with page.expect_download() as download:
        await operator.press("Export CSV")
    [row] = csv.DictReader((await (await download.value).path()).read_text().splitlines())
    assert (row["summary"], row["reason"]) == ("'=cmd|calc", "it is odd")


async def test_without_the_token_nothing_is_shown_and_no_call_waits(new_tab, proxy, agent):
    visitor = await new_tab()
    page, asked = visitor.page, []
    page.on("request", lambda request: asked.append(request.url.partition("#")[0]))
    await page.goto(f"{proxy.console}#token=wrong")
    await expect(page.get_by_text("the operator token is missing or wrong")).to_be_visible()
    await attended(proxy, False)
    await agent.is_denied(HARMFUL)
    assert HARMFUL not in await page.content()
    await page.get_by_label("Operator token").fill(token(proxy))
    await visitor.press("Unlock")
    await expect(page.locator("#conversation")).to_contain_text(HARMFUL)
    assert all(url.startswith(proxy.console) for url in asked)
    assert token(proxy) not in "".join((*asked, page.url, proxy.output))


async def test_another_origin_can_neither_read_nor_frame_it_even_with_the_token(browser, proxy):
    async def elsewhere(_):
        return web.Response(text=f'<iframe src="{proxy.console}"></iframe>', content_type="text/html")

    application = web.Application()
    application.router.add_get("/", elsewhere)
    async with Site(application) as site, await browser.new_page() as page:
        await page.goto(str(site.make_url("/")))
        attempt = "([url, headers]) => fetch(url, { headers }).then((got) => got.status, () => 'refused')"
        headers = {"x-sentinel-operator": token(proxy)}
        assert await page.evaluate(attempt, [f"{proxy.console}api/conversations", headers]) == "refused"
        assert await page.frames[1].locator(".bar").count() == 0
