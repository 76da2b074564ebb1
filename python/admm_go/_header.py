"""cmd/libadmm/admm.h, for ctypes."""

from ctypes import POINTER, Structure, c_char, c_char_p, c_double, c_int, c_int32, c_int64, c_uint64, c_void_p
from typing import Any

OK, INVALID, INTERNAL_ERROR = range(3)


def _of(kind: Any, names: str) -> list[tuple[str, Any]]:
    return [(name, kind) for name in names.split()]


class Call(Structure):
    _fields_ = [("cancel", POINTER(c_int)), ("catch_sigint", c_int), ("message", c_char * 512)]


class Matrix(Structure):
    _fields_ = _of(c_int32, "rows cols") + _of(c_void_p, "start index value")


class Options(Structure):
    _fields_ = [
        ("method", c_char_p),
        *_of(c_double, "tolerance time_limit"),
        ("max_iterations", c_int64),
        ("threads", c_int32),
    ]


class Data(Structure):
    _fields_ = _of(Matrix, "P A") + _of(c_void_p, "q lower upper bound_compliance row_lower row_upper row_compliance")


class Cone(Structure):
    _fields_ = [("kind", c_char_p), *_of(c_int32, "first size"), ("alpha", c_double)]


class Model(Structure):
    _fields_ = [
        *_of(c_int32, "n m"),
        ("data", Data),
        ("constant", c_double),
        *_of(c_int32, "maximize cone_count"),
        ("cones", POINTER(Cone)),
    ]


class Start(Structure):
    _fields_ = _of(c_void_p, "x y z")


class Result(Structure):
    _fields_ = [
        *_of(c_void_p, "x y z violation"),
        *_of(c_double, "objective primal dual gap setup_seconds solve_seconds"),
        *_of(c_int64, "iterations factorizations"),
    ]


class Regression(Structure):
    _fields_ = [
        ("X", Matrix),
        *_of(c_void_p, "y weights"),
        ("loss", c_char_p),
        ("ridge", c_double),
        ("raw", c_int32),
        *_of(c_void_p, "factors lower upper groups"),
        ("A", Matrix),
        *_of(c_void_p, "row_lower row_upper"),
        ("count", c_int32),
        ("lambdas", c_void_p),
        ("min_ratio", c_double),
        ("folds", c_void_p),
        ("ordered", c_int32),
    ]


class Path(Structure):
    _fields_ = [
        *_of(c_int32, "count outputs"),
        *_of(c_void_p, "lambdas objectives gaps intercepts"),
        ("coefficients", Matrix),
        *_of(c_void_p, "held_out_loss standard_error"),
        *_of(c_int32, "best one_se"),
        ("iterations", c_int64),
    ]


class Prediction(Structure):
    _fields_ = _of(c_void_p, "link values probabilities")


Solver = c_uint64

# Each of these also takes a Call, and returns a status.
FUNCTIONS: dict[str, list[Any]] = {
    "admm_solve": [POINTER(Model), POINTER(Options), POINTER(Start), POINTER(Result)],
    "admm_solver_new": [POINTER(Model), POINTER(Options), POINTER(Solver)],
    "admm_solver_update": [Solver, POINTER(Data)],
    "admm_solver_warm_start": [Solver, POINTER(Start)],
    "admm_solver_solve": [Solver, POINTER(Result)],
    "admm_fit": [POINTER(Regression), POINTER(Options), POINTER(Path)],
    "admm_predict": [c_char_p, POINTER(Path), c_int32, POINTER(Matrix), POINTER(Prediction)],
}
DESTRUCTORS: dict[str, list[Any]] = {"admm_solver_free": [Solver], "admm_path_free": [POINTER(Path)]}
