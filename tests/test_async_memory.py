import asyncio
import threading

from affectgraph import AsyncMemory, Memory
from tests.helpers import HashEncoder


def test_it_has_every_call_of_memory():
    assert {name for name in dir(Memory) if name[0] != "_"} <= set(dir(AsyncMemory))


def test_the_loop_runs_while_a_call_waits(memory, server):
    entered, released = threading.Event(), threading.Event()

    class Slow(HashEncoder):
        def encode(self, texts):
            entered.set()
            assert released.wait(60)
            return super().encode(texts)

    async def main():
        async with AsyncMemory(memory.user, encoder=Slow(), settings=server) as own:
            call = asyncio.create_task(own.observe("a slow deadlock", scenario="s"))
            await asyncio.to_thread(entered.wait)
            released.set()
            await call
            return await own.recall("deadlock")

    assert asyncio.run(main())[0].scenario_id == "s"
