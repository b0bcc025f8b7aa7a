// How the GEMMs for GPUs write a tile. Each work-item holds SUMS_N x SUMS_M sums, whose rows come in aligned runs of
// ROW_RUN neighbours. C_WIDTH of those can be written at once.

// The kernel says where a work-item's first sum lies within the tile, and, as constants, how far from it the others do.
FUNCTION int first_row();
FUNCTION int first_column();
FUNCTION int row_offset(int i);
FUNCTION int column_offset(int j);

// In split arithmetic, `scratch` has three words for each row and column of C. The first is the factor that undoes the
// line's scaling, or 0 if the line cannot be split. The values of Share on the host say which elements a kernel writes.
#define LINE_WORDS 3
#define ALL_LINES 0
#define SPLIT_LINES 1
#define UNSPLIT_LINES 2

// The output as seen from a place in a tile. The tile has `rows` and `columns` of the matrix left from there, and the
// diagonal crosses that column `diagonal` rows further down. The first of them may be its neighbours'.
typedef struct {
  GLOBAL ElementC* c;
  Size ld;
  GLOBAL Number* part;  // Where the slice's sums go instead, if there are several.
  Size part_ld;
  const GLOBAL Scalar* row_lines;
  const GLOBAL Scalar* column_lines;
  int rows;
  int columns;
  int diagonal;
  int shared_rows;
  int shared_columns;
} Output;

#define OUTPUT_AT(tile, down, across) output_at(tile, down, across, m, n, slices, c, c_offset, c_ld, c_stride, scratch)

FUNCTION Output output_at(Tile tile, int down, int across, Size m, Size n, Size slices, MATRIX_C(c),
                          GLOBAL Number* scratch) {
  const Size row = (Size)tile.row + down;
  const Size column = (Size)tile.column + across;
  const Size part_ld = CEIL_DIV(m, 4) * 4;
  const Output output = {MATRIX_OF(c, tile.matrix) + row + column * c_ld,
                         c_ld,
                         scratch + ((tile.matrix * slices + tile.slice) * n + column) * part_ld + row,
                         part_ld,
                         (GLOBAL Scalar*)scratch + (tile.matrix * (m + n) + row) * LINE_WORDS,
                         (GLOBAL Scalar*)scratch + (tile.matrix * (m + n) + m + column) * LINE_WORDS,
                         tile.needed ? (int)SMALLER(m - row, TILE_M - down) : 0,
                         (int)SMALLER(n - column, TILE_N - across),
                         (int)LARGER(-TILE_N, SMALLER(column - row, TILE_M)),
                         tile.shared_rows > 0 ? tile.shared_rows - down : 0,
                         tile.shared_columns > 0 ? tile.shared_columns - across : 0};
  return output;
}

FUNCTION void clear(Number sums[SUMS_N][SUMS_M]) {
  UNROLL
  for (int j = 0; j < SUMS_N; ++j) {
    UNROLL
    for (int i = 0; i < SUMS_M; ++i) sums[j][i] = number(0);
  }
}

// Moves the sums of the step at `p` out of the matrix unit, which rounds toward zero. The first two thirds of k hold
// the products with a low part, which was scaled up.
FUNCTION void add_split_step(Number totals[SUMS_N][SUMS_M], Number sums[SUMS_N][SUMS_M], Index p, Index k) {
  const Scalar kept = p == k / 3 * 2 ? 0x1p-11F : 1;
  UNROLL
  for (int j = 0; j < SUMS_N; ++j) {
    UNROLL
    for (int i = 0; i < SUMS_M; ++i) totals[j][i] = plus(times_real(totals[j][i], kept), sums[j][i]);
  }
}

FUNCTION Scalar factor_of(const GLOBAL Scalar* lines, int index, int count) {
  return SHARE != ALL_LINES && index < count ? lines[index * LINE_WORDS] : 1;
}

FUNCTION bool is_shared(Output to, int row, int column) { return row < to.shared_rows || column < to.shared_columns; }

FUNCTION bool is_ours(Output to, int row, int column, Scalar row_factor, Scalar column_factor) {
  const bool is_split = row_factor != 0 && column_factor != 0;
  return is_written(UPLO, row, column + to.diagonal) && !is_shared(to, row, column) &&
         (SHARE == ALL_LINES || is_split == (SHARE == SPLIT_LINES));
}

// The columns of a part are padded, so a run never straddles its edge.
FUNCTION void write_part(Number sums[SUMS_N][SUMS_M], Output to) {
  GLOBAL Number* line = to.part;
  UNROLL
  for (int j = 0; j < SUMS_N; line += (column_offset(j + 1) - column_offset(j)) * to.part_ld, ++j) {
    if (column_offset(j) >= to.columns) SKIP_THE_REST;
    UNROLL
    for (int i = 0; i < SUMS_M; i += ROW_RUN) {
      if (row_offset(i) < to.rows && !is_shared(to, row_offset(i), column_offset(j)))
        write_scratch(line + row_offset(i), &sums[j][i], ROW_RUN);
    }
  }
}

