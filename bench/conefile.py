"""Reads gzipped CBF and SDPA files into the form that SCS and Clarabel take: Ax + s = b, s in K.

It reads as much of each format as CBLIB and SDPLIB use.
"""

from __future__ import annotations

import gzip
import re
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import scipy.sparse as sp

ROOT2 = 2**0.5
CONE_ORDER = ("z", "l", "q", "s", "ep", "p")

Sections = defaultdict[str, Any]  # by CBF keyword


@dataclass
class ConeProgram:
    c: np.ndarray
    constant: float
    sense: int
    A: sp.csc_matrix
    b: np.ndarray
    cones: dict[str, list[Any]]  # by SCS's name: each cone's size, or a power cone's exponent
    packing: np.ndarray  # multiplies the file's variables, matrices row by row, into these


def _cbf_sections(text: str) -> Sections:
    lines = (line.split() for line in text.splitlines() if line.strip() and line[0] != "#")
    found: Sections = defaultdict(list)
    for (keyword,) in lines:
        head = next(lines)
        if keyword in ("VER", "OBJSENSE", "OBJBCOORD"):
            found[keyword] = head[0]
        elif keyword in ("VAR", "CON"):
            found[keyword] = [(cone, int(size)) for cone, size in (next(lines) for _ in range(int(head[1])))]
        elif keyword in ("PSDVAR", "PSDCON"):
            found[keyword] = [int(next(lines)[0]) for _ in range(int(head[0]))]
        elif keyword == "POWCONES":
            found[keyword] = [[float(next(lines)[0]) for _ in range(int(next(lines)[0]))] for _ in range(int(head[0]))]
        else:
            found[keyword] = [
                (*map(int, row[:-1]), float(row[-1])) for row in (next(lines) for _ in range(int(head[0])))
            ]
    return found


def _sdpa_sections(text: str) -> Sections:
    lines = [re.sub("[,(){}]", " ", line).split() for line in text.splitlines() if line.strip() and line[0] not in '"*']
    sizes = [int(size) for size in lines[2][: int(lines[1][0])]]
    found: Sections = defaultdict(list, VAR=[("F", int(lines[0][0]))], OBJACOORD=list(enumerate(map(float, lines[3]))))
    places = []  # a diagonal block's first row, or a matrix block's index
    for size in sizes:
        places.append(len(found["PSDCON"]) if size > 0 else sum(rows for _, rows in found["CON"]))
        found["PSDCON" if size > 0 else "CON"].append(size if size > 0 else ("L+", -size))
    for line in lines[4:]:
        (var, block, i, j), value = (int(word) - 1 for word in line[:4]), float(line[4])
        at = places[block]
        if sizes[block] < 0:
            found["ACOORD" if var >= 0 else "BCOORD"].append((at + i, var, value) if var >= 0 else (at + i, -value))
        else:
            found["HCOORD" if var >= 0 else "DCOORD"].append((at, var, i, j, value) if var >= 0 else (at, i, j, -value))
    return found


def _standard_cone(kind: str, size: int, weights: list[list[float]]) -> tuple[str, Any, sp.sparray]:
    """A CBF cone as SCS's name for it, its parameter, and the map from its rows to that cone's."""
    same = sp.eye_array(size, format="lil")
    if kind in ("L=", "L+", "L-", "Q"):
        return {"L=": "z", "Q": "q"}.get(kind, "l"), size, -same if kind == "L-" else same
    if kind == "QR":
        same[:2, :2] = np.array([[1, 1], [1, -1]]) / ROOT2
        return "q", size, same
    if kind in ("EXP", "EXP*"):
        return "ep", 3, sp.csr_array(np.eye(3)[::-1] if kind == "EXP" else [[0, -1, 1], [0, 0, -1], [1, 0, 0]])
    first, second = weights[int(kind.removeprefix("@").removesuffix(":POW"))]
    return "p", first / (first + second), same


