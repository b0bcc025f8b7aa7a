// A triangular solve for few sides, with one launch for each BLOCK unknowns. No work-group waits for another. The
// kernels see the host's ForwardBlock.
//
// In a launch, every work-group takes the last launch's unknowns out of BLOCK equations, and the first goes on to solve
// its own. An equation has PARTS work-items, each of which holds HELD neighbouring columns in registers, so that few
// waits for memory lie between two launches. The sides are conjugated where the matrix should be.

#define THREADS (PARTS * BLOCK)
#define ROUND (PARTS * HELD)  // The columns that are held at once.
#define TURNED_NUMBERS (LIES_DOWN ? 1 : THREADS * (STEP + 1))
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

FUNCTION int own_row() { return thread_index() % BLOCK; }
FUNCTION int own_part() { return thread_index() % THREADS / BLOCK; }

// The work-item's share of the round at `first`. Neighbouring work-items read neighbours in memory. Zeros stand for all
// but what lies below the diagonal.
FUNCTION void fetch(Number* held, Equations own, int first) {
  const int row = own.top + (LIES_DOWN ? own_row() : own_row() / STEP);
  const int column = first + own_part() * HELD + (LIES_DOWN ? 0 : own_row() % STEP);
  UNROLL
  for (int line = 0; line < (LIES_DOWN ? 1 : STEP); ++line) {
    const int i = row + line * (BLOCK / STEP);
    const int needed = i < own.order ? SMALLER(i, own.end) - column : 0;
    const GLOBAL Element* from = own.a + i * own.down + column * own.across;
    UNROLL
    for (int e = 0; e < HELD; e += LIES_DOWN ? 1 : STEP) held[e + line] = e < needed ? from[e * own.across] : number(0);
  }
}

// Gives each work-item its own row of what was fetched.
FUNCTION void turn(Number* held, LOCAL Number* turned) {
#if !LIES_DOWN
  LOCAL Number* to = turned + (own_part() * BLOCK + own_row() / STEP) * (STEP + 1) + own_row() % STEP;
  UNROLL_ON_GPU
  for (int first = 0; first < HELD; first += STEP) {
    UNROLL
    for (int line = 0; line < STEP; ++line) to[line * (BLOCK / STEP) * (STEP + 1)] = held[first + line];
    group_barrier();
    UNROLL
    for (int e = 0; e < STEP; ++e) held[first + e] = turned[thread_index() * (STEP + 1) + e];
    group_barrier();
  }
#endif
}

// Takes the BLOCK unknowns from `first` on out of the work-item's part of the equation.
FUNCTION void take_out(Number* x, Number* held, Equations own, int first, const LOCAL Number* known,
                       LOCAL Number* turned) {
  NO_UNROLL
  for (int done = 0; done < BLOCK; done += ROUND) {
    turn(held, turned);
    UNROLL
    for (int s = 0; s < SIDES * HELD; ++s)
      x[s % SIDES] =
          minus_times(x[s % SIDES], held[s / SIDES], known[s % SIDES * BLOCK + done + own_part() * HELD + s / SIDES]);
    fetch(held, own, first + done + ROUND);
  }
}

