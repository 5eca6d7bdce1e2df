// An OpenCL layer that lets Intel's CPU runtime stand in for a GPU in tests. ggml takes only
// devices with a known maker in their name, and this runtime's fast math breaks its kernels.
// It also adds the faults of faults.h.
#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl_layer.h>
#include <string.h>

#include "faults.h"

static struct _cl_icd_dispatch ours;
static const struct _cl_icd_dispatch* next;

static cl_int answer(const void* value, size_t size, size_t room, void* out, size_t* size_out) {
  if (out && room < size) return CL_INVALID_VALUE;
  if (out) memcpy(out, value, size);
  if (size_out) *size_out = size;
  return CL_SUCCESS;
}

static cl_int device_info(cl_device_id device, cl_device_info what, size_t room, void* out,
                          size_t* size_out) {
  static const char name[] = "Intel CPU runtime";
  if (what == CL_DEVICE_NAME) return answer(name, sizeof name, room, out, size_out);
  return next->clGetDeviceInfo(device, what, room, out, size_out);
}

static cl_int build_program(cl_program program, cl_uint count, const cl_device_id* devices,
                            const char* options, void (*notify)(cl_program, void*), void* data) {
  static const char* const unsafe[] = {"-cl-mad-enable", "-cl-unsafe-math-optimizations",
                                       "-cl-finite-math-only", "-cl-fast-relaxed-math"};
  char kept[4096] = "";
  if (options) strncat(kept, options, sizeof kept - 1);
  for (size_t i = 0; i < sizeof unsafe / sizeof *unsafe; ++i) {
    for (char* at; (at = strstr(kept, unsafe[i]));) memset(at, ' ', strlen(unsafe[i]));
  }
  return next->clBuildProgram(program, count, devices, kept, notify, data);
}

static cl_int run_kernel(cl_command_queue queue, cl_kernel kernel, cl_uint dimensions,
                         const size_t* offset, const size_t* global, const size_t* local,
                         cl_uint waits, const cl_event* events, cl_event* event) {
  if (fails()) return CL_OUT_OF_RESOURCES;
  if (skips_kernel()) return next->clEnqueueMarkerWithWaitList(queue, waits, events, event);
  return next->clEnqueueNDRangeKernel(queue, kernel, dimensions, offset, global, local, waits,
                                      events, event);
}

cl_int clGetLayerInfo(cl_layer_info what, size_t room, void* out, size_t* size_out) {
  const cl_layer_api_version version = CL_LAYER_API_VERSION_100;
  if (what != CL_LAYER_API_VERSION) return CL_INVALID_VALUE;
  return answer(&version, sizeof version, room, out, size_out);
}

cl_int clInitLayer(cl_uint count, const struct _cl_icd_dispatch* target, cl_uint* count_out,
                   const struct _cl_icd_dispatch** dispatch_out) {
  (void)count;
  next = target;
  ours.clGetDeviceInfo = device_info;
  ours.clBuildProgram = build_program;
  ours.clEnqueueNDRangeKernel = run_kernel;
  *count_out = sizeof ours / sizeof ours.clGetDeviceInfo;
  *dispatch_out = &ours;
  return CL_SUCCESS;
}
