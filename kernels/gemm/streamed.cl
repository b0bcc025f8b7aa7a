// GEMM for CPUs in one launch. Each core has a work-group of one and its own part of the product. It reads the operands
// where they lie, or copies a block just before its use, into a buffer that stays in that core's cache.

// Part of C, or of a slice's sums. The diagonal crosses its first column at row `diagonal`.
typedef struct {
  GLOBAL Scalar* at;
  Size row_step;
  Size ld;
  int uplo;
  Size diagonal;
} Output;

FUNCTION Output output_from(Output c, Size row, Size column) {
  c.at += row * c.row_step + column * c.ld;
  c.diagonal += column - row;
  return c;
}

FUNCTION Epilogue epilogue_from(Epilogue epilogue, Size row, Size column) {
#if defined(HAS_VECTORS)
  epilogue.row += row;
  epilogue.column += column;
  // No store lies outside C, and without a bound their loops are vectorised.
  epilogue.last_row = epilogue.last_column = LONG_MAX;
#endif
  return epilogue;
}

FUNCTION void accumulate(int vectors, Lanes sums[COLUMNS][VECTORS], const GLOBAL Scalar* a, const GLOBAL Scalar* b,
                         const Size columns[COLUMNS]) {
  Lanes line[VECTORS];
  UNROLL
  for (int v = 0; v < VECTORS; ++v) {
    if (v < vectors) line[v] = read_lanes(a + v * LANES);
  }
  UNROLL
  for (int j = 0; j < COLUMNS; ++j) {
    UNROLL
    for (int v = 0; v < VECTORS; ++v) {
      if (v < vectors) sums[j][v] += line[v] * b[columns[j]];
    }
  }
}

// A tile that is `vectors` high, which is a constant. Its first `stored` rows go to C, and the others to `rest`.
FUNCTION void multiply_vectors(int vectors, View a, View b, Size depth, int columns, Output c, Epilogue epilogue,
                               int stored, Lanes rest[COLUMNS][VECTORS]) {
  Lanes sums[COLUMNS][VECTORS];
  Size offsets[COLUMNS];  // B's last column stands in for those beyond it.
  UNROLL
  for (int j = 0; j < COLUMNS; ++j) {
    offsets[j] = SMALLER(j, columns - 1) * b.outer_step;
    UNROLL
    for (int v = 0; v < VECTORS; ++v) {
      sums[j][v] = 0;
      if (v < vectors) prefetch_line(c.at + SMALLER(j, columns - 1) * c.ld + (v + 1) * LANES - 1);
    }
  }

  // Unrolling would cost more in spilled addresses than it saves. Each step prefetches one of B's columns, in turn.
  Size next_b = b.ahead;
  NO_UNROLL
  do {
    UNROLL
    for (int v = 0; v < VECTORS; ++v) {
      if (v < vectors && v * sizeof(Lanes) % 64 == 0) prefetch_line(a.at + a.ahead + v * LANES);
    }
    prefetch_line(b.at + next_b);
    next_b = next_b == b.ahead ? b.ahead + (COLUMNS - 1) * b.outer_step : next_b - b.outer_step;
    accumulate(vectors, sums, a.at, b.at, offsets);
    a.at += a.k_step;
    b.at += b.k_step;
  } while (--depth > 0);

  UNROLL
  for (int v = 0; v < VECTORS; ++v) {
    if (v >= vectors) continue;
    if (v * LANES < stored) {
      UNROLL
      for (int j = 0; j < COLUMNS; ++j) {
        if (j >= columns) continue;
        GLOBAL Scalar* to = c.at + j * c.ld + v * LANES;
        write_lanes(to, WITH_FACTORS(epilogue, sums[j][v], epilogue.beta != 0, read_lanes(to)));
      }
    } else {
      UNROLL
      for (int j = 0; j < COLUMNS; ++j) rest[j][v] = sums[j][v];
    }
  }
}

