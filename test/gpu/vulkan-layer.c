// Stands between ggml and Vulkan's loader, through LD_PRELOAD, and adds the faults of faults.h.
// Every handle is a pointer or has its size, so Vulkan's headers are not needed.
#define _GNU_SOURCE
#include <dlfcn.h>

#include "faults.h"

enum { DEVICE_LOST = -4 };

static void (*next_dispatch)(void*, unsigned, unsigned, unsigned);
static int (*next_submit)(void*, unsigned, const void*, void*);
static int (*next_compile)(void*, void*, unsigned, const void*, const void*, void*);

// Adds a byte to the file that THINKCAP_TEST_COMPILES names.
static int compile(void* device, void* cache, unsigned count, const void* infos,
                   const void* allocator, void* pipelines) {
  const char* path = getenv("THINKCAP_TEST_COMPILES");
  FILE* file = path ? fopen(path, "a") : NULL;
  if (file) {
    fputc('.', file);
    fclose(file);
  }
  return next_compile(device, cache, count, infos, allocator, pipelines);
}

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
  if (strcmp(name, "vkCreateComputePipelines") == 0) {
    next_compile = found;
    return compile;
  }
  if (strcmp(name, "vkQueueSubmit") == 0) {
    next_submit = found;
    return submit;
  }
  return strcmp(name, __func__) == 0 ? vkGetInstanceProcAddr : found;
}
