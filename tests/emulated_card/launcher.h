// Runs a kernel's grid on the calling thread, block by block.
//
// A kernel without barriers is simply called once for each GPU thread. Otherwise each thread of a block gets
// a stack of its own, and they take turns, each running as far as its next barrier.
#pragma once
#include <xmmintrin.h>

#include <algorithm>

#include "thread.h"

const unsigned most_threads = 1024;  // in a block

// Saves the callee-saved registers and the stack pointer, and resumes the stack `to`. The C library's
// swapcontext would do, but it makes a system call each time, and a reduction switches thousands of times.
extern "C" __attribute__((visibility("hidden"))) void switch_stack(void** from, void* to);
asm(R"(
  .pushsection .text
switch_stack:
  push %rbp; push %rbx; push %r12; push %r13; push %r14; push %r15
  mov %rsp, (%rdi)
  mov %rsi, %rsp
  pop %r15; pop %r14; pop %r13; pop %r12; pop %rbx; pop %rbp
  ret
  .popsection
)");
const int saved_registers = 6;

namespace launcher {

enum class State { ready, waiting, done };

const int stack_words = 4096 + 8;  // not a power of two, or every stack's top would share a cache line's set
alignas(16) static void* stacks[most_threads][stack_words];
static void *stack_pointers[most_threads], *scheduler;
static State states[most_threads];
static Thread thread;
static const Kernel* kernel;
static void** arguments;

// A warp's barrier needs no state: each of its other lanes has a turn before this one has its next.
static void wait(Barrier barrier) {
  if (barrier == Barrier::block) states[thread.rank] = State::waiting;
  switch_stack(&stack_pointers[thread.rank], scheduler);
}

static void run_thread() {
  kernel->run(arguments, &thread);
  states[thread.rank] = State::done;
  switch_stack(&stack_pointers[thread.rank], scheduler);
}

// Calls `visit` with `index` at each place within `size`.
template <class Visit> void for_each(Dim3& index, Dim3 size, Visit visit) {
  for (index.z = 0; index.z < size.z; index.z++)
    for (index.y = 0; index.y < size.y; index.y++)
      for (index.x = 0; index.x < size.x; index.x++) visit();
}

template <class Visit> void for_each_thread(Visit visit) {
  thread.rank = 0;
  for_each(thread.thread_index, thread.block_size, [&] {
    visit();
    thread.rank++;
  });
}

static void run_block_in_turns() {
  for_each_thread([] {
    // The first switch to this stack returns into run_thread, aligned as after a call.
    void** return_address = &stacks[thread.rank][stack_words - 2];
    *return_address = reinterpret_cast<void*>(run_thread);
    stack_pointers[thread.rank] = return_address - saved_registers;
    states[thread.rank] = State::ready;
  });
  State* end = states + thread.rank;
  auto any = [&](State state) { return std::find(states, end, state) != end; };
  while (any(State::ready)) {
    for_each_thread([] {
      if (states[thread.rank] == State::ready) switch_stack(&scheduler, stack_pointers[thread.rank]);
    });
    if (!any(State::ready)) std::replace(states, end, State::waiting, State::ready);
  }
}

// Not reentrant.
static void run_grid(const Kernel* launched, Dim3 grid, Dim3 block, void** given) {
  kernel = launched;
  arguments = given;
  thread = {{}, {}, block, grid, 0, wait};
  // CuPy compiles with -ftz=true, which takes denormal numbers as zero.
  const unsigned denormals_as_zero = 0x8040, float_mode = _mm_getcsr();
  _mm_setcsr(float_mode | denormals_as_zero);
  for_each(thread.block_index, grid, [] {
    if (kernel->has_barriers) {
      run_block_in_turns();
    } else {
      for_each_thread([] { kernel->run(arguments, &thread); });
    }
  });
  _mm_setcsr(float_mode);
}

}  // namespace launcher
