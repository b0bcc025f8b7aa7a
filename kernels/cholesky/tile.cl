// What a work-group does with square tiles of a lower factor. In local memory a tile keeps the orientation that it has
// in global memory, where an upper factor is the transpose.

#define TILE 32
#define THREADS (32 * WARPS)
#define RUN (16 / (int)sizeof(Scalar))
#define PITCH (TILE + RUN)
#define TILE_SCALARS (TILE * PITCH)
#define SUMS_M 4
#define SUMS_N (8 / WARPS)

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
FUNCTION void start_fetch(LOCAL Scalar* tile, Place from) {
  const GLOBAL Element* source = from.corner + own_line() * from.ld + own_start();
  LOCAL Scalar* target = tile + own_line() * PITCH + own_start();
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

FUNCTION void store(Place to, const LOCAL Scalar* tile, bool is_diagonal) {
  UNROLL
  for (int pass = 0; pass < TILE; pass += LINES_PER_PASS) {
    const int line = own_line() + pass;
    const int first = is_diagonal && UPLO == LOWER ? line - own_start() : 0;
    const int end = line >= to.lines ? 0 : (is_diagonal && UPLO == UPPER ? line + 1 : to.length) - own_start();
    GLOBAL Element* target = to.corner + line * to.ld + own_start();
    Scalar run[WIDTH];
    read_local(run, tile + line * PITCH + own_start(), WIDTH);
    const bool is_whole = first <= 0 && end >= WIDTH;
    if (is_whole) write_global(target, run, WIDTH);
    UNROLL
    for (int e = 0; WIDTH > 1 && e < WIDTH; ++e) {
      if (!is_whole && e >= first && e < end) target[e] = run[e];
    }
  }
}

// A work-item's `count` rows of a tile, which it shares with `threads` others so that their reads miss each other's
// banks.
FUNCTION unsigned owned(unsigned thread, int threads, int count, int index) {
  return dealt_to(thread, threads, UPLO == UPPER ? 1 : SMALLER(count, RUN), index);
}

// So many neighbouring work-items have the same rows. Pairs read an upper tile faster, and a lower one no faster.
#define ALIKE (UPLO == UPPER ? 2 : 1)
FUNCTION unsigned owned_row(int i) { return owned(thread_index() / ALIKE % 8, 8, SUMS_M, i); }
FUNCTION unsigned owned_column(int j) {
  return owned(thread_index() / (8 * ALIKE) * ALIKE + thread_index() % ALIKE, 4 * WARPS, SUMS_N, j);
}

// Reads RUN columns of the rows of either side of a product.
FUNCTION void read_rows(Scalar* values, const LOCAL Scalar* from_column, bool is_right) {
  const int count = is_right ? SUMS_N : SUMS_M;
  const int run = UPLO == UPPER ? RUN : SMALLER(count, RUN);
  UNROLL
  for (int s = 0; s < count * RUN; s += run) {
    const int i = UPLO == UPPER ? s / RUN : s % count;
    const int p = UPLO == UPPER ? 0 : s / count;
    read_local(values + s, from_column + at(is_right ? owned_column(i) : owned_row(i), p), run);
  }
}

FUNCTION void subtract_columns(Scalar* sums, const Scalar* a, const LOCAL Scalar* right) {
  Scalar b[SUMS_N * RUN];
  read_rows(b, right, true);
  UNROLL
  for (int p = 0; p < RUN; ++p) {
    UNROLL
    for (int s = 0; s < SUMS_M * SUMS_N; ++s) {
      const int i = s % SUMS_M;
      const int j = s / SUMS_M;
      sums[s] -= UPLO == UPPER ? a[i * RUN + p] * b[j * RUN + p] : a[p * SUMS_M + i] * b[p * SUMS_N + j];
    }
  }
}

// sums -= left right^T, and if `squares`, a constant, also square_sums -= left left^T.
FUNCTION void subtract_product(Scalar* sums, const LOCAL Scalar* left, const LOCAL Scalar* right, bool squares,
                               Scalar* square_sums) {
  NO_UNROLL
  for (int first = 0; first < TILE; first += WARPS * 2 * RUN) {
    UNROLL
    for (int column = 0; column < WARPS * 2 * RUN; column += RUN) {
      Scalar a[SUMS_M * RUN];
      read_rows(a, left + at(0, first + column), false);
      subtract_columns(sums, a, right + at(0, first + column));
      if (squares) subtract_columns(square_sums, a, left + at(0, first + column));
    }
  }
}

// From a tile into the work-items' sums, or back.
FUNCTION void move_sums(Scalar* sums, LOCAL Scalar* tile, bool back) {
  const int run = UPLO == UPPER ? 1 : RUN;
  UNROLL
  for (int s = 0; s < SUMS_M * SUMS_N; s += run) {
    LOCAL Scalar* place = tile + at(owned_row(s % SUMS_M), owned_column(s / SUMS_M));
    if (back) {
      write_local(place, sums + s, run);
    } else {
      read_local(sums + s, place, run);
    }
  }
}

// From a tile into a row for each work-item of the first warp, or back.
FUNCTION void move_row(Scalar* row, LOCAL Scalar* tile, bool back) {
  const int run = UPLO == UPPER ? RUN : 1;
  UNROLL
  for (int j = 0; j < TILE; j += run) {
    if (back) {
      write_local(tile + at(thread_index(), j), row + j, run);
    } else {
      read_local(row + j, tile + at(thread_index(), j), run);
    }
  }
}

// Copies a whole, factored diagonal tile, with reciprocals on its diagonal.
FUNCTION void fetch_factor(LOCAL Scalar* tile, Place from) {
  const unsigned lane = thread_index() % TILE;
  const unsigned warp = thread_index() / TILE;
  const Scalar diagonal = from.corner[lane * (from.ld + 1)];
  Scalar values[TILE / WARPS];
  UNROLL
  for (int s = 0; s < TILE / WARPS; ++s) values[s] = from.corner[(warp + s * WARPS) * from.ld + lane];
  const Scalar inverse = 1 / diagonal;
  UNROLL
  for (int s = 0; s < TILE / WARPS; ++s) {
    const unsigned line = warp + s * WARPS;
    tile[line * PITCH + lane] = line == lane ? inverse : values[s];
  }
}

// tile = tile L^-T, by the first warp.
FUNCTION void solve(LOCAL Scalar* tile, const LOCAL Scalar* factor) {
  Scalar row[TILE];
  move_row(row, tile, false);
  UNROLL
  for (int first = 0; first < TILE; first += RUN) {
    UNROLL
    for (int below = first; below < TILE; below += RUN) {
      Scalar square[RUN * RUN];
      UNROLL
      for (int e = 0; e < RUN; ++e) read_local(square + e * RUN, factor + at(below, first) + e * PITCH, RUN);
      UNROLL
      for (int s = 0; s < RUN * RUN; ++s) {
        const int i = below + s % RUN;
        const int j = first + s / RUN;
        const Scalar value = square[UPLO == UPPER ? s % RUN * RUN + s / RUN : s];
        if (i == j) row[j] *= value;
        if (i > j) row[i] -= row[j] * value;
      }
    }
  }
  move_row(row, tile, true);
}

// Factors a diagonal tile, by the first warp, and gives the number of good pivots before the first bad one.
//
// Each column is shown in `columns` from its pivot on, before it is scaled. A work-item's row moves up by one register
// with each column, so PHASE columns can share the code of one.
FUNCTION int factor(LOCAL Scalar* tile, LOCAL Scalar* columns) {
  const unsigned lane = thread_index();
  Scalar row[TILE];
  move_row(row, tile, false);
  columns[lane] = row[0];
  warp_barrier();
  Scalar pivot = columns[0];
  int good = TILE;
  UNROLL
  for (int first = 0; first < TILE; first += PHASE) {
    NO_UNROLL
    for (int j = first; j < first + PHASE; ++j) {
      LOCAL Scalar* column = columns + j * TILE;
      Scalar shown[TILE];
      UNROLL
      for (int i = 0; i < TILE - first; i += RUN) read_local(shown + i, column + i, RUN);
      if (!(pivot > 0)) good = SMALLER(good, j);
      const Scalar inverse = rsqrt(pivot);
      const Scalar finished = row[0] * inverse;
      const Scalar share = finished * inverse;
      // The next pivot comes first, as all else waits for it.
      row[0] = row[1] - share * shown[1];
      column[TILE + (lane - j - 1) % TILE] = row[0];
      warp_barrier();
      pivot = column[TILE];
      tile[at(lane, j)] = finished;
      UNROLL
      for (int i = 2; i < TILE - first; ++i) row[i - 1] = row[i] - share * shown[i];
    }
  }
  tile[at(lane, lane)] = sqrt(columns[lane * TILE]);
  return good;
}
