"""The neutron side: one-group diffusion through a slab. Usage: neutrons.py design|heating"""

import json
import math
import sys
from typing import Any

Fields = dict[str, list[float]]

DIFFUSION, DECAY = 0.02, 0.1  # the diffusion coefficient and the diffusion length, m
EDGE = 2 * DIFFUSION / DECAY  # the extrapolation distance, in diffusion lengths
SOURCE, NOMINAL_FIELD = 4e17, 6.0  # neutrons/(m²·s) that enter the slab, at that many tesla

LIMIT = 1e14  # neutrons/(m²·s) at the coil
BORE, THICKEST = 1.5, 5.0  # m
PRICE = 2e5 * math.pi * 10  # $/m³, times π and the length in m

SHIELD, LAYER, LAYERS = 0.3, 0.025, 8  # the heated coil's layers follow a thin shield, m


def amplitude(field: float, depth: float) -> float:
    """Return A in: flux = A (sinh s + EDGE cosh s), at s diffusion lengths from the slab's far side."""
    s = depth / DECAY
    return 4 * SOURCE * (field / NOMINAL_FIELD) ** 4 / ((1 + EDGE**2) * math.sinh(s) + 2 * EDGE * math.cosh(s))


def strongest(thickness: float) -> float:
    """Return the field at which the flux behind the shield reaches its limit."""
    return NOMINAL_FIELD * math.pow(LIMIT / (EDGE * amplitude(NOMINAL_FIELD, thickness)), 0.25)


def cheapest_near(target: Fields, rho: Fields) -> tuple[Fields, float]:
    """Minimize the shield's cost plus the penalties. At each thickness the field is its target, or the limit."""
    target_field, low, high = target["field"][0], 0.0, THICKEST
    while low < (t := (low + high) / 2) < high:
        tanh = math.tanh(t / DECAY)
        growth = (1 + EDGE**2 + 2 * EDGE * tanh) / ((1 + EDGE**2) * tanh + 2 * EDGE) / (4 * DECAY)  # of log strongest
        gain = rho["field"][0] * max(target_field - strongest(t), 0) * strongest(t) * growth
        slope = 2 * PRICE * (BORE + t) + rho["thickness"][0] * (t - target["thickness"][0]) - gain
        low, high = (t, high) if slope < 0 else (low, t)
    return {"field": [min(max(target_field, 0), strongest(t))], "thickness": [t]}, PRICE * t * (2 * BORE + t)


def coil_flux(field: float) -> list[float]:
    """Return the mean flux in each of the coil's layers."""
    edges = [(LAYERS - i) * LAYER / DECAY for i in range(LAYERS + 1)]
    integrals = [math.cosh(s) + EDGE * math.sinh(s) for s in edges]
    scale = amplitude(field, SHIELD + LAYERS * LAYER) * DECAY / LAYER
    return [scale * (integrals[i] - integrals[i + 1]) for i in range(LAYERS)]


# The adapter.


def handle_request(request: dict[str, Any], role: str) -> dict[str, Any]:
    if request["op"] == "describe" and role == "design":
        return {"shares": {"field": 1, "thickness": 1}}
    if request["op"] == "describe":
        return {"inputs": {"field": 1}, "outputs": {"flux": LAYERS}}
    if request["op"] == "prox":
        values, cost = cheapest_near(request["target"], request["rho"])
        return {"values": values, "objective": cost}
    if request["op"] == "evaluate":
        return {"values": {"flux": coil_flux(request["values"]["field"][0])}}
    return {"error": f"there is no {request['op']} in a steady model"}


if __name__ == "__main__":
    for line in sys.stdin:
        request = json.loads(line)
        print(json.dumps({"id": request["id"], **handle_request(request, sys.argv[1])}), flush=True)
