/* Uses every function of admm.h, against closed-form solutions. It prints each check that fails. */
#include <math.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>

#include "admm.h"

static int failures;
static admm_call call;

#define CHECK(condition) \
  if (!(condition)) failures++, printf("line %d: %s; the message is \"%s\"\n", __LINE__, #condition, call.message)
#define NEAR(a, b) (fabs((a) - (b)) < 1e-5)
#define CHECK_INVALID(status, words) CHECK((status) == ADMM_INVALID && strstr(call.message, words))

/* minimize (x0^2 + x1^2)/2 subject to x0 + 2 x1 = 5 */
static const int32_t diagonal[] = {0, 1, 2};
static const double ones[] = {1, 1}, row[] = {1, 2}, five[] = {5};
static const admm_model nearest = {
    .n = 2,
    .m = 1,
    .data = {.P = {2, 2, diagonal, diagonal, ones}, .A = {1, 2, .value = row}, .row_lower = five, .row_upper = five},
};

static void updates(void) {
  double x[2], y[1], z[2], violation[1];
  admm_result r = {.x = x, .y = y, .z = z, .violation = violation};
  admm_solver solver;
  CHECK(admm_solver_new(&nearest, NULL, &solver, &call) == ADMM_OK);
  CHECK(admm_solver_solve(solver, &r, NULL) == ADMM_OK);
  CHECK(NEAR(x[0], 1) && NEAR(x[1], 2) && NEAR(y[0], -1) && NEAR(violation[0], 0) && NEAR(r.objective, 2.5));

  CHECK(admm_solver_update(solver, &(admm_data){.row_compliance = five}, &call) == ADMM_OK);
  CHECK(admm_solver_solve(solver, &r, &call) == ADMM_OK && NEAR(x[0], 0.5) && NEAR(y[0], -0.5));
  CHECK(admm_solver_warm_start(solver, NULL, &call) == ADMM_OK);
  CHECK(admm_solver_solve(solver, &r, &call) == ADMM_OK && r.iterations > 0);
  CHECK(admm_solver_warm_start(solver, &(admm_start){x, y, z}, &call) == ADMM_OK);
  CHECK(admm_solver_solve(solver, &r, &call) == ADMM_OK && r.iterations == 0);

  CHECK(admm_solver_update(solver, &(admm_data){.row_compliance = (double[]){0}, .upper = ones}, &call) == ADMM_OK);
  CHECK(admm_solver_solve(solver, &r, &call) == ADMM_INFEASIBLE && y[0] < 0 && NEAR(z[1] / y[0], -2));

  admm_solver_free(solver);
  admm_solver_free(solver);
  CHECK_INVALID(admm_solver_solve(solver, &r, &call), "freed");
}

/* minimize t subject to t >= |(3, 4)| */
static void cones(void) {
  admm_model model = {
      .n = 1,
      .m = 3,
      .data = {.q = ones, .A = {3, 1, .value = (double[]){1, 0, 0}}, .row_lower = (double[]){0, -3, -4}},
      .constant = 10,
      .cone_count = 1,
      .cones = &(admm_cone){.kind = "second-order", .size = 3},
  };
  admm_result r = {0};
  CHECK(admm_solve(&model, &(admm_options){.tolerance = 1e-8}, NULL, &r, &call) == ADMM_OK && NEAR(r.objective, 15));
  model.maximize = 1;
  CHECK(admm_solve(&model, NULL, NULL, &r, &call) == ADMM_UNBOUNDED);
}

static void on_sigint(int number) { (void)number; }

static void stopping(void) {
  double x[2], violation[1];
  admm_result r = {.x = x, .violation = violation};
  int cancelled = 1;
  admm_call stoppable = {.cancel = &cancelled, .catch_sigint = 1};
  signal(SIGINT, on_sigint);
  CHECK(admm_solve(&nearest, NULL, NULL, &r, &stoppable) == ADMM_INTERRUPTED);
  CHECK(NEAR(violation[0], x[0] + 2 * x[1] - 5) && violation[0] != 0);
  CHECK(signal(SIGINT, SIG_DFL) == on_sigint);
  cancelled = 0;
  CHECK(admm_solve(&nearest, NULL, NULL, &r, &stoppable) == ADMM_OK && !stoppable.message[0]);
  CHECK(admm_solve(&nearest, &(admm_options){.time_limit = 1e-12}, NULL, &r, &call) == ADMM_TIME_LIMIT);
  CHECK(admm_solve(&nearest, &(admm_options){.time_limit = INFINITY}, NULL, &r, &call) == ADMM_OK);
}

static void check_invalid_input(void) {
  admm_result r = {0};
  admm_model model = nearest;
  CHECK_INVALID(admm_solve(NULL, NULL, NULL, &r, &call), "model is NULL");
  CHECK_INVALID(admm_solve(&model, NULL, NULL, NULL, &call), "result is NULL");
  model.n = 3;
  CHECK_INVALID(admm_solve(&model, NULL, NULL, &r, &call), "n is 3");
  model.n = -1;
  CHECK_INVALID(admm_solve(&model, NULL, NULL, &r, &call), "n is -1");
  model = nearest, model.data.P.index = (int32_t[]){1, 2};
  CHECK_INVALID(admm_solve(&model, NULL, NULL, &r, &call), "row 2");
  model.data.P.index = NULL;
  CHECK_INVALID(admm_solve(&model, NULL, NULL, &r, &call), "P: ");
  model = nearest, model.cone_count = 1;
  CHECK_INVALID(admm_solve(&model, NULL, NULL, &r, &call), "cone_count");

  char method[1000] = {0};
  memset(method, 'x', sizeof method - 1);
  CHECK_INVALID(admm_solve(&nearest, &(admm_options){.method = method}, NULL, &r, &call), "xxx");
  CHECK(strlen(call.message) == sizeof call.message - 1);
}

/* y = 3 + 2x, where x has unit variance, so the lasso's slope is 2 - lambda. */
static void fits(void) {
  const double x[] = {-1, 1, -1, 1}, y[] = {1, 5, 1, 5};
  admm_regression lasso = {.X = {4, 1, .value = x}, .y = y, .count = 2, .lambdas = (double[]){3, 0.5}};
  admm_path path;
  CHECK(admm_fit(&lasso, NULL, &path, &call) == ADMM_OK && path.count == 2 && !path.held_out_loss);
  CHECK(path.coefficients.start[1] == 0 && NEAR(path.coefficients.value[0], 1.5) && NEAR(path.intercepts[1], 3));
  admm_path_free(&path);
  admm_path_free(&path);

  lasso.folds = (int32_t[]){0, 0, 1, 1};
  CHECK(admm_fit(&lasso, NULL, &path, &call) == ADMM_OK && path.best == 1 && NEAR(path.held_out_loss[1], 0.125));
  double values[4], probabilities[8];
  admm_prediction out = {.values = values};
  CHECK(admm_predict(NULL, &path, path.best, &lasso.X, &out, &call) == ADMM_OK);
  CHECK(NEAR(values[0], 1.5) && NEAR(values[1], 4.5));
  CHECK_INVALID(admm_predict(NULL, &path, 2, &lasso.X, &out, &call), "k is 2");
  out.probabilities = probabilities;
  CHECK_INVALID(admm_predict("squared", &path, 1, &lasso.X, &out, &call), "no probabilities");
  CHECK(admm_predict("logistic", &path, 1, &lasso.X, &out, &call) == ADMM_OK);
  CHECK(values[1] == 1 && NEAR(probabilities[4 + 1], 1 / (1 + exp(-4.5))));
  admm_path_free(&path);

  lasso.loss = "logistic";
  CHECK_INVALID(admm_fit(&lasso, NULL, &path, &call), "classes 0 and 1");
}

int main(void) {
  updates();
  cones();
  stopping();
  check_invalid_input();
  fits();
  return failures > 0;
}
