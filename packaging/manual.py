"""Prints the man page: manual.1.in, with the commands and options that PROGRAM's help lists."""
from __future__ import annotations

import re
import subprocess
import sys
from pathlib import Path
from string import Template


def ask(*command: str) -> str:
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout


def roff(text: str) -> str:
    return text.replace("\\", r"\e").replace("-", r"\-")


def describe(program: str, command: str, summary: str) -> list[str]:
    usage = ask(program, command, "--help")
    synopsis = usage.splitlines()[1].strip().replace("[OPTION?]", "[OPTION...]")
    lines = [f'.SS "{roff(synopsis)}"', roff(summary) + "."]
    for option, meaning in re.findall(r"^  ((?:-\w, )?--\S+) +(.+)$", usage, re.MULTILINE):
        if not option.endswith("--help"):
            lines += [".TP", f'.B "{roff(option)}"', roff(meaning) + "."]
    return lines


def main(program: str) -> None:
    commands = re.findall(r"^  ([a-z]+) +(.+)$", ask(program, "--help"), re.MULTILINE)
    lines = [line for command, summary in commands for line in describe(program, command, summary)]
    page = Template(Path(__file__).with_name("manual.1.in").read_text())
    print(page.substitute(version=ask(program, "--version").strip(), commands="\n".join(lines)),
          end="")


if __name__ == "__main__":
    main(sys.argv[1])
