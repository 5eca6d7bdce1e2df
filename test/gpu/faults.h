// The fault that a test has asked a driver for. The file that THINKCAP_TEST_FAULT names holds its
// name, and the number of calls that are to pass before it.
#pragma once

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static int is_asked_for(const char* fault) {
  static int calls;
  const char* path = getenv("THINKCAP_TEST_FAULT");
  FILE* file = path ? fopen(path, "r") : NULL;
  if (!file) return 0;
  char name[32] = "";
  int spared = 0;
  const int is_read = fscanf(file, "%31s %d", name, &spared) == 2;
  fclose(file);
  return is_read && strcmp(name, fault) == 0 && ++calls > spared;
}

// Whether a kernel is to be left out, so that its output is wrong.
static int skips_kernel(void) { return is_asked_for("wrong"); }

// Whether a call is to fail. It may end the process instead.
static int fails(void) {
  if (is_asked_for("crash")) raise(SIGSEGV);
  if (is_asked_for("kill")) raise(SIGKILL);
  if (is_asked_for("fail-once")) return remove(getenv("THINKCAP_TEST_FAULT")) == 0;
  return is_asked_for("fail");
}
