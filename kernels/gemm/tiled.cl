// GEMM for GPUs. A work-group computes one TILE_M x TILE_N tile of C over one slice of k, with its sums in registers.

#define SUMS_M (TILE_M / GROUP_M)
#define SUMS_N (TILE_N / GROUP_N)
#define A_STAGED STAGED_SIZE(TILE_M, A_ALONG_K)
#define B_STAGED STAGED_SIZE(TILE_N, B_ALONG_K)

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

typedef struct {
  Scalar a[SUMS_M];
  Scalar b[SUMS_N];
} Fragments;

// An operand as one work-group sees it: from its tile's first element, with `extent` outer indices left.
typedef struct {
  const GLOBAL Element* origin;
  Size ld;
  Size extent;
} Operand;

FUNCTION void accumulate(Scalar sums[SUMS_N][SUMS_M], const Fragments* fragments) {
  UNROLL
  for (int j = 0; j < SUMS_N; ++j) {
    UNROLL
    for (int step = 0; step < SUMS_M; ++step) {
      const int i = j % 2 == 0 ? step : SUMS_M - 1 - step;  // Back and forth, so that neighbours share an operand.
      sums[j][i] += fragments->a[i] * fragments->b[j];
    }
  }
}

#if LOCAL_BUFFERS == 0

FUNCTION void multiply_step(Scalar sums[SUMS_N][SUMS_M], Operand a, Operand b, Size p) {
  Fragments fragments;
  read_direct(side_a(), fragments.a, a.origin, a.ld, a.extent, thread_m(), p);
  read_direct(side_b(), fragments.b, b.origin, b.ld, b.extent, thread_n(), p);
  accumulate(sums, &fragments);
}