// All reads come before the first write, so that they can be in flight together.
FUNCTION void write_result(Value sums[SUMS_N][SUMS_M], Output to, Epilogue epilogue) {
  Scalar row_factors[SUMS_M];
  Scalar column_factors[SUMS_N];
  UNROLL
  for (int i = 0; i < SUMS_M; ++i) row_factors[i] = factor_of(to.row_lines, row_offset(i), to.rows);
  UNROLL
  for (int j = 0; j < SUMS_N; ++j) {
    column_factors[j] = factor_of(to.column_lines, column_offset(j), to.columns);
    UNROLL
    for (int i = 0; i < SUMS_M; ++i) {
      if (SHARE == SPLIT_LINES)
        sums[j][i] = times(times_real(sums[j][i], row_factors[i] * column_factors[j]), epilogue.alpha);
    }
  }
  epilogue.alpha = number(1);  // The sums have it by now.
  if (!is_zero(epilogue.beta)) {
    const GLOBAL ElementC* line = to.c;
    UNROLL
    for (int j = 0; j < SUMS_N; line += (column_offset(j + 1) - column_offset(j)) * to.ld, ++j) {
      UNROLL
      for (int i = 0; i < SUMS_M; i += C_WIDTH) {
        Value old[C_WIDTH] = {0};
        if (row_offset(i) < to.rows && column_offset(j) < to.columns) read_c(old, line + row_offset(i), C_WIDTH);
        UNROLL
        for (int e = 0; e < C_WIDTH; ++e)
          sums[j][i + e] = finish_value(epilogue, sums[j][i + e], true, old[e], row_offset(i + e), column_offset(j));
      }
    }
  } else {
    UNROLL
    for (int j = 0; j < SUMS_N; ++j) {
      UNROLL
      for (int i = 0; i < SUMS_M; ++i)
        sums[j][i] = finish_value(epilogue, sums[j][i], false, number(0), row_offset(i), column_offset(j));
    }
  }
  GLOBAL ElementC* line = to.c;
  UNROLL
  for (int j = 0; j < SUMS_N; line += (column_offset(j + 1) - column_offset(j)) * to.ld, ++j) {
    const int column = column_offset(j);
    if (column >= to.columns) SKIP_THE_REST;
    UNROLL
    for (int i = 0; i < SUMS_M; i += C_WIDTH) {
      const int row = row_offset(i);
#if defined(COMPLEX) && UPLO != FULL
      UNROLL
      for (int e = 0; e < C_WIDTH; ++e) {
        if (row + e == column + to.diagonal) sums[j][i + e].y = 0;
      }
#endif
      bool whole = row < to.rows;
      UNROLL
      for (int e = 0; e < C_WIDTH; ++e) whole &= is_ours(to, row + e, column, row_factors[i + e], column_factors[j]);
      if (whole) {
        write_c(line + row, &sums[j][i], C_WIDTH);
      } else if (C_WIDTH > 1 && row < to.rows) {
        UNROLL
        for (int e = 0; e < C_WIDTH; ++e) {
          if (is_ours(to, row + e, column, row_factors[i + e], column_factors[j]))
            line[row + e] = narrow_c(sums[j][i + e]);
        }
      }
    }
  }
}

// From the work-item's first sum.
#define OWN_EPILOGUE(tile) EPILOGUE_AT(tile.matrix, (Size)tile.row + first_row(), (Size)tile.column + first_column())
#define FINISH(sums, tile) finish(sums, OUTPUT_AT(tile, first_row(), first_column()), slices, OWN_EPILOGUE(tile))

#if CONVERTS_SUMS
FUNCTION void finish(Number sums[SUMS_N][SUMS_M], Output to, Size slices, Epilogue epilogue) {
  Value values[SUMS_N][SUMS_M];
  UNROLL
  for (int s = 0; s < SUMS_N * SUMS_M; ++s)
    values[s / SUMS_M][s % SUMS_M] = epilogue.alpha * sums[s / SUMS_M][s % SUMS_M];
  if (slices > 1) {
    write_part(sums, to);
  } else {
    write_result(values, to, epilogue);
  }
}
#else
FUNCTION void finish(Number sums[SUMS_N][SUMS_M], Output to, Size slices, Epilogue epilogue) {
  // Parts are multiplied too, by 1. Sums that went straight into a vector store would be tied to its registers, and
  // meet their operands in the same register banks all through the main loop.
  UNROLL
  for (int s = 0; SHARE != SPLIT_LINES && s < SUMS_N * SUMS_M; ++s)
    sums[s / SUMS_M][s % SUMS_M] = scaled_by(epilogue.alpha, sums[s / SUMS_M][s % SUMS_M]);
  if (SHARE == ALL_LINES && slices > 1) {
    write_part(sums, to);
  } else {
    write_result(sums, to, epilogue);
  }
}
#endif
