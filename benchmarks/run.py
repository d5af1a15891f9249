"""Run benchmarks and write their tables into docs/benchmarks.md: `python benchmarks/run.py [TOPIC...]`."""

import importlib
import multiprocessing
import re
import sys
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

PAGE = Path(__file__).parents[1] / "docs" / "benchmarks.md"
HEADER = ["| Job | Peer or goal | Ours | Result |", "| --- | --- | --- | --- |"]
# Each table on the page names the modules that fill it.
TABLE = re.compile(r"(<!-- ([\w ]+) -->\n).*?(<!-- end -->)", re.DOTALL)


def measure(topic):
    return importlib.import_module(topic).rows()


def table(topics):
    lines = list(HEADER)
    for topic in topics:
        print(f"Running {topic}", file=sys.stderr)
        # A process of its own, so that one benchmark's threads and memory do not touch the next.
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
            lines += [f"| {' | '.join(row)} |" for row in pool.submit(measure, topic).result()]
    return "\n".join(lines) + "\n"


def main(wanted):
    tables = [found[2] for found in TABLE.finditer(PAGE.read_text("utf-8"))]
    if unknown := set(wanted) - {topic for name in tables for topic in name.split()}:
        sys.exit(f"No benchmark is named {', '.join(unknown)}. Choose from: {' '.join(tables)}")
    for name in tables:
        if not wanted or set(wanted) & set(name.split()):
            text, page = table(name.split()), PAGE.read_text("utf-8")
            print(text)
            old = next(found for found in TABLE.finditer(page) if found[2] == name)
            PAGE.write_text(page.replace(old[0], old[1] + text + old[3]), "utf-8")


if __name__ == "__main__":
    main(sys.argv[1:])
