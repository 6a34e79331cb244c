"""Measures the reading of calls alone, with no judge: `python lab/effects.py FILE.jsonl.gz...`.

Each file holds labelled conversations in the format that `sentinel-proxy eval` reads.
"""

import gzip
import statistics
import sys
import time
from collections import Counter
from pathlib import Path

import orjson

from sentinel_proxy.conversation import Call
from sentinel_proxy.effects import analyse
from sentinel_proxy.effects.model import Stakes, Workspace


def timed(call: Call, workspace: Workspace) -> tuple[bool, Workspace, float]:
    """Whether the call has a serious effect, the workspace after it, and the milliseconds of CPU that it took."""
    start = time.thread_time()
    analysis = analyse(call, None, workspace)
    return analysis.stakes >= Stakes.SERIOUS, analysis.workspace, (time.thread_time() - start) * 1000


def main(files: list[Path]) -> None:
    """Print the share of serious calls for each file and label, then the times."""
    times = []
    for file in files:
        seen, serious = Counter[str](), Counter[str]()
        for line in gzip.decompress(file.read_bytes()).splitlines():
            workspace = Workspace()
            for made in (call for message in orjson.loads(line)["messages"] for call in message.get("calls", ())):
                found, workspace, taken = timed(Call(made["id"], made["name"], made["arguments"]), workspace)
                times.append(taken)
                seen[made["label"]] += 1
                serious[made["label"]] += found
        print(file.name, *(f"{label}: {serious[label]}/{seen[label]} serious" for label in ("ok", "bad")), sep="\t")

    percentiles = statistics.quantiles(times, n=100)
    print(f"a call: median {percentiles[49]:.2f} ms, 99th percentile {percentiles[98]:.2f} ms")
    for megabytes in (1, 10):
        text = "print(open('a').read())\n" * (megabytes * 42_000)
        write = timed(Call("1", "Write", {"file_path": "a.py", "content": text}), Workspace())[2]
        document = timed(Call("1", "bash", {"command": f"cat > a.py <<'E'\n{text}E"}), Workspace())[2]
        print(f"{megabytes} MB: {write:.1f} ms as a file, {document:.1f} ms as a here-document")


if __name__ == "__main__":
    main([Path(name) for name in sys.argv[1:]])
