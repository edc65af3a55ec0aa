"""What the benchmarks share: their arguments, and their targets. A miss makes the exit code 1."""
import argparse
import random
import statistics
import sys
from pathlib import Path

missed = []


def parser(description, rounds):
    made = argparse.ArgumentParser(description=description)
    made.add_argument("--build", type=lambda path: Path(path).resolve(), default="build")
    made.add_argument("--rounds", type=int, default=rounds)
    return made


def in_shuffled_turns(rounds, actions):
    """For each name, what its action returned in each round."""
    turns = {name: [] for name in actions}
    for _ in range(rounds):
        for name in random.sample(list(actions), len(actions)):
            turns[name].append(actions[name]())
    return turns


def ratio(own, theirs):
    """The median of each round's ratio, and that as text with its range."""
    ratios = [a / b for a, b in zip(own, theirs)]
    middle = statistics.median(ratios)
    return middle, f"{middle:.2f} ({min(ratios):.2f}-{max(ratios):.2f})"


def verdict(holds):
    missed.extend([] if holds else [holds])
    return "met" if holds else "MISSED"


def finish():
    sys.exit(f"{len(missed)} missed" if missed else 0)
