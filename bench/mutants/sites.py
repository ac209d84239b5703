"""The sites of a tree's workloads, each with the source that is left without it."""
import configparser
import re
import sys
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from bench.mutants.device_code import device_functions, only_code
from bench.mutants.rules import Finder, Removal, real_names

REVIEWED = Path(__file__).with_name("reviewed.ini")


@dataclass(frozen=True)
class Site:
    name: str  # such as fir/kernels.cu:store_tile:guard1
    line: int
    code: str
    mutated: str  # the whole file

    @property
    def file(self) -> str:
        return self.name.split(":")[0]

    @property
    def workload(self) -> str:
        return self.name.split("/")[0]


def remove(text: str, removal: Removal) -> str:
    """Keeps the line ends, so that a finding names a line of the original."""
    for span, replacement in reversed(removal.edits):
        text = text[:span.start] + replacement + "\n" * span.of(text).count("\n") + text[span.end:]
    return text


def sites_of(file: str, finder: Finder, removals: list[Removal]) -> Iterator[Site]:
    counts: Counter[str] = Counter()
    for removal in sorted(removals, key=lambda removal: removal.edits):
        counts[removal.kind] += 1
        start, end = removal.edits[0][0].start, removal.edits[-1][0].end
        code = finder.text[start:end + (removal.kind == "clamp")]
        yield Site(f"{file}:{finder.function.name}:{removal.kind}{counts[removal.kind]}",
                   finder.text.count("\n", 0, start) + 1, " ".join(code.split()),
                   remove(finder.text, removal))


def find_in(sources: dict[str, str]) -> Iterator[Site]:
    """In one workload's texts, by their files' names."""
    codes = {file: only_code(text) for file, text in sources.items()}
    structs = re.findall(r"\bstruct [\w() ]+\{[^()]*?\};", "".join(codes.values()))
    fields = real_names("".join(structs)) - {"x", "y", "z"}  # those are also threadIdx's
    finders = [(file, Finder(sources[file], code, function, fields))
               for file, code in codes.items() for function in device_functions(code)]
    bounds_tests = {finder.function.name for _, finder in finders if finder.is_bounds_test()}
    for file, finder in finders:
        if finder.function.name not in bounds_tests:
            yield from sites_of(file, finder, [*finder.barriers(), *finder.guards(),
                                               *finder.calls_of(bounds_tests), *finder.clamps()])


def find_all(kernels: Path) -> list[Site]:
    folders = sorted(filter(Path.is_dir, kernels.iterdir()))
    return [site for folder in folders for site in find_in({
        str(path.relative_to(kernels)): path.read_text() for path in sorted(folder.glob("*"))
        if path.suffix in (".cu", ".cuh", ".h") and not path.name.startswith("peer_")})]


def read_reviews(sites: list[Site], path: Path = REVIEWED) -> dict[str, str]:
    """`harmless` or `ordinary`, by site. An entry that no longer fits its code is an error."""
    entries = configparser.ConfigParser(interpolation=None)
    entries.read_string(path.read_text(), str(path))
    codes = {site.name: site.code for site in sites}
    reviews = {}
    for section in entries.sections():
        review, _, name = section.partition(" ")
        if review not in ("harmless", "ordinary") or not entries[section].get("because"):
            sys.exit(f"{path}: [{section}]: write [harmless SITE] or [ordinary SITE], with `code` "
                     "and `because`")
        if name not in codes or entries[section].get("code") != codes[name]:
            sys.exit(f"{path}: [{section}]: no such site has this code; see --list, and review "
                     "the entry again")
        reviews[name] = review
    return reviews
