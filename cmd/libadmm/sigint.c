//go:build cgo

/* Go's os/signal would take SIGINT from the host program for good, or cost far more than a small solve. */
#include <signal.h>

#include "internal.h"

static volatile sig_atomic_t pending;

static void note(int number) { pending = number; }

#ifdef _WIN32
static void (*previous)(int);

void hold_sigint(void) { previous = signal(SIGINT, note); }
static void restore(void) { signal(SIGINT, previous); }
int sigint_is_pending(void) { return pending && previous != SIG_IGN; }
#else
static struct sigaction previous;

void hold_sigint(void) {
  /* The signal may arrive on one of Go's threads, whose own stack is too small for a handler. */
  struct sigaction action = {.sa_handler = note, .sa_flags = SA_ONSTACK};
  sigaction(SIGINT, &action, &previous);
}
static void restore(void) { sigaction(SIGINT, &previous, NULL); }
int sigint_is_pending(void) { return pending && previous.sa_handler != SIG_IGN; }
#endif

void release_sigint(void) {
  restore();
  if (pending) {
    pending = 0;
    raise(SIGINT);
  }
}
