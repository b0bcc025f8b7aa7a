// GEMM on the matrix units that a sub-group reaches from OpenCL C. A work-group computes one tile over one slice of k,
// and each sub-group a part of it. While a step is multiplied, the next is fetched into registers.

#define BLOCKS_M (TILE_M / SUB_GROUPS_M / INSTRUCTION_M)
#define BLOCKS_N (TILE_N / SUB_GROUPS_N / INSTRUCTION_N)
#define A_BYTES (TILE_K / A_PACK * STAGED_PITCH_OF(TILE_M, A_PACK))
#define STAGE_BYTES (A_BYTES + TILE_K / UNIT_ELEMENTS * STAGED_PITCH_OF(TILE_N, UNIT_ELEMENTS))

// A lane reads whole units, which may serve several instructions. Those then take k in another order, but A and B share
// it.
#define READ_DEPTH LARGER(LANE_DEPTH, UNIT_ELEMENTS)
#define FRAGMENT_K (READ_DEPTH * K_SHARES)
#define INSTRUCTIONS (READ_DEPTH / LANE_DEPTH)

// AMD's compiler would start to turn the next step, and so wait for it, amid the products that should hide its way.
#if defined(__AMDGCN__)
#define keep_apart() __builtin_amdgcn_sched_barrier(0)
#else
#define keep_apart()
#endif

FUNCTION Side side_a() {
  const Side side = {TILE_M, A_ALONG_K, A_WIDTH, A_LINES, A_ACCESS, A_PACK};
  return side;
}

FUNCTION Side side_b() {
  const Side side = {TILE_N, B_ALONG_K, B_WIDTH, B_LINES, B_ACCESS, UNIT_ELEMENTS};
  return side;
}

FUNCTION unsigned sub_group_row() { return thread_index() / SUB_GROUP % SUB_GROUPS_M * (TILE_M / SUB_GROUPS_M); }
FUNCTION unsigned sub_group_column() {
  return thread_index() % THREADS / SUB_GROUP / SUB_GROUPS_M * (TILE_N / SUB_GROUPS_N);
}
FUNCTION int first_row() { return sub_group_row() + first_sum_row(); }
FUNCTION int first_column() { return sub_group_column() + lane_column(); }
FUNCTION int row_offset(int i) { return i / INSTRUCTION_SUMS * INSTRUCTION_M + i % INSTRUCTION_SUMS; }
FUNCTION int column_offset(int j) { return j * INSTRUCTION_N; }

// The lane's share of one outer index, in the fragment that starts at `p`.
FUNCTION void read_share(Side side, unsigned* words, const LOCAL char* staged, unsigned outer, int p) {
  UNROLL
  for (int e = 0; e < READ_DEPTH; e += UNIT_ELEMENTS)
    read_unit(words + WORDS_OF(e), staged + staged_at(side, outer, p + lane_share() * READ_DEPTH + e));
}

FUNCTION void read_a(unsigned* words, const LOCAL char* staged, unsigned row, int p) {
#if A_BY_ROWS
  UNROLL
  for (int i = 0; i < INSTRUCTION_M; i += UNIT_ELEMENTS / A_PACK)
    read_unit(words + WORDS_OF(i * A_PACK), staged + staged_at(side_a(), row + i, p + lane() * A_PACK));
#else
  read_share(side_a(), words, staged, row + lane_row(), p);
#endif
}

