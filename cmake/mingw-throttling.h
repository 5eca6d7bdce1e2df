// ggml asks Windows not to throttle its threads, with declarations that MinGW-w64 10 lacks.
#pragma once

#include <_mingw.h>

#if __MINGW64_VERSION_MAJOR <= 10
#define THREAD_POWER_THROTTLING_CURRENT_VERSION 1
#define THREAD_POWER_THROTTLING_EXECUTION_SPEED 1
typedef struct {
  unsigned long Version, ControlMask, StateMask;
} THREAD_POWER_THROTTLING_STATE;
#endif
