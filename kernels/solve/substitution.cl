// Substitution in registers. A team holds SPAN unknowns of SIDES sides at a time, UNKNOWNS of them in each work-item.
// A crew of TEAMS teams has the same matrix, whose columns come through a ring in local memory, CHUNK at a time.

#define SPAN (TEAM * UNKNOWNS)
#define CREW (TEAM * TEAMS)
#define PITCH (SPAN + 4)
#define RING_NUMBERS (STAGES * CHUNK * PITCH)
#define SIDE_RUN SMALLER(SIDES, 16 / (int)sizeof(Number))
#if UNROLLED
#define UNROLL_COLUMNS _Pragma("unroll 2")
#else
#define UNROLL_COLUMNS NO_UNROLL
#endif

// As the host's ForwardBlock. The sides are conjugated where the matrix should be.
typedef struct {
  const GLOBAL Element* a;
  Size down;
  Size across;
  GLOBAL Element* c;  // The team's first side.
  Size along;
  Size apart;
  int order;  // The same in the whole work-group.
  int rows;   // The matrix's own, which may be less. 0 for a crew without one.
  int sides;  // Of the team.
  int is_unit;
  int conjugates;
} System;

// Orders the crew's accesses to both local and global memory.
FUNCTION void crew_barrier() {
  if (CREW <= 32) {
    warp_barrier();
  } else {
    full_barrier();
  }
}

FUNCTION LOCAL Number* chunk_at(LOCAL Number* ring, int first) {
  return ring + (unsigned)first / CHUNK % STAGES * (CHUNK * PITCH);
}

// Starts to copy what the columns from `first` on have below the diagonal, of the span from `top` on. Neighbouring
// work-items copy neighbours in memory.
FUNCTION void start_chunk(const System* system, LOCAL Number* ring, int first, int top) {
  const int end = SMALLER(top + SPAN, system->rows);
  const unsigned own = thread_index() % CREW;
  const GLOBAL Element* from = system->a + first * system->across;
  LOCAL Number* to = chunk_at(ring, first);
  if (system->down == 1 || system->down == -1) {
    NO_UNROLL
    for (int i = LARGER(first, top) + own; i < end; i += CREW) {
      UNROLL
      for (int j = 0; j < CHUNK; ++j) {
        if (first + j < i)
          start_elements(to + (j * PITCH + i - top), from + i * system->down + j * system->across, 1, 1);
      }
    }
  } else {
    const int j = own % CHUNK;
    for (int i = LARGER(first, top) + own / CHUNK; i < end; i += CREW / CHUNK) {
      if (first + j < i) start_elements(to + (j * PITCH + i - top), from + i * system->down + j * system->across, 1, 1);
    }
  }
  close_copies();
}

// Gives the work-item's first row of the columns from `first` on.
FUNCTION const LOCAL Number* await_chunk(const System* system, LOCAL Number* ring, int first, int top) {
  await_copies(STAGES - 2);
  crew_barrier();
  start_chunk(system, ring, first + (STAGES - 1) * CHUNK, top);
  return chunk_at(ring, first) + member();
}

FUNCTION Number side_at(const System* system, int row, int side) {
  return row < system->rows && side < system->sides ? system->c[row * system->along + side * system->apart] : number(0);
}

FUNCTION void subtract_earlier_spans(Number x[UNKNOWNS][SIDES], const System* system, LOCAL Number* ring, int top) {
  NO_UNROLL
  for (int first = 0; first < top; first += CHUNK) {
    const LOCAL Number* columns = await_chunk(system, ring, first, top);
    _Pragma("unroll 2") for (int j = 0; j < CHUNK; ++j) {
      UNROLL
      for (int s = 0; s < SIDES; ++s) {
        const Number known = conjugate_if(system->conjugates, side_at(system, first + j, s));
        UNROLL
        for (int r = 0; r < UNKNOWNS; ++r) x[r][s] = minus_times(x[r][s], columns[j * PITCH + r * TEAM], known);
      }
    }
  }
}

