"""Builds reports, and reads each of their forms back with a parser for that form."""
import csv
import hashlib
import json
import shutil
import struct
import subprocess
from html.parser import HTMLParser
from pathlib import Path
from xml.etree import ElementTree

import pytest

from support import MACHINE, case, kernelgate, steady, write_results

OUT = Path("out")
PEAKS = {"peak_bytes_per_s": 2e12, "peak_flops": 50e12}
CONFLICTS = {"file": "src/tiles.cu", "line": 12, "code": "sum += as[y][k] * bs[x][k];",
             "within": "product", "cause": "shared-memory bank conflicts", "measured": True,
             "before": 0, "after": 235e6, "unit": "count", "counted": "excess wavefronts",
             "measure": "time", "share": 0.85}


def with_lines(entry, base, *lines):
    """A case with source lines that were found against that base."""
    times = [taken["samples_ns"][0] for taken in base["rounds"]]
    digest = hashlib.md5(struct.pack(f"<{len(times)}f", *times)).hexdigest()[:16]
    return {**entry, "lines": [{**line, "stands_for": digest} for line in lines]}


def demanding(name, level, traffic=1e6, **demands):
    return case(name, steady(level), figures=[
        {"kind": kind, "amount": amount, "unit": "units"}
        for kind, amount in {"bytes": traffic, **demands}.items()])


def two_machines():
    """In old.json and new.json. The new one has faster memory, and slower launches."""
    for name, driver, toolkit, bandwidth, copy, launch in (
            ("Old", "570", "12.4", 2e12, 1450, 1000), ("New", "580", "13.0", 3e12, 1000, 1250)):
        cases = [demanding("w/copy", copy, 2.7e6), demanding("w/fma", 1000, flops=45e6),
                 case("w/launch", steady(launch))]
        write_results(f"{name.lower()}.json", cases, **PEAKS | {"peak_bytes_per_s": bandwidth},
                      machine={**MACHINE, "device": f"{name} GPU", "driver": driver,
                               "toolkit": toolkit})


def record(runs, folder="history"):
    """Each run is a list of cases, or that and more fields. Run N is of the commit `cN`."""
    paths = []
    for index, run in enumerate(runs):
        cases, fields = run if isinstance(run, tuple) else (run, {})
        paths.append(write_results(f"run{index}.json", cases, commit=f"c{index}",
                                   time=f"2026-01-01T00:{index:02}:00Z", **fields))
    kernelgate("record", *paths, "--history", folder, sanitized=False)


def with_driver(version):
    return {"machine": {**MACHINE, "driver": version}}


def report(base, candidate, *options, status=0, env=None, **fields):
    write_results("base.json", base, **fields)
    write_results("new.json", candidate, **fields)
    return kernelgate("report", "base.json", "new.json", "--history=history", "-o", OUT, *options,
                      status=status, env=env)


def read(name):
    return (OUT / name).read_text()


def charts(pattern):
    return sorted((OUT / "charts").glob(pattern))


def svg_texts(path):
    return ["".join(text.itertext()).strip("\n\t").replace("\u2060", "")
            for text in ElementTree.parse(path).iter("{http://www.w3.org/2000/svg}text")]


def chart_texts(pattern):
    [path] = charts(pattern + ".svg")
    return svg_texts(path)


def chart_array(pattern, name):
    [path] = charts(pattern + ".data")
    [line] = [line for line in path.read_text().replace("\\\n", "").splitlines()
              if line.startswith(f"array {name}[")]
    return json.loads(line.partition(" = ")[2])


def luminance(colour):
    channels = [int(colour[start:start + 2], 16) / 255 for start in (0, 2, 4)]
    return sum(weight * (value / 12.92 if value <= 0.04045 else ((value + 0.055) / 1.055) ** 2.4)
               for weight, value in zip((0.2126, 0.7152, 0.0722), channels))


def csv_rows():
    with open(OUT / "comparison.csv", newline="") as file:
        return list(csv.DictReader(file))


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.texts = [], []
        self.feed(html[html.find("<body>") + 1:] if "<body>" in html else html)
        self.text = "".join(self.texts)

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, dict(attributes)))

    def handle_data(self, data):
        self.texts.append(data)

    def values(self, attribute):
        return [attributes[attribute] for _, attributes in self.tags if attribute in attributes]


def rendered(markdown):
    """By GitHub's own parser."""
    if not shutil.which("cmark-gfm"):
        pytest.skip("cmark-gfm is not installed")
    return Page(subprocess.run(
        ["cmark-gfm", "--unsafe", "-e", "table", "-e", "autolink", "-e", "strikethrough"],
        input=markdown, capture_output=True, text=True, check=True).stdout)


def text_of_each_form():
    """The words of every form, in order, without its markup."""
    junit = ElementTree.parse(OUT / "junit.xml").getroot()
    return {"page": Page(read("index.html")).text,
            "summary": read("summary.md").replace("`", ""),
            "junit": " ".join(f"{node.get('name', '')} {node.text or ''}" for node in junit.iter()),
            "csv": " ".join(" ".join(row.values()) for row in csv_rows())}


MIB = 1 << 20
GEMM = "void cutlass::Kernel<gemm::Tile<128, 64, 32>, half, float>"
TEST = "unit/tests/models/test_attention.py::test_forward"


def traced(name, parent, time, memory=100 * MIB, waits=0, launches=10, elapsed=None, copied=0):
    """A case with every measure."""
    entry = case(name, steady(time, 12), **{"parent": parent} if parent else {})
    for taken, span in zip(entry["rounds"], steady(elapsed or 1.2 * time, 12)):
        taken.update(elapsed_ns=span, memory_bytes=memory, waits=waits, launches=launches,
                     allocations=2, copied_bytes=copied)
    return entry


def program(changed=False, tests=4):
    """Its tests, their kernels and those kernels' shapes. The change makes one shape slower, and
    gives three other tests more memory, waits and idle time."""
    def one(name, time, loss=0, **measures):
        kernel = f"{name}/kernel/{GEMM}"
        return [traced(name, None, time + loss, **measures),
                traced(kernel, name, time / 2 + loss),
                traced(f"{name}/kernel/softmax", name, time / 2),
                traced(f"{kernel}:grid=64,block=256", kernel, time / 4 + loss),
                traced(f"{kernel}:grid=8,block=256", kernel, time / 4)]
    more = "unit/tests/test_more.py::test_"
    return [*one(TEST, 4e6, 1e6 * changed),
            traced(more + "memory", None, 2e6, memory=(2539 if changed else 1835) * MIB),
            traced(more + "waits", None, 2e6, waits=3 * changed, copied=4096 * changed),
            traced(more + "idle", None, 2e6, elapsed=4e6 if changed else 2.4e6),
            *(part for index in range(tests) for part in one(f"{more}well[{index}]", 1e6))]
