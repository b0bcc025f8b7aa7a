// The product of two tiles, with the sums in the work-group's registers.

#if TENSOR_CORES

// A warp has blocks of 8 rows by 16 columns.
#define SUMS_M (WARPS == 4 ? 4 : 8)
#define SUMS_N (WARPS == 1 ? 4 : 2)

FUNCTION unsigned warp_row() { return WARPS == 4 ? thread_index() / 64 * 16 : 0; }
FUNCTION unsigned warp_column() { return WARPS == 1 ? 0 : thread_index() / 32 % 2 * 16; }
FUNCTION unsigned owned_row(int i) { return warp_row() + thread_index() % 4 * 2 + i / 2 * 8 + i % 2; }
FUNCTION unsigned owned_column(int j) { return warp_column() + thread_index() % 32 / 4 + j * 8; }

// Of eight columns, a work-item takes two neighbours, so that the reads miss each other's banks.
FUNCTION void read_fragments(Word* words, const LOCAL Number* tile, unsigned row, int column, int blocks) {
  UNROLL
  for (int s = 0; s < 2 * blocks; ++s)
    words[s] = tile[at(row + thread_index() % 32 / 4 + s / 2 * 8, column + thread_index() % 4 * 2 + s % 2)];
}

FUNCTION void add_product(Number* sums, const LOCAL Number* left, const LOCAL Number* right) {
  NO_UNROLL
  for (int first = 0; first < TILE; first += 8 * WARPS) {
    UNROLL
    for (int column = 0; column < 8 * WARPS; column += 8) {
      Word a[SUMS_M];
      Word b[2 * SUMS_N];
      read_fragments(a, left, warp_row(), first + column, SUMS_M / 2);
      read_fragments(b, right, warp_column(), first + column, SUMS_N);
      UNROLL
      for (int p = 0; p < 2; p += DEPTH_BLOCKS) {
        UNROLL
        for (int s = 0; s < SUMS_M * SUMS_N / 4; ++s) {
          const int i = s % (SUMS_M / 2) * 2;
          const int j = s / (SUMS_M / 2) * 2;
          multiply_blocks(sums + j * SUMS_M + i, sums + (j + 1) * SUMS_M + i, b + 2 * j + p, b + 2 * j + 2 + p,
                          a + i + p);
        }
      }
    }
  }
}

#else

#define SUMS_M 4
#define SUMS_N (8 / WARPS)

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
FUNCTION void read_rows(Number* values, const LOCAL Number* from_column, bool is_right) {
  const int count = is_right ? SUMS_N : SUMS_M;
  const int run = UPLO == UPPER ? RUN : SMALLER(count, RUN);
  UNROLL
  for (int s = 0; s < count * RUN; s += run) {
    const int i = UPLO == UPPER ? s / RUN : s % count;
    const int p = UPLO == UPPER ? 0 : s / count;
    read_local(values + s, from_column + at(is_right ? owned_column(i) : owned_row(i), p), run);
  }
}

FUNCTION void add_columns(Number* sums, const Number* a, const LOCAL Number* right) {
  Number b[SUMS_N * RUN];
  read_rows(b, right, true);
  UNROLL
  for (int p = 0; p < RUN; ++p) {
    UNROLL
    for (int s = 0; s < SUMS_M * SUMS_N; ++s) {
      const int i = s % SUMS_M;
      const int j = s / SUMS_M;
      sums[s] = plus_times(sums[s], a[UPLO == UPPER ? i * RUN + p : p * SUMS_M + i],
                           conjugate(b[UPLO == UPPER ? j * RUN + p : p * SUMS_N + j]));
    }
  }
}

// If `squares`, a constant, square_sums also get left left^H.
FUNCTION void add_products(Number* sums, const LOCAL Number* left, const LOCAL Number* right, bool squares,
                           Number* square_sums) {
  NO_UNROLL
  for (int first = 0; first < TILE; first += WARPS * 2 * RUN) {
    UNROLL
    for (int column = 0; column < WARPS * 2 * RUN; column += RUN) {
      Number a[SUMS_M * RUN];
      read_rows(a, left + at(0, first + column), false);
      add_columns(sums, a, right + at(0, first + column));
      if (squares) add_columns(square_sums, a, left + at(0, first + column));
    }
  }
}

#define add_product(sums, left, right) add_products(sums, left, right, false, sums)

#endif

FUNCTION void clear(Number* sums) {
  UNROLL
  for (int s = 0; s < SUMS_M * SUMS_N; ++s) sums[s] = number(0);
}

FUNCTION void subtract(Number* sums, const Number* product) {
  UNROLL
  for (int s = 0; s < SUMS_M * SUMS_N; ++s) sums[s] = minus(sums[s], product[s]);
}

// sums -= left right^H. The product is summed apart, as each small term would be rounded to the size of `sums`.
FUNCTION void subtract_product(Number* sums, const LOCAL Number* left, const LOCAL Number* right) {
  Number product[SUMS_M * SUMS_N];
  clear(product);
  add_product(product, left, right);
  subtract(sums, product);
}

// That, and square_sums -= left left^H. Only the narrowest type has the registers for both at once.
FUNCTION void subtract_both(Number* sums, Number* square_sums, const LOCAL Number* left, const LOCAL Number* right) {
#if defined(TYPE_F32) && !defined(COMPLEX)
  Number product[SUMS_M * SUMS_N];
  Number square[SUMS_M * SUMS_N];
  clear(product);
  clear(square);
  add_products(product, left, right, true, square);
  subtract(sums, product);
  subtract(square_sums, square);
#else
  subtract_product(sums, left, right);
  subtract_product(square_sums, left, left);
#endif
}

// From a tile into the work-items' sums, or back.
FUNCTION void move_sums(Number* sums, LOCAL Number* tile, bool back) {
  const int run = UPLO == UPPER ? 1 : RUN;
  UNROLL
  for (int s = 0; s < SUMS_M * SUMS_N; s += run) {
    LOCAL Number* place = tile + at(owned_row(s % SUMS_M), owned_column(s / SUMS_M));
    if (back) {
      write_local(place, sums + s, run);
    } else {
      read_local(sums + s, place, run);
    }
  }
}
