// Factors a matrix, or a tall panel of one, with one launch for each BLOCK columns. No work-group waits for another.
//
// Every task takes finished columns out of a tile of TILE_M rows by BLOCK columns. In launch `step`:
// - The panel's tasks do so for the block of columns before theirs, and go on to factor their tiles. Each tile starts
//   with the diagonal block, which all of them factor for themselves and none stores, as the others are reading it.
// - One task factors the last launch's diagonal block once more, and stores it.
// - Beside those, updates look ahead. A later block of columns has its turn once in `period` launches, and last in the
//   launch before its own.
//
// The kernel sees a lower factor; an upper one is its transpose.

#define THREADS (GROUP_M * GROUP_N)
#define SUMS_M (TILE_M / GROUP_M)
#define SUMS_N (BLOCK / GROUP_N)
#define RUN (16 / (int)sizeof(Number))
#define PITCH (TILE_M + BLOCK + RUN)
#define FETCHES(rows) CEIL_DIV((rows)*TILE_K, THREADS)

typedef struct {
  GLOBAL Element* origin;
  Size ld;
  int height;
  int column;
  int head;  // The row at which the tile's first BLOCK rows start.
  int tail;  // The same for its others.
  int first_k;
  int depth;
  int pivots;  // That it works out.
} Task;

FUNCTION GLOBAL Element* element_at(Task task, int row, int column) {
  return task.origin + (UPLO == UPPER ? column + row * task.ld : row + column * task.ld);
}

FUNCTION int row_at(Task task, int r) { return r < BLOCK ? task.head + r : task.tail + (r - BLOCK); }

// Rows and columns are dealt out in turn, so that all work-items have some left to the end. Neighbouring work-items
// have neighbours in global memory.
FUNCTION int thread_m() { return UPLO == UPPER ? thread_index() % THREADS / GROUP_N : thread_index() % GROUP_M; }
FUNCTION int thread_n() { return UPLO == UPPER ? thread_index() % GROUP_N : thread_index() % THREADS / GROUP_M; }

// In local memory, a work-item's `count` values lie in runs.
FUNCTION unsigned place_of(unsigned index, int threads, int count) {
  return dealt_to(index % threads, threads, SMALLER(RUN, count), index / threads);
}

FUNCTION void read_own(Number* values, const LOCAL Number* line, int thread, int threads, int count) {
  UNROLL
  for (int i = 0; i < count; i += SMALLER(RUN, count))
    read_local(values + i, line + dealt_to(thread, threads, SMALLER(RUN, count), i), SMALLER(RUN, count));
}

// The row and the column of a work-item's f-th element of a step that is so many rows high.
FUNCTION int fetched_row(int rows, int f) {
  const unsigned index = thread_index() % THREADS + f * THREADS;
  return UPLO == UPPER ? index / TILE_K : index % rows;
}
FUNCTION int fetched_column(int rows, int f) {
  const unsigned index = thread_index() % THREADS + f * THREADS;
  return UPLO == UPPER ? index % TILE_K : index / rows;
}
FUNCTION bool is_fetched(int rows, int f) {
  return rows * TILE_K % THREADS == 0 || thread_index() + f * THREADS < rows * TILE_K;
}

// The finished columns from `first` on, in the tile's rows and in those of its diagonal block. A row past the matrix
// is its last, which yields sums that are never stored.
FUNCTION void fetch(Number* left, Number* right, Task task, int first) {
  UNROLL
  for (int f = 0; f < FETCHES(TILE_M); ++f) {
    const int row = SMALLER(row_at(task, fetched_row(TILE_M, f)), task.height - 1);
    if (is_fetched(TILE_M, f)) left[f] = *element_at(task, row, first + fetched_column(TILE_M, f));
  }
  UNROLL
  for (int f = 0; f < FETCHES(BLOCK); ++f) {
    const int row = SMALLER(task.column + fetched_row(BLOCK, f), task.height - 1);
    if (is_fetched(BLOCK, f)) right[f] = *element_at(task, row, first + fetched_column(BLOCK, f));
  }
}

