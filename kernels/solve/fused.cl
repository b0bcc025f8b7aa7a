// A triangular solve for few sides, with one launch for each BLOCK unknowns. No work-group waits for another. The
// kernels see the host's ForwardBlock.
//
// A work-item has one equation, for SIDES sides. In a launch, every work-group takes the last launch's unknowns out of
// its equations, and the first goes on to solve its own. The matrix comes STEP columns at a time, and AHEAD such steps
// wait in registers. The sides are conjugated where the matrix should be.

#define TURNED_NUMBERS (LIES_DOWN ? 1 : BLOCK * (STEP + 1))
#define SHOWN_NUMBERS (STEP * (STEP + SIDES))

// A work-group's equations, of which it needs the columns before `end`.
typedef struct {
  const GLOBAL Element* a;
  Size down;
  Size across;
  int top;
  int order;
  int end;
} Equations;

// Neighbouring work-items read neighbours in memory. Zeros stand for all but what lies below the diagonal.
FUNCTION void fetch(Number* held, Equations own, int first) {
  const int row = own.top + (LIES_DOWN ? thread_index() : thread_index() / STEP);
  const int column = first + (LIES_DOWN ? 0 : thread_index() % STEP);
  const GLOBAL Element* from = own.a + row * own.down + column * own.across;
  UNROLL
  for (int e = 0; e < STEP; ++e) {
    const int i = row + (LIES_DOWN ? 0 : e * (BLOCK / STEP));
    const bool is_needed = i < own.order && column + (LIES_DOWN ? e : 0) < SMALLER(i, own.end);
    held[e] = is_needed ? from[e * (LIES_DOWN ? own.across : BLOCK / STEP * own.down)] : number(0);
  }
}

// Gives the work-item its own row of the step at `first`, and starts to fetch a later step. Unless the matrix
// LIES_DOWN, a barrier must come between two calls.
FUNCTION void take_row(Number* row, Number* held, Equations own, int first, LOCAL Number* turned) {
  UNROLL
  for (int e = 0; e < STEP; ++e) {
    if (LIES_DOWN) row[e] = held[e];
    if (!LIES_DOWN) turned[(thread_index() / STEP + e * (BLOCK / STEP)) * (STEP + 1) + thread_index() % STEP] = held[e];
  }
  fetch(held, own, first + AHEAD * STEP);
#if !LIES_DOWN
  group_barrier();
  UNROLL
  for (int e = 0; e < STEP; ++e) row[e] = turned[thread_index() * (STEP + 1) + e];
#endif
}

// Takes the BLOCK unknowns from `first` on out of the equation.
FUNCTION void take_out(Number* x, Number* held, Equations own, int first, const LOCAL Number* known,
                       LOCAL Number* turned) {
  NO_UNROLL
  for (int done = 0; done < BLOCK; done += AHEAD * STEP) {
    UNROLL_ON_GPU
    for (int ahead = 0; ahead < AHEAD; ++ahead) {
      Number row[STEP];
      take_row(row, held + ahead * STEP, own, first + done + ahead * STEP, turned);
      UNROLL
      for (int s = 0; s < SIDES * STEP; ++s)
        x[s / STEP] = minus_times(x[s / STEP], row[s % STEP], known[s / STEP * BLOCK + done + ahead * STEP + s % STEP]);
#if !LIES_DOWN
      group_barrier();
#endif
    }
  }
}

// The work-items from `first` on show their equations, each divided by its diagonal element. Every later one then finds
// those STEP unknowns for itself, so that they cost one barrier.
FUNCTION void solve_step(Number* x, const Number* row, int first, Scalar scale, Number reciprocal,
                         LOCAL Number* shown) {
  const int place = (int)thread_index() - first;
  if (place >= 0 && place < STEP) {
    UNROLL
    for (int e = 0; e < STEP; ++e) shown[e * STEP + place] = divided(row[e], scale, reciprocal);
    UNROLL
    for (int s = 0; s < SIDES; ++s) shown[(STEP + s) * STEP + place] = divided(x[s], scale, reciprocal);
  }
  group_barrier();
  UNROLL
  for (int s = 0; s < SIDES; ++s) {
    if (place < 0) continue;
    Number known[STEP];
    UNROLL
    for (int e = 0; e < STEP; ++e) known[e] = shown[(STEP + s) * STEP + e];
    UNROLL
    for (int j = 0; j < STEP; ++j) {
      UNROLL
      for (int i = 0; i < STEP; ++i) {
        if (i > j) known[i] = minus_times(known[i], shown[j * STEP + i], known[j]);
      }
      if (place == j) x[s] = known[j];
      if (place >= STEP) x[s] = minus_times(x[s], row[j], known[j]);
    }
  }
}

