"""100 users on two servers behind traefik, with seaweedfs as the cold store: `make scale`.

On the way a server is killed, Neo4j is killed and restarted, and a backup is taken. Every read is
checked, and at the end the store and the restored backup are compared with what was acknowledged.
"""

import argparse
import json
import os
import secrets
import socket
import statistics
import subprocess
import sys
import tempfile
import time
from collections import Counter, defaultdict
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress
from pathlib import Path

import figures
import httpx
import psutil
import s3fs

from affectgraph import Memory, RemoteMemory
from affectgraph.evaluation.scratch import scratch_memory
from affectgraph.graph.local import local_server
from affectgraph.http.tokens import issue

SAID = ("My parcel is late.", "It is still not here!", "退款什么时候到？", "Thanks, it has come.")
TURNS_A_SCENARIO = 8
USERS = 100
REQUESTS = 20_000


def free_port() -> int:
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def until(is_so: Callable[[], object], seconds: float = 180) -> None:
    deadline = time.monotonic() + seconds
    while time.monotonic() < deadline:
        with suppress(httpx.HTTPError, OSError):
            if is_so():
                return
        time.sleep(0.3)
    raise TimeoutError


class Site:
    """The programs, all on loopback."""

    def __init__(self, stack: ExitStack, programs: Path) -> None:
        self._stack, self.master = stack, secrets.token_hex(32)
        self.folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        self._local = local_server(
            stack.enter_context(scratch_memory("x", idle_minutes=0, short_lived=True)).settings
        )
        self._neo4j = psutil.Process((running := self._local.start()).pid)
        self.settings = {
            "neo4j_uri": f"neo4j://127.0.0.1:{running.port}",
            "neo4j_password": self._local.password(),
            "cold_url": "s3://cold/live",
            "cold_endpoint": self._seaweedfs(programs / "weed"),
        }
        self.ports = [free_port(), free_port()]
        self.servers = [self.serve(number) for number in range(2)]
        self.url = self._traefik(programs / "traefik")

    def _run(self, name: str, command: list, **options: object) -> subprocess.Popen:
        log = self._stack.enter_context((self.folder / f"{name}.log").open("a"))
        process = subprocess.Popen(list(map(str, command)), stdout=log, stderr=log, **options)
        self._stack.callback(lambda: (process.kill(), process.wait()))
        return process

    def _seaweedfs(self, program: Path) -> str:
        os.environ.update(AWS_ACCESS_KEY_ID="scale", AWS_SECRET_ACCESS_KEY=secrets.token_hex(16))
        ports = {
            f"{part}.port{kind}": free_port()
            for part in ("master", "volume", "filer", "s3")
            for kind in ("", ".grpc")
        }
        (data := self.folder / "weed").mkdir()
        self._run(
            "weed",
            [
                *(program, "server", "-s3", "-ip=127.0.0.1", "-ip.bind=127.0.0.1", f"-dir={data}"),
                *("-master.telemetry=false", "-master.volumeSizeLimitMB=64", "-volume.max=40"),
                *("-s3.port.iceberg=0", *(f"-{name}={port}" for name, port in ports.items())),
            ],
            cwd=data,
        )
        endpoint = f"http://127.0.0.1:{ports['s3.port']}"
        until(lambda: httpx.get(endpoint, trust_env=False))
        s3fs.S3FileSystem(endpoint_url=endpoint).call_s3("create_bucket", Bucket="cold")
        return endpoint

    def serve(self, number: int) -> subprocess.Popen:
        own = self.settings | {"home": self.folder / f"home{number}", "token": self.master}
        variables = os.environ | {f"AFFECTGRAPH_{k.upper()}": str(v) for k, v in own.items()}
        command = [sys.executable, "-m", "affectgraph", "serve", "--port", self.ports[number]]
        command += ["--threads", os.cpu_count()]  # as Neo4j has the same cores
        return self._run(f"server{number}", command, env=variables)

    def _traefik(self, program: Path) -> str:
        servers = [{"url": f"http://127.0.0.1:{port}"} for port in self.ports]
        for server in servers:
            until(lambda url=server["url"]: httpx.get(f"{url}/health", trust_env=False).is_success)
        check = {"path": "/health", "interval": "2s", "timeout": "10s"}
        routing = {
            "routers": {"all": {"rule": "PathPrefix(`/`)", "service": "memory"}},
            "services": {"memory": {"loadBalancer": {"servers": servers, "healthCheck": check}}},
        }
        (file := self.folder / "routing.yaml").write_text(json.dumps({"http": routing}))
        address = f"127.0.0.1:{free_port()}"
        flags = ("--global.checknewversion=false", "--global.sendanonymoususage=false")
        where = (f"--entrypoints.web.address={address}", f"--providers.file.filename={file}")
        self._run("traefik", [program, *flags, *where], cwd=self.folder)
        until(lambda: httpx.get(f"http://{address}/health", trust_env=False).is_success)
        return f"http://{address}"

    def kill_a_server(self) -> None:
        self.servers[0].kill()
        time.sleep(10)
        self.servers[0] = self.serve(0)

    def restart_neo4j(self) -> None:
        """On its old port, which the local server's own start would not keep."""
        command, folder = self._neo4j.cmdline(), self._neo4j.cwd()
        self._neo4j.kill()
        self._neo4j.wait()
        self._run("neo4j", command, cwd=folder)


