// GEMM for CPUs: work-groups of one, no barriers, explicit vectors.
//
// A slab of each operand is first copied into panels, so that the innermost loop reads both as plain streams. A slab
// is stored block of k by block of k; a block, panel by panel; a panel, as one line of its width for each k.

#define ROWS (VECTORS * LANES)

// One operand's part of a slab.
typedef struct {
  Size outer;    // Rows of A, or columns of B.
  Size panels;   // That many, in panels.
  Size depth;    // Of the slab.
  Size block_k;  // Of its blocks, all but the last.
} Slab;

FUNCTION Size block_depth(Slab slab, Size first_k) { return SMALLER(slab.block_k, slab.depth - first_k); }

FUNCTION Size panel_at(Slab slab, int width, Size matrix, Size first_k, Size panel) {
  return ((matrix * slab.depth + first_k) * slab.panels + panel * block_depth(slab, first_k)) * width;
}

// Copies `depth` lines of a panel, of which `inside` outer indices exist; the others become zeros.
FUNCTION void pack_lines(int width, GLOBAL Scalar* restrict to, const GLOBAL Element* restrict from, Size outer_step,
                         Size k_step, Size inside, Size depth) {
  if (inside < width) {
    for (Size p = 0; p < depth; ++p) {
      for (int i = 0; i < width; ++i) to[p * width + i] = i < inside ? widen(from[i * outer_step + p * k_step]) : 0;
    }
  } else if (outer_step == 1) {
    for (Size p = 0; p < depth; ++p) {
      UNROLL
      for (int i = 0; i < width; ++i) to[p * width + i] = widen(from[i + p * k_step]);
    }
  } else {
    // Few source lines at a time: with a power of two as their distance, they all compete for one cache set.
    const int together = width % 4 == 0 ? 4 : width % 3 == 0 ? 3 : width % 2 == 0 ? 2 : 1;
    for (int first = 0; first < width; first += together) {
      for (Size p = 0; p < depth; ++p) {
        UNROLL
        for (int i = 0; i < together; ++i) to[p * width + first + i] = widen(from[(first + i) * outer_step + p]);
      }
    }
  }
}

// A task is one block of k of up to PACK_PANELS panels.
FUNCTION void pack_task(int width, Size task, Slab slab, GLOBAL Scalar* packed, MATRIX(x), int along_k) {
  const Size groups = CEIL_DIV(slab.panels, PACK_PANELS);
  const Size blocks = CEIL_DIV(slab.depth, slab.block_k);
  const Size first_panel = task % groups * PACK_PANELS;
  const Size end_panel = SMALLER(first_panel + PACK_PANELS, slab.panels);
  const Size first_k = task / groups % blocks * slab.block_k;
  const Size matrix = task / groups / blocks;
  const Size depth = block_depth(slab, first_k);
  const Size outer_step = along_k ? x_ld : 1;
  const Size k_step = along_k ? 1 : x_ld;

  // Follow the source's own order: whole lines along k, or a few columns across all panels.
  const Size chunk = along_k ? depth : 8;
  for (Size p = 0; p < depth; p += chunk) {
    for (Size panel = first_panel; panel < end_panel; ++panel) {
      pack_lines(width, packed + panel_at(slab, width, matrix, first_k, panel) + p * width,
                 MATRIX_OF(x, matrix) + panel * width * outer_step + (first_k + p) * k_step, outer_step, k_step,
                 slab.outer - panel * width, SMALLER(chunk, depth - p));
    }
  }
}

// The workspace holds the counter of gemm_packed, and the two slabs at `a_packed` and `b_packed`.
SERIAL_KERNEL
gemm_pack(Size first_group, Size m, Size n, Size k, Size block_k, Size a_tasks, MATRIX(a), int a_along_k, MATRIX(b),
          int b_along_k, GLOBAL Scalar* workspace, Size a_packed, Size b_packed) {
  const Size task = first_group + group_index();
  if (task == 0) *(GLOBAL unsigned*)workspace = 0;
  if (task < a_tasks) {
    const Slab slab = {m, CEIL_DIV(m, ROWS), k, block_k};
    pack_task(ROWS, task, slab, workspace + a_packed, a, a_offset, a_ld, a_stride, a_along_k);
  } else {
    const Slab slab = {n, CEIL_DIV(n, COLUMNS), k, block_k};
    pack_task(COLUMNS, task - a_tasks, slab, workspace + b_packed, b, b_offset, b_ld, b_stride, b_along_k);
  }
}

FUNCTION void accumulate(Lanes sums[COLUMNS][VECTORS], const GLOBAL Lanes* a, const GLOBAL Scalar* b) {
  UNROLL
  for (int j = 0; j < COLUMNS; ++j) {
    UNROLL
    for (int v = 0; v < VECTORS; ++v) sums[j][v] += a[v] * b[j];
  }
}

