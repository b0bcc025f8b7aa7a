// The panel of a Cholesky for CPUs: work-groups of one, no barriers, explicit vectors.
//
// A strip of ROWS rows is copied out once, goes through the whole panel four columns at a time with their sums in
// registers, and is copied back. Both kernels see a lower factor; an upper one is its transpose.

#define ROWS (VECTORS * LANES)
#define COLUMNS 4

// The diagonal block is packed by fours of rows: for each column up to their last, their four values, and reciprocals
// on the diagonal.
#define PACKED_SCALARS (PANEL * (PANEL + COLUMNS) / 2)
FUNCTION int packed_at(int first, int column) { return first * (first + COLUMNS) / 2 + column * COLUMNS; }

// The matrix from the panel's corner on, with the steps to the next row and column of the factor.
typedef struct {
  GLOBAL Element* corner;
  Size down;
  Size across;
} Panel;

FUNCTION Panel panel_at(GLOBAL Element* corner, Size ld, int upper) {
  const Panel panel = {corner, upper ? ld : 1, upper ? 1 : ld};
  return panel;
}

// Copies what the triangle has of a strip's first `width` columns, or back. `rows` of the matrix are left.
FUNCTION void move_strip(Lanes* strip, Panel panel, Size row, Size rows, int width, bool back) {
  GLOBAL Element* first = panel.corner + row * panel.down;
  const int whole = panel.down == 1 && rows >= ROWS ? (int)SMALLER(row, width) : 0;  // Columns that move as vectors.
  for (int j = 0; j < whole; ++j) {
    UNROLL
    for (int v = 0; v < VECTORS; ++v) {
      GLOBAL Element* place = first + j * panel.across + v * LANES;
      if (back) {
        write_lanes(place, strip[j * VECTORS + v]);
      } else {
        strip[j * VECTORS + v] = read_lanes(place);
      }
    }
  }
  Scalar* apart = (Scalar*)strip;
  for (int s = whole * VECTORS; !back && s < CEIL_DIV(width, COLUMNS) * COLUMNS * VECTORS; ++s) strip[s] = 0;
  for (int i = 0; i < SMALLER(rows, ROWS); ++i) {
    for (int j = whole; j < SMALLER(row + i + 1, width); ++j) {
      GLOBAL Element* place = first + i * panel.down + j * panel.across;
      if (back) {
        *place = apart[j * ROWS + i];
      } else {
        apart[j * ROWS + i] = *place;
      }
    }
  }
}

// Takes the strip's earlier columns out of the four from `first` on. They are summed apart, so that none is rounded
// at the size of a large diagonal.
FUNCTION void subtract_earlier(Lanes* strip, const LOCAL Scalar* packed, int first) {
  const LOCAL Scalar* factors = packed + packed_at(first, 0);
  Lanes sums[COLUMNS * VECTORS];
  UNROLL
  for (int s = 0; s < COLUMNS * VECTORS; ++s) sums[s] = 0;
  NO_UNROLL
  for (const Lanes* from = strip; from < strip + first * VECTORS;
       from += COLUMNS * VECTORS, factors += COLUMNS * COLUMNS) {
    UNROLL
    for (int p = 0; p < COLUMNS; ++p) {
      UNROLL
      for (int s = 0; s < COLUMNS * VECTORS; ++s)
        sums[s] -= from[p * VECTORS + s % VECTORS] * factors[p * COLUMNS + s / VECTORS];
    }
  }
  UNROLL
  for (int s = 0; s < COLUMNS * VECTORS; ++s) strip[first * VECTORS + s] += sums[s];
}

FUNCTION void substitute(Lanes* strip, const LOCAL Scalar* packed, int first) {
  const LOCAL Scalar* square = packed + packed_at(first, first);
  Lanes* columns = strip + first * VECTORS;
  UNROLL
  for (int s = 0; s < COLUMNS * VECTORS; ++s) {
    const int j = s / VECTORS;
    Lanes value = columns[s];
    UNROLL
    for (int p = 0; p < j; ++p) value -= columns[p * VECTORS + s % VECTORS] * square[p * COLUMNS + j];
    columns[s] = value * square[j * COLUMNS + j];
  }
}