class Load:
    """What the users did, and what went wrong."""

    def __init__(self, site: Site) -> None:
        self.site, self.faults = site, Counter[str]()
        self.seconds: dict[str, list[float]] = defaultdict(list)
        self.acknowledged: dict[str, list[str]] = defaultdict(list)

    @property
    def requests(self) -> int:
        return sum(map(len, list(self.seconds.values())))

    def user(self, name: str, wanted: int) -> None:
        token, turn = issue(self.site.master, name, ["read", "write", "erase"]), 0
        with (
            RemoteMemory(self.site.url, token, retry_seconds=180) as own,
            RemoteMemory(self.site.url, self.site.master, user=name, retry_seconds=180) as operator,
        ):

            def call(what: str, *arguments: object, **named: object):
                memory = operator if what == "standing" else own
                began, found = time.perf_counter(), getattr(memory, what)(*arguments, **named)
                self.seconds[what].append(time.perf_counter() - began)
                return found

            while self.requests < wanted:
                try:
                    self._turn(call, name, turn)
                except Exception as error:
                    self.faults[f"{type(error).__name__}: {error}"[:200]] += 1
                    self.seconds["failed"].append(0)
                turn += 1

    def _turn(self, call: Callable, name: str, turn: int) -> None:
        scenario, place = f"s{turn // TURNS_A_SCENARIO}", turn % TURNS_A_SCENARIO
        prompt = f"{SAID[turn % 4]} <{name}>"
        seen = call("brief", prompt, scenario).prompt
        for role, text in (("user", prompt), ("assistant", f"I will look. <{name}>")):
            call("observe", text, scenario=scenario, role=role, id=f"{turn}-{role}")
            self.acknowledged[name].append(f"{turn}-{role}")
        if place == TURNS_A_SCENARIO - 1:
            call("archive", scenarios=[scenario])
            seen += "".join(hit.title for hit in call("recall", "the late parcel", cold=True))
        call("state", scenario)
        seen += "".join(sign.quote for sign in call("standing").signs)
        events = call("scenario", scenario).events
        own = {event.id for event in events}.issuperset(self.acknowledged[name][-2:])
        self.faults["a user did not read their own write"] += not own
        seen += "".join(event.text for event in events)
        self.faults["a user saw another's words"] += seen.count("<user") != seen.count(f"<{name}>")