// Finds the work-items' unknowns number `r`, and takes them out of the later ones. They change hands through two places
// in `shown`, in turn, so that one barrier is enough.
FUNCTION void find_unknowns(Number x[UNKNOWNS][SIDES], int r, Number diagonal, const System* system, LOCAL Number* ring,
                            LOCAL Number* shown, int top) {
  const Scalar scale = scale_for(diagonal);
  const Number reciprocal = scaled_reciprocal(diagonal, scale);
  NO_UNROLL
  for (int first = top + r * TEAM; first < SMALLER(top + (r + 1) * TEAM, system->order); first += CHUNK) {
    const LOCAL Number* columns = await_chunk(system, ring, first, top);
    UNROLL_COLUMNS
    for (int j = 0; j < CHUNK; ++j) {
      const int owner = (unsigned)first % TEAM + j;
      Number column[UNKNOWNS];
      Number known[SIDES];
      UNROLL
      for (int q = 0; q < UNKNOWNS; ++q) {
        if (q >= r) column[q] = columns[j * PITCH + q * TEAM];
      }
      if (member() == owner && first + j < system->rows) {  // Rows past the matrix have read what nobody wrote.
        UNROLL
        for (int s = 0; s < SIDES; ++s) x[r][s] = divided(x[r][s], scale, reciprocal);
        UNROLL
        for (int s = 0; s < SIDES; s += SIDE_RUN) write_local(shown + j % 2 * SIDES + s, &x[r][s], SIDE_RUN);
      }
      team_barrier();
      UNROLL
      for (int s = 0; s < SIDES; s += SIDE_RUN) read_local(known + s, shown + j % 2 * SIDES + s, SIDE_RUN);
      UNROLL
      for (int q = 0; q < UNKNOWNS; ++q) {
        if (q < r || (q == r && member() <= owner)) continue;
        UNROLL
        for (int s = 0; s < SIDES; ++s) x[q][s] = minus_times(x[q][s], column[q], known[s]);
      }
    }
  }
}

// `ring` is the crew's local memory.
FUNCTION void substitute(const System* system, Number alpha, LOCAL Number* ring) {
  LOCAL Number* shown = ring + RING_NUMBERS + thread_index() % CREW / TEAM * 2 * SIDES;
  NO_UNROLL
  for (int top = 0; top < system->order; top += SPAN) {
    NO_UNROLL
    for (int first = 0; first < (STAGES - 1) * CHUNK; first += CHUNK) start_chunk(system, ring, first, top);
    Number x[UNKNOWNS][SIDES];
    Number diagonal[UNKNOWNS];
    UNROLL
    for (int r = 0; r < UNKNOWNS; ++r) {
      const int row = top + r * TEAM + member();
      diagonal[r] =
          row < system->rows && !system->is_unit ? system->a[row * (system->down + system->across)] : number(1);
      UNROLL
      for (int s = 0; s < SIDES; ++s)
        x[r][s] = conjugate_if(system->conjugates, scaled_by(alpha, side_at(system, row, s)));
    }
    subtract_earlier_spans(x, system, ring, top);
    UNROLL_ON_GPU
    for (int r = 0; r < UNKNOWNS; ++r) find_unknowns(x, r, diagonal[r], system, ring, shown, top);
    UNROLL
    for (int s = 0; s < SIDES * UNKNOWNS; ++s) {
      const int row = top + s % UNKNOWNS * TEAM + member();
      if (row < system->rows && s / UNKNOWNS < system->sides)
        system->c[row * system->along + s / UNKNOWNS * system->apart] =
            conjugate_if(system->conjugates, x[s % UNKNOWNS][s / UNKNOWNS]);
    }
    crew_barrier();
  }
}

// The system of the adjoint matrix, which runs from the last unknown to the first.
FUNCTION System reversed(System system) {
  const Size down = system.down;
#if defined(VARIABLE)
  const int last = system.rows - 1;
#else
  const int last = system.order - 1;
#endif
  system.a += last * (down + system.across);
  system.down = -system.across;
  system.across = -down;
  system.c += last * system.along;
  system.along = -system.along;
  system.conjugates = !system.conjugates;
  return system;
}
