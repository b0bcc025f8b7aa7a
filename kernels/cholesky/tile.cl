// What a work-group does with square tiles of a lower factor. In local memory a tile keeps the orientation that it has
// in global memory, where an upper factor is the transpose.

#define TILE 32
#define THREADS (32 * WARPS)
#define RUN (16 / (int)sizeof(Number))
#define PITCH (TILE + RUN)
#define TILE_NUMBERS (TILE * PITCH)

FUNCTION unsigned at(unsigned i, unsigned j) { return UPLO == UPPER ? i * PITCH + j : j * PITCH + i; }

// A tile in global memory. `length` and `lines` of it lie within the matrix: its rows and columns, or the reverse.
typedef struct {
  GLOBAL Element* corner;
  Size ld;
  int length;
  int lines;
} Place;

// Work-items move WIDTH neighbours at a time.
#define LINES_PER_PASS (THREADS * WIDTH / TILE)
FUNCTION int own_line() { return thread_index() / (TILE / WIDTH); }
FUNCTION int own_start() { return thread_index() % (TILE / WIDTH) * WIDTH; }

// Zeros stand for what lies outside the matrix.
FUNCTION void start_fetch(LOCAL Number* tile, Place from) {
  const GLOBAL Element* source = from.corner + own_line() * from.ld + own_start();
  LOCAL Number* target = tile + own_line() * PITCH + own_start();
  if (from.length == TILE && from.lines == TILE) {
    UNROLL
    for (int line = 0; line < TILE; line += LINES_PER_PASS) {
      start_elements(target + line * PITCH, source + line * from.ld, WIDTH, WIDTH);
    }
    return;
  }
  const int inside = LARGER(0, SMALLER(from.length - own_start(), WIDTH));
  NO_UNROLL
  for (int line = 0; line < TILE; line += LINES_PER_PASS) {
    start_elements(target + line * PITCH, source + line * from.ld, WIDTH, own_line() + line < from.lines ? inside : 0);
  }
}

FUNCTION void store(Place to, const LOCAL Number* tile, bool is_diagonal) {
  UNROLL
  for (int pass = 0; pass < TILE; pass += LINES_PER_PASS) {
    const int line = own_line() + pass;
    const int first = is_diagonal && UPLO == LOWER ? line - own_start() : 0;
    const int end = line >= to.lines ? 0 : (is_diagonal && UPLO == UPPER ? line + 1 : to.length) - own_start();
    GLOBAL Element* target = to.corner + line * to.ld + own_start();
    Number run[WIDTH];
    read_local(run, tile + line * PITCH + own_start(), WIDTH);
    const bool is_whole = first <= 0 && end >= WIDTH;
    if (is_whole) write_global(target, run, WIDTH);
    UNROLL
    for (int e = 0; WIDTH > 1 && e < WIDTH; ++e) {
      if (!is_whole && e >= first && e < end) target[e] = run[e];
    }
  }
}

// From a row of a tile into registers, or back.
FUNCTION void move_row(Number* row, LOCAL Number* tile, unsigned i, bool back) {
  const int run = UPLO == UPPER ? RUN : 1;
  UNROLL
  for (int j = 0; j < TILE; j += run) {
    if (back) {
      write_local(tile + at(i, j), row + j, run);
    } else {
      read_local(row + j, tile + at(i, j), run);
    }
  }
}

// Copies a whole, factored diagonal tile, with reciprocals on its diagonal.
FUNCTION void fetch_factor(LOCAL Number* tile, Place from) {
  const unsigned lane = thread_index() % TILE;
  const unsigned warp = thread_index() / TILE;
  const Scalar diagonal = real_part(from.corner[lane * (from.ld + 1)]);
  Number values[TILE / WARPS];
  UNROLL
  for (int s = 0; s < TILE / WARPS; ++s) values[s] = from.corner[(warp + s * WARPS) * from.ld + lane];
  const Scalar inverse = 1 / diagonal;
  UNROLL
  for (int s = 0; s < TILE / WARPS; ++s) {
    const unsigned line = warp + s * WARPS;
    tile[line * PITCH + lane] = line == lane ? number(inverse) : values[s];
  }
}

// tile = tile L^-H, by a work-item for each row.
FUNCTION void solve(LOCAL Number* tile, const LOCAL Number* factor) {
  Number row[TILE];
  move_row(row, tile, thread_index(), false);
  UNROLL
  for (int first = 0; first < TILE; first += RUN) {
    UNROLL
    for (int below = first; below < TILE; below += RUN) {
      Number square[RUN * RUN];
      UNROLL
      for (int e = 0; e < RUN; ++e) read_local(square + e * RUN, factor + at(below, first) + e * PITCH, RUN);
      UNROLL
      for (int s = 0; s < RUN * RUN; ++s) {
        const int i = below + s % RUN;
        const int j = first + s / RUN;
        const Number value = square[UPLO == UPPER ? s % RUN * RUN + s / RUN : s];
        if (i == j) row[j] = times_real(row[j], real_part(value));
        if (i > j) row[i] = minus_times(row[i], row[j], conjugate(value));
      }
    }
  }
  move_row(row, tile, thread_index(), true);
}

// Of a column, the elements that are read while its pivot is inverted. The widest would not fit beside the row.
#define EARLY_READS (RUN > 1 ? TILE : 8)

// The work-items that meet at a warp's barrier. Those beyond a tile's rows repeat the others' work, and write nothing.
#define FACTORING (HAS_WARPS ? SMALLER(WARP, THREADS) : THREADS)

// Factors a diagonal tile, by the first of those, and gives the number of good pivots before the first bad one.
//
// Each column is shown in `columns` from its pivot on, before it is scaled. A work-item's row moves up by one register
// with each column, so PHASE columns can share the code of one.
FUNCTION int factor(LOCAL Number* tile, LOCAL Number* columns) {
  const unsigned lane = FACTORING == TILE ? thread_index() : thread_index() % TILE;
  const bool writes = FACTORING == TILE || thread_index() < TILE;
  Number row[TILE];
  move_row(row, tile, lane, false);
  if (writes) columns[lane] = row[0];
  warp_barrier();
  Scalar pivot = real_part(columns[0]);
  int good = TILE;
  UNROLL
  for (int first = 0; first < TILE; first += PHASE) {
    NO_UNROLL
    for (int j = first; j < first + PHASE; ++j) {
      LOCAL Number* column = columns + j * TILE;
      Number shown[TILE];
      UNROLL
      for (int i = 0; i < TILE - first; i += RUN) {
        if (i < EARLY_READS) read_local(shown + i, column + i, RUN);
      }
      if (!(pivot > 0)) good = SMALLER(good, j);
      const Scalar inverse = rsqrt(pivot);
      const Number finished = times_real(row[0], inverse);
      const Number share = times_real(finished, inverse);
      // The next pivot comes first, as all else waits for it.
      row[0] = minus_times(row[1], share, conjugate(shown[1]));
      if (writes) column[TILE + (lane - j - 1) % TILE] = row[0];
      warp_barrier();
      pivot = real_part(column[TILE]);
      if (writes) tile[at(lane, j)] = finished;
      UNROLL
      for (int i = 2; i < TILE - first; ++i) {
        if (i >= EARLY_READS) shown[i] = column[i];
        row[i - 1] = minus_times(row[i], share, conjugate(shown[i]));
      }
    }
  }
  if (writes) tile[at(lane, lane)] = number(sqrt(real_part(columns[lane * TILE])));
  return good;
}
