// Stands between ggml and Vulkan's loader, through LD_PRELOAD, and adds the faults of faults.h.
// Every handle is a pointer or has its size, so Vulkan's headers are not needed.
#define _GNU_SOURCE
#include <dlfcn.h>

#include "faults.h"

enum { DEVICE_LOST = -4 };

static void (*next_dispatch)(void*, unsigned, unsigned, unsigned);
static int (*next_submit)(void*, unsigned, const void*, void*);

static void dispatch(void* commands, unsigned x, unsigned y, unsigned z) {
  if (!skips_kernel()) next_dispatch(commands, x, y, z);
}

static int submit(void* queue, unsigned count, const void* batches, void* fence) {
  return fails() ? DEVICE_LOST : next_submit(queue, count, batches, fence);
}

void* vkGetInstanceProcAddr(void* instance, const char* name) {
  void* (*next)(void*, const char*) = dlsym(dlopen("libvulkan.so.1", RTLD_NOW), __func__);
  void* found = next(instance, name);
  if (strcmp(name, "vkCmdDispatch") == 0) {
    next_dispatch = found;
    return dispatch;
  }
  if (strcmp(name, "vkQueueSubmit") == 0) {
    next_submit = found;
    return submit;
  }
  return strcmp(name, __func__) == 0 ? vkGetInstanceProcAddr : found;
}
