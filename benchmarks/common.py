import argparse
import time
from pathlib import Path


def run_parts(*parts):
    """Run the parts named on the command line, or all. Each is given the folder of data."""
    parser = argparse.ArgumentParser()
    parser.add_argument("--data", type=Path, help="the folder of data that is not bundled")
    parser.add_argument("parts", nargs="*", help=", ".join(part.__name__ for part in parts))
    options = parser.parse_args()
    for part in parts:
        if not options.parts or part.__name__ in options.parts:
            print(f"\n== {part.__name__}", flush=True)
            part(options.data)


def best_time(function, *arguments, repeats=3):
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        function(*arguments)
        times.append(time.perf_counter() - start)
    return min(times)