FUNCTION void multiply_step(Sums* totals, LOCAL char* pool, unsigned stage) {
  UNROLL
  for (int p = 0; p < TILE_K; p += FRAGMENT_K) {
    unsigned b[BLOCKS_N * INSTRUCTIONS * B_WORDS];
    UNROLL
    for (int j = 0; j < BLOCKS_N; ++j)
      read_share(side_b(), b + j * INSTRUCTIONS * B_WORDS, pool + stage + A_BYTES, first_column() + column_offset(j),
                 p);
    UNROLL
    for (int i = 0; i < BLOCKS_M; ++i) {
      unsigned a[INSTRUCTIONS * A_WORDS];
      read_a(a, pool + stage, sub_group_row() + i * INSTRUCTION_M, p);
      // Neighbouring instructions add to different sums, so that none waits for the last.
      UNROLL
      for (int s = 0; s < INSTRUCTIONS * BLOCKS_N; ++s) {
        const int j = s % BLOCKS_N;
        const int part = s / BLOCKS_N;
        totals[j * BLOCKS_M + i] =
            multiply_add(a + part * A_WORDS, b + (j * INSTRUCTIONS + part) * B_WORDS, totals[j * BLOCKS_M + i], pool);
      }
    }
  }
}

FUNCTION void stage_both(LOCAL char* staged, const unsigned* a_held, const unsigned* b_held) {
  stage(side_a(), staged, a_held);
  stage(side_b(), staged + A_BYTES, b_held);
  group_barrier();
}

// The last step along k, which alone can be partial, goes first, so that the loop sees only whole ones.
FUNCTION void multiply(Sums* totals, Operand a, Operand b, Size k, LOCAL char* pool) {
  unsigned a_held[HELD_WORDS(TILE_M, A_WIDTH, A_LINES)];
  unsigned b_held[HELD_WORDS(TILE_N, B_WIDTH, B_LINES)];
  const Size last = (k - 1) / TILE_K * TILE_K;
  if (k - last == TILE_K) {
    fetch(side_a(), a_held, a, last, true, TILE_K);
    fetch(side_b(), b_held, b, last, true, TILE_K);
  } else {
    fetch(side_a(), a_held, a, last, false, (unsigned)(k - last));
    fetch(side_b(), b_held, b, last, false, (unsigned)(k - last));
  }
  stage_both(pool, a_held, b_held);

  unsigned current = 0;
  NO_UNROLL
  for (Size first = 0; first < last; first += TILE_K) {
    fetch(side_a(), a_held, a, first, true, TILE_K);
    fetch(side_b(), b_held, b, first, true, TILE_K);
    keep_apart();
    multiply_step(totals, pool, current);
    keep_apart();
#if LOCAL_BUFFERS == 1
    group_barrier();
#else
    current ^= STAGE_BYTES;  // One barrier is enough: nobody has read the other buffer since the last one.
#endif
    stage_both(pool + current, a_held, b_held);
  }
  multiply_step(totals, pool, current);
}

WARP_KERNEL(THREADS)
gemm_cooperative(GRID_PARAMETERS) {
  LOCAL_POOL(pool, LOCAL_BUFFERS * STAGE_BYTES);
  LEAVE_IF_IDLE(first_group + group_index());
  const Tile tile = TILE_AT(first_group + group_index(), TILE_M, TILE_N);
  const Operand a_part = {MATRIX_OF(a, tile.matrix) + offset_of(A_ALONG_K, a_ld, tile.row, tile.first_k), a_ld,
                          (unsigned)SMALLER(m - tile.row, TILE_M)};
  const Operand b_part = {MATRIX_OF(b, tile.matrix) + offset_of(B_ALONG_K, b_ld, tile.column, tile.first_k), b_ld,
                          (unsigned)SMALLER(n - tile.column, TILE_N)};

  Sums totals[BLOCKS_N * BLOCKS_M];
  UNROLL
  for (int s = 0; s < BLOCKS_N * BLOCKS_M; ++s) totals[s] = (Sums)(0);
  // A tile outside the triangle takes one step and writes nothing.
  multiply(totals, a_part, b_part, tile.needed ? tile.depth : 1, pool);
  LEAVE_IF_STILL_IDLE(tile);

  Number sums[SUMS_N][SUMS_M];
  UNROLL
  for (int s = 0; s < SUMS_N * SUMS_M; ++s)
    sums[s / SUMS_M][s % SUMS_M] = totals[s / INSTRUCTION_SUMS][s % INSTRUCTION_SUMS];
  FINISH(sums, tile);
}