def compare(store: Memory, acknowledged: dict[str, list[str]], what: str) -> int:
    """Returns how many faults there are."""
    stored = lost = doubled = cold = unhealthy = 0
    for name, ids in acknowledged.items():
        memory = store.for_user(name)
        scenarios = memory.scenarios(limit=10_000)
        held = Counter(event.id for s in scenarios for event in memory.scenario(s.id).events)
        stored, cold = stored + held.total(), cold + sum(s.cold for s in scenarios)
        lost, doubled = lost + len(set(ids) - held.keys()), doubled + held.total() - len(held)
        unhealthy += not all(check.ok for check in memory.doctor())
    print(
        f"{what}: {sum(map(len, acknowledged.values())):,} acknowledged, {stored:,} stored, "
        f"{lost} lost, {doubled} doubled; {cold} cold scenarios; {unhealthy} users fail doctor"
    )
    return lost + doubled + unhealthy


def publish(load: Load, rate: float, backed_up: int) -> None:
    """Tabulate a run that had no fault."""

    def row(title: str, call: str, suffix: str = "") -> tuple[str, ...]:
        seconds = load.seconds[call]
        cuts = statistics.quantiles(seconds, n=100)
        return title, f"{len(seconds):,}{suffix}", f"{cuts[49]:.1f} s", f"{cuts[98]:.1f} s"

    everything = "All, with `scenario`, `state`, `standing`, `archive` and `recall`"
    rows = [
        row("`observe`", "observe"),
        row("`brief`", "brief"),
        row(everything, "all", f", at {rate:.0f} a second"),
    ]
    note = (
        "No call failed, no acknowledged write was lost or doubled, every user read their own "
        "writes, and none saw another's words. The backup restored into an empty store with all "
        f"{backed_up:,} writes that were acknowledged before it began."
    )
    figures.publish("scale", "make scale", ("Call", "Count", "p50", "p99"), rows, note)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("programs", type=Path, help="the folder that holds traefik and weed")
    parser.add_argument("--users", type=int, default=USERS)
    parser.add_argument("--requests", type=int, default=REQUESTS)
    given = parser.parse_args()
    is_full = (given.users, given.requests) == (USERS, REQUESTS)
    figures.require_full_run(is_full, "the default --users and --requests")
    sys.stdout.reconfigure(line_buffering=True)
    with ExitStack() as stack:
        site = Site(stack, given.programs.absolute())
        load, began, backup = Load(site), time.monotonic(), site.folder / "backup.zip"
        live = stack.enter_context(Memory(home=site.folder / "operator", settings=site.settings))
        before_backup: dict[str, list[str]] = {}

        def back_up() -> None:
            before_backup.update({name: ids[:] for name, ids in list(load.acknowledged.items())})
            print(f"  {live.backup(backup)}")

        with ThreadPoolExecutor(given.users) as pool:
            for number in range(given.users):
                pool.submit(load.user, f"user{number}", given.requests)
            for share, act in (
                (0.2, site.kill_a_server),
                (0.45, site.restart_neo4j),
                (0.7, back_up),
            ):
                until(lambda share=share: load.requests >= share * given.requests, 3600)
                print(
                    f"{time.monotonic() - began:.0f} s, {load.requests:,} requests: {act.__name__}"
                )
                act()
            print(f"{time.monotonic() - began:.0f} s, {load.requests:,} requests: backed up")
        rate = load.requests / (time.monotonic() - began)
        print(f"{load.requests:,} requests, {rate:.0f} a second")
        load.seconds["all"] = [one for some in load.seconds.values() for one in some]
        for name, some in load.seconds.items():
            if len(some) > 1:
                cuts = statistics.quantiles(some, n=100)
                print(f"{name}: {len(some):,} calls, p50 {cuts[49]:.2f} s, p99 {cuts[98]:.2f} s")
        print(f"faults: {dict(+load.faults) or 'none'}")
        faults = load.faults.total() + compare(live, load.acknowledged, "the store")
        with scratch_memory("x") as empty:
            empty.restore_backup(backup)
            faults += compare(empty, before_backup, "the restored backup")
    if faults:
        sys.exit(1)
    publish(load, rate, sum(map(len, before_backup.values())))


if __name__ == "__main__":
    main()
