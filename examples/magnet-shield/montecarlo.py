"""A batch program that knows nothing of coupling: it reads transport.in and writes transport.out.

Neutrons fly forward or back through a slab at the direction cosine 1/2. The mean of that
two-stream walk obeys the diffusion equation of neutrons.py exactly.
"""

import math
import random
from collections import Counter
from pathlib import Path

TOTAL, ABSORPTION = 12.5, 2.0  # cross sections, 1/m
SOURCE, NOMINAL_FIELD = 4e17, 6.0  # neutrons/(m²·s) that enter the slab, at that many tesla
SHIELD, LAYER, LAYERS = 0.3, 0.025, 8  # m


def history(rng: random.Random) -> Counter[int]:
    """Follow one neutron, and count its collisions in each of the coil's layers."""
    collisions: Counter[int] = Counter()
    x, cosine = 0.0, 0.5
    while 0 <= (x := x + cosine * rng.expovariate(TOTAL)) < SHIELD + LAYERS * LAYER:
        if x >= SHIELD:
            collisions[int((x - SHIELD) / LAYER)] += 1
        if rng.random() < ABSORPTION / TOTAL:
            break
        cosine = 0.5 if rng.random() < 0.5 else -0.5
    return collisions


def main() -> None:
    deck = dict(line.split() for line in Path("transport.in").read_text().splitlines())
    rng, count = random.Random(int(deck["seed"])), int(deck["histories"])
    sums, squares = [0] * LAYERS, [0] * LAYERS
    for _ in range(count):
        for layer, collisions in history(rng).items():
            sums[layer] += collisions
            squares[layer] += collisions**2
    scale = SOURCE * (float(deck["field"]) / NOMINAL_FIELD) ** 4 / (TOTAL * LAYER * count)
    report = ["layer  flux        standard error"]
    for layer in range(LAYERS):
        spread = math.sqrt(squares[layer] - sums[layer] ** 2 / count)
        report.append(f"{layer + 1:5}  {scale * sums[layer]:.4E}  {scale * spread:.4E}")
    Path("transport.out").write_text("\n".join(report) + "\n")


if __name__ == "__main__":
    main()