FUNCTION void stage(LOCAL Number* buffer, const Number* left, const Number* right) {
  UNROLL
  for (int f = 0; f < FETCHES(TILE_M); ++f) {
    if (is_fetched(TILE_M, f))
      buffer[fetched_column(TILE_M, f) * PITCH + place_of(fetched_row(TILE_M, f), GROUP_M, SUMS_M)] = left[f];
  }
  UNROLL
  for (int f = 0; f < FETCHES(BLOCK); ++f) {
    if (is_fetched(BLOCK, f))
      buffer[fetched_column(BLOCK, f) * PITCH + TILE_M + place_of(fetched_row(BLOCK, f), GROUP_N, SUMS_N)] = right[f];
  }
}

FUNCTION void multiply(Number* sums, Task task, LOCAL Number* buffers) {
  Number left[FETCHES(TILE_M)];
  Number right[FETCHES(BLOCK)];
  if (task.depth > 0) fetch(left, right, task, task.first_k);
  NO_UNROLL
  for (int done = 0; done < task.depth; done += TILE_K) {
    LOCAL Number* buffer = buffers + done / TILE_K % 2 * TILE_K * PITCH;
    stage(buffer, left, right);
    group_barrier();  // One is enough: nobody has read this buffer since the last.
    if (done + TILE_K < task.depth) fetch(left, right, task, task.first_k + done + TILE_K);
    UNROLL_ON_GPU
    for (int p = 0; p < TILE_K; ++p) {
      Number a[SUMS_M];
      Number b[SUMS_N];
      read_own(a, buffer + p * PITCH, thread_m(), GROUP_M, SUMS_M);
      read_own(b, buffer + p * PITCH + TILE_M, thread_n(), GROUP_N, SUMS_N);
      UNROLL
      for (int s = 0; s < SUMS_N * SUMS_M; ++s) sums[s] = plus_times(sums[s], a[s % SUMS_M], conjugate(b[s / SUMS_M]));
    }
  }
}

// Takes the sums from the tile's elements; or stores them, from the work-item's row `first_stored` on.
FUNCTION void meet_tile(Number* sums, Task task, bool stores, int first_stored) {
  const int column = task.column + thread_n();
  UNROLL
  for (int i = 0; i < SUMS_M; ++i) {
    const int row = (i * GROUP_M < BLOCK ? task.head : task.tail - BLOCK) + i * GROUP_M + thread_m();
    const int columns = row < task.height && i >= first_stored ? row - column + 1 : 0;
    GLOBAL Element* line = element_at(task, row, column);
    UNROLL
    for (int j = 0; j < SUMS_N; ++j) {
      GLOBAL Element* place = line + j * GROUP_N * (UPLO == UPPER ? 1 : task.ld);
      Number* sum = sums + j * SUMS_M + i;
      if (!stores) *sum = minus(j * GROUP_N < columns ? *place : number(0), *sum);
      if (stores && j * GROUP_N < columns) *place = *sum;
    }
  }
}

// Works out the pivots of the work-items' j-th columns, and gives the number of the first bad one, or 0. Each column is
// shown to all, and is scaled later.
FUNCTION int factor_columns(Number* sums, int j, int pivots, LOCAL Number* buffers, LOCAL Scalar* found) {
  const int run = SMALLER(RUN, SUMS_M);
  Number* own = sums + j * SUMS_M;
  int bad = 0;
  NO_UNROLL
  for (int turn = 0; turn < SMALLER(GROUP_N, pivots - j * GROUP_N); ++turn) {
    LOCAL Number* shown = buffers + turn % 2 * TILE_M;
    UNROLL
    for (int i = 0; i < SUMS_M; i += run) {
      if (thread_n() == turn) write_local(shown + dealt_to(thread_m(), GROUP_M, run, i), own + i, run);
    }
    group_barrier();
    const Scalar pivot = real_part(shown[place_of(j * GROUP_N + turn, GROUP_M, SUMS_M)]);
    Number column[SUMS_M];
    read_own(column, shown, thread_m(), GROUP_M, SUMS_M);
    if (thread_index() == 0) found[j * GROUP_N + turn] = pivot;
    if (bad == 0 && !(pivot > 0)) bad = j * GROUP_N + turn + 1;
    const Scalar inverse = rsqrt(pivot);
    UNROLL
    for (int later = 0; later < SUMS_N; ++later) {
      if (later < j || (later == j && thread_n() <= turn)) continue;
      const Number beside = shown[place_of(later * GROUP_N + thread_n(), GROUP_M, SUMS_M)];
      const Number share = conjugate(times_real(times_real(beside, inverse), inverse));
      UNROLL
      for (int i = 0; i < SUMS_M; ++i) {
        if ((i + 1) * GROUP_M > later * GROUP_N)
          sums[later * SUMS_M + i] = minus_times(sums[later * SUMS_M + i], column[i], share);
      }
    }
  }
  return bad;
}

