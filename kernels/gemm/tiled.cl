// GEMM for GPUs. A work-group computes one TILE_M x TILE_N tile of C over one slice of k, with its sums in registers.

#define A_STAGED STAGED_SIZE(TILE_M, A_ALONG_K)
#define B_STAGED STAGED_SIZE(TILE_N, B_ALONG_K)
#define BUFFER (A_STAGED + B_STAGED)

FUNCTION Side side_a() {
  const Side side = {TILE_M, GROUP_M, VECTOR_M, A_ALONG_K, A_WIDTH, A_ALIGNED};
  return side;
}

FUNCTION Side side_b() {
  const Side side = {TILE_N, GROUP_N, VECTOR_N, B_ALONG_K, B_WIDTH, B_ALIGNED};
  return side;
}

// Work-items are numbered in strips of LANES_M rows, which sets the shape of those that run in lockstep.
FUNCTION unsigned thread_m() {
  return thread_index() % THREADS / (LANES_M * GROUP_N) * LANES_M + thread_index() % LANES_M;
}
FUNCTION unsigned thread_n() { return thread_index() / LANES_M % GROUP_N; }

FUNCTION int first_row() { return owned(side_a(), thread_m(), 0); }
FUNCTION int first_column() { return owned(side_b(), thread_n(), 0); }
FUNCTION int row_offset(int i) { return owned(side_a(), 0, i); }
FUNCTION int column_offset(int j) { return owned(side_b(), 0, j); }

FUNCTION void staging_barrier() { group_barrier(); }

typedef struct {
  Number a[SUMS_M];
  Number b[SUMS_N];
} Fragments;

// An operand as one work-group sees it: from its tile's first element, with `extent` outer indices left.
typedef struct {
  const GLOBAL Element* origin;
  Size ld;
  Size extent;
} Operand;

FUNCTION void accumulate(Number sums[SUMS_N][SUMS_M], const Fragments* fragments) {
  UNROLL
  for (int j = 0; j < SUMS_N; ++j) {
    UNROLL
    for (int step = 0; step < SUMS_M; ++step) {
      const int i = j % 2 == 0 ? step : SUMS_M - 1 - step;  // Back and forth, so that neighbours share an operand.
      sums[j][i] = plus_times(sums[j][i], from_a(fragments->a[i]), from_b(fragments->b[j]));
    }
  }
}

#if LOCAL_BUFFERS == 0

FUNCTION void multiply_step(Number sums[SUMS_N][SUMS_M], Operand a, Operand b, Size p) {
  Fragments fragments;
  read_direct(side_a(), fragments.a, a.origin, a.ld, a.extent, thread_m(), p);
  read_direct(side_b(), fragments.b, b.origin, b.ld, b.extent, thread_n(), p);
  accumulate(sums, &fragments);
}

FUNCTION void multiply(Number sums[SUMS_N][SUMS_M], Operand a, Operand b, Size k) {
  Size first = 0;
  NO_UNROLL
  for (; first + TILE_K <= k; first += TILE_K) {
    UNROLL
    for (int p = 0; p < TILE_K; ++p) multiply_step(sums, a, b, first + p);
  }
  NO_UNROLL
  for (; first < k; ++first) multiply_step(sums, a, b, first);
}

#else

FUNCTION void read_fragments(Fragments* fragments, const LOCAL Number* tiles, int p) {
  read_staged(side_a(), fragments->a, tiles, thread_m(), p);
  read_staged(side_b(), fragments->b, tiles + A_STAGED, thread_n(), p);
}

FUNCTION void stage_tiles(LOCAL Number* tiles, const Number* a_held, const Number* b_held) {
  stage(side_a(), tiles, a_held);
  stage(side_b(), tiles + A_STAGED, b_held);
  group_barrier();
}

#if ASYNC_COPIES
FUNCTION void start_step(bool exists, LOCAL Number* tiles, const GLOBAL Element** a_from, Size a_ld,
                         const GLOBAL Element** b_from, Size b_ld) {
  if (exists) {
    start_staging(side_a(), tiles, a_from, a_ld);
    start_staging(side_b(), tiles + A_STAGED, b_from, b_ld);
  }
  close_copies();
}
#endif

