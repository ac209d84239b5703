"""Times each tuned case beside its peer or a measured limit of the hardware."""
import argparse
import sys
import tempfile
from pathlib import Path

from peers import table
from peers.compare import compare
from peers.rows import UsageError, read_rows
from peers.runner import Runner

EXIT_USAGE, EXIT_FAILED = 2, 3


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python3 -m peers", description=__doc__)
    parser.add_argument("workloads", nargs="*", help="only these workloads' rows")
    parser.add_argument("--list", action="store_true", help="print the rows, and time nothing")
    parser.add_argument("--device", default="cuda", help="cuda (the default) or cuda:N")
    parser.add_argument("--rounds", type=int, default=3, help="fresh processes a case (default 3)")
    parser.add_argument("--no-torch", action="store_true", help="skip the PyTorch peers")
    parser.add_argument("--build", type=Path, default=Path("build"), help="the build folder")
    parser.add_argument("--kernels", type=Path, default=Path("kernels"),
                        help="the folder that holds WORKLOAD/peers.ini")
    parser.add_argument("-o", "--output", type=Path, metavar="NAME.json",
                        help="default: peers.json in the build folder; the table goes to NAME.md")
    return parser.parse_args()


def clear_outputs(output: Path) -> None:
    """An earlier run's ratios must not pass for this one's."""
    if output.suffix != ".json":
        raise UsageError(f"{output}: give -o a name that ends in .json")
    if not output.parent.is_dir():
        raise UsageError(f"{output.parent}: no such folder; run `make peers`, or change -o")
    for path in (output, output.with_suffix(".md")):
        path.unlink(missing_ok=True)


def main(arguments: argparse.Namespace) -> int:
    rows = read_rows(arguments.kernels, arguments.workloads)
    if arguments.list:
        print(table.listing(rows))
        return 0
    output = arguments.output or arguments.build / "peers.json"
    clear_outputs(output)
    with tempfile.TemporaryDirectory(prefix="kernelgate-peers-") as scratch:
        runner = Runner(arguments.build, arguments.device, arguments.rounds, Path(scratch))
        comparisons, timings = compare(rows, runner, not arguments.no_torch)
    for note in table.notes(comparisons):
        print(note, file=sys.stderr)
    if arguments.device == "cpu":
        print("This ran on the CPU: the ratios say nothing about a GPU.", file=sys.stderr)
    markdown = table.as_markdown(comparisons, timings, runner.machine["device"])
    print(markdown, end="")
    output.with_suffix(".md").write_text(markdown, encoding="utf-8")
    output.write_text(table.as_json(comparisons), encoding="utf-8")
    return EXIT_FAILED if any(entry.decisive.status == "failed" for entry in comparisons) else 0


if __name__ == "__main__":
    try:
        sys.exit(main(parse_arguments()))
    except (UsageError, OSError) as error:
        print(f"peers: {error}", file=sys.stderr)
        sys.exit(EXIT_USAGE)
