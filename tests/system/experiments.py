"""Made-up experiments with known effects, which arrive as CSV."""
import itertools
import math
import random


def forge_csv(lab, factors, truth, rounds=8, noise=0.02, seed=1, keep=lambda row: True,
              metric="bytes_per_s"):
    """Imports every combination of the factors' levels in each round, and returns the rows.

    `truth` gives a row's figure. Rounds drift by more than the noise, but cases in one do not.
    """
    draw, rows = random.Random(seed), []
    for number in range(1, rounds + 1):
        drift = math.exp(draw.gauss(0, 3 * noise))
        for levels in itertools.product(*factors.values()):
            row = {"round": number, **dict(zip(factors, levels))}
            row[metric] = truth(row) * drift * math.exp(draw.gauss(0, noise))
            rows.append(row)
    rows = [row for row in rows if keep(row)]
    lines = [",".join(rows[0]), *(",".join(map(str, row.values())) for row in rows)]
    lab.iolab("import", lab.write("made-up.csv", "\n".join(lines)))
    return rows


LOCKING = {"lock": ["none", "locked"], "data": ["untouched", "random"], "files": [1, 2]}


def locking(row):
    """As in the founding report: real pages cost a quarter, however they came about."""
    return 1e9 if row["lock"] == "none" and row["data"] == "untouched" else 0.75e9
