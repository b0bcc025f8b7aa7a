// Substitution with one diagonal block on a CPU, for one right-hand side at a time. A is read once and in place, in
// vectors along its columns, LANES columns at a time.
//
// Where equations are rows of A, those columns' unknowns are found and then taken out of all later equations. Where
// equations are columns, the earlier unknowns are taken out of them, and then their own are found.

FUNCTION Scalar sum_of(Lanes lanes) {
  Scalar parts[LANES];
  write_lanes(parts, lanes);
  UNROLL
  for (int width = LANES / 2; width > 0; width /= 2) {
    UNROLL
    for (int i = 0; i < width; ++i) parts[i] += parts[i + width];
  }
  return parts[0];
}

// Both work on `count` columns, which is 1 or COLUMNS, and on their rows from `begin` to `end`.
FUNCTION void subtract_columns(Scalar* x, const GLOBAL Element* a, Size ld, int first, int count, int begin, int end) {
  Scalar known[COLUMNS];
  UNROLL
  for (int j = 0; j < count; ++j) known[j] = x[first + j];
  const GLOBAL Element* columns = a + first * ld;
  int i = begin;
  for (; i + LANES <= end; i += LANES) {
    Lanes sums = read_lanes(x + i);
    UNROLL
    for (int j = 0; j < count; ++j) sums -= read_lanes(columns + j * ld + i) * known[j];
    write_lanes(x + i, sums);
  }
  NO_UNROLL
  for (; i < end; ++i) {
    UNROLL
    for (int j = 0; j < count; ++j) x[i] -= columns[j * ld + i] * known[j];
  }
}

FUNCTION void subtract_known(Scalar* x, const GLOBAL Element* a, Size ld, int first, int count, int begin, int end) {
  Lanes sums[COLUMNS];
  UNROLL
  for (int j = 0; j < count; ++j) sums[j] = 0;
  const GLOBAL Element* columns = a + first * ld;
  int i = begin;
  for (; i + LANES <= end; i += LANES) {
    UNROLL
    for (int j = 0; j < count; ++j) sums[j] += read_lanes(columns + j * ld + i) * read_lanes(x + i);
  }
  UNROLL
  for (int j = 0; j < count; ++j) x[first + j] -= sum_of(sums[j]);
  NO_UNROLL
  for (; i < end; ++i) {
    UNROLL
    for (int j = 0; j < count; ++j) x[first + j] -= columns[j * ld + i] * x[i];
  }
}

// The small triangle of the unknowns from `first` to `last`.
FUNCTION void substitute(Scalar* x, const GLOBAL Element* a, Size ld, int first, int last, int is_forward, int by_rows,
                         int is_unit) {
  const Size down = by_rows ? 1 : ld;
  const Size across = by_rows ? ld : 1;
  const int step = is_forward ? 1 : -1;
  const int end = (is_forward ? last : first) + step;
  for (int j = is_forward ? first : last; j != end; j += step) {
    const Scalar known = is_unit ? x[j] : x[j] / a[j * (ld + 1)];
    x[j] = known;
    NO_UNROLL
    for (int i = j + step; i != end; i += step) x[i] -= a[i * down + j * across] * known;
  }
}

// A work-group for each side of each matrix. A side's unknowns lie `along` apart.
SERIAL_KERNEL trsm_vectors(Size first_group, Size sides, int size, Scalar alpha, MATRIX(a), int is_forward, int by_rows,
                           int is_unit, MATRIX(c), Size along, Size apart) {
  __attribute__((aligned(64))) Scalar x[LARGEST_BLOCK];
  const Size matrix = (first_group + group_index()) / sides;
  const GLOBAL Element* corner = MATRIX_OF(a, matrix);
  GLOBAL Element* own = MATRIX_OF(c, matrix) + (first_group + group_index()) % sides * apart;
  for (int i = 0; i < size; ++i) x[i] = alpha * own[i * along];

  const int turns = CEIL_DIV(size, LANES);
  for (int turn = 0; turn < turns; ++turn) {
    const int first = (is_forward ? turn : turns - 1 - turn) * LANES;
    const int after = SMALLER(first + LANES, size);
    const int begin = is_forward == by_rows ? after : 0;
    const int end = is_forward == by_rows ? size : first;
    const int whole = first + (after - first) / COLUMNS * COLUMNS;
    for (int j = first; !by_rows && j < whole; j += COLUMNS) subtract_known(x, corner, a_ld, j, COLUMNS, begin, end);
    for (int j = whole; !by_rows && j < after; ++j) subtract_known(x, corner, a_ld, j, 1, begin, end);
    substitute(x, corner, a_ld, first, after - 1, is_forward, by_rows, is_unit);
    for (int j = first; by_rows && j < whole; j += COLUMNS) subtract_columns(x, corner, a_ld, j, COLUMNS, begin, end);
    for (int j = whole; by_rows && j < after; ++j) subtract_columns(x, corner, a_ld, j, 1, begin, end);
  }
  for (int i = 0; i < size; ++i) own[i * along] = x[i];
}