// One ROWS x COLUMNS tile over one block of k. The matrix has `rows` and `columns` left from the tile's corner `c`, and
// its diagonal crosses the tile's first column at row `diagonal`. Narrow elements cannot hold the sums between blocks,
// so those wait in `kept` until the last block.
FUNCTION void multiply_tile(const GLOBAL Lanes* a, const GLOBAL Scalar* b, Size depth, Epilogue epilogue,
                            GLOBAL ElementC* c, Size ld, Size rows, Size columns, int uplo, Size diagonal,
                            GLOBAL Lanes* kept, bool is_first, bool is_last) {
  const bool whole = rows >= ROWS && columns >= COLUMNS && is_written(uplo, 0, diagonal + COLUMNS - 1) &&
                     is_written(uplo, ROWS - 1, diagonal);
  Lanes sums[COLUMNS][VECTORS];
  UNROLL
  for (int j = 0; j < COLUMNS; ++j) {
    UNROLL
    for (int v = 0; v < VECTORS; ++v) {
      sums[j][v] = 0;
      if (NARROW_ELEMENTS && !is_first) sums[j][v] = kept[j * VECTORS + v];
      if (whole) prefetch_line(c + j * ld + (v == 0 ? 0 : (v + 1) * LANES - 1));
    }
  }

  NO_UNROLL
  for (; depth >= UNROLL_K; depth -= UNROLL_K) {
    UNROLL
    for (int p = 0; p < UNROLL_K; ++p, a += VECTORS, b += COLUMNS) {
      // A's panel streams from the second-level cache: ask for each of its lines a little ahead.
      UNROLL
      for (int v = 0; v < VECTORS; ++v) {
        if ((p * VECTORS + v) * sizeof(Lanes) % 64 == 0) prefetch_line((const GLOBAL char*)(a + v) + 640);
      }
      accumulate(sums, a, b);
    }
  }
  NO_UNROLL
  for (; depth > 0; --depth, a += VECTORS, b += COLUMNS) accumulate(sums, a, b);

#if NARROW_ELEMENTS
  if (!is_last) {
    UNROLL
    for (int s = 0; s < COLUMNS * VECTORS; ++s) kept[s] = sums[s / VECTORS][s % VECTORS];
    return;
  }
#else
  if (!is_first) epilogue.beta = 1;
  epilogue.ends_sum = is_last;
  if (whole) {
    UNROLL
    for (int j = 0; j < COLUMNS; ++j) {
      UNROLL
      for (int v = 0; v < VECTORS; ++v) {
        store_c_lanes(c + j * ld + v * LANES, epilogue, sums[j][v], v * LANES, j);
      }
    }
    return;
  }
#endif

  Scalar tile[COLUMNS][ROWS];
  UNROLL
  for (int j = 0; j < COLUMNS; ++j) {
    UNROLL
    for (int v = 0; v < VECTORS; ++v) write_lanes(&tile[j][v * LANES], sums[j][v]);
  }
  for (int j = 0; j < SMALLER(columns, COLUMNS); ++j) {
    for (int i = 0; i < SMALLER(rows, ROWS); ++i) {
      if (is_written(uplo, i, diagonal + j)) store_c(c + j * ld + i, epilogue, tile[j][i], i, j, false);
    }
  }
}

// A task is a block of C, `block_m` by `block_n` panels. Work-groups claim tasks from a counter, because drivers hand
// out groups in large runs, and a triangle's tasks differ in size. Which one runs a task does not change its result.
SERIAL_KERNEL
gemm_packed(Size first_group, Size m, Size n, Size k, Size batch, Size block_m, Size block_n, Size block_k, Real alpha,
            GLOBAL Scalar* workspace, Size a_packed, Size b_packed, Size kept, Real beta, MATRIX_C(c), int uplo,
            Size diagonal, int is_first_slab, int is_last_slab EPILOGUE_PARAMETERS) {
  const Slab a = {m, CEIL_DIV(m, ROWS), k, block_k};
  const Slab b = {n, CEIL_DIV(n, COLUMNS), k, block_k};
  const Size blocks_m = CEIL_DIV(a.panels, block_m);
  const Size blocks_n = CEIL_DIV(b.panels, block_n);

  for (;;) {
    const Size task = take_ticket((GLOBAL unsigned*)workspace);
    const Size matrix = task / (blocks_m * blocks_n);
    if (matrix >= batch) return;
    const Size first_i = task % blocks_m * block_m;
    const Size first_j = task / blocks_m % blocks_n * block_n;

    for (Size first_k = 0; first_k < k; first_k += block_k) {
      for (Size j = first_j; j < SMALLER(first_j + block_n, b.panels); ++j) {
        for (Size i = first_i; i < SMALLER(first_i + block_m, a.panels); ++i) {
          const Size crossing = diagonal + j * COLUMNS - i * ROWS;
          if (!touches(uplo, 0, ROWS - 1, crossing, crossing + COLUMNS - 1)) continue;
          multiply_tile(
              (const GLOBAL Lanes*)(workspace + a_packed + panel_at(a, ROWS, matrix, first_k, i)),
              workspace + b_packed + panel_at(b, COLUMNS, matrix, first_k, j), block_depth(a, first_k),
              EPILOGUE_AT(matrix, i * ROWS, j * COLUMNS), MATRIX_OF(c, matrix) + i * ROWS + j * COLUMNS * c_ld, c_ld,
              m - i * ROWS, n - j * COLUMNS, uplo, crossing,
              (GLOBAL Lanes*)(workspace + kept) + ((matrix * b.panels + j) * a.panels + i) * (VECTORS * COLUMNS),
              is_first_slab && first_k == 0, is_last_slab && first_k + block_k >= k);
        }
      }
    }
  }
}
