// Cholesky for batches: a team of work-items factors one matrix in one launch, and a work-group holds as many as fit.
//
// The team goes through panels of BLOCK columns, left-looking. A work-item keeps ROWS rows of the panel in registers.
// The first KEPT rows of the finished columns stay in local memory, so a matrix of that order, or of one panel, is read
// once and written once. The kernel sees a lower factor; an upper one is its transpose.

#define PASS (TEAM * ROWS)  // Rows that the team holds at a time.

// Neighbours in one row of the factor, of which the first `count` exist.
typedef struct {
  GLOBAL Element* first;
  Size step;
  int count;
} Row;

// A team without a matrix has an `order` of 0.
FUNCTION Row row_at(GLOBAL Element* origin, Size ld, int order, int row, int column) {
  const Row found = {origin + (UPLO == UPPER ? column + row * ld : row + column * ld), UPLO == UPPER ? 1 : ld,
                     row < order ? row + 1 - column : 0};
  return found;
}

FUNCTION void read_row(Number* to, Row from, int length) {
  UNROLL
  for (int j = 0; j < length; j += RUN) {
    if (RUN > 1 && j + RUN <= from.count) {
      read_global(to + j, from.first + j, RUN);
    } else {
      UNROLL
      for (int e = j; e < j + RUN; ++e) to[e] = e < from.count ? from.first[e * from.step] : number(0);
    }
  }
}

FUNCTION void write_row(Row to, const Number* from) {
  UNROLL
  for (int j = 0; j < BLOCK; j += RUN) {
    if (RUN > 1 && j + RUN <= to.count) {
      write_global(to.first + j, from + j, RUN);
    } else {
      UNROLL
      for (int e = j; e < j + RUN; ++e) {
        if (e < to.count) to.first[e * to.step] = from[e];
      }
    }
  }
}

// values[j] -= factor * conjugate(line[j]), from `first` on.
FUNCTION void subtract_line(Number values[ROWS][BLOCK], const Number* factors, const LOCAL Number* line, int first) {
  UNROLL
  for (int j = 0; j < BLOCK; j += LOCAL_RUN) {
    if (j + LOCAL_RUN <= first) continue;
    Number run[LOCAL_RUN];
    read_local(run, line + j, LOCAL_RUN);
    UNROLL
    for (int s = 0; s < ROWS * LOCAL_RUN; ++s) {
      Number* value = &values[s / LOCAL_RUN][j + s % LOCAL_RUN];
      if (j + s % LOCAL_RUN >= first)
        *value = minus_times(*value, factors[s / LOCAL_RUN], conjugate(run[s % LOCAL_RUN]));
    }
  }
}

// Takes the columns before the `panel` out of the rows from `row` on. They are staged DEPTH at a time.
FUNCTION void subtract_staged(Number values[ROWS][BLOCK], GLOBAL Element* origin, Size ld, int order, int panel,
                              int row, LOCAL Number* staged) {
  for (int first = 0; first < panel; first += DEPTH) {
    Number own[ROWS][DEPTH];
    UNROLL
    for (int r = 0; r < ROWS; ++r) {
      Row from = row_at(origin, ld, order, row + r * TEAM, first);
      from.count = from.count > 0 ? DEPTH : 0;
      read_row(own[r], from, DEPTH);
    }
    UNROLL
    for (int pass = 0; pass < BLOCK * DEPTH / RUN; pass += TEAM) {
      const unsigned index = pass + member();
      if (index >= BLOCK * DEPTH / RUN) continue;
      Number run[RUN];
      read_row(run, row_at(origin, ld, order, panel + index % BLOCK, first + index / BLOCK * RUN), RUN);
      UNROLL
      for (int e = 0; e < RUN; ++e) staged[(index / BLOCK * RUN + e) * BLOCK + index % BLOCK] = run[e];
    }
    team_barrier();
    UNROLL_ON_GPU
    for (int p = 0; p < DEPTH; ++p) {
      Number factors[ROWS];
      UNROLL
      for (int r = 0; r < ROWS; ++r) factors[r] = own[r][p];
      subtract_line(values, factors, staged + p * BLOCK, 0);
    }
    team_barrier();
  }
}

// Of each panel, the rows between its diagonal block and KEPT stay. This gives where row 0 of a column would lie.
FUNCTION int kept_height(int panel) { return KEPT - BLOCK - panel; }
FUNCTION int kept_at(int panel, int j) {
  return panel * (2 * KEPT - BLOCK - panel) / 2 + j * kept_height(panel) - panel - BLOCK;
}

// The same from local memory, for rows that are all kept or outside the matrix. Those read the last row instead.
FUNCTION void subtract_kept(Number values[ROWS][BLOCK], int n, int panel, int row, const LOCAL Number* kept) {
  for (int first = 0; first < panel; first += DEPTH) {
    UNROLL
    for (int p = 0; p < DEPTH; ++p) {
      const int column = kept_at(first / BLOCK * BLOCK, first % BLOCK + p);
      Number factors[ROWS];
      UNROLL
      for (int r = 0; r < ROWS; ++r) factors[r] = kept[column + SMALLER(row + r * TEAM, n - 1)];
      subtract_line(values, factors, kept + column + panel, 0);
    }
  }
}

