"""Times `iolab import` of CSV files of several shapes. docs/speed.md gives the method."""
import argparse
import os
import random
import subprocess
import tempfile
from pathlib import Path

# For each shape, its columns and their cells in row i.
SHAPES = {
    "2 cases": ("bs", lambda i: f"{i % 2}k"),
    "4,096 cases": ("bs,depth", lambda i: f"{i % 64}k,{i // 64 % 64}"),
    "1,000 machines": ("bs,machine,arch", lambda i: f"{i % 2}k,m{i // 2 % 1000},a{i // 2 % 4}"),
    "10,000 runs": ("bs,run,commit", lambda i: f"{i % 2}k,{i // 2 % 10000},c{i // 2 % 10000}"),
}


def measure(iolab, names, cells, rows):
    """Seconds of the clock and of CPU, and the peak in MiB."""
    with tempfile.TemporaryDirectory(dir="/var/tmp") as directory:
        path = Path(directory, "a.csv")
        path.write_text(f"{names},iops,lat_p99_ns\n" + "".join(
            f"{cells(i)},{random.gauss(1e4, 100):.2f},{random.randrange(10**6)}\n"
            for i in range(rows)))
        said = subprocess.run(["/usr/bin/time", "-f", "%e %U %S %M", iolab, "import", path],
                              env={**os.environ, "IOLAB_HOME": directory}, check=True,
                              capture_output=True, text=True).stderr
    clock, user, system, peak = map(float, said.split()[-4:])
    return clock, user + system, peak / 1024


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build", type=Path, default=Path("build"))
    iolab = parser.parse_known_args()[0].build.resolve() / "iolab"
    for shape, (names, cells) in SHAPES.items():
        for rows in (100000, 1000000):
            clock, cpu, peak = measure(iolab, names, cells, rows)
            print(f"{shape:15}{rows:10,} rows {clock:6.1f} s {cpu:6.1f} s of CPU {peak:6.0f} MiB")


if __name__ == "__main__":
    main()