// Finishes four columns whose diagonal lies in the strip, `own` rows down, and packs those rows. Gives the number of
// good pivots before the first bad one; after that, the work goes on with meaningless numbers.
FUNCTION int factor_columns(Lanes* strip, LOCAL Scalar* packed, int first, int own) {
  Scalar* rows = (Scalar*)strip + own;
  for (int s = 0; s < first * COLUMNS; ++s) packed[packed_at(first, 0) + s] = rows[s / COLUMNS * ROWS + s % COLUMNS];
  subtract_earlier(strip, packed, first);

  LOCAL Scalar* square = packed + packed_at(first, first);
  Scalar roots[COLUMNS];
  int good = COLUMNS;
  for (int j = 0; j < COLUMNS; ++j) {
    for (int i = j; i < COLUMNS; ++i) {
      Scalar value = rows[(first + j) * ROWS + i];
      for (int p = 0; p < j; ++p) value -= square[p * COLUMNS + i] * square[p * COLUMNS + j];
      if (i == j) {
        if (!(value > 0)) good = SMALLER(good, j);
        roots[j] = sqrt(value);
      }
      square[j * COLUMNS + i] = i == j ? 1 / roots[j] : value * square[j * COLUMNS + j];
    }
  }
  substitute(strip, packed, first);
  for (int j = 0; j < COLUMNS; ++j) rows[(first + j) * ROWS + j] = roots[j];
  return good;
}

// One work-group for each matrix, whose diagonal block of `size` starts at `a` and is the one at column `first`.
SERIAL_KERNEL
cholesky_diagonal(Size first_group, Size first, int size, MATRIX(a), int upper, GLOBAL int* info, Size info_offset) {
  LOCAL_ARRAY Scalar packed[PACKED_SCALARS];
  const Size matrix = first_group + group_index();
  const Panel panel = panel_at(MATRIX_OF(a, matrix), a_ld, upper);
  Lanes strip[PANEL * VECTORS];
  int good = size;
  for (int row = 0; row < size; row += ROWS) {
    const int width = SMALLER(row + ROWS, size);
    move_strip(strip, panel, row, size - row, width, false);
    for (int column = 0; column < row; column += COLUMNS) {
      subtract_earlier(strip, packed, column);
      substitute(strip, packed, column);
    }
    for (int column = row; column < width; column += COLUMNS) {
      const int good_here = factor_columns(strip, packed, column, column - row);
      if (good_here < COLUMNS) good = SMALLER(good, column + good_here);
    }
    move_strip(strip, panel, row, size - row, width, true);
  }
  GLOBAL int* result = info + info_offset + matrix;
  if (first == 0 || *result == 0) *result = good < size ? (int)first + good + 1 : 0;
}

// The `rows` rows under the whole, factored block at `a`. Each work-group takes `group_rows` of them.
SERIAL_KERNEL
cholesky_solve(Size first_group, Size rows, Size group_rows, MATRIX(a), int upper) {
  LOCAL_ARRAY Scalar packed[PACKED_SCALARS];
  const Size groups = CEIL_DIV(rows, group_rows);
  const Size group = first_group + group_index();
  const Panel panel = panel_at(MATRIX_OF(a, group / groups), a_ld, upper);
  for (int j = 0; j < PANEL; ++j) {
    for (int i = j; i < PANEL; ++i) {
      packed[packed_at(i / COLUMNS * COLUMNS, j) + i % COLUMNS] = panel.corner[i * panel.down + j * panel.across];
    }
    LOCAL Scalar* diagonal = packed + packed_at(j / COLUMNS * COLUMNS, j) + j % COLUMNS;
    *diagonal = 1 / *diagonal;
  }

  Lanes strip[PANEL * VECTORS];
  const Size first = PANEL + group % groups * group_rows;
  const Size end = SMALLER(first + group_rows, PANEL + rows);
  for (Size row = first; row < end; row += ROWS) {
    move_strip(strip, panel, row, end - row, PANEL, false);
    for (int column = 0; column < PANEL; column += COLUMNS) {
      // Each column of the next strip lies in another page, where the processor would not look ahead by itself.
      for (int j = column; !upper && row + 2 * ROWS <= end && j < column + COLUMNS; ++j) {
        UNROLL
        for (int i = 2 * ROWS - 1; i >= ROWS; i -= 64 / sizeof(Scalar))
          prefetch_line(panel.corner + row + i + j * a_ld);
      }
      subtract_earlier(strip, packed, column);
      substitute(strip, packed, column);
    }
    move_strip(strip, panel, row, end - row, PANEL, true);
  }
}