FUNCTION void multiply_tile(View a, View b, Size depth, int rows, int columns, Output c, Epilogue epilogue) {
  bool by_vectors =
      c.row_step == 1 && is_written(c.uplo, 0, c.diagonal + columns - 1) && is_written(c.uplo, rows - 1, c.diagonal);
#if defined(SCALES)
  by_vectors = by_vectors && !epilogue.is_scaled;
#endif
#if defined(HAS_EPILOGUE)
  by_vectors = by_vectors && !epilogue.ends_sum;
#endif
  const int stored = by_vectors ? rows / LANES * LANES : 0;
  Lanes rest[COLUMNS][VECTORS];
  // Not a loop, which would be unrolled too late to keep the sums in registers.
  if (VECTORS == 1 || rows <= LANES) {
    multiply_vectors(1, a, b, depth, columns, c, epilogue, stored, rest);
  } else if (VECTORS == 2 || rows <= 2 * LANES) {
    multiply_vectors(2, a, b, depth, columns, c, epilogue, stored, rest);
  } else if (VECTORS == 3 || rows <= 3 * LANES) {
    multiply_vectors(3, a, b, depth, columns, c, epilogue, stored, rest);
  } else {
    multiply_vectors(4, a, b, depth, columns, c, epilogue, stored, rest);
  }
  if (stored == rows) return;

  NO_UNROLL
  for (int j = 0; j < columns; ++j) {
    const Scalar* sums = (const Scalar*)rest[j] + stored;
    GLOBAL Scalar* to = c.at + j * c.ld + stored;
    if (by_vectors) {
#define FINISHED(load, first) WITH_FACTORS(epilogue, load(0, sums + first), epilogue.beta != 0, load(0, to + first))
      WRITE_FEW(to, rows - stored, LANES - 1, FINISHED);
    } else {
      const int first = c.uplo == LOWER ? LARGER(c.diagonal + j, 0) : 0;
      const int end = c.uplo == UPPER ? SMALLER(c.diagonal + j + 1, rows) : rows;
      for (int i = first; i < end; ++i) store_c(to + i * c.row_step, epilogue, sums[i], i, j, false);
    }
  }
}

SUBROUTINE void multiply_blocks(const Block* a, const Block* b, Size depth, const Output* c, const Epilogue* corner) {
  for (Size j = 0; j < b->outer; j += COLUMNS) {
    const int columns = SMALLER(b->outer - j, COLUMNS);
    View panel = view_from(b->source, j, 0);
    panel.ahead = panel.k_step == 1 ? COLUMNS * panel.outer_step : 2 * LANES;
    if (!b->in_place && columns == COLUMNS) {
      const View copied = {b->copy + j * depth, 1, COLUMNS, COLUMNS * depth};
      panel = copied;
    }
    for (Size i = 0, rows; i < a->outer; i += rows) {
      rows = next_rows(a->outer - i, ROWS);
      const Output output = output_from(*c, i, j);
      if (!touches(c->uplo, 0, rows - 1, output.diagonal, output.diagonal + columns - 1)) continue;
      View tile = view_from(a->source, i, 0);
      tile.ahead = ROWS + LANES;
      if (!a->in_place || rows % LANES != 0) {
        const View copied = {a->copy + i * depth, 1, CEIL_DIV(rows, LANES) * LANES, 12 * LANES};
        tile = copied;
      }
      multiply_tile(tile, panel, depth, rows, columns, output, epilogue_from(*corner, i, j));
    }
  }
}

