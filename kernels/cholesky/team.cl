// Cholesky for batches: a team of work-items factors one matrix in one launch, and a work-group holds as many as fit.
//
// The team goes through panels of BLOCK columns, left-looking. A work-item keeps ROWS rows of the panel in registers;
// only the pivots' columns and the panel's own finished rows pass through local memory. A matrix of one panel is read
// once and written once. The kernel sees a lower factor; an upper one is its transpose.

#define PASS (TEAM * ROWS)                          // Rows that the team holds at a time.
#define TEAM_SCALARS ((BLOCK + DEPTH) * BLOCK + 4)  // The rest puts a warp's teams in different banks.

// Registers can be indexed only by constants. A CPU has few of them, and compiles many barriers slowly.
#if UNROLLED
#define EACH_COLUMN UNROLL
#else
#define EACH_COLUMN NO_UNROLL
#endif

// Orders the team's accesses to both local and global memory.
FUNCTION void team_barrier() {
#if WITHIN_WARP
  asm volatile("bar.warp.sync 0xffffffff;" ::: "memory");
#else
  full_barrier();
#endif
}

// The matrix from the panel's first row on. `height` rows are left; none for a team without a matrix.
typedef struct {
  GLOBAL Element* origin;
  Size ld;
  Size height;
} Rows;

FUNCTION unsigned member() { return thread_index() % TEAM; }

FUNCTION GLOBAL Element* element_at(Rows from, Size row, Size column) {
  return from.origin + (UPLO == UPPER ? column + row * from.ld : row + column * from.ld);
}

// Reads RUN neighbours of a row, of which the first `count` exist.
FUNCTION void read_run(Scalar* to, Rows from, Size row, Size column, Size count) {
  if (row < from.height && count >= RUN) {
    read_global(to, element_at(from, row, column), RUN);
  } else {
    UNROLL
    for (int e = 0; e < RUN; ++e) to[e] = row < from.height && e < count ? *element_at(from, row, column + e) : 0;
  }
}

FUNCTION void write_run(Rows to, Size row, Size column, Size count, const Scalar* from) {
  if (row < to.height && count >= RUN) {
    write_global(element_at(to, row, column), from, RUN);
  } else {
    UNROLL
    for (int e = 0; e < RUN; ++e) {
      if (row < to.height && e < count) *element_at(to, row, column + e) = from[e];
    }
  }
}

// values[j] -= factor * line[j], from `first` on.
FUNCTION void subtract_line(Scalar values[ROWS][BLOCK], const Scalar* factors, const LOCAL Scalar* line, int first) {
  UNROLL
  for (int j = 0; j < BLOCK; j += LOCAL_RUN) {
    if (j + LOCAL_RUN <= first) continue;
    Scalar run[LOCAL_RUN];
    read_local(run, line + j, LOCAL_RUN);
    UNROLL
    for (int s = 0; s < ROWS * LOCAL_RUN; ++s) {
      if (j + s % LOCAL_RUN >= first)
        values[s / LOCAL_RUN][j + s % LOCAL_RUN] -= factors[s / LOCAL_RUN] * run[s % LOCAL_RUN];
    }
  }
}

// Takes the `finished` columns to the left of the panel out of the rows from `row` on, DEPTH at a time.
FUNCTION void subtract_finished(Scalar values[ROWS][BLOCK], Rows from, Size row, Size finished, LOCAL Scalar* staged) {
  for (Size first = 0; first < finished; first += DEPTH) {
    Scalar own[ROWS][DEPTH];
    UNROLL
    for (int s = 0; s < ROWS * DEPTH; s += RUN) {
      read_run(&own[s / DEPTH][s % DEPTH], from, row + s / DEPTH * TEAM, first + s % DEPTH, RUN);
    }
    for (unsigned index = member(); index < BLOCK * DEPTH / RUN; index += TEAM) {
      Scalar run[RUN];
      read_run(run, from, index % BLOCK, first + index / BLOCK * RUN, RUN);
      UNROLL
      for (int e = 0; e < RUN; ++e) staged[(index / BLOCK * RUN + e) * BLOCK + index % BLOCK] = run[e];
    }
    team_barrier();
    EACH_COLUMN
    for (int p = 0; p < DEPTH; ++p) {
      Scalar factors[ROWS];
      UNROLL
      for (int r = 0; r < ROWS; ++r) factors[r] = own[r][p];
      subtract_line(values, factors, staged + p * BLOCK, 0);
    }
    team_barrier();
  }
}

// Finishes the rows from `row` on. The pass that holds the diagonal block shows each of its columns, before that is
// scaled, and later passes find them there. Gives the number of the first bad pivot, or 0; after one, the work goes on
// with meaningless numbers.
FUNCTION int eliminate(Scalar values[ROWS][BLOCK], Size row, bool holds_diagonal, LOCAL Scalar* columns) {
  int bad = 0;
  EACH_COLUMN
  for (int j = 0; j < BLOCK; ++j) {
    LOCAL Scalar* column = columns + j * BLOCK;
    UNROLL
    for (int r = 0; r * TEAM < BLOCK; ++r) {
      if (holds_diagonal && member() + r * TEAM < BLOCK) column[member() + r * TEAM] = values[r][j];
    }
    team_barrier();
    const Scalar pivot = column[j];
    if (bad == 0 && !(pivot > 0)) bad = j + 1;
    const Scalar root = sqrt(pivot);
    const Scalar inverse = 1 / root;
    Scalar factors[ROWS];
    UNROLL
    for (int r = 0; r < ROWS; ++r) {
      values[r][j] = row + r * TEAM == j ? root : values[r][j] * inverse;
      factors[r] = values[r][j] * inverse;
    }
    subtract_line(values, factors, column, j + 1);
  }
  return bad;
}

KERNEL(GROUP_SIZE)
cholesky_team(Size first_group, Size n, Size batch, MATRIX(a), GLOBAL int* info, Size info_offset) {
  LOCAL_ARRAY Scalar shared[GROUP_SIZE / TEAM * TEAM_SCALARS];
  LOCAL Scalar* columns = shared + thread_index() / TEAM * TEAM_SCALARS;
  const Size matrix = (first_group + group_index()) * (GROUP_SIZE / TEAM) + thread_index() / TEAM;
  Size first_bad = 0;
  for (Size first = 0; first < n; first += BLOCK) {
    const Rows rows = {MATRIX_OF(a, matrix) + (UPLO == UPPER ? first * a_ld : first), a_ld,
                       matrix < batch ? n - first : 0};
    for (Size pass = 0; pass < n - first; pass += PASS) {
      const Size row = pass + member();
      // A row of the diagonal block ends at the diagonal.
      Scalar values[ROWS][BLOCK];
      UNROLL
      for (int s = 0; s < ROWS * BLOCK; s += RUN) {
        const Size own = row + s / BLOCK * TEAM;
        read_run(&values[s / BLOCK][s % BLOCK], rows, own, first + s % BLOCK, own + 1 - s % BLOCK);
      }
      subtract_finished(values, rows, row, first, columns + BLOCK * BLOCK);
      const int bad = eliminate(values, row, pass == 0, columns);
      if (first_bad == 0 && bad != 0 && first + bad <= n) first_bad = first + bad;
      UNROLL
      for (int s = 0; s < ROWS * BLOCK; s += RUN) {
        const Size own = row + s / BLOCK * TEAM;
        write_run(rows, own, first + s % BLOCK, own + 1 - s % BLOCK, &values[s / BLOCK][s % BLOCK]);
      }
      team_barrier();
    }
  }
  if (matrix < batch && member() == 0) info[info_offset + matrix] = (int)first_bad;
}