def read(path: Path, by_columns: bool) -> ConeProgram:
    """A matrix's lower triangle is stacked by columns for SCS and by rows for Clarabel."""
    text = gzip.decompress(path.read_bytes()).decode()
    file = _cbf_sections(text) if ".cbf" in path.name else _sdpa_sections(text)
    var_at = np.cumsum([sum(size for _, size in file["VAR"]), *(k * (k + 1) // 2 for k in file["PSDVAR"])])
    n, rows = int(var_at[-1]), sum(size for _, size in file["CON"])
    con_at = np.cumsum([rows + n, *(k * (k + 1) // 2 for k in file["PSDCON"])])

    def packed(keyword: str, block: int, i: int, j: int, value: float) -> tuple[int, float]:
        (j, i), k, start = sorted((i, j)), file[keyword][block], (var_at if keyword == "PSDVAR" else con_at)[block]
        place = j * k - j * (j - 1) // 2 + i - j if by_columns else i * (i + 1) // 2 + j
        return start + place, value * (1 if i == j else ROOT2)

    # G's rows: the constraints, the variables, the matrix constraints, the objective. Column n holds constants.
    goal = int(con_at[-1])
    entries = [*file["ACOORD"], *((rows + j, j, 1.0) for j in range(n))]
    entries += [(i, n, v) for i, v in file["BCOORD"]] + [(goal, j, v) for j, v in file["OBJACOORD"]]
    entries += [(goal, *packed("PSDVAR", *entry)) for entry in file["OBJFCOORD"]]
    entries += [(i, *packed("PSDVAR", *entry)) for i, *entry in file["FCOORD"]]
    for block, j, *entry in [*file["HCOORD"], *((block, n, *entry) for block, *entry in file["DCOORD"])]:
        i, value = packed("PSDCON", block, *entry)
        entries.append((i, j, value))
    at_rows, at_columns, values = zip(*entries, strict=True)
    G = sp.csr_array((values, (at_rows, at_columns)), shape=(goal + 1, n + 1))

    blocks: dict[str, list[tuple[Any, sp.sparray]]] = {name: [] for name in CONE_ORDER}
    top = 0
    for kind, size in file["CON"] + file["VAR"]:
        if kind != "F":
            name, parameter, transform = _standard_cone(kind, size, file["POWCONES"])
            blocks[name].append((parameter, transform.tocsr() @ G[top : top + size]))
        top += size
    for k in file["PSDVAR"] + file["PSDCON"]:
        blocks["s"].append((k, G[top : top + k * (k + 1) // 2]))
        top += k * (k + 1) // 2
    S = sp.vstack([block for name in CONE_ORDER for _, block in blocks[name]], format="csc")
    sense = -1 if file["OBJSENSE"] == "MAX" else 1
    cones = {name: [parameter for parameter, _ in blocks[name]] for name in CONE_ORDER}
    c, b = G[[goal]].toarray()[0, :n], S[:, [n]].toarray().ravel()
    packing = np.concatenate([np.ones(var_at[0]), *(_triangle_weights(k) for k in file["PSDVAR"])])
    return ConeProgram(sense * c, float(file["OBJBCOORD"] or 0), sense, sp.csc_matrix(-S[:, :n]), b, cones, packing)


def _triangle_weights(k: int) -> np.ndarray:
    i, j = np.tril_indices(k)
    return np.where(i == j, 1, ROOT2)


def _nearly_inside(name: str, parameter: Any, s: np.ndarray, slack: float) -> bool:
    """Whether s is in the cone once moved `slack` toward its interior."""
    if name == "q":
        return bool(s[0] + slack >= np.linalg.norm(s[1:]))
    if name == "s":
        matrix = np.zeros((parameter, parameter))
        matrix[np.tril_indices(parameter)] = s / _triangle_weights(parameter)
        return bool(np.linalg.eigvalsh(matrix, "L")[0] >= -slack)
    if name == "ep":
        a, b, c = s + slack * np.array([-1, 1, 1])
        return bool(b > 0 and c > 0 and a <= b * np.log(c / b))
    if name == "p":
        a, b = s[:2] + slack
        return bool(a >= 0 and b >= 0 and a**parameter * b ** (1 - parameter) + slack >= abs(s[2]))
    return bool(np.all((abs(s) if name == "z" else -s) <= slack))


def is_feasible(program: ConeProgram, x: np.ndarray, tol: float) -> bool:
    """For a program read by rows; tol is relative to the largest term of Ax + s = b."""
    s, top = program.b - program.A @ x, 0
    slack = tol * (1 + max(abs(program.b).max(), np.linalg.norm(s)))
    for name, parameters in program.cones.items():
        for parameter in parameters:
            size = 3 if name in ("ep", "p") else parameter * (parameter + 1) // 2 if name == "s" else parameter
            if not _nearly_inside(name, parameter, s[top : top + size], slack):
                return False
            top += size
    return True
