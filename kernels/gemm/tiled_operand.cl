// How the tiled GEMM moves one operand: from global memory, through local memory, into a work-item's fragment.
//
// A and B are handled alike, as `tile` outer indices (rows of A, columns of B) by TILE_K. An outer index past the
// matrix is clamped: it yields sums that are never stored, so the main loop needs no bounds check.

#define THREADS (GROUP_M * GROUP_N)

// Every field is a constant of the program.
typedef struct {
  int tile;
  int threads;  // Work-items along the outer index.
  int vector;   // Neighbouring outer indices that one work-item owns.
  int along_k;  // Whether neighbours in global memory follow k.
  int width;    // Neighbours in global memory that one work-item fetches together.
  int aligned;  // Whether one access can fetch them.
} Side;

#define FETCHES(tile, width) CEIL_DIV((tile)*TILE_K / (width), THREADS)
#define STAGED_SIZE(tile, along_k) \
  ((along_k) && !LOCAL_TRANSPOSE ? (tile) * (TILE_K + LOCAL_PAD) : TILE_K * ((tile) + LOCAL_PAD))

// The outer index of a work-item's i-th value.
FUNCTION unsigned owned(Side side, unsigned thread, int i) { return dealt_to(thread, side.threads, side.vector, i); }

// Where (outer, p) lies in a staged tile.
FUNCTION unsigned staged_at(Side side, unsigned outer, unsigned p) {
  if (side.along_k && !LOCAL_TRANSPOSE) return outer * (TILE_K + LOCAL_PAD) + p;
  if (side.along_k && LOCAL_SWIZZLE) {
    // The work-items that share an outer index would all store to one bank. Send each to a group of its own.
    const unsigned banks = SMALLER(side.tile & -side.tile, 128 / (int)sizeof(Number));
    outer ^= p / side.width * LARGER(4, banks * side.width / TILE_K) % banks;
  }
  return p * (side.tile + LOCAL_PAD) + outer;
}

// The part of a tile that a work-item's r-th fetch covers.
typedef struct {
  unsigned outer;
  unsigned p;
  bool exists;
} Slot;

FUNCTION Slot slot_of(Side side, int r) {
  const unsigned count = side.tile * TILE_K / side.width;
  const unsigned per_line = (side.along_k ? TILE_K : side.tile) / side.width;
  const unsigned index = thread_index() % THREADS + r * THREADS;
  const unsigned within = index % per_line * side.width;
  const unsigned line = index / per_line;
  const Slot slot = {side.along_k ? line : within, side.along_k ? within : line, count % THREADS == 0 || index < count};
  return slot;
}

// Where the last run of outer indices starts. Only in a repacked operand can it reach past the matrix, into padding.
FUNCTION unsigned last_run(Side side, Size extent, unsigned width) {
  return ((unsigned)SMALLER(extent, (Size)side.tile) - 1) / width * width;
}

// Points each of a work-item's fetches at the first step. `extent` outer indices are left in the matrix.
FUNCTION void aim(Side side, const GLOBAL Element** from, const GLOBAL Element* origin, Size ld, Size extent) {
  const unsigned last = last_run(side, extent, side.along_k ? 1 : side.width);
  UNROLL
  for (int r = 0; r < FETCHES(side.tile, side.width); ++r) {
    const Slot slot = slot_of(side, r);
    from[r] = origin + offset_of(side.along_k, ld, SMALLER(slot.outer, last), slot.p);
  }
}

// Fetches a whole step, and moves on to the next.
FUNCTION void fetch(Side side, Number* held, const GLOBAL Element** from, Size ld) {
  UNROLL
  for (int r = 0; r < FETCHES(side.tile, side.width); ++r) {
    if (slot_of(side, r).exists) {
      if (side.aligned) {
        read_global(held + r * side.width, from[r], side.width);
      } else {
        UNROLL
        for (int e = 0; e < side.width; ++e) held[r * side.width + e] = widen(from[r][e]);
      }
    }
    from[r] += offset_of(side.along_k, ld, 0, TILE_K);
  }
}

#if ASYNC_COPIES
// Starts to copy a whole step to where `stage` would put it, and moves on to the next.
FUNCTION void start_staging(Side side, LOCAL Number* staged, const GLOBAL Element** from, Size ld) {
  const int bytes = side.width * sizeof(Element);
  UNROLL
  for (int r = 0; r < FETCHES(side.tile, side.width); ++r) {
    const Slot slot = slot_of(side, r);
    if (slot.exists) start_copy(local_address(staged + staged_at(side, slot.outer, slot.p)), from[r], bytes, bytes);
    from[r] += offset_of(side.along_k, ld, 0, TILE_K);
  }
}
#endif

// Fetches the step at `first`, of which only `depth` lies inside the matrix, and fills it up with zeros.
FUNCTION void fetch_partial(Side side, Number* held, const GLOBAL Element** from, Size ld, Size first, unsigned depth) {
  UNROLL
  for (int r = 0; r < FETCHES(side.tile, side.width); ++r) {
    const Slot slot = slot_of(side, r);
    UNROLL
    for (int e = 0; e < side.width; ++e) {
      const bool inside = slot.exists && slot.p + (side.along_k ? e : 0) < depth;
      held[r * side.width + e] = inside ? widen(from[r][offset_of(side.along_k, ld, 0, first) + e]) : number(0);
    }
  }
}

FUNCTION void stage(Side side, LOCAL Number* staged, const Number* held) {
  UNROLL
  for (int r = 0; r < FETCHES(side.tile, side.width); ++r) {
    const Slot slot = slot_of(side, r);
    if (!slot.exists) continue;
    LOCAL Number* to = staged + staged_at(side, slot.outer, slot.p);
    if (side.along_k && LOCAL_TRANSPOSE) {
      UNROLL
      for (int e = 0; e < side.width; ++e) to[e * (side.tile + LOCAL_PAD)] = held[r * side.width + e];
    } else {
      write_local(to, held + r * side.width, side.width);
    }
  }
}

FUNCTION void read_staged(Side side, Number* fragment, const LOCAL Number* staged, unsigned thread, int p) {
  const int width = side.along_k && !LOCAL_TRANSPOSE ? 1 : side.vector;
  UNROLL
  for (int i = 0; i < side.tile / side.threads; i += width) {
    read_local(fragment + i, staged + staged_at(side, owned(side, thread, i), p), width);
  }
}

// Without local memory, each work-item reads its own fragment, and leaves the sharing to the caches.
FUNCTION void read_direct(Side side, Number* fragment, const GLOBAL Element* origin, Size ld, Size extent,
                          unsigned thread, Size p) {
  const int width = side.along_k ? 1 : SMALLER(side.vector, side.width);
  const unsigned last = last_run(side, extent, width);
  UNROLL
  for (int i = 0; i < side.tile / side.threads; i += width) {
    read_global(fragment + i, origin + offset_of(side.along_k, ld, SMALLER(owned(side, thread, i), last), p), width);
  }
}