// Roots and divisions are slow, so all of a block's are taken at once. `roots` comes with the pivots.
FUNCTION void scale_columns(Number* sums, int pivots, LOCAL Scalar* roots, LOCAL Scalar* inverses) {
  group_barrier();
  for (int c = thread_index(); c < pivots; c += THREADS) {
    roots[c] = sqrt(roots[c]);
    inverses[c] = 1 / roots[c];
  }
  group_barrier();
  UNROLL
  for (int j = 0; j < SUMS_N; ++j) {
    const int c = j * GROUP_N + thread_n();
    if (c >= pivots) continue;
    UNROLL
    for (int i = 0; i < SUMS_M; ++i) {
      Number* sum = sums + j * SUMS_M + i;
      *sum = i * GROUP_M + thread_m() == c ? number(roots[c]) : times_real(*sum, inverses[c]);
    }
  }
}

// The panel starts at `a`, which is column `first` of its matrix. Each matrix has `tasks`: those of the panel, the
// diagonal's, and then `update_tasks` for each block of columns that has its turn, of which some lie past the matrix.
KERNEL(THREADS)
cholesky_fused(Size first_group, Size first, int height, int step, int period, unsigned tasks, unsigned panel_tasks,
               unsigned update_tasks, MATRIX(a), GLOBAL int* info, Size info_offset) {
  LOCAL_ARRAY Number staged[2 * TILE_K * PITCH];
  LOCAL_ARRAY Number shown[2 * TILE_M];
  LOCAL_ARRAY Scalar pivots[2 * BLOCK];
  const Size matrix = (first_group + group_index()) / tasks;
  const unsigned index = (unsigned)(first_group + group_index() - matrix * tasks);
  const bool is_diagonal = index == panel_tasks;
  const bool is_update = index > panel_tasks;
  const unsigned update = is_update ? index - panel_tasks - 1 : 0;
  const int block = is_update ? step + 1 + update / update_tasks * period : is_diagonal ? step - 1 : step;

  Task task = {MATRIX_OF(a, matrix), a_ld, height, block * BLOCK};
  task.head = task.column + update % update_tasks * TILE_M;
  task.tail = is_diagonal ? height : task.head + BLOCK + (is_update ? 0 : index * (TILE_M - BLOCK));
  task.first_k = LARGER(0, is_update ? step - period : block - 1) * BLOCK;
  task.depth = task.head < height ? (is_update ? step : block) * BLOCK - task.first_k : 0;
  task.pivots = is_update ? 0 : SMALLER(BLOCK, height - task.column);

  // The product is summed apart, as each small term would be rounded to the size of the element.
  Number sums[SUMS_N * SUMS_M];
  UNROLL
  for (int s = 0; s < SUMS_N * SUMS_M; ++s) sums[s] = number(0);
#if READS_EARLY  // The tile then arrives during the product.
  Number given[SUMS_N * SUMS_M];
  UNROLL
  for (int s = 0; s < SUMS_N * SUMS_M; ++s) given[s] = number(0);
  meet_tile(given, task, false, 0);
  multiply(sums, task, staged);
  UNROLL
  for (int s = 0; s < SUMS_N * SUMS_M; ++s) sums[s] = minus(given[s], sums[s]);
#else
  multiply(sums, task, staged);
  meet_tile(sums, task, false, 0);
#endif

  int bad = 0;
  UNROLL_ON_GPU
  for (int j = 0; j < SUMS_N; ++j) {
    const int found = factor_columns(sums, j, task.pivots, shown, pivots);
    if (bad == 0) bad = found;
  }
  scale_columns(sums, task.pivots, pivots, pivots + BLOCK);

  meet_tile(sums, task, true, is_update || is_diagonal ? 0 : BLOCK / GROUP_M);
  GLOBAL int* result = info + info_offset + matrix;
  if (is_diagonal && thread_index() == 0 && (first + task.column == 0 || (bad != 0 && *result == 0)))
    *result = bad == 0 ? 0 : (int)(first + task.column + bad);
}
