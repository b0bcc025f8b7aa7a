// A triangular solve for few sides in one launch. The kernel sees the host's ForwardBlock.
//
// A work-group finds BLOCK unknowns of SIDES sides. It takes each earlier block out as soon as that is handed over,
// with the next tile of the matrix waiting in registers. Then a warp for each side substitutes, and hands its unknowns
// over. The sides are conjugated where the matrix should be.

#define EDGE (BLOCK / 4)  // Work-items along each edge of a tile. Each holds 4 x 4 of it.
#define THREADS (EDGE * EDGE)
#define OWN_ROWS (BLOCK / WARP)  // Of a work-item that substitutes.
#define PITCH (BLOCK + 1)
#define HANDED (BLOCK * SIDES)
#define PART_PITCH (HANDED + 1)

// A work-item's share of the work-group's rows.
typedef struct {
  const GLOBAL Element* rows[4];  // From its first column on. Those past the matrix are its last.
  Size across;
  int row;
  int column;
} Share;

// Neighbouring work-items read neighbours in memory.
FUNCTION Share share_of(const GLOBAL Element* a, Size down, Size across, int top, int order) {
  const bool lies_down = down == 1 || down == -1;
  Share share;
  share.across = across;
  share.row = lies_down ? thread_index() % EDGE : thread_index() / EDGE;
  share.column = lies_down ? thread_index() / EDGE : thread_index() % EDGE;
  UNROLL
  for (int r = 0; r < 4; ++r)
    share.rows[r] = a + SMALLER(top + share.row + r * EDGE, order - 1) * down + share.column * across;
  return share;
}

FUNCTION void fetch_tile(Number* tile, const Share* share, int first) {
  UNROLL
  for (int e = 0; e < 16; ++e) tile[e] = share->rows[e % 4][(first + e / 4 * EDGE) * share->across];
}

// Each row is divided by its diagonal element, which keeps the divisions out of the chain of unknowns.
FUNCTION void stage_diagonal(LOCAL Number* block, const Share* share, int top, int order, int is_unit) {
  Number tile[16];
  Number diagonal[4];
  UNROLL
  for (int e = 0; e < 16; ++e) {
    const int i = share->row + e % 4 * EDGE;
    const bool is_stored = top + i < order && share->column + e / 4 * EDGE < i;
    tile[e] = is_stored ? share->rows[e % 4][(top + e / 4 * EDGE) * share->across] : number(0);
    if (e < 4)
      diagonal[e] = top + i < order && !is_unit ? share->rows[e][(top + i - share->column) * share->across] : number(1);
  }
  UNROLL
  for (int r = 0; r < 4; ++r) {
    const Scalar scale = scale_for(diagonal[r]);
    const Number reciprocal = scaled_reciprocal(diagonal[r], scale);
    UNROLL
    for (int q = 0; q < 4; ++q)
      block[(share->column + q * EDGE) * PITCH + share->row + r * EDGE] = divided(tile[q * 4 + r], scale, reciprocal);
  }
}

// Atomic writes to one place take turns, so only the work-group that `is_next` polls with all its work-items.
FUNCTION void receive(LOCAL Number* known, GLOBAL Number* handed, bool is_next) {
#if POLLS_BY_WRITING
  Number first;
  if (!is_next && thread_index() == 0) await_numbers(&first, handed, 1, 1);
  group_barrier();
#endif
  if (thread_index() < HANDED) {
    Number values[CEIL_DIV(HANDED, THREADS)];
    await_numbers(values, handed + thread_index(), CEIL_DIV(HANDED, THREADS), THREADS);
    UNROLL
    for (int i = 0; i < CEIL_DIV(HANDED, THREADS); ++i) known[thread_index() + i * THREADS] = values[i];
  }
  group_barrier();
}

// Leaves EDGE parts of the sum of each row and side in `parts`.
FUNCTION void sum_earlier_blocks(LOCAL Number* parts, const Share* share, int blocks, GLOBAL Number* handed,
                                 LOCAL Number* buffers) {
  Number sums[SIDES * 4];
  Number next[16];
  UNROLL
  for (int s = 0; s < SIDES * 4; ++s) sums[s] = number(0);
  if (blocks > 0) fetch_tile(next, share, 0);
  NO_UNROLL
  for (int step = 0; step < blocks; ++step) {
    Number tile[16];
    UNROLL
    for (int e = 0; e < 16; ++e) tile[e] = next[e];
    if (step + 1 < blocks) fetch_tile(next, share, (step + 1) * BLOCK);
    LOCAL Number* known = buffers + step % 2 * HANDED;
    receive(known, handed + (Size)step * HANDED, step + 1 == blocks);
    UNROLL
    for (int q = 0; q < 4; ++q) {
      UNROLL
      for (int s = 0; s < SIDES * 4; ++s)
        sums[s] = plus_times(sums[s], tile[q * 4 + s % 4], known[s / 4 * BLOCK + share->column + q * EDGE]);
    }
  }
  UNROLL
  for (int s = 0; s < SIDES * 4; ++s)
    parts[share->column * PART_PITCH + s / 4 * BLOCK + share->row + s % 4 * EDGE] = sums[s];
  group_barrier();
}

FUNCTION Number sum_of_parts(const LOCAL Number* first) {
  Number sums[4];
  UNROLL
  for (int part = 0; part < EDGE; ++part)
    sums[part % 4] = part < 4 ? first[part * PART_PITCH] : plus(sums[part % 4], first[part * PART_PITCH]);
  return plus(plus(sums[0], sums[1]), plus(sums[2], sums[3]));
}

