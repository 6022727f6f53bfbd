"""What the benchmarks share: their command line, and timing."""

import argparse
import time
from pathlib import Path


def run_parts(*parts):
    """Run the parts named on the command line, or all. Each is given the folder of data."""
    names = [part.__name__ for part in parts]
    parser = argparse.ArgumentParser()
    parser.add_argument("--data", type=Path, help="the folder of data that is not bundled")
    parser.add_argument("parts", nargs="*", help=", ".join(names))
    options = parser.parse_args()
    unknown = [name for name in options.parts if name not in names]
    if unknown:
        parser.error(f"there is no part {unknown[0]!r}: choose from {', '.join(names)}")
    for part in parts:
        if not options.parts or part.__name__ in options.parts:
            print(f"\n== {part.__name__}", flush=True)
            part(options.data)


def timed(function, *arguments, **options):
    """Return the result of one call, and the seconds that it took."""
    start = time.perf_counter()
    result = function(*arguments, **options)
    return result, time.perf_counter() - start


def best_time(function, *arguments, repeats=3):
    """Return the seconds of the quickest call, which was least disturbed by compilation and other programs."""
    return min(timed(function, *arguments)[1] for _ in range(repeats))