FUNCTION void multiply(Scalar sums[SUMS_N][SUMS_M], Operand a, Operand b, Size k) {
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

FUNCTION void read_fragments(Fragments* fragments, const LOCAL Scalar* tiles, int p) {
  read_staged(side_a(), fragments->a, tiles, thread_m(), p);
  read_staged(side_b(), fragments->b, tiles + A_STAGED, thread_n(), p);
}

FUNCTION void stage_tiles(LOCAL Scalar* tiles, const Scalar* a_held, const Scalar* b_held) {
  stage(side_a(), tiles, a_held);
  stage(side_b(), tiles + A_STAGED, b_held);
  group_barrier();
}

// Each step is fetched into registers while the one before it is multiplied. The last step along k, which alone can be
// partial, goes first, so that the loop sees only whole ones.
FUNCTION void multiply(Scalar sums[SUMS_N][SUMS_M], Operand a, Operand b, Size k, LOCAL Scalar* buffers) {
  const GLOBAL Element* a_from[FETCHES(TILE_M, A_WIDTH)];
  const GLOBAL Element* b_from[FETCHES(TILE_N, B_WIDTH)];
  Scalar a_held[FETCHES(TILE_M, A_WIDTH) * A_WIDTH];
  Scalar b_held[FETCHES(TILE_N, B_WIDTH) * B_WIDTH];
  aim(side_a(), a_from, a.origin, a.ld, a.extent);
  aim(side_b(), b_from, b.origin, b.ld, b.extent);

  const Size last = (k - 1) / TILE_K * TILE_K;
  fetch_partial(side_a(), a_held, a_from, a.ld, last, (unsigned)(k - last));
  fetch_partial(side_b(), b_held, b_from, b.ld, last, (unsigned)(k - last));
  stage_tiles(buffers, a_held, b_held);

  Fragments fragments[2];
  read_fragments(&fragments[0], buffers, 0);
  unsigned current = 0;
  NO_UNROLL
  for (Size left = last; left >= 0; left -= TILE_K) {
    if (left > 0) {
      fetch(side_a(), a_held, a_from, a.ld);
      fetch(side_b(), b_held, b_from, b.ld);
    }
    UNROLL
    for (int p = 1; p < TILE_K; ++p) {
      read_fragments(&fragments[p % 2], buffers + current, p);
      accumulate(sums, &fragments[(p - 1) % 2]);
    }
#if LOCAL_BUFFERS == 1
    group_barrier();
#else
    current ^= A_STAGED + B_STAGED;  // One barrier is enough: nobody has read the other buffer since the last one.
#endif
    stage_tiles(buffers + current, a_held, b_held);
    read_fragments(&fragments[0], buffers + current, 0);
    accumulate(sums, &fragments[1]);
  }
}

#endif

// `c` is the tile's corner. The matrix has `rows` and `columns` left from there, and its diagonal crosses the tile's
// first column at row `diagonal`. All reads come before the first write, so that they can be in flight together.
FUNCTION void finish(Scalar sums[SUMS_N][SUMS_M], Scalar alpha, Scalar beta, GLOBAL Element* c, Size ld, int rows,
                     int columns, int diagonal) {
  UNROLL
  for (int j = 0; j < SUMS_N; ++j) {
    UNROLL
    for (int i = 0; i < SUMS_M; ++i) sums[j][i] *= alpha;
  }

  if (beta != 0) {
    UNROLL
    for (int j = 0; j < SUMS_N; ++j) {
      const int column = owned(side_b(), thread_n(), j);
      UNROLL
      for (int i = 0; i < SUMS_M; i += C_WIDTH) {
        const int row = owned(side_a(), thread_m(), i);
        Scalar old[C_WIDTH] = {0};
        if (row < rows && column < columns) read_global(old, c + column * ld + row, C_WIDTH);
        UNROLL
        for (int e = 0; e < C_WIDTH; ++e) sums[j][i + e] += beta * old[e];
      }
    }
  }

  UNROLL
  for (int j = 0; j < SUMS_N; ++j) {
    const int column = owned(side_b(), thread_n(), j);
    UNROLL
    for (int i = 0; i < SUMS_M; i += C_WIDTH) {
      const int row = owned(side_a(), thread_m(), i);
      if (row >= rows || column >= columns) continue;
      GLOBAL Element* to = c + column * ld + row;
      if (is_written(UPLO, row, column + diagonal) && is_written(UPLO, row + C_WIDTH - 1, column + diagonal)) {
        write_global(to, &sums[j][i], C_WIDTH);
      } else if (C_WIDTH > 1) {
        UNROLL
        for (int e = 0; e < C_WIDTH; ++e) {
          if (is_written(UPLO, row + e, column + diagonal)) to[e] = sums[j][i + e];
        }
      }
    }
  }
}

// Each slice of k has its own output matrix. Tiles are taken in bands of `band` tile rows, so that those that run
// together share their operands in the cache.
KERNEL(THREADS)
gemm_tiled(Size first_group, Size m, Size n, Size k, Size slice_depth, Size slices, Size band, Scalar alpha, MATRIX(a),
           MATRIX(b), Scalar beta, MATRIX(c)) {
  const Size tiles_m = CEIL_DIV(m, TILE_M);
  const Size tiles_n = CEIL_DIV(n, TILE_N);
  const Size group = first_group + group_index();
  const Size output = group / (tiles_m * tiles_n);
  const Size tile = group - output * tiles_m * tiles_n;
  const Size matrix = output / slices;
  const Size first_k = (output - matrix * slices) * slice_depth;

  const Size band_start = tile / (band * tiles_n) * band;
  const Size band_height = SMALLER(band, tiles_m - band_start);
  const Size in_band = tile - band_start * tiles_n;
  const Size row = (band_start + in_band % band_height) * TILE_M;
  const Size column = in_band / band_height * TILE_N;
  // A tile outside the triangle takes one step and writes nothing. With a return before the barriers, PoCL
  // miscompiles the writes along the diagonal.
  const bool needed = touches(UPLO, row, row + TILE_M - 1, column, column + TILE_N - 1);
  const Size depth = needed ? SMALLER(slice_depth, k - first_k) : 1;

  const Operand a_part = {MATRIX_OF(a, matrix) + offset_of(side_a(), a_ld, row, first_k), a_ld, m - row};
  const Operand b_part = {MATRIX_OF(b, matrix) + offset_of(side_b(), b_ld, column, first_k), b_ld, n - column};
  Scalar sums[SUMS_N][SUMS_M];
  UNROLL
  for (int j = 0; j < SUMS_N; ++j) {
    UNROLL
    for (int i = 0; i < SUMS_M; ++i) sums[j][i] = 0;
  }

#if LOCAL_BUFFERS == 0
  multiply(sums, a_part, b_part, depth);
#else
  LOCAL_ARRAY Scalar buffers[LOCAL_BUFFERS * (A_STAGED + B_STAGED)];
  multiply(sums, a_part, b_part, depth, buffers);
#endif

  finish(sums, alpha, beta, MATRIX_OF(c, output) + row + column * c_ld, c_ld,
         needed ? (int)SMALLER(m - row, TILE_M) : 0, (int)SMALLER(n - column, TILE_N),
         (int)LARGER(-TILE_N, SMALLER(column - row, TILE_M)));
}

// Adds up the slices' outputs, always in the same order. Eight are read at a time, as the reads are what takes long.
KERNEL(THREADS)
gemm_add_slices(Size first_group, Size m, Size n, Size batch, Size slices, Scalar alpha, MATRIX(parts), Scalar beta,
                MATRIX(c)) {
  const Size index = (first_group + group_index()) * THREADS + thread_index();
  const Size row = index % m;
  const Size column = index / m % n;
  const Size matrix = index / m / n;
  if (matrix >= batch || !is_written(UPLO, row, column)) return;

  const GLOBAL Element* from = MATRIX_OF(parts, matrix * slices) + row + column * parts_ld;
  Scalar sum = 0;
  for (Size first = 0; first < slices; first += 8) {
    Scalar part[8];
    UNROLL
    for (int s = 0; s < 8; ++s) part[s] = first + s < slices ? from[(first + s) * parts_stride] : 0;
    UNROLL
    for (int s = 0; s < 8; ++s) sum += part[s];
  }
  update(MATRIX_OF(c, matrix) + row + column * c_ld, alpha, sum, beta);
}
