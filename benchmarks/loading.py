"""Parse a 50 MB and a 500 MB ChatGPT export: the time, and the peak memory above idle (Linux)."""

import json
import subprocess
import sys
import tempfile
from pathlib import Path

# It goes as far as an import does before the models run: parsing, redacting and spooling.
_PARSE = """
import sys, time
from pathlib import Path
from affectgraph.loaders.files import Options, Transcript
from affectgraph.loaders.sources import find_sources
from affectgraph.write.spool import Spool
def peak():
    return next(int(l.split()[1]) >> 10 for l in open("/proc/self/status") if l.startswith("VmHWM"))
(source,) = find_sources([Path(sys.argv[1])])
idle, start, spool = peak(), time.perf_counter(), Spool()
spool.add(Transcript(source, Options()), None, "bench")
count = sum(len(spool.conversation(number)) for _, number in spool.in_order())
assert count == int(sys.argv[2]), count
seconds = time.perf_counter() - start
print(f"{source.size / 1e6:.0f} MB, {count:,} messages:", end=" ")
print(f"{seconds:.1f} s, {peak() - idle} MB above idle")
"""
_TEXT = (
    "Could you explain why the second query is slower than the first? 为什么第二个查询更慢？ " * 8
)


def conversation(number: int) -> dict:
    def node(i: int) -> dict:
        message = {
            "author": {"role": ("user", "assistant")[i % 2]},
            "content": {"content_type": "text", "parts": [f"{number}.{i} {_TEXT}"]},
            "create_time": 1.7e9 + 1000 * number + i,
        }
        return {"parent": f"n{i - 1}", "message": message}

    return {
        "id": f"c{number}",
        "current_node": "n19",
        "mapping": {f"n{i}": node(i) for i in range(20)},
    }


def main() -> None:
    for size in (50e6, 500e6):
        with tempfile.TemporaryDirectory() as folder:
            path, number = Path(folder, "conversations.json"), 0
            with path.open("wb") as file:
                while file.tell() < size:
                    file.write(
                        (b"," if number else b"[") + json.dumps(conversation(number)).encode()
                    )
                    number += 1
                file.write(b"]")
            subprocess.run([sys.executable, "-c", _PARSE, path, str(20 * number)], check=True)


if __name__ == "__main__":
    main()
