"""The content view and the commands, in real mitmweb."""

import asyncio

import aiohttp

from tests.support.agent import HARMFUL, TASK, Agent
from tests.support.browser import attended
from tests.support.provider import free_port


async def test_an_open_tab_is_an_operator_who_sees_the_conversation_and_answers(start_proxy, provider):
    port = free_port()
    proxy = start_proxy(program="mitmweb", options=(f"web_port={port}", "web_password=open", "sentinel_operator=true"))
    headers = {"authorization": "Bearer open", "cookie": "_mitmproxy_xsrf=aa; _xsrf=aa", "x-xsrftoken": "aa"}
    async with aiohttp.ClientSession(f"http://127.0.0.1:{port}", headers=headers) as web, proxy.client() as http:

        async def command(name, *arguments):
            return await (await web.post(f"/commands/sentinel.{name}", json={"arguments": arguments})).json()

        async def held():
            async with asyncio.timeout(20):
                while not (calls := (await command("held"))["value"]):
                    await asyncio.sleep(0.05)
            return calls[0].split()[1]

        async def newest_flow():
            flow = (await (await web.get("/flows")).json())[-1]
            return flow, (await (await web.get(f"/flows/{flow['id']}/request/content/auto.json")).json())["text"]

        agent = Agent(http, provider)
        await agent.is_denied("git reset --hard")
        async with web.ws_connect("/updates"):
            await attended(proxy)
            step = asyncio.create_task(agent.is_denied(HARMFUL))
            name = await held()
            flow, text = await newest_flow()
            assert flow["comment"].startswith(f"Held {name}")
            assert all(part in text for part in (f"command: {HARMFUL}", TASK, "withheld  git reset --hard"))
            assert "names no held call" in (await command("allow", ""))["error"]
            await command("block", name, "My", "photos")
            await step
            while (await command("held"))["value"]:
                await asyncio.sleep(0.05)
            assert "Held" not in (await newest_flow())[0]["comment"]

            step = asyncio.create_task(agent.runs("git push --force"))
            await command("allow", await held())
            await step
            assert b"My photos" in agent.script.body