// While a step is multiplied, the next is fetched into registers; or later ones are copied into the other buffers. The
// last step along k, which alone can be partial, goes first, so that the loop sees only whole ones.
FUNCTION void multiply(Number sums[SUMS_N][SUMS_M], Operand a, Operand b, Size k, LOCAL Number* buffers) {
  const GLOBAL Element* a_from[FETCHES(TILE_M, A_WIDTH)];
  const GLOBAL Element* b_from[FETCHES(TILE_N, B_WIDTH)];
  Number a_held[FETCHES(TILE_M, A_WIDTH) * A_WIDTH];
  Number b_held[FETCHES(TILE_N, B_WIDTH) * B_WIDTH];
  aim(side_a(), a_from, a.origin, a.ld, a.extent);
  aim(side_b(), b_from, b.origin, b.ld, b.extent);

  const Size last = (k - 1) / TILE_K * TILE_K;
  fetch_partial(side_a(), a_held, a_from, a.ld, last, (unsigned)(k - last));
  fetch_partial(side_b(), b_held, b_from, b.ld, last, (unsigned)(k - last));
#if ASYNC_COPIES
  UNROLL
  for (int ahead = 1; ahead < LOCAL_BUFFERS - 1; ++ahead) {
    start_step(last >= ahead * TILE_K, buffers + ahead * BUFFER, a_from, a.ld, b_from, b.ld);
  }
  unsigned spent = (LOCAL_BUFFERS - 1) * BUFFER;
#endif
  stage_tiles(buffers, a_held, b_held);

  Fragments fragments[2];
  read_fragments(&fragments[0], buffers, 0);
  unsigned current = 0;
  NO_UNROLL
  for (Size left = last; left >= 0; left -= TILE_K) {
#if ASYNC_COPIES
    start_step(left >= (LOCAL_BUFFERS - 1) * TILE_K, buffers + spent, a_from, a.ld, b_from, b.ld);
#else
    if (left > 0) {
      fetch(side_a(), a_held, a_from, a.ld);
      fetch(side_b(), b_held, b_from, b.ld);
    }
#endif
    UNROLL
    for (int p = 1; p < TILE_K; ++p) {
      read_fragments(&fragments[p % 2], buffers + current, p);
      accumulate(sums, &fragments[(p - 1) % 2]);
      UNROLL
      for (int s = 0; s < SUMS_N * SUMS_M; ++s) settle(sums[s / SUMS_M][s % SUMS_M]);
    }
#if ASYNC_COPIES
    await_copies(LOCAL_BUFFERS - 2);
    group_barrier();
    spent = current;
    current = current == (LOCAL_BUFFERS - 1) * BUFFER ? 0 : current + BUFFER;
#elif LOCAL_BUFFERS == 1
    group_barrier();
    stage_tiles(buffers, a_held, b_held);
#else
    current ^= BUFFER;  // One barrier is enough: nobody has read the other buffer since the last one.
    stage_tiles(buffers + current, a_held, b_held);
#endif
    read_fragments(&fragments[0], buffers + current, 0);
    accumulate(sums, &fragments[1]);
  }
}

#endif

#if SHARE == UNSPLIT_LINES
FUNCTION bool has_unsplit_line(Output output, LOCAL int* found) {
  if (thread_index() == 0) *found = 0;
  group_barrier();
  bool own = false;
  for (int i = thread_index(); i < LARGER(TILE_M, TILE_N); i += THREADS) {
    own |= factor_of(output.row_lines, i, output.rows) == 0 || factor_of(output.column_lines, i, output.columns) == 0;
  }
  if (own) raise_to(found, 1);
  group_barrier();
  return *found != 0;
}
#endif

KERNEL(THREADS)
gemm_tiled(GRID_PARAMETERS) {
  LEAVE_IF_IDLE(first_group + group_index());
  const Tile tile = TILE_AT(first_group + group_index(), TILE_M, TILE_N);
  const Operand a_part = {MATRIX_OF(a, tile.matrix) + offset_of(A_ALONG_K, a_ld, tile.row, tile.first_k), a_ld,
                          m - tile.row};
  const Operand b_part = {MATRIX_OF(b, tile.matrix) + offset_of(B_ALONG_K, b_ld, tile.column, tile.first_k), b_ld,
                          n - tile.column};
  await_earlier_work();
#if SHARE == UNSPLIT_LINES
  LOCAL_ARRAY int found[1];
  if (!has_unsplit_line(OUTPUT_AT(tile, 0, 0), found)) return;
#endif

  // A tile outside the triangle takes one step and writes nothing. With a return before the barriers, PoCL
  // miscompiles the writes along the diagonal.
  const Size depth = tile.needed ? tile.depth : 1;
  Number sums[SUMS_N][SUMS_M];
  clear(sums);
#if LOCAL_BUFFERS == 0
  multiply(sums, a_part, b_part, depth);
#else
  LOCAL_ARRAY Number buffers[LOCAL_BUFFERS * BUFFER];
  multiply(sums, a_part, b_part, depth, buffers);
#endif
  LEAVE_IF_STILL_IDLE(tile);
  let_later_work_start();
#if SUMS_IN_CLUSTER
  if (is_clustered) return FINISH_STAGED(sums, tile, buffers, (int)sizeof(buffers), 2);
#endif
#if STAGES_C
  if (slices == 1 && beta == 0) return FINISH_STAGED(sums, tile, buffers, (int)sizeof(buffers), 1);
#endif
  FINISH(sums, tile);
}
