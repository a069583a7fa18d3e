// What the launcher and a compiled kernel both know about a GPU thread.
#pragma once

struct Dim3 {
  unsigned x, y, z;
};

enum class Barrier { warp, block };

struct Thread {
  Dim3 thread_index, block_index, block_size, grid_size;
  unsigned rank;  // its place in the block, counted along x first
  void (*wait)(Barrier);
};

struct Kernel {
  void (*run)(void** arguments, const Thread* thread);
  bool has_barriers;
};