// Each work-item finds the next STEP unknowns for itself, so that they change hands together. They are the work-items'
// unknowns number `r`, from the lane `first` on. Without warps they go through `scratch`, which has a place for each.
FUNCTION void take_step(Number* x, int r, int first, const LOCAL Number* block, LOCAL Number* scratch) {
  const int lane = thread_index() % WARP;
  const LOCAL Number* columns = block + (WARP * r + first) * PITCH;
  Number known[STEP];
#if HAS_WARPS
  UNROLL
  for (int j = 0; j < STEP; ++j) known[j] = from_lane(x[r], first + j, scratch);
#else
  const bool substitutes = thread_index() < WARP * SIDES;
  LOCAL Number* shown = scratch + thread_index() / WARP % SIDES * BLOCK + WARP * r;
  if (substitutes && lane >= first && lane < first + STEP) shown[lane] = x[r];
  group_barrier();
  if (!substitutes) return;
  UNROLL
  for (int j = 0; j < STEP; ++j) known[j] = shown[first + j];
#endif
  UNROLL
  for (int j = 0; j < STEP; ++j) {
    UNROLL
    for (int i = j + 1; i < STEP; ++i)
      known[i] = minus_times(known[i], columns[j * PITCH + WARP * r + first + i], known[j]);
    UNROLL
    for (int q = 0; q < OWN_ROWS; ++q) {
      if (q < r) continue;
      const Number less = minus_times(x[q], columns[j * PITCH + WARP * q + lane], known[j]);
      if (q > r || lane > first + j) x[q] = less;
    }
  }
}

// By one warp. The code runs only once, so too much of it would wait for the instruction cache.
FUNCTION void substitute(Number* x, const LOCAL Number* block, LOCAL Number* scratch) {
  UNROLL
  for (int r = 0; r < OWN_ROWS; ++r) {
    NO_UNROLL
    for (int first = 0; first < WARP; first += UNROLL_STEPS * STEP) {
      UNROLL
      for (int step = 0; step < UNROLL_STEPS; ++step) take_step(x, r, first + step * STEP, block, scratch);
    }
  }
}

// A chain is SIDES sides of one matrix. All chains take their blocks in turn.
WARP_KERNEL(THREADS)
trsm_pipeline(Size first_group, int order, Size sides, unsigned chains, Number alpha, MATRIX(a), Size down, Size across,
              int is_unit, int conjugates, MATRIX(c), Size along, Size apart, GLOBAL Number* workspace) {
  LOCAL_POOL(pool, POOL_NUMBERS * sizeof(Number));
  LOCAL_ARRAY unsigned ticket[1];
  LOCAL Number* block = (LOCAL Number*)pool;
  LOCAL Number* parts = block + BLOCK * PITCH;
  LOCAL Number* buffers = parts + EDGE * PART_PITCH;
  const unsigned turn = group_ticket(workspace, ticket);
  const unsigned chains_of_matrix = (unsigned)CEIL_DIV(sides, SIDES);
  const Size matrix = turn % chains / chains_of_matrix;
  const int top = turn / chains * BLOCK;
  GLOBAL Number* handed = after_tickets(workspace) + (Size)(turn % chains) * CEIL_DIV(order, BLOCK) * HANDED;

  const bool substitutes = thread_index() < WARP * SIDES;
  const int place = thread_index() / WARP % SIDES * BLOCK + thread_index() % WARP;
  const Size side = (Size)(turn % chains % chains_of_matrix) * SIDES + place / BLOCK;
  const int row = top + place % BLOCK;
  const int rows = substitutes && side < sides ? order : 0;
  GLOBAL Element* own = MATRIX_OF(c, matrix) + side * apart;
  Number x[OWN_ROWS];
  Number reciprocals[OWN_ROWS];
  Scalar scales[OWN_ROWS];
  UNROLL
  for (int r = 0; r < OWN_ROWS; ++r) {
    const int i = row + WARP * r;
    x[r] = i < rows ? conjugate_if(conjugates, scaled_by(alpha, own[i * along])) : number(0);
    reciprocals[r] = i < rows && !is_unit ? MATRIX_OF(a, matrix)[i * (down + across)] : number(1);
  }
  const Share share = share_of(MATRIX_OF(a, matrix), down, across, top, order);
  stage_diagonal(block, &share, top, order, is_unit);
  UNROLL
  for (int r = 0; r < OWN_ROWS; ++r) {
    scales[r] = scale_for(reciprocals[r]);
    reciprocals[r] = scaled_reciprocal(reciprocals[r], scales[r]);
  }

  sum_earlier_blocks(parts, &share, top / BLOCK, handed, buffers);
  // Without shuffles, all work-items must meet at the same barriers.
  if (!substitutes && HAS_WARPS) return;
  UNROLL
  for (int r = 0; r < OWN_ROWS; ++r)
    x[r] = divided(minus(x[r], sum_of_parts(parts + place + WARP * r)), scales[r], reciprocals[r]);
  substitute(x, block, buffers);
  UNROLL
  for (int r = 0; r < OWN_ROWS; ++r) {
    if (substitutes) hand_over(handed + (Size)top * SIDES + place + WARP * r, x[r]);
  }
  UNROLL
  for (int r = 0; r < OWN_ROWS; ++r) {
    if (row + WARP * r < rows) own[(row + WARP * r) * along] = conjugate_if(conjugates, x[r]);
  }
}