// A chain is SIDES sides of one matrix. Its work-groups have the blocks from `step` on, and the solving ones come
// first.
#define SOLVE_PARAMETERS                                                                                           \
  Size first_group, int order, int step, Size sides, Size chains, Number alpha, MATRIX(a), Size down, Size across, \
      int is_unit, int conjugates, MATRIX(c), Size along, Size apart
#define SOLVE(follows)                                                                                      \
  LOCAL_ARRAY Number known[SIDES * BLOCK];                                                                  \
  LOCAL_ARRAY Number turned[TURNED_NUMBERS];                                                                \
  LOCAL_ARRAY Number shown[2 * SHOWN_NUMBERS];                                                              \
  solve(first_group, order, step, sides, chains, alpha, a, a_offset, a_ld, a_stride, down, across, is_unit, \
        conjugates, c, c_offset, c_ld, c_stride, along, apart, follows, known, turned, shown)

// `follows`, a constant, is whether there was a launch before.
FUNCTION void solve(SOLVE_PARAMETERS, bool follows, LOCAL Number* known, LOCAL Number* turned, LOCAL Number* shown) {
  const Size group = first_group + group_index();
  const bool solves = group < chains;
  const Size matrix = group % chains / CEIL_DIV(sides, SIDES);
  const Size side = group % chains % CEIL_DIV(sides, SIDES) * SIDES;
  const int start = (follows ? step - 1 : 0) * BLOCK;
  const Equations own = {MATRIX_OF(a, matrix),
                         down,
                         across,
                         (step + (int)(group / chains)) * BLOCK,
                         order,
                         (solves ? step + 1 : step) * BLOCK};
  const int equation = own.top + thread_index();
  GLOBAL Element* column = MATRIX_OF(c, matrix) + side * apart;

  Number held[AHEAD * STEP];
  UNROLL
  for (int ahead = 0; ahead < AHEAD; ++ahead) fetch(held + ahead * STEP, own, start + ahead * STEP);
  const Number diagonal = solves && equation < order && !is_unit ? own.a[equation * (down + across)] : number(1);
  Number x[SIDES];
  UNROLL
  for (int s = 0; s < SIDES; ++s) {
    const Number given = side + s < sides && equation < order ? column[s * apart + equation * along] : number(0);
    x[s] = conjugate_if(conjugates, step <= 1 ? scaled_by(alpha, given) : given);
    if (!follows) continue;
    known[s * BLOCK + thread_index()] =
        side + s < sides ? conjugate_if(conjugates, column[s * apart + (start + (int)thread_index()) * along])
                         : number(0);
  }
  const Scalar scale = scale_for(diagonal);
  const Number reciprocal = scaled_reciprocal(diagonal, scale);
  if (follows) {
    group_barrier();
    take_out(x, held, own, start, known, turned);
  }

  const int unknowns = solves ? SMALLER(BLOCK, order - own.top) : 0;
  NO_UNROLL
  for (int done = 0; done < unknowns; done += AHEAD * STEP) {
    UNROLL_ON_GPU
    for (int ahead = 0; ahead < AHEAD; ++ahead) {
      const int first = done + ahead * STEP;
      Number row[STEP];
      take_row(row, held + ahead * STEP, own, own.top + first, turned);
      solve_step(x, row, first, scale, reciprocal, shown + first / STEP % 2 * SHOWN_NUMBERS);
    }
  }
  UNROLL
  for (int s = 0; s < SIDES; ++s) {
    if (side + s < sides && equation < order) column[s * apart + equation * along] = conjugate_if(conjugates, x[s]);
  }
}

KERNEL(BLOCK) trsm_first_block(SOLVE_PARAMETERS) { SOLVE(false); }
KERNEL(BLOCK) trsm_next_block(SOLVE_PARAMETERS) { SOLVE(true); }
