# Runs glmnet on the job that fit.py has left in a folder. Arguments: the folder, and glmnet's threshold.
suppressMessages(library(glmnet))
arguments <- commandArgs(TRUE)
read <- function(name, type, size) {
  path <- file.path(arguments[1], name)
  readBin(path, type, file.size(path) / size, size)
}
y <- read("y", "double", 8)
values <- read("values", "double", 8)
rows <- read("rows", "integer", 4)
start <- read("start", "integer", 4)
folds <- read("folds", "integer", 4) + 1
lambda <- read("lambdas", "double", 8)
x <- if (length(rows) > 0) {
  sparseMatrix(i = rows, p = start, x = values, dims = c(length(y), length(start) - 1), index1 = FALSE)
} else {
  matrix(values, length(y))
}
family <- if (all(y == 0 | y == 1)) "binomial" else "gaussian"
glmnet.control(fdev = 0, devmax = 1)
run <- function(x, y, method, ...) {
  method(x, y, family = family, lambda = lambda, standardize = FALSE, thresh = as.numeric(arguments[2]), maxit = 1e7, ...)
}
invisible(suppressWarnings(run(x[1:200, 1:20], y[1:200], glmnet))) # loads the code
seconds <- sum(system.time(
  fit <- suppressWarnings(if (length(folds) > 0) run(x, y, cv.glmnet, foldid = folds)$glmnet.fit else run(x, y, glmnet))
)[c("user.self", "sys.self")])
writeBin(c(seconds, as.vector(as.matrix(fit$beta))), file.path(arguments[1], "glmnet"))
