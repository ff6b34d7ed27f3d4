"""16 clients write and read for a minute, over two servers that share one Neo4j."""

import os
import secrets
import subprocess
import sys
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from itertools import count

import httpx

from affectgraph.evaluation.scratch import scratch_memory

CLIENTS, USERS, SECONDS = 16, 4, 60
SAID = ("The build is still broken.", "Thanks, that works.", "Now rename the helper.")


def client(number: int, addresses: list[str], token: str) -> tuple[Counter[int], list[str]]:
    statuses, written, end = Counter[int](), [], time.monotonic() + SECONDS
    options = {
        "headers": {"Authorization": f"Bearer {token}"},
        "params": {"user": f"u{number % USERS}"},
    }
    with httpx.Client(timeout=60, trust_env=False, **options) as http:
        for step in count():
            if time.monotonic() > end:
                break
            address, event = addresses[step % 2], f"{number}-{step}"
            said = {"text": f"{SAID[step % 3]} ({event})", "scenario": f"s{step % 3}", "id": event}
            statuses[http.post(f"{address}/v1/observe", json=said).status_code] += 1
            written.append(event)
            call = ("recall", {"query": "the frustrating build"}), ("advise", {"scenario": "s0"})
            name, body = call[step // 2 % 2]
            statuses[http.post(f"{address}/v1/{name}", json=body).status_code] += 1
    return statuses, written


def main() -> None:
    token = secrets.token_hex(16)
    with scratch_memory("bench") as store, ExitStack() as stack:
        chosen = {"AFFECTGRAPH_HOME": str(store.settings.home), "AFFECTGRAPH_TOKEN": token}
        variables = {k: v for k, v in os.environ.items() if not k.startswith("AFFECTGRAPH_NEO4J")}
        addresses = []
        for _ in range(2):
            command = [sys.executable, "-m", "affectgraph", "serve", "--port", "0"]
            server = subprocess.Popen(
                command, env=variables | chosen, stderr=subprocess.PIPE, text=True
            )
            stack.enter_context(server)
            stack.callback(server.terminate)
            addresses.append(next(x for x in server.stderr if x.startswith("Serving")).split()[-1])
        with ThreadPoolExecutor(CLIENTS) as pool:
            results = list(pool.map(lambda n: client(n, addresses, token), range(CLIENTS)))
        users = [store.for_user(f"u{number}") for number in range(USERS)]
        stored = [
            e.id for user in users for s in user.scenarios() for e in user.scenario(s.id).events
        ]
        written = [event for _, events in results for event in events]
        print(f"statuses: {dict(sum((statuses for statuses, _ in results), Counter()))}")
        print(
            f"{len(written)} written, {len(stored)} stored, {len(set(written) - set(stored))} lost"
        )


if __name__ == "__main__":
    main()