FUNCTION void keep(const Number* values, int panel, int row, LOCAL Number* kept) {
  if (row < panel + BLOCK || row >= KEPT) return;
  UNROLL
  for (int j = 0; j < BLOCK; ++j) kept[kept_at(panel, j) + row] = values[j];
}

// Finishes a pass's rows, but for the diagonal. The pass that holds the diagonal block shows each of its columns,
// before that is scaled, and later passes find them there. Gives the number of good pivots before the first bad one;
// after that, the work goes on with meaningless numbers.
FUNCTION int eliminate(Number values[ROWS][BLOCK], bool holds_diagonal, LOCAL Number* columns) {
  int good = BLOCK;
  UNROLL_ON_GPU
  for (int j = 0; j < BLOCK; ++j) {
    LOCAL Number* column = columns + j * BLOCK;
    UNROLL
    for (int r = 0; r * TEAM < BLOCK; ++r) {
      if (holds_diagonal && member() + r * TEAM < BLOCK) column[member() + r * TEAM] = values[r][j];
    }
    team_barrier();
    Number run[LOCAL_RUN];
    read_local(run, column + j / LOCAL_RUN * LOCAL_RUN, LOCAL_RUN);
    const Scalar pivot = real_part(run[j % LOCAL_RUN]);
    if (!(pivot > 0)) good = SMALLER(good, j);
    const Scalar inverse = rsqrt(pivot);
    Number factors[ROWS];
    UNROLL
    for (int r = 0; r < ROWS; ++r) {
      values[r][j] = times_real(values[r][j], inverse);
      factors[r] = times_real(values[r][j], inverse);
    }
    subtract_line(values, factors, column, j + 1);
    UNROLL
    for (int s = 0; s < ROWS * BLOCK; ++s) settle(values[s / BLOCK][s % BLOCK]);
  }
  return good;
}

// Takes the steps for order n, and gives the first bad pivot. The matrix's own `order` may be less, and is 0 for none.
FUNCTION int factor_matrix(GLOBAL Element* origin, Size ld, int n, int order, LOCAL Number* columns) {
  LOCAL Number* staged = columns + BLOCK * BLOCK;
  LOCAL Number* kept = staged + DEPTH * BLOCK;
  int good = n;
  for (int panel = 0; panel < n; panel += BLOCK) {
    for (int pass = panel; pass < n; pass += PASS) {
      const int row = pass + member();
      Number values[ROWS][BLOCK];
      UNROLL
      for (int r = 0; r < ROWS; ++r) read_row(values[r], row_at(origin, ld, order, row + r * TEAM, panel), BLOCK);
      const bool is_kept = KEPT > 0 && SMALLER(pass + PASS, n) <= KEPT;
      subtract_kept(values, n, is_kept ? panel : 0, row, kept);
      subtract_staged(values, origin, ld, order, is_kept ? 0 : panel, row, staged);
      const int good_here = eliminate(values, pass == panel, columns);
      if (good_here < BLOCK) good = SMALLER(good, panel + good_here);
      UNROLL
      for (int r = 0; r < ROWS; ++r) {
        Row to = row_at(origin, ld, order, row + r * TEAM, panel);
        const int diagonal = --to.count;
        write_row(to, values[r]);
        if (r * TEAM < BLOCK && diagonal >= 0 && diagonal < BLOCK)
          to.first[diagonal * to.step] = number(sqrt(real_part(columns[diagonal * (BLOCK + 1)])));
        if (KEPT > 0) keep(values[r], panel, row + r * TEAM, kept);
      }
      team_barrier();
    }
  }
  return good < n ? good + 1 : 0;
}

// A solver has a kernel of its own.
#if !defined(FACTORS) && defined(VARIABLE)
KERNEL(GROUP_SIZE)
cholesky_team(Size first_group, int bound, Size batch, MATRIX(a), INTEGERS(info), INTEGERS(sizes)) {
  LOCAL_POOL(pool, GROUP_SIZE / TEAM * TEAM_NUMBERS * sizeof(Number));
  const Size first = (first_group + group_index()) * (GROUP_SIZE / TEAM);
  const Size matrix = first + thread_index() / TEAM;
  sizes += sizes_offset;
  const int result = factor_matrix(
      MATRIX_OF(a, matrix), a_ld, largest_order(sizes, first, first + GROUP_SIZE / TEAM - 1, batch, bound),
      own_order(sizes, matrix, batch, bound), (LOCAL Number*)pool + thread_index() / TEAM * TEAM_NUMBERS);
  if (matrix < batch && member() == 0) info[info_offset + matrix] = own_info(sizes[matrix], bound, result);
}
#elif !defined(FACTORS)
KERNEL(GROUP_SIZE)
cholesky_team(Size first_group, int n, Size batch, MATRIX(a), GLOBAL int* info, Size info_offset) {
  LOCAL_POOL(pool, GROUP_SIZE / TEAM * TEAM_NUMBERS * sizeof(Number));
  const Size matrix = (first_group + group_index()) * (GROUP_SIZE / TEAM) + thread_index() / TEAM;
  const int result = factor_matrix(MATRIX_OF(a, matrix), a_ld, n, matrix < batch ? n : 0,
                                   (LOCAL Number*)pool + thread_index() / TEAM * TEAM_NUMBERS);
  if (matrix < batch && member() == 0) info[info_offset + matrix] = result;
}
#endif
