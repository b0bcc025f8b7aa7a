// Factors a matrix, or a tall panel of one, in a single launch.
//
// A task finishes one tile below the diagonal, left-looking. The task of the tile next to the diagonal goes on to
// factor the diagonal tile in its row, so the chain of pivots changes hands once per column of tiles. Work-groups draw
// tickets for the tasks, column by column, and a task waits only for earlier tickets. Their holders are running, so all
// ends. Each tile is summed in one order, whoever takes it.

#define STAGE_NUMBERS (2 * TILE_NUMBERS)

// Column -1 stands for the task that factors the first diagonal tile, and has no other.
typedef struct {
  GLOBAL Element* origin;
  Size ld;
  int height;                 // Of the panel.
  GLOBAL unsigned* progress;  // For each row of tiles, COUNTER_WORDS apart, how many are finished.
  int row;
  int column;
  bool factors;
} Task;

// A tile's columns are cut short only where its rows are: in the last diagonal tile.
FUNCTION Place place_of(Task task, int row, int column) {
  const int down = UPLO == UPPER ? column : row;
  const int across = UPLO == UPPER ? row : column;
  const Place place = {task.origin + (down + across * task.ld) * TILE, task.ld,
                       SMALLER(task.height - down * TILE, TILE), SMALLER(task.height - across * TILE, TILE)};
  return place;
}

// The first work-item watches the row of the column's diagonal tile, and the second the task's own.
FUNCTION void await_tiles(Task task, unsigned* seen, int watchers, int count) {
  GLOBAL unsigned* counter = task.progress + (thread_index() == 0 ? task.column : task.row) * COUNTER_WORDS;
  while (thread_index() < watchers && *seen < count) *seen = published(counter);
}

// The last work-item does it, as the first warp may have the next tile to factor.
FUNCTION void show_tiles(Task task, int count, bool is_new) {
  full_barrier();
  if (is_new && thread_index() == THREADS - 1) publish(task.progress + task.row * COUNTER_WORDS, count);
}

FUNCTION LOCAL Number* stage_of(LOCAL Number* ring, int step) {
  return ring + (unsigned)(step + STAGES) % STAGES * STAGE_NUMBERS;
}

// Starts to fetch the two tiles of `step`, and waits for those that were started STAGES - 1 steps ago.
FUNCTION void advance(Task task, unsigned* seen, LOCAL Number* ring, int step) {
  await_tiles(task, seen, step < task.column ? 2 : 0, step + 1);
  await_copies(STAGES - 2);
  full_barrier();
  if (step < task.column) {
    start_fetch(stage_of(ring, step), place_of(task, task.row, step));
    start_fetch(stage_of(ring, step) + TILE_NUMBERS, place_of(task, task.column, step));
  }
  close_copies();
}

// Gives the number of the first bad pivot that it meets, or 0, to the first warp.
FUNCTION int perform(Task task, LOCAL Number* ring) {
  const bool solves = task.column >= 0;
  const bool is_first_warp = WARPS == 1 || thread_index() < TILE;
  if (solves) start_fetch(stage_of(ring, -1), place_of(task, task.row, task.column));
  if (task.factors) start_fetch(stage_of(ring, -1) + TILE_NUMBERS, place_of(task, task.row, task.row));
  close_copies();
  unsigned seen = 0;
  NO_UNROLL
  for (int step = 0; step < STAGES - 1; ++step) advance(task, &seen, ring, step);

  Number sums[SUMS_M * SUMS_N];
  Number diagonal_sums[SUMS_M * SUMS_N];
  move_sums(sums, stage_of(ring, -1), false);
  move_sums(diagonal_sums, stage_of(ring, -1) + TILE_NUMBERS, false);
  NO_UNROLL
  for (int step = 0; step < task.column; ++step) {
    advance(task, &seen, ring, step + STAGES - 1);
    const LOCAL Number* own = stage_of(ring, step);
    if (task.factors) {
      subtract_both(sums, diagonal_sums, own, own + TILE_NUMBERS);
    } else {
      subtract_product(sums, own, own + TILE_NUMBERS);
    }
  }

  LOCAL Number* own = stage_of(ring, LARGER(task.column, 0));  // Nobody is reading this stage any more.
  LOCAL Number* diagonal = own + TILE_NUMBERS;
  move_sums(sums, own, true);
  await_tiles(task, &seen, solves ? 1 : 0, task.column + 1);
  full_barrier();
  if (solves) fetch_factor(diagonal, place_of(task, task.column, task.column));
  group_barrier();
  if (solves && is_first_warp) solve(own, diagonal);
  group_barrier();
  if (solves) store(place_of(task, task.row, task.column), own, false);
  if (solves && task.factors) subtract_product(diagonal_sums, own, own);
  if (task.factors) move_sums(diagonal_sums, diagonal, true);
  show_tiles(task, task.column + 1, solves);

  // PoCL needs every task to meet the same barriers.
  int good = TILE;
  const bool takes_part = FACTORING == THREADS || thread_index() < FACTORING;
  if ((task.factors && takes_part) || ON_CPU) good = factor(diagonal, own);
  group_barrier();
  if (task.factors) store(place_of(task, task.row, task.row), diagonal, true);
  return task.factors && good < TILE && task.row * TILE + good < task.height ? task.row * TILE + good + 1 : 0;
}

// The panel starts at `a`, which is column `first` of its matrix, and has `columns` of tiles. Matrices take turns in
// cohorts. `counters` holds the next ticket and then the rows' progress, and starts as zeros.
WARP_KERNEL(THREADS)
cholesky_tiles(Size first_group, Size first, int height, int columns, unsigned tasks, unsigned batch, unsigned cohort,
               MATRIX(a), GLOBAL unsigned* counters, GLOBAL int* info, Size info_offset) {
  LOCAL_POOL(pool, STAGES * STAGE_NUMBERS * sizeof(Number));
  LOCAL_ARRAY unsigned ticket[1];
  const int rows = LARGER(1, CEIL_DIV(height, TILE));
  while (true) {
    if (thread_index() == 0) ticket[0] = take_ticket(counters);
    group_barrier();
    if (ticket[0] >= tasks * batch) break;
    const unsigned earlier = ticket[0] / (tasks * cohort) * cohort;
    const unsigned members = SMALLER(cohort, batch - earlier);
    const unsigned turn = ticket[0] - earlier * tasks;
    const Size matrix = earlier + turn % members;

    Task task = {MATRIX_OF(a, matrix),  a_ld, height, counters + (1 + matrix * rows) * COUNTER_WORDS,
                 (int)(turn / members), -1};
    // Column -1 has one task. What reaches past the end of a column goes on below the diagonal in the next.
    for (int end = 1; task.row >= end; end = rows) {
      ++task.column;
      task.row += task.column + 1 - end;
    }
    task.factors = task.row == task.column + 1 && task.row < columns;
    const int bad = perform(task, (LOCAL Number*)pool);

    GLOBAL int* result = info + info_offset + matrix;
    if (thread_index() == 0 && ((first == 0 && task.row == 0) || (bad != 0 && *result == 0))) {
      *result = bad == 0 ? 0 : (int)(first + bad);
    }
    show_tiles(task, task.column + 2, task.factors);
  }
}
