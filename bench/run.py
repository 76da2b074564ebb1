"""Reruns the comparisons in the docs, and keeps their results in a directory.

    python bench/run.py OUT --data DATA                         all of them
    python bench/run.py OUT 'lp*' families --data DATA          some, by name or pattern
    python bench/run.py OUT denoise -- --points 2000            what follows -- goes to each chosen command

Each leaves its printed output in OUT/NAME.txt. A set of problems also leaves its scores in NAME.json and a performance
profile in NAME.svg. A comparison whose data or peer is absent is skipped. The exit status is 1 if a command fails or
admm gives a wrong answer.
"""

from __future__ import annotations

import argparse
import fnmatch
import json
import os
import shlex
import shutil
import subprocess
import sys
import tempfile
from importlib.util import find_spec
from pathlib import Path

from comparisons import COMPARISONS, GENERATED, Comparison

BENCH = Path(__file__).resolve().parent
ROOT = BENCH.parent
FAILED = "failed"


def python(script: str, *arguments: str | Path) -> list[str]:
    return [sys.executable, "-u", str(BENCH / script), *map(str, arguments)]


def given(args: argparse.Namespace, *options: str) -> list[str]:
    return [f"--{option}={getattr(args, option)}" for option in options if getattr(args, option) is not None]


def absent(comparison: Comparison, data: Path | None) -> list[str]:
    """What a comparison needs and this machine lacks."""
    modules = ", ".join(name for name in comparison.modules.split() if not find_spec(name))
    lacking = [f"{modules} for Python"] if modules else []
    lacking += [f"the program {name}" for name in ["go", *comparison.programs.split()] if not shutil.which(name)]
    if comparison.directory in ("", GENERATED):
        return lacking
    if data is None:
        return [*lacking, f"--data, with a directory {comparison.directory}"]
    references = data / comparison.directory / "reference.csv"
    return lacking if references.exists() else [*lacking, str(references)]


def built(tags: str, scratch: Path) -> Path:
    program = scratch / f"admm{tags}"
    if not program.exists():
        subprocess.run(["go", "build", f"-tags={tags}", "-o", program, "./cmd/admm"], cwd=ROOT, check=True)
    return program


def problems(directory: str, args: argparse.Namespace, scratch: Path) -> Path:
    if directory != GENERATED:
        return Path(args.data, directory)
    if not (scratch / directory / "reference.csv").exists():
        subprocess.run(python("families.py", scratch / directory, *given(args, "seed", "only")), check=True)
    return scratch / directory


def command_line(comparison: Comparison, scores: Path, args: argparse.Namespace, scratch: Path) -> list[str]:
    command = comparison.command if comparison.command[0] == "go" else python(*comparison.command)
    if not comparison.directory:
        return command
    directory, program = problems(comparison.directory, args, scratch), built(comparison.tags, scratch)
    options = given(args, "only", "repeat") + (given(args, "limit") if comparison.scored else [])
    return [*command, str(directory), f"--admm={program}", f"--out={scores}", *options]


def run_logged(command: list[str], log: Path) -> None:
    """Shows a command's output as it comes, and keeps it."""
    with (
        log.open("wb") as file,
        subprocess.Popen(command, cwd=ROOT, stdout=subprocess.PIPE, stderr=subprocess.STDOUT) as process,
    ):
        file.write(os.fsencode(f"$ {shlex.join(command)}\n"))
        for line in process.stdout or ():
            for stream in (file, sys.stdout.buffer):
                stream.write(line)
                stream.flush()
    if process.returncode:
        raise subprocess.CalledProcessError(process.returncode, command)


def rerun(name: str, args: argparse.Namespace, extra: list[str], scratch: Path) -> str:
    """Runs one comparison, and says how it went."""
    comparison, scores = COMPARISONS[name], args.out / f"{name}.json"
    if lacking := absent(comparison, args.data):
        return f"skipped: it needs {' and '.join(lacking)}"
    for suffix in (".txt", ".json", ".svg"):  # so that an earlier result cannot pass for this run's
        scores.with_suffix(suffix).unlink(missing_ok=True)
    try:
        run_logged(command_line(comparison, scores, args, scratch) + extra, scores.with_suffix(".txt"))
        if not comparison.scored:
            return "done"
        if can_draw := find_spec("matplotlib"):
            subprocess.run(python("profiles.py", scores), check=True)
    except subprocess.CalledProcessError as error:
        return f"{FAILED} with exit status {error.returncode}"
    if wrong := json.loads(scores.read_text())["summary"]["admm"]["wrong"]:
        return f"{FAILED}: {wrong} of admm's answers are wrong"
    return "done" if can_draw else "done, but its profile needs matplotlib"


def parse(arguments: list[str]) -> argparse.Namespace:
    def absolute(text: str) -> Path:
        return Path(text).resolve()

    names = "\n".join(f"  {name:18}{shlex.join(each.command)}" for name, each in COMPARISONS.items())
    parser = argparse.ArgumentParser(
        description=__doc__, epilog=f"comparisons:\n{names}", formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("out", type=absolute, help="the directory for the results")
    parser.add_argument("patterns", nargs="*", default=["*"], metavar="name", help="the comparisons (default: all)")
    parser.add_argument("--data", type=absolute, help="holds the public sets, each in a directory with reference.csv")
    parser.add_argument("--only", help="of a set, only the problems that match these comma-separated patterns")
    parser.add_argument("--limit", type=float, help="seconds for one problem of a set")
    parser.add_argument("--repeat", type=int, help="runs of each problem of a set")
    parser.add_argument("--seed", type=int, help="of the generated families")
    args = parser.parse_intermixed_args(arguments)
    if args.out.name in COMPARISONS and not args.out.is_dir() and args.patterns == ["*"]:
        parser.error(f"{args.out.name} names a comparison; give the directory for the results first")
    for pattern in args.patterns:
        if not fnmatch.filter(COMPARISONS, pattern):
            parser.error(f"no comparison matches {pattern}; --help lists them")
    return args


def main() -> None:
    split = sys.argv.index("--") if "--" in sys.argv else len(sys.argv)
    args, extra = parse(sys.argv[1:split]), sys.argv[split + 1 :]
    args.out.mkdir(parents=True, exist_ok=True)
    outcomes = {}
    with tempfile.TemporaryDirectory() as scratch:
        for name in COMPARISONS:
            if any(fnmatch.fnmatch(name, pattern) for pattern in args.patterns):
                print(f"\n== {name}", flush=True)
                outcomes[name] = rerun(name, args, extra, Path(scratch))
                print(outcomes[name], flush=True)
    print("\n== Summary", *(f"{name:18}{outcome}" for name, outcome in outcomes.items()), sep="\n")
    sys.exit(any(outcome.startswith(FAILED) for outcome in outcomes.values()))


if __name__ == "__main__":
    main()
