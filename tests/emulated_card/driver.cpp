// The calls that CuPy makes to CUDA's runtime and driver, answered with host memory.
//
// Each is named as in CUDA, after "emulated_". Every call that is not here succeeds and does nothing.
#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

#include <map>
#include <mutex>

#include "launcher.h"

enum Status { success = 0, invalid_value = 1, out_of_memory = 2, no_device = 100, illegal_address = 700 };
enum CopyKind { device_to_host = 2 };

const int cuda_version = 13000;
const size_t alignment = 512;

static std::mutex memory_lock, launch_lock;
static std::map<void*, size_t> allocations;
static bool has_just_downloaded;

template <class T, class Value> static Status answer(T* place, Value value) {
  *place = value;
  return success;
}

extern "C" {

// As `CardState` in card.py.
struct {
  size_t total_bytes, used_bytes, launches, waits, downloaded_bytes;
  bool is_visible;
} state = {size_t(8) << 30};

Status do_nothing() { return success; }

// The card

Status emulated_cudaGetDevice(int* device) { return answer(device, 0); }
Status emulated_cudaGetDeviceCount(int* count) { return answer(count, 1); }
Status emulated_cudaDriverGetVersion(int* version) { return answer(version, cuda_version); }
Status emulated_cudaRuntimeGetVersion(int* version) { return answer(version, cuda_version); }
Status emulated_cuCtxGetCurrent(size_t* context) { return answer(context, 1); }
Status emulated_cuCtxGetDevice(int* device) { return answer(device, 0); }

Status emulated_cudaGetDeviceProperties(char* properties, int) {
  if (!state.is_visible) return no_device;
  const size_t bytes_read = 600, warp_size_offset = 308;  // of a cudaDeviceProp, which starts with the name
  memset(properties, 0, bytes_read);
  strcpy(properties, "Emulated card");
  return answer(reinterpret_cast<int*>(properties + warp_size_offset), 32);
}

Status emulated_cudaDeviceGetAttribute(int* value, int attribute, int) {
  enum { threads_per_block = 1, warp_size = 10, processors = 16, major_version = 75 };
  switch (attribute) {
    case threads_per_block: return answer(value, most_threads);
    case warp_size: return answer(value, 32);
    case processors: return answer(value, 2);
    case major_version: return answer(value, 9);
    default: return answer(value, 0);
  }
}

const char* emulated_cudaGetErrorName(Status status) {
  switch (status) {
    case out_of_memory: return "cudaErrorMemoryAllocation";
    case no_device: return "cudaErrorNoDevice";
    case illegal_address: return "cudaErrorIllegalAddress";
    default: return "cudaErrorInvalidValue";
  }
}
const char* emulated_cudaGetErrorString(Status) { return "the emulated card refused"; }
Status emulated_cuGetErrorName(Status, const char** name) { return answer(name, "CUDA_ERROR_INVALID_VALUE"); }
Status emulated_cuGetErrorString(Status status, const char** text) {
  return answer(text, emulated_cudaGetErrorString(status));
}

// Memory

Status emulated_cudaMalloc(void** memory, size_t bytes) {
  std::lock_guard guard(memory_lock);
  if (state.used_bytes + bytes > state.total_bytes) return out_of_memory;
  if (posix_memalign(memory, alignment, bytes)) return out_of_memory;
  memset(*memory, 0xff, bytes);  // NaN, so that a cell which no kernel writes is noticed
  allocations[*memory] = bytes;
  state.used_bytes += bytes;
  return success;
}

Status emulated_cudaFree(void* memory) {
  std::lock_guard guard(memory_lock);
  state.used_bytes -= allocations[memory];
  allocations.erase(memory);
  free(memory);
  return success;
}

Status emulated_cudaMemGetInfo(size_t* free_bytes, size_t* total_bytes) {
  *total_bytes = state.total_bytes;
  return answer(free_bytes, state.total_bytes - std::min(state.used_bytes, state.total_bytes));
}

Status emulated_cudaHostAlloc(void** memory, size_t bytes, unsigned) { return answer(memory, malloc(bytes)); }
Status emulated_cudaFreeHost(void* memory) {
  free(memory);
  return success;
}

Status emulated_cudaPointerGetAttributes(void* attributes, void*) {
  memset(attributes, 0, 24);  // a cudaPointerAttributes that says "ordinary host memory"
  return success;
}

Status emulated_cudaMemcpy(void* target, void* source, size_t bytes, CopyKind kind) {
  has_just_downloaded = kind == device_to_host;
  if (has_just_downloaded) {
    state.waits++;  // even an "asynchronous" copy into ordinary memory waits for the card
    state.downloaded_bytes += bytes;
  }
  memmove(target, source, bytes);
  return success;
}
Status emulated_cudaMemcpyAsync(void* target, void* source, size_t bytes, CopyKind kind, void*) {
  return emulated_cudaMemcpy(target, source, bytes, kind);
}

Status emulated_cudaMemset(void* target, int value, size_t bytes) {
  memset(target, value, bytes);
  return success;
}
Status emulated_cudaMemsetAsync(void* target, int value, size_t bytes, void*) {
  return emulated_cudaMemset(target, value, bytes);
}

// Streams. All work is done at once, so a wait is only counted.

Status emulated_cudaDeviceSynchronize() {
  if (!has_just_downloaded) state.waits++;  // CuPy ends a download with this, and that is one wait
  has_just_downloaded = false;
  return success;
}
Status emulated_cudaStreamSynchronize(void*) { return emulated_cudaDeviceSynchronize(); }
Status emulated_cudaEventSynchronize(void*) { return emulated_cudaDeviceSynchronize(); }
Status emulated_cudaEventCreateWithFlags(size_t* event, unsigned) { return answer(event, 1); }
Status emulated_cudaStreamIsCapturing(void*, int* is_capturing) { return answer(is_capturing, 0); }

// Kernels. A module's image is the path of the shared library that compiler.py made.

Status emulated_cuModuleLoadData(void** module, const char* path) {
  *module = dlopen(path, RTLD_NOW);
  return *module ? success : invalid_value;
}

Status emulated_cuModuleGetFunction(Kernel** kernel, void* module, const char* name) {
  char symbol[1024] = "emulated_";
  strncat(symbol, name, sizeof symbol - strlen(symbol) - 1);
  *kernel = static_cast<Kernel*>(dlsym(module, symbol));
  return *kernel ? success : invalid_value;
}

Status emulated_cuFuncGetAttribute(int* value, int attribute, Kernel*) {
  const int threads_per_block = 0;
  return answer(value, attribute == threads_per_block ? most_threads : 0);
}

Status emulated_cuLaunchKernel(Kernel* kernel, unsigned grid_x, unsigned grid_y, unsigned grid_z, unsigned block_x,
                               unsigned block_y, unsigned block_z, unsigned, void*, void** arguments, void**) {
  // A real card's limits.
  size_t threads = size_t(block_x) * block_y * block_z;
  if (!threads || threads > most_threads || block_z > 64) return invalid_value;
  if (!grid_x || !grid_y || !grid_z || grid_x >= 1u << 31 || grid_y > 65535 || grid_z > 65535) return invalid_value;
  std::lock_guard guard(launch_lock);
  state.launches++;
  has_just_downloaded = false;
  launcher::run_grid(kernel, {grid_x, grid_y, grid_z}, {block_x, block_y, block_z}, arguments);
  return success;
}
}
