// The parts of CUDA C that our kernels and CuPy's use, as plain C++. It is precompiled, and precedes each kernel.
#include <assert.h>
#include <limits.h>
#include <math.h>
#include <stddef.h>
#include <string.h>

#include <limits>
#include <tuple>
#include <type_traits>
#include <utility>

#include "thread.h"

#define __device__
#define __host__
#define __global__
#define __forceinline__ inline
#define __shared__ alignas(16) static  // blocks run one after another, so they can all use the same memory

static const Thread* this_thread;
#define threadIdx (this_thread->thread_index)
#define blockIdx (this_thread->block_index)
#define blockDim (this_thread->block_size)
#define gridDim (this_thread->grid_size)
#define __syncthreads() this_thread->wait(Barrier::block)
#define __syncwarp(...) this_thread->wait(Barrier::warp)

const int warp_size = 32;

// The value that another lane of this warp passes, or the thread's own if there is no such lane.
template <class T> T shuffle(T value, int lane) {
  static T values[1024];
  unsigned rank = this_thread->rank;
  values[rank] = value;
  __syncwarp();
  if (0 <= lane && lane < warp_size) value = values[rank - rank % warp_size + lane];
  __syncwarp();
  return value;
}
inline int own_lane() { return this_thread->rank % warp_size; }
#define __shfl_down_sync(mask, value, distance, ...) shuffle(value, own_lane() + (distance))
#define __shfl_up_sync(mask, value, distance, ...) shuffle(value, own_lane() - (distance))
#define __shfl_xor_sync(mask, value, bits, ...) shuffle(value, own_lane() ^ (bits))

// Unlike C++'s, CUDA's min and max take mixed types and pass over NaN.
template <class A, class B, class T = std::common_type_t<A, B>> T min(A a, B b) {
  return (T(a) < T(b) || b != b) ? T(a) : T(b);
}
template <class A, class B, class T = std::common_type_t<A, B>> T max(A a, B b) {
  return (T(a) > T(b) || b != b) ? T(a) : T(b);
}

// Only one thread runs at a time.
template <class T, class U> T atomicAdd(T* total, U value) { return std::exchange(*total, *total + value); }

inline float rsqrt(float value) { return 1 / sqrtf(value); }
#define __powf(base, power) exp2f((power) * log2f(base))  // as a card does, so NaN for a negative base
inline bool isnan(bool) { return false; }
#define __popc __builtin_popcount
#define __popcll __builtin_popcountll
#define __int_as_float(bits) __builtin_bit_cast(float, unsigned(bits))
#define __longlong_as_double(bits) __builtin_bit_cast(double, (unsigned long long)(bits))

// CuPy's templates mention complex numbers, which no layer uses.
template <class T> struct complex {
  T real() const;
  T imag() const;
};
namespace thrust {
using ::complex;
}

// Calls a kernel with the arguments of a launch, which come as a pointer to each.
template <class... Types, size_t... Slots>
void call_kernel(void (*kernel)(Types...), void** arguments, std::index_sequence<Slots...>) {
  kernel(*static_cast<Types*>(arguments[Slots])...);
}
template <class... Types> void call_kernel(void (*kernel)(Types...), void** arguments) {
  call_kernel(kernel, arguments, std::index_sequence_for<Types...>{});
}

// CuPy's array classes, with the additions that cupyx.jit needs.
#define CUPY_JIT_MODE
#include <cupy/carray.cuh>
#include <cupy/math_constants.h>
