"""The reading of INI files, apart from what their keys mean."""
import json
import re
import shlex
import subprocess
from pathlib import Path

import pytest
from hypothesis import HealthCheck, given, settings, strategies as st

from support import BUILD

many = settings(max_examples=100, suppress_health_check=[HealthCheck.function_scoped_fixture])


def run(contents):
    Path("a.ini").write_bytes(contents if isinstance(contents, bytes) else contents.encode())
    return subprocess.run([BUILD / "print-ini", "a.ini"], capture_output=True, text=True)


def entries(contents):
    done = run(contents)
    assert (done.returncode, done.stderr) == (0, "")
    return [json.loads(line) for line in done.stdout.splitlines()]


def values(lines, section="general"):
    return {key: value for _, key, value, _ in entries(f"[{section}]\n{lines}") if key}


@pytest.mark.parametrize("command", [
    "pytest -k \"a or b\" tests ; echo '#1'",
    "cmake -B build && cmake --build build",
    r"find . -name '*.o' -exec rm {} \; ; printf 'a\n' \\",
    '"./my program" "its argument"',
    "run --at=host:80 # the shell's comment",
    "echo voilà Å " + "x" * 500_000,
], ids=lambda command: command[:10])
@pytest.mark.parametrize("key", ["trace", "exec", "build"])
def test_a_program_gets_its_command_whole(key, command):
    assert values(f"{key} = {command}\nbound = host", "Program unit") == {
        key: command, "bound": "host"}


@pytest.mark.parametrize("line, value", [
    ("build = make ; the quick one", "make"),
    ("build = cd a; make #1", "cd a; make #1"),
    ("build = sh -c 'a ; b' ; why", "sh -c 'a ; b'"),
    ('build = "a ; echo \\"b\\" \\n" ; why', 'a ; echo "b" \\n'),
    ("exec = \"'./my bench'\"", "'./my bench'"),
    ("build = ; none", ""),
    ('load = "my modules" # why', '"my modules"'),
    ("load = a#b 'c ;d'", "a#b 'c ;d'"),
    ("reason = It's exact, see #12 ; don't mind", "It's exact, see #12"),
    ('reason = "As stored in a baseline"', '"As stored in a baseline"'),
    ("reason: see C:\\", "see C:\\"),
    ("threshold = 2 # see C:\\", "2"),
])
def test_comments_and_quotes(line, value):
    assert list(values(f"{line}\nwarn = no").values()) == [value, "no"]


@pytest.mark.parametrize("text, word", [
    ("2#why", "2"), ("'2' ; why", "2"), ('"a #1;b"', "a #1;b"), ("f(&'a) # it's", "f(&'a)")])
def test_a_word(text, word):
    assert entries(f"[a]\nto = {text}")[1][3] == word


@pytest.mark.parametrize("lines", [
    "trace = run --steps=20 lr=1 \\\nhttp://a",
    "trace = run \\  \n    --steps=20\\\n    lr=1\n    http://a",
    "trace =\n\trun\n\t--steps=20 \\\n\tlr=1 http://a \\\n",
    "trace = run # this\n  # --fast \\\n  --steps=20 lr=1 ; that\n  http://a",
    "trace = 'run\n  --steps=20 lr=1 http://a'",
])
def test_a_continued_value(lines):
    assert values(f"{lines}\n  Bound = host\n   [next]") == {
        "trace": "run --steps=20 lr=1 http://a", "bound": "host"}


@pytest.mark.parametrize("contents, message", [
    (b"[a]\nbuild = a \\\n b\n\nrefused = c\n  d\n", "line 5: as asked"),
    (b"[a]\nbuild = a\n# \xff\n  \xff\n", "line 4: not UTF-8"),
    (b"[a]\nbuild = a\nb\n", "line 3: write key = value"),
    (b"[a]\nbuild = a\n\n  b\n", "line 4: write key = value"),
    (b"[a]\nbuild ; a = b\n", "line 2: write key = value"),
])
def test_an_error_names_its_line(contents, message):
    assert run(contents).stderr.startswith(f"a.ini: {message}")


printable = st.text(st.sampled_from(list("ab1à \t;#=:[]'\"\\$-")), max_size=8)
fillers = st.sampled_from(["", "\n", "  \n", "# it's \\\n", "\t; [a]\n"])


@given(st.lists(printable, min_size=1, max_size=6), st.data(),
       st.sampled_from(["general", "program p"]))
@many
def test_any_command_keeps_its_words(words, data, section):
    joints = st.sampled_from([" ", " \\\n", " \\\n    ", "\n    ", "\n  # a remark\n  "])
    command = "run" + "".join(data.draw(joints) + shlex.quote(f"-{word}") for word in words)
    assert shlex.split(values(f"trace = {command}", section)["trace"]) == [
        "run", *(f"-{word}" for word in words)]


@given(printable)
@many
def test_any_command_can_be_quoted_whole(command):
    escaped = re.sub(r'(["\\])', r"\\\1", command)
    assert values(f'build = "{escaped}" ; why') == {"build": command}


@given(st.lists(st.tuples(st.sampled_from(["a", "b/*", "f([u8])"]),
                          st.dictionaries(st.sampled_from(["up_to", "rounds"]), st.integers()))),
       st.sampled_from(["\n", "\r\n", "\r"]), st.sampled_from(["", "\ufeff"]), st.data())
@many
def test_any_layout_keeps_order_repeats_and_line_numbers(sections, end, mark, data):
    def laid_out(line):
        indent, comment = (data.draw(st.sampled_from(choices))
                           for choices in (["", "  ", "\t"], ["", " # why", "\t; why"]))
        return f"{data.draw(fillers)}{indent}{line}{comment}\n"

    text, expected = mark, []
    for section, pairs in [*sections, ("last", {})]:
        text += laid_out(f"[{section}]")
        expected.append([section, None, None])
        for key, number in pairs.items():
            text += laid_out(f"{key.title()}{data.draw(st.sampled_from(['=', ' : ']))}{number}")
            expected.append([section, key, str(number)])
    done = run(f"{text}refused = 1".replace("\n", end))
    assert [json.loads(line)[:3] for line in done.stdout.splitlines()] == expected
    assert done.stderr == f"a.ini: line {len(text.splitlines()) + 1}: as asked"


@given(st.lists(st.sampled_from([b"[a]", b"\nbuild=", b"\nreason:", b"\nto=", b"\xc3\xa0", b"\xff",
                                 *(bytes([byte]) for byte in b"\n\r \t\\'\";#=a")])))
@many
def test_any_text_is_read_or_refused_by_line(pieces):
    done = run(b"[program p]\ntrace=" + b"".join(pieces))
    assert (done.returncode, done.stderr) == (0, "") or (
        done.returncode == 2 and re.fullmatch(r"a\.ini: line \d+: .+", done.stderr))
