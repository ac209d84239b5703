"""write_wheel.py PREFIX FOLDER ARCHIVE...

Packs an installed tree as a wheel in FOLDER, with the licences of the static libraries in it. pip
puts the tree back under its environment's prefix."""
from __future__ import annotations

import base64
import csv
import hashlib
import io
import platform
import re
import subprocess
import sys
import zipfile
from pathlib import Path
from string import Template

HERE = Path(__file__).parent
OLDEST_GLIBC = 28
COMMON_LICENCES = Path("/usr/share/common-licenses")


def ask(*command: str | Path) -> str:
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout.strip()


def metadata(version: str) -> str:
    return Template((HERE / "METADATA.in").read_text()).substitute(version=version)


def tag_for(binaries: list[Path]) -> str:
    """By the symbols that they really need."""
    needed = map(int, re.findall(r"\bGLIBC_2\.(\d+)", ask("objdump", "-p", *binaries)))
    return f"py3-none-manylinux_2_{max(OLDEST_GLIBC, *needed)}_{platform.machine()}"


def licences_of(archives: list[str]) -> dict[str, bytes]:
    """Each package's notice, the whole texts that it refers to, and where to get the sources."""
    owners = ask("dpkg-query", "--search", *(Path(name).resolve() for name in archives))
    packages = sorted({line.partition(": ")[0] for line in owners.splitlines()})
    texts = {}
    for name in (package.partition(":")[0] for package in packages):
        notice = texts[f"{name}.txt"] = Path("/usr/share/doc", name, "copyright").read_bytes()
        for common in re.findall(r"common-licenses/([\w.-]*\w)", notice.decode(errors="replace")):
            if (COMMON_LICENCES / common).exists():
                texts[f"common-licenses/{common}"] = (COMMON_LICENCES / common).read_bytes()
    sources = ask("dpkg-query", "--show", "--showformat",
                  "${Package}: apt-get source ${source:Package}=${source:Version}\n", *packages)
    texts["SOURCES.txt"] = f"The runner holds these packages' libraries.\n\n{sources}\n".encode()
    return texts


def record_of(files: dict[str, bytes], own_name: str) -> bytes:
    text = io.StringIO()
    rows = csv.writer(text, lineterminator="\n")
    for name, data in files.items():
        digest = base64.urlsafe_b64encode(hashlib.sha256(data).digest()).rstrip(b"=").decode()
        rows.writerow([name, f"sha256={digest}", len(data)])
    rows.writerow([own_name, "", ""])
    return text.getvalue().encode()


def write_zip(path: Path, files: dict[str, bytes], programs: set[str]) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_suffix(".part")
    with zipfile.ZipFile(partial, "w") as archive:
        for name, data in files.items():
            entry = zipfile.ZipInfo(name)
            entry.external_attr = (0o100755 if name in programs else 0o100644) << 16
            archive.writestr(entry, data, zipfile.ZIP_DEFLATED)
    partial.replace(path)


def place_of(path: Path, prefix: Path) -> str:
    """`pip install --target` drops a wheel's lib. CMake and pkg-config look in share too."""
    return re.sub("^lib/", "share/", str(path.relative_to(prefix)))


def main(prefix: Path, folder: Path, archives: list[str]) -> None:
    version = ask(prefix / "bin/kernelgate", "--version").split()[1]
    data, info = f"kernelgate-{version}.data", f"kernelgate-{version}.dist-info"
    paths = {f"{data}/data/{place_of(path, prefix)}": path for path in sorted(prefix.rglob("*"))
             if path.is_file() and path.parent != prefix / "bin"}
    paths[f"{data}/scripts/kernelgate"] = HERE / "launcher.bash"
    binaries = [path for path in paths.values() if path.read_bytes().startswith(b"\x7fELF")]
    ask("strip", "--strip-debug", *binaries)
    tag = tag_for(binaries) if archives else f"py3-none-linux_{platform.machine()}"
    files = {name: path.read_bytes() for name, path in paths.items()}
    for name, text in licences_of(archives).items() if archives else ():
        files[f"{info}/licenses/{name}"] = text
    files[f"{info}/METADATA"] = metadata(version).encode()
    files[f"{info}/WHEEL"] = ("Wheel-Version: 1.0\nGenerator: make\nRoot-Is-Purelib: false\n"
                              f"Tag: {tag}\n").encode()
    files[f"{info}/RECORD"] = record_of(files, f"{info}/RECORD")
    wheel = folder / f"kernelgate-{version}-{tag}.whl"
    write_zip(wheel, files, {name for name, path in paths.items() if path.stat().st_mode & 0o100})
    print(f"Wrote {wheel}")


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]), sys.argv[3:])
