/* The C interface of admm: convex quadratic and conic programs, and penalized linear models.
 *
 *     go build -buildmode=c-shared -o libadmm.so ./cmd/libadmm
 *
 * Start each struct from zero, which gives the defaults. Indices count from 0. The library
 * keeps no pointer after a call has returned. docs/c.md is the manual.
 */
#ifndef ADMM_H
#define ADMM_H

#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* What the functions return. After the first two errors, no output is written. */
enum {
  ADMM_OK = 0,         /* for a solve or a fit: optimal */
  ADMM_INVALID,        /* the input was refused */
  ADMM_INTERNAL_ERROR, /* a bug in the library; a solver that met it can only be freed */
  ADMM_INFEASIBLE,
  ADMM_UNBOUNDED,
  ADMM_ITERATION_LIMIT,
  ADMM_TIME_LIMIT,
  ADMM_NUMERICAL_ERROR,
  ADMM_INTERRUPTED
};

/* The last argument of a call, which may be NULL. */
typedef struct admm_call {
  const volatile int *cancel; /* if not NULL, the call stops soon after *cancel becomes nonzero */
  int catch_sigint;           /* if nonzero, SIGINT stops the call and is then delivered as usual */
  char message[512];          /* out, in UTF-8: the cause of any status but ADMM_OK, or a note on the data */
} admm_call;

/* Column j has the rows index[start[j]], ..., index[start[j+1] - 1], in increasing order.
 * Without start, value is a dense matrix by columns. A matrix that is all zero bytes is absent. */
typedef struct admm_matrix {
  int32_t rows, cols;
  const int32_t *start, *index;
  const double *value;
} admm_matrix;

typedef struct admm_options {
  const char *method;     /* "auto", "admm" or "multipliers"; a fit takes none */
  double tolerance;       /* 0 means 1e-6 */
  double time_limit;      /* in seconds; 0 means none */
  int64_t max_iterations; /* 0 means a million for a solve, and no limit for a fit */
  int32_t threads;        /* 0 means every core; it never changes the result */
} admm_options;

/* ---- Programs ---- */

/* minimize x'Px/2 + q'x subject to row_lower <= Ax <= row_upper and lower <= x <= upper.
 * A row or bound with compliance c > 0 may be broken by v at the cost v^2/(2c).
 * In a model, an absent side is infinite and anything else zero. In an update, it stays as it was. */
typedef struct admm_data {
  admm_matrix P, A;                                     /* n by n, with both triangles; m by n */
  const double *q, *lower, *upper, *bound_compliance;   /* n each */
  const double *row_lower, *row_upper, *row_compliance; /* m each */
} admm_data;

/* Over the size rows from first on, Ax - row_lower lies in a cone. Its kind is "second-order",
 * "rotated second-order", "exponential", "dual exponential", "power", "dual power" or "semidefinite". */
typedef struct admm_cone {
  const char *kind;
  int32_t first, size;
  double alpha; /* of a power cone */
} admm_cone;

typedef struct admm_model {
  int32_t n, m; /* variables and rows */
  admm_data data;
  double constant;
  int32_t maximize;
  int32_t cone_count;
  const admm_cone *cones; /* in the order of their rows */
} admm_model;

/* A first iterate. An absent part is zero, and with all three absent the start is cold. */
typedef struct admm_start {
  const double *x, *y, *z;
} admm_start;

/* At an optimum Px + q + A'y + z = 0. For ADMM_INFEASIBLE, y and z are the certificate, and for
 * ADMM_UNBOUNDED, x is the ray. After a limit or a cancellation they are the best iterate. */
typedef struct admm_result {
  double *x, *y, *z; /* the caller's arrays of n, m and n, or NULL */
  double *violation; /* the same, of m: how far each row lies above its upper side, or if negative, below its lower */
  double objective;
  double primal, dual, gap; /* the relative errors, which the tolerance bounds */
  double setup_seconds, solve_seconds;
  int64_t iterations, factorizations;
} admm_result;

/* Solves once, with presolve. options and start may be NULL. */
int admm_solve(const admm_model *model, const admm_options *options, const admm_start *start, admm_result *result,
               admm_call *call);

/* A solver keeps its analysis, and starts each solve from the last answer. 0 is no solver. */
typedef uint64_t admm_solver;

int admm_solver_new(const admm_model *model, const admm_options *options, admm_solver *solver, admm_call *call);
int admm_solver_update(admm_solver solver, const admm_data *data, admm_call *call);
int admm_solver_warm_start(admm_solver solver, const admm_start *start, admm_call *call);
int admm_solver_solve(admm_solver solver, admm_result *result, admm_call *call);
void admm_solver_free(admm_solver solver);

/* ---- Fitting ---- */

/* minimize the weighted mean loss + lambda * sum of factor * ((1 - ridge) |b| + ridge b^2 / 2). */
typedef struct admm_regression {
  admm_matrix X;             /* n rows of p features */
  const double *y, *weights; /* n each; classes count from 0, and absent weights are equal */
  const char *loss; /* "squared", "logistic", "multinomial", "poisson", "hinge", "quantile:0.9" or "huber:1.35" */
  double ridge;     /* from 0, the lasso, to 1 */
  int32_t raw;      /* if nonzero, the columns are not standardized for the penalty */

  const double *factors, *lower, *upper; /* p each: of the penalty, and bounds on the coefficients */
  const int32_t *groups;                 /* p: each column's group, or negative for none */
  admm_matrix A;                         /* row_lower <= Ab <= row_upper */
  const double *row_lower, *row_upper;

  int32_t count;         /* the length of the path; without lambdas, 0 means 100 */
  const double *lambdas; /* if absent, they fall from the one that keeps no feature to min_ratio times that */
  double min_ratio;

  const int32_t *folds; /* n: each row's fold, to cross-validate */
  int32_t ordered;      /* if nonzero, each fold is predicted from the earlier ones only */
} admm_regression;

/* The fits along a path, on the data's own scale. The arrays belong to the library. */
typedef struct admm_path {
  int32_t count, outputs;                       /* outputs is 1, or the classes of the multinomial loss */
  const double *lambdas, *objectives, *gaps;    /* count each */
  const double *intercepts;                     /* count * outputs */
  admm_matrix coefficients;                     /* sparse, with p rows and a column for each intercept */
  const double *held_out_loss, *standard_error; /* count each, or NULL if not cross-validated */
  int32_t best, one_se;                         /* the fits that cross-validation chooses, or else the last */
  int64_t iterations;
} admm_path;

/* If the path stops early, its last fit is the iterate at which it did. */
int admm_fit(const admm_regression *regression, const admm_options *options, admm_path *path, admm_call *call);
void admm_path_free(admm_path *path);

/* The caller's arrays, or NULL, each with a column of n after another. */
typedef struct admm_prediction {
  double *link;          /* intercept + Xb, a column for each output */
  double *values;        /* one column: the value, the mean count or the likeliest class */
  double *probabilities; /* a column for each class, with the logistic and the multinomial loss */
} admm_prediction;

/* Applies fit k of a path. Of the path it reads only count, outputs, intercepts and coefficients,
 * so the caller may also fill one in, with dense coefficients if that is easier. */
int admm_predict(const char *loss, const admm_path *path, int32_t k, const admm_matrix *X, admm_prediction *prediction,
                 admm_call *call);

#ifdef __cplusplus
}
#endif

#endif