// Where both operands lie along k, a few rows and columns can be multiplied with vectors along k, and without a copy.
SUBROUTINE void multiply_along_k(const Block* a, const Block* b, Size depth, const Output* c, const Epilogue* corner) {
  for (Size i = 0; i < a->outer; i += DOT_ROWS) {
    for (Size j = 0; j < b->outer; j += DOT_COLUMNS) {
      const GLOBAL Scalar* rows[DOT_ROWS];
      const GLOBAL Scalar* columns[DOT_COLUMNS];
      Lanes sums[DOT_ROWS * DOT_COLUMNS];
      UNROLL
      for (int s = 0; s < DOT_ROWS * DOT_COLUMNS; ++s) {
        rows[s % DOT_ROWS] = view_from(a->source, SMALLER(i + s % DOT_ROWS, a->outer - 1), 0).at;
        columns[s / DOT_ROWS] = view_from(b->source, SMALLER(j + s / DOT_ROWS, b->outer - 1), 0).at;
        sums[s] = 0;
      }
      const Size whole = depth / LANES * LANES;
      NO_UNROLL
      for (Size p = 0; p < whole; p += LANES) {
        UNROLL
        for (int s = 0; s < DOT_ROWS * DOT_COLUMNS; ++s)
          sums[s] += read_lanes(rows[s % DOT_ROWS] + p) * read_lanes(columns[s / DOT_ROWS] + p);
      }

      Scalar each[DOT_ROWS * DOT_COLUMNS][LANES];
      UNROLL
      for (int s = 0; s < DOT_ROWS * DOT_COLUMNS; ++s) write_lanes(each[s], sums[s]);
      NO_UNROLL
      for (int s = 0; s < DOT_ROWS * DOT_COLUMNS; ++s) {
        const Size row = i + s % DOT_ROWS;
        const Size column = j + s / DOT_ROWS;
        if (row >= a->outer || column >= b->outer || !is_written(c->uplo, row, c->diagonal + column)) continue;
        Scalar sum = 0;
        for (int lane = 0; lane < LANES; ++lane) sum += each[s][lane];
        NO_UNROLL
        for (Size p = whole; p < depth; ++p)
          sum += *view_from(a->source, row, p).at * *view_from(b->source, column, p).at;
        store_c(output_from(*c, row, column).at, epilogue_from(*corner, row, column), sum, 0, 0, false);
      }
    }
  }
}

typedef struct {
  Size first;
  Size end;
} Range;

// One of `parts` nearly equal ranges that begin at multiples of `unit`. It uses up its digit of the group's number.
FUNCTION Range take_part(Size* number, Size parts, Size size, Size unit) {
  const Size part = *number % parts;
  const Size units = CEIL_DIV(size, unit);
  *number /= parts;
  const Range range = {units * part / parts * unit, SMALLER(units * (part + 1) / parts * unit, size)};
  return range;
}

FUNCTION Range band_of(Size index, Size band, Size first, Size end) {
  const Range range = {first + index * band, SMALLER(first + (index + 1) * band, end)};
  return range;
}