// STEP equations, from `place` 0 on, are shown, each divided by its diagonal element. Every later one then finds those
// unknowns for itself, so that they cost one barrier. A work-item whose place is negative has no work.
FUNCTION void solve_step(Number* x, const Number* row, int place, Scalar scale, Number reciprocal,
                         LOCAL Number* shown) {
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

// The parts take turns, and pass the equations' right sides on in `rest`, where the unknowns end up.
FUNCTION void solve_block(Number* held, Equations own, int unknowns, Number diagonal, LOCAL Number* rest,
                          LOCAL Number* turned, LOCAL Number* shown) {
  const Scalar scale = scale_for(diagonal);
  const Number reciprocal = scaled_reciprocal(diagonal, scale);
  NO_UNROLL
  for (int done = 0; done < unknowns; done += ROUND) {
    turn(held, turned);
    NO_UNROLL
    for (int part = 0; part < PARTS; ++part) {
      const int place = own_part() == part ? own_row() - done - part * HELD : -1;
      Number x[SIDES];
      UNROLL
      for (int s = 0; s < SIDES; ++s) x[s] = rest[s * BLOCK + own_row()];
      UNROLL_ON_GPU
      for (int first = 0; first < HELD; first += STEP)
        solve_step(x, held + first, place - first, scale, reciprocal, shown + first / STEP % 2 * SHOWN_NUMBERS);
      if (place >= 0) {
        UNROLL
        for (int s = 0; s < SIDES; ++s) rest[s * BLOCK + own_row()] = x[s];
      }
      if (ROUND < BLOCK && own_part() == part) fetch(held, own, own.top + done + ROUND);
      group_barrier();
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
  LOCAL_ARRAY Number rest[SIDES * THREADS];                                                                 \
  LOCAL_ARRAY Number turned[TURNED_NUMBERS];                                                                \
  LOCAL_ARRAY Number shown[2 * SHOWN_NUMBERS];                                                              \
  solve(first_group, order, step, sides, chains, alpha, a, a_offset, a_ld, a_stride, down, across, is_unit, \
        conjugates, c, c_offset, c_ld, c_stride, along, apart, follows, known, rest, turned, shown)

// `follows`, a constant, is whether there was a launch before.
FUNCTION void solve(SOLVE_PARAMETERS, bool follows, LOCAL Number* known, LOCAL Number* rest, LOCAL Number* turned,
                    LOCAL Number* shown) {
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
  const int equation = own.top + own_row();
  const bool has_sides = own_part() == 0 && equation < order;
  GLOBAL Element* column = MATRIX_OF(c, matrix) + side * apart;

  const Number diagonal = solves && equation < order && !is_unit ? own.a[equation * (down + across)] : number(1);
  Number x[SIDES];
  Number last[SIDES];
  UNROLL
  for (int s = 0; s < SIDES; ++s) {
    x[s] = has_sides && side + s < sides ? column[s * apart + equation * along] : number(0);
    last[s] = follows && side + s < sides ? column[s * apart + (start + own_row()) * along] : number(0);
  }
  Number held[HELD];
  fetch(held, own, start);
  UNROLL
  for (int s = 0; s < SIDES; ++s) {
    x[s] = conjugate_if(conjugates, step <= 1 && has_sides ? scaled_by(alpha, x[s]) : x[s]);
    if (follows && own_part() == 0) known[s * BLOCK + own_row()] = conjugate_if(conjugates, last[s]);
  }
  if (follows) {
    group_barrier();
    take_out(x, held, own, start, known, turned);
  }

  UNROLL
  for (int s = 0; s < SIDES; ++s) rest[(own_part() * SIDES + s) * BLOCK + own_row()] = x[s];
  group_barrier();
  if (own_part() == 0) {
    UNROLL
    for (int s = SIDES; s < PARTS * SIDES; ++s) x[s % SIDES] = plus(x[s % SIDES], rest[s * BLOCK + own_row()]);
    UNROLL
    for (int s = 0; s < SIDES; ++s) rest[s * BLOCK + own_row()] = x[s];
  }
  group_barrier();

  solve_block(held, own, solves ? SMALLER(BLOCK, order - own.top) : 0, diagonal, rest, turned, shown);
  UNROLL
  for (int s = 0; s < SIDES; ++s) {
    if (has_sides && side + s < sides)
      column[s * apart + equation * along] = conjugate_if(conjugates, rest[s * BLOCK + own_row()]);
  }
}

KERNEL(THREADS) trsm_first_block(SOLVE_PARAMETERS) { SOLVE(false); }
KERNEL(THREADS) trsm_next_block(SOLVE_PARAMETERS) { SOLVE(true); }
