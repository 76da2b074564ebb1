/* What the library's Go files need besides admm.h. */
#ifndef ADMM_INTERNAL_H
#define ADMM_INTERNAL_H

#include <stdlib.h>

#include "admm.h"

/* Go cannot write const. With these names, the compiler holds each export to its prototype in admm.h. */
typedef const admm_data const_data;
typedef const admm_matrix const_matrix;
typedef const admm_model const_model;
typedef const admm_options const_options;
typedef const admm_path const_path;
typedef const admm_regression const_regression;
typedef const admm_start const_start;
typedef const char const_char;

/* Between hold and release, SIGINT is only noted. Release then raises it. They do not nest. */
void hold_sigint(void);
int sigint_is_pending(void);
void release_sigint(void);

#endif