// A part is walked in bands of C, which stay in the cache through all of k; a band, in blocks of k and of rows. With
// several slices of k, the sums go to the workspace at `slices_at`, for gemm_add_slices. Otherwise C may be turned: the
// kernel then gets the transposed product. In a variable batch the cores take bands in turn, from the schedule that
// lies before their buffers.
SERIAL_KERNEL
gemm_streamed(Size first_group, Size m, Size n, Size k, Size batch, Size parts_m, Size parts_n, Size slices,
              Size parts_batch, Size band_m, Size band_n, Size block_m, Size block_k, Scalar alpha, MATRIX(a),
              int a_along_k, int a_in_place, MATRIX(b), int b_along_k, int b_in_place, GLOBAL Scalar* workspace,
              Size buffers_at, Size a_buffer, Size buffers, Size slices_at, Scalar beta, MATRIX(c), int c_is_turned,
              int uplo EPILOGUE_PARAMETERS) {
  Size number = first_group + group_index();
  GLOBAL Scalar* a_copy = workspace + buffers_at + number * buffers;
  GLOBAL Scalar* b_copy = a_copy + a_buffer;
#if defined(VARIABLE)
  const GLOBAL Product* schedule = SCHEDULE_IN(workspace);
  const Size slice = 0;
  for (Size item = number; item < schedule[batch].first_item; item += parts_m * parts_n * parts_batch) {
    const Size matrix = matrix_of_item(schedule, (int)batch, item);
    const Product own = schedule[matrix];
    const Size bands = CEIL_DIV(own.m - own.row, band_m);
    const Range rows = band_of((item - own.first_item) % bands, band_m, own.row, own.m);
    const Range columns = band_of((item - own.first_item) / bands, band_n, own.column, own.n);
    const Range steps = {own.first_k, own.k};
    for (Size j = columns.first; j < columns.end && steps.first == steps.end; ++j) {
      for (Size i = rows.first; i < rows.end; ++i)
        store_c(MATRIX_OF(c, matrix) + i + j * c_ld, EPILOGUE_AT(matrix, i, j), 0, 0, 0, false);
    }
#else
  const Range rows = take_part(&number, parts_m, m, LANES);
  const Range columns = take_part(&number, parts_n, n, COLUMNS);
  const Size slice = number % slices;
  const Range steps = take_part(&number, slices, k, LANES);
  const Range matrices = take_part(&number, parts_batch, batch, 1);

  for (Size matrix = matrices.first; matrix < matrices.end; ++matrix) {
#endif
    const View whole_a = view_of(MATRIX_OF(a, matrix), a_ld, a_along_k);
    const View whole_b = view_of(MATRIX_OF(b, matrix), b_ld, b_along_k);
    Output whole_c = {MATRIX_OF(c, matrix), c_is_turned ? c_ld : 1, c_is_turned ? 1 : c_ld, uplo, 0};
    if (slices > 1) {
      whole_c.at = workspace + slices_at + (matrix * slices + slice) * m * n;
      whole_c.ld = m;
    }

    for (Size left = columns.first; left < columns.end; left += band_n) {
      const Size right = SMALLER(left + band_n, columns.end);
      for (Size top = rows.first; top < rows.end; top += band_m) {
        const Size bottom = SMALLER(top + band_m, rows.end);
        if (!touches(uplo, top, bottom - 1, left, right - 1)) continue;
        for (Size p = steps.first; p < steps.end; p += block_k) {
          const Size depth = SMALLER(block_k, steps.end - p);
          if (!b_in_place) copy_b(b_copy, view_from(whole_b, left, p), right - left, depth);

          for (Size first_i = top, end_i; first_i < bottom; first_i = end_i) {
            end_i = first_i + next_rows(bottom - first_i, block_m);
            if (!touches(uplo, first_i, end_i - 1, left, right - 1)) continue;
            Epilogue epilogue = EPILOGUE_AT(matrix, first_i, left);
            if (slices > 1) {
              epilogue.alpha = 1;
              epilogue.beta = 0;
#if defined(SCALES)
              epilogue.is_scaled = false;
#endif
            }
            if (p > steps.first) epilogue.beta = 1;
            epilogue.ends_sum = slices == 1 && p + depth == steps.end;
            const Block a_block = {view_from(whole_a, first_i, p), a_copy, a_in_place, end_i - first_i};
            const Block b_block = {view_from(whole_b, left, p), b_copy, b_in_place, right - left};
            const Output output = output_from(whole_c, first_i, left);
            if (a_along_k && a_in_place) {
              multiply_along_k(&a_block, &b_block, depth, &output, &epilogue);
            } else {
              if (!a_in_place || a_block.outer % LANES != 0)
                copy_a(a_copy, a_block.source, a_along_k, a_in_place, a_block.outer, depth);
              multiply_blocks(&a_block, &b_block, depth, &output, &epilogue);
            }
          }
        }
      }
    }
  }
}

// A work-group for each column of C. The order of the sum is fixed.
SERIAL_KERNEL
gemm_add_slices(Size first_group, Size m, Size n, Size slices, Scalar alpha, const GLOBAL Scalar* workspace,
                Size slices_at, Scalar beta, MATRIX(c), int uplo EPILOGUE_PARAMETERS) {
  const Size matrix = (first_group + group_index()) / n;
  const Size j = (first_group + group_index()) % n;
  const GLOBAL Scalar* sums = workspace + slices_at + (matrix * slices * n + j) * m;
  for (Size i = 0; i < m; ++i) {
    if (!is_written(uplo, i, j)) continue;
    Scalar sum = 0;
    NO_UNROLL
    for (Size slice = 0; slice < slices; ++slice) sum += sums[slice * m * n + i];
    store_c(MATRIX_OF(c, matrix) + i + j * c_ld, EPILOGUE_AT(matrix, i, j), sum, 0, 0, false);
  }
}
