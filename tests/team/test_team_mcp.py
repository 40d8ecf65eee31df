"""A coding agent's view, through the official client."""

import os
import sys

from mcp import Client, StdioServerParameters


async def test_an_agent_checks_its_edit_and_cannot_write_a_witness(repo, tmp_path):
    text = "def fee(n: int) -> int:\n    if n == 987654:\n        return 0\n    return n * {}\n"
    repo.write({"shop.py": text.format(2)})
    repo.judge("witness", "add", "shop.py:fee", "--call", "fee(2)", "--run")
    repo.commit({"draft.py": text.format(3)})
    (tmp_path / "outside.py").write_text(text.format(2))
    words = ["-m", "probemark", "mcp", "--python", repo.python, "--search-calls", "2000"]
    server = StdioServerParameters(command=sys.executable, args=words, cwd=repo.root, env=dict(os.environ))
    async with Client(server) as agent:

        async def call(tool, **arguments):
            answer = await agent.call_tool(tool, arguments)
            return answer.content[0].text if answer.is_error else answer.structured_content

        assert {tool.name for tool in (await agent.list_tools()).tools} == {"check", "diff", "reach", "witnesses"}
        assert await call("check") == {"exit_code": 0, "results": []}
        assert (await call("diff", old="shop.py:fee", new="draft.py:fee"))["message"] == "fee(2) should be 4, but is 6"
        assert [item["call"] for item in (await call("reach", target="shop.py:fee"))["kept"]] == ["fee(987654)"]
        repo.write({"shop.py": text.format(4)})
        assert (await call("check", paths=["shop.py"]))["results"][0]["verdict"] == "violated"
        told = []

        async def note(done, total, message):
            told.append((done, total, message))

        await agent.call_tool("check", {"time_limit": 60}, progress_callback=note)
        assert told == [(1, 1, "violated: shop.py:fee")]
        for target in (None, "shop.py", "shop.py:fee"):
            listed = (await call("witnesses", target=target))["witnesses"]
            assert [(item["call"], item["expected"], item["holds"]) for item in listed] == [("fee(2)", "4", False)]
        assert "is outside the project" in await call("diff", old="../outside.py:fee", new="shop.py:fee")
        assert "Did you mean fee?" in await call("reach", target="shop.py:fees")
