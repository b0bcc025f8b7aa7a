// GEMM for products that are bound by memory: small matrices in large batches, and skinny ones down to one column.
//
// Work-items read their operands straight from global memory, in vectors along whichever index lies there. A team of
// GROUP_M x GROUP_N x GROUP_K work-items computes one tile, and a work-group holds as many teams as fit.

#define TEAM (GROUP_M * GROUP_N * GROUP_K)
#define STEP (VECTOR_K * UNROLL_K)  // A work-item's part of TILE_K.

// Every field is a constant of the program.
typedef struct {
  int sums;     // Outer indices of a work-item.
  int threads;  // Work-items along the outer index.
  int run;      // Neighbouring outer indices that one work-item owns.
  int along_k;
} Side;

FUNCTION Side side_a() {
  const Side side = {SUMS_M, GROUP_M, ROW_RUN, A_ALONG_K};
  return side;
}

FUNCTION Side side_b() {
  const Side side = {SUMS_N, GROUP_N, COLUMN_RUN, B_ALONG_K};
  return side;
}

// Consecutive work-items lie LANES_K along k, then along m, then along n.
FUNCTION unsigned thread_m() { return thread_index() / LANES_K % GROUP_M; }
FUNCTION unsigned thread_n() { return thread_index() / (LANES_K * GROUP_M) % GROUP_N; }
FUNCTION unsigned thread_k() {
  return thread_index() % TEAM / (LANES_K * GROUP_M * GROUP_N) * LANES_K + thread_index() % LANES_K;
}

FUNCTION unsigned owned(Side side, unsigned thread, int i) { return dealt_to(thread, side.threads, side.run, i); }

FUNCTION int first_row() { return owned(side_a(), thread_m(), 0); }
FUNCTION int first_column() { return owned(side_b(), thread_n(), 0); }
FUNCTION int row_offset(int i) { return owned(side_a(), 0, i); }
FUNCTION int column_offset(int j) { return owned(side_b(), 0, j); }

// Points at each of a work-item's outer indices. One past the matrix is clamped, and yields sums that are never stored.
FUNCTION void aim(Side side, const GLOBAL Element** from, const GLOBAL Element* origin, Size ld, Size extent,
                  unsigned thread) {
  const unsigned inside = (unsigned)SMALLER(extent, (Size)(side.sums * side.threads));
  const int together = side.along_k ? 1 : side.run;
  UNROLL
  for (int i = 0; i < side.sums; i += together) {
    from[i] = origin + offset_of(side.along_k, ld, SMALLER(owned(side, thread, i), inside - together), 0);
  }
}

// Reads `count` values along k from `p` on, for each outer index: one, or a whole step.
FUNCTION void read_step(Side side, Number values[][STEP], const GLOBAL Element** from, Size ld, Size p, int count) {
  const int width = side.along_k ? SMALLER(count, K_WIDTH) : 1;
  UNROLL
  for (int e = 0; e < count; e += width) {
    const Size offset = offset_of(side.along_k, ld, 0, p + e / VECTOR_K * VECTOR_K * GROUP_K + e % VECTOR_K);
    UNROLL
    for (int i = 0; i < side.sums; i += side.along_k ? 1 : side.run) {
      if (side.along_k) {
        read_global(&values[i][e], from[i] + offset, width);
      } else {
        Number run[4];
        read_global(run, from[i] + offset, side.run);
        UNROLL
        for (int r = 0; r < side.run; ++r) values[i + r][e] = run[r];
      }
    }
  }
}

FUNCTION void multiply_step(Number sums[SUMS_N][SUMS_M], const GLOBAL Element** a, Size a_ld, const GLOBAL Element** b,
                            Size b_ld, Size p, int count) {
  Number a_values[SUMS_M][STEP];
  Number b_values[SUMS_N][STEP];
  read_step(side_a(), a_values, a, a_ld, p, count);
  read_step(side_b(), b_values, b, b_ld, p, count);
  UNROLL
  for (int j = 0; j < SUMS_N; ++j) {
    UNROLL
    for (int e = 0; e < count; ++e) {
      UNROLL
      for (int i = 0; i < SUMS_M; ++i)
        sums[j][i] = plus_times(sums[j][i], from_a(a_values[i][e]), from_b(b_values[j][e]));
    }
  }
}

#if GROUP_K > 1
// Halves the work-items along k until the first has the team's sums.
FUNCTION void add_up(Number sums[SUMS_N][SUMS_M], LOCAL Number* handed) {
  const unsigned team = thread_index() / TEAM;
  const unsigned place = (team * GROUP_N + thread_n()) * GROUP_M + thread_m();
  for (unsigned kept = GROUP_K / 2; kept > 0; kept /= 2) {
    LOCAL Number* own = handed + (thread_k() & (kept - 1)) * (GROUP_SIZE / GROUP_K) + place;
    if (thread_k() >= kept && thread_k() < 2 * kept) {
      UNROLL
      for (int s = 0; s < SUMS_N * SUMS_M; ++s) own[s * GROUP_SIZE / 2] = sums[s / SUMS_M][s % SUMS_M];
    }
    group_barrier();
    if (thread_k() < kept) {
      UNROLL
      for (int s = 0; s < SUMS_N * SUMS_M; ++s)
        sums[s / SUMS_M][s % SUMS_M] = plus(sums[s / SUMS_M][s % SUMS_M], own[s * GROUP_SIZE / 2]);
    }
    group_barrier();
  }
}
#endif

KERNEL(GROUP_SIZE)
gemm_direct(GRID_PARAMETERS) {
  const Size items = count_items(m, n, batch, slices, TILE_M, TILE_N);
  const Size item = (first_group + group_index()) * (GROUP_SIZE / TEAM) + thread_index() / TEAM;
  Tile tile = tile_at(SMALLER(item, items - 1), m, n, k, slice_depth, slices, band, TILE_M, TILE_N);
  const Size depth = tile.needed && item < items ? tile.depth : 0;
  const GLOBAL Element* a_from[SUMS_M];
  const GLOBAL Element* b_from[SUMS_N];
  aim(side_a(), a_from, MATRIX_OF(a, tile.matrix) + offset_of(A_ALONG_K, a_ld, tile.row, tile.first_k), a_ld,
      m - tile.row, thread_m());
  aim(side_b(), b_from, MATRIX_OF(b, tile.matrix) + offset_of(B_ALONG_K, b_ld, tile.column, tile.first_k), b_ld,
      n - tile.column, thread_n());
  await_earlier_work();

  Number sums[SUMS_N][SUMS_M];
  clear(sums);
  Size first = 0;
  NO_UNROLL
  for (; first + STEP * GROUP_K <= depth; first += STEP * GROUP_K) {
    multiply_step(sums, a_from, a_ld, b_from, b_ld, first + thread_k() * VECTOR_K, STEP);
  }
  NO_UNROLL
  for (Size p = first + thread_k(); p < depth; p += GROUP_K) multiply_step(sums, a_from, a_ld, b_from, b_ld, p, 1);
  let_later_work_start();
#if GROUP_K > 1
  LOCAL_ARRAY Number handed[SUMS_N * SUMS_M * GROUP_SIZE / 2];
  add_up(sums, handed);
#endif
  tile.needed = depth > 0 && thread_k() == 0;
  FINISH(sums, tile);
}
