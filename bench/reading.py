"""Times reading unpacked QPS files beside HiGHS's reader, on one thread.

    reading.py DATA/maros-meszaros --admm ./admm

Ours is `seconds.read` from `admm solve --json`, and HiGHS's is the time of readModel.
"""

from __future__ import annotations

import scoring  # isort: skip

import argparse
import gzip
import json
import os
import subprocess
import tempfile
from pathlib import Path
from time import perf_counter

import highspy


def ours(program: str, path: Path) -> float:
    command = [program, "solve", str(path), "--json", "--time-limit", "1ms"]  # reading does not count toward the limit
    done = subprocess.run(command, capture_output=True, env=os.environ | {"GOMAXPROCS": "1"})
    if not done.stdout:
        raise SystemExit(done.stderr.decode().strip())
    return float(json.loads(done.stdout)["seconds"]["read"])


def theirs(path: Path) -> float:
    highs = highspy.Highs()
    highs.setOptionValue("output_flag", False)
    start = perf_counter()
    if highs.readModel(str(path)) == highspy.HighsStatus.kError:
        raise SystemExit(f"HiGHS cannot read {path.name}")
    return perf_counter() - start


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("directory", type=Path, help="holds gzipped problems and reference.csv")
    parser.add_argument("--admm", required=True, help="the product's binary")
    parser.add_argument("--only", default="BOYD1,CONT-300", help="comma-separated name patterns")
    parser.add_argument("--repeat", type=int, default=6, help="the best of so many runs counts")
    parser.add_argument("--out", type=Path, help="write the times as JSON")
    args = parser.parse_args()
    times = {}
    for reference in scoring.references(args):
        with tempfile.TemporaryDirectory() as scratch:
            name, path = reference["name"], Path(scratch, "problem.mps")
            size = path.write_bytes(gzip.decompress((args.directory / reference["file"]).read_bytes()))
            runs = [(ours(args.admm, path), theirs(path)) for _ in range(args.repeat)]
        admm, highs = map(min, zip(*runs, strict=True))
        times[name] = {"bytes": size, "admm": admm, "highs": highs}
        print(
            f"{name:12} {size / 1e6:5.1f} MB  admm {admm:.3f} s  HiGHS {highs:.3f} s  {highs / admm:.2f}x", flush=True
        )
    if args.out:
        args.out.write_text(json.dumps({"seconds": times}, indent=1))


if __name__ == "__main__":
    main()
