// Updates or downdates a factor in one launch. A warp has a strip of 32 rows, one in each work-item. It turns its tiles
// by the rotations that earlier strips hand over, and finds its own in the diagonal tile. MOVERS further warps fetch
// and store the tiles meanwhile; or it does that itself.
//
// The kernel sees a lower factor; an upper one is its transpose, for which the vectors are conjugated.

#define STRIP 32
#define THREADS (32 + 32 * MOVERS)
#define PITCH (STRIP + 1)
#define TILE_NUMBERS (STRIP * PITCH)

typedef struct {
  GLOBAL Element* a;
  Size ld;
  int n;
  int is_upper;
  int index;
} Strip;

FUNCTION LOCAL Number* tile_at(LOCAL Number* ring, int index) { return ring + (unsigned)index % STAGES * TILE_NUMBERS; }

// Starts to fetch a tile, or stores it. Neighbouring work-items move neighbours in memory.
FUNCTION void move_tile(const Strip* strip, LOCAL Number* ring, int index, bool back) {
  const int lane = thread_index() % 32;
  const int top = strip->index * STRIP;
  const Size first = strip->is_upper ? index * STRIP + top * strip->ld : top + index * STRIP * strip->ld;
  GLOBAL Element* place = strip->a + first + lane;
  LOCAL Number* staged = tile_at(ring, index) + (strip->is_upper ? lane * PITCH : lane);
  const int step = strip->is_upper ? 1 : PITCH;
  const bool is_diagonal = index == strip->index;
  const int begin = strip->is_upper && is_diagonal ? lane : 0;
  const int end = strip->is_upper ? strip->n - top : top + lane >= strip->n ? 0 : is_diagonal ? lane + 1 : STRIP;
  UNROLL_ON_GPU
  for (int pass = 0; pass < STRIP; pass += LARGER(1, MOVERS)) {
    const int line = pass + (MOVERS > 0 ? thread_index() / 32 - 1 : 0);
    const bool exists = line >= begin && line < end;
    if (back && exists) place[line * strip->ld] = staged[line * step];
    if (!back) start_elements(staged + line * step, place + line * strip->ld, 1, exists ? 1 : 0);
  }
}

FUNCTION void start_tile(const Strip* strip, LOCAL Number* ring, int index) {
  if (index <= strip->index) move_tile(strip, ring, index, false);
  close_copies();
}

// By the work-items' rotations, one for each of the first `columns` of the work-item's row.
FUNCTION void rotate_row(LOCAL Number* tile, Number* own, const Number* rotation, int columns, LOCAL Number* shown) {
  const int lane = thread_index();
  warp_barrier();
  shown[lane] = rotation[0];
  shown[STRIP + lane] = rotation[1];
  if (DOWNDATES) shown[2 * STRIP + lane] = number(1 / real_part(rotation[0]));
  warp_barrier();
  // All reads of a run come before its writes, which the compiler could not move them past.
  UNROLL_ON_GPU
  for (int first = 0; first < STRIP; first += 16) {
    Number elements[16];
    UNROLL_ON_GPU
    for (int j = 0; j < 16; ++j) {
      const LOCAL Number* by = shown + first + j;
      elements[j] = tile[(first + j) * PITCH + lane];
      rotate_pair(elements + j, own, real_part(by[0]), DOWNDATES ? real_part(by[2 * STRIP]) : 0, by[STRIP]);
    }
    UNROLL_ON_GPU
    for (int j = 0; j < 16; ++j) {
      if (first + j < columns) tile[(first + j) * PITCH + lane] = elements[j];
    }
  }
  warp_barrier();
}

// With p = L^-1 v, all rotations of the tile follow from the sums of |p|^2, so no square root has to wait for another.
// False, for all work-items, where a pivot is not positive, or those sums would overflow or cancel.
FUNCTION bool find_by_substitution(Number* rotation, Scalar* pivot, const LOCAL Number* tile, Number own,
                                   LOCAL Number* scratch) {
  const int lane = thread_index();
  const Scalar reciprocal = *pivot > 0 ? 1 / *pivot : (Scalar)single_of(0x7fc00000);
  Number p = times_real(own, reciprocal);
  Scalar before = 0;
  Scalar total = 0;
  UNROLL_ON_GPU
  for (int j = 0; j < STRIP; ++j) {
    const Number known = from_lane(p, j, scratch);
    const Number less = minus_times(p, times_real(tile[j * PITCH + lane], reciprocal), known);
    total += real_part(times(known, conjugate(known)));
    if (lane > j) p = less, before = total;
  }
  const Scalar sign = DOWNDATES ? -1 : 1;
  const Scalar old = 1 + sign * before;
  const Scalar next = old + sign * real_part(times(p, conjugate(p)));
  const Number sine = times_real(p, rsqrt(DOWNDATES ? old : next));
  const Scalar square = real_part(times(sine, conjugate(sine)));
  const Scalar cosine = square < 0.5F || DOWNDATES ? cosine_near_one(square) : sqrt(old / next);
  const bool is_safe = total < (DOWNDATES ? 0.5F : 1e30F);
  rotation[0] = number(cosine);
  rotation[1] = sine;
  if (is_safe) *pivot = DOWNDATES ? *pivot * cosine : *pivot / cosine;
  return is_safe;
}

// One after another, for the first `count` columns. Gives whether the work-item's pivot is good.
FUNCTION bool find_in_turn(Number* rotation, Scalar* pivot, const LOCAL Number* tile, Number own, int count,
                           LOCAL Number* scratch) {
  const int lane = thread_index();
  bool is_good = true;
  NO_UNROLL
  for (int j = 0; j < count; ++j) {
    if (lane == j) {
      Scalar cosine;
      is_good = find_rotation(&cosine, rotation + 1, pivot, own);
      rotation[0] = number(cosine);
    }
    const Scalar cosine = real_part(from_lane(rotation[0], j, scratch));
    const Number sine = from_lane(rotation[1], j, scratch);
    Number element = tile[j * PITCH + lane];
    if (lane > j) rotate_pair(&element, &own, cosine, 1 / cosine, sine);
  }
  return is_good;
}

// Turns a tile against each vector. `own` is the work-item's element of the first, and its others lie a strip apart.
FUNCTION void turn_tile(LOCAL Number* tile, bool is_diagonal, int row, int n, int rank, LOCAL Number* own,
                        GLOBAL Number* handed, LOCAL Number* shown, LOCAL int* from_end) {
  NO_UNROLL
  for (int r = 0; r < rank; ++r) {
    Number rotation[2];
    Number element = row < n ? own[r * STRIP] : number(0);
    LOCAL Number* diagonal = tile + thread_index() * (PITCH + 1);
    Scalar pivot = is_diagonal && row < n ? real_part(*diagonal) : 1;
    // Without shuffles, all work-items must meet at the same barriers.
    bool is_found = true;
    if (is_diagonal || !HAS_WARPS) is_found = find_by_substitution(rotation, &pivot, tile, element, shown);
    const bool is_good = find_in_turn(rotation, &pivot, tile, element, is_found || !is_diagonal ? 0 : STRIP, shown);
    if (is_diagonal) {
      hand_over(handed + 2 * r * STRIP, rotation[0]);
      hand_over(handed + (2 * r + 1) * STRIP, rotation[1]);
      *diagonal = number(pivot);
      if (!is_good && row < n) raise_to(from_end, n - row);
    } else {
      await_numbers(rotation, handed + 2 * r * STRIP, 2, STRIP);
    }
    rotate_row(tile, &element, rotation, is_diagonal ? thread_index() : STRIP, shown);
    own[r * STRIP] = element;
  }
}

// The first bad pivot goes from strip to strip like a rotation, and the last strip reports it. Unless `is_fresh`, info
// is that of earlier vectors.
FUNCTION void report(const Strip* strip, int own_bad, GLOBAL Number* verdict, Size step, int is_fresh,
                     GLOBAL int* info) {
  Number earlier = number(0);
  if (strip->index > 0) await_numbers(&earlier, verdict - step, 1, 0);
  const int bad = is_zero(earlier) ? own_bad : (int)real_part(earlier);
  hand_over(verdict, number(bad));
  const bool is_last = (strip->index + 1) * STRIP >= strip->n;
  if (is_last && (is_fresh || (bad != 0 && (*info == 0 || *info > bad)))) *info = bad;
}

// Each strip hands over a cosine and a sine for each column and vector, and then its verdict.
WARP_KERNEL(THREADS)
update_pipeline(Size first_group, int n, int rank, unsigned batch, MATRIX(c), int is_upper, MATRIX(v), Size v_down,
                Size v_across, int conjugates, GLOBAL Number* workspace, int is_fresh, GLOBAL int* info,
                Size info_offset) {
  LOCAL_POOL(pool, POOL_NUMBERS * sizeof(Number));
  LOCAL_ARRAY unsigned ticket[1];
  LOCAL_ARRAY int from_end[1];
  LOCAL Number* ring = (LOCAL Number*)pool;
  LOCAL Number* shown = ring + STAGES * TILE_NUMBERS;
  LOCAL Number* own = shown + 3 * STRIP + thread_index();
  if (thread_index() == 0) from_end[0] = 0;
  const unsigned turn = group_ticket(workspace, ticket);
  const Size matrix = turn % batch;
  const Strip strip = {MATRIX_OF(c, matrix), c_ld, n, is_upper, (int)(turn / batch)};
  const int row = strip.index * STRIP + thread_index();
  const Size step = (2 * rank + 1) * STRIP;
  GLOBAL Number* handed = after_tickets(workspace) + matrix * CEIL_DIV(n, STRIP) * step + thread_index();

  const bool turns = thread_index() < STRIP;
  const bool moves = MOVERS == 0 || !turns;
  NO_UNROLL
  for (int index = 0; moves && index < STAGES - 1; ++index) start_tile(&strip, ring, index);
  for (int r = 0; turns && r < rank; ++r)
    own[r * STRIP] = row < n ? conjugate_if(conjugates, MATRIX_OF(v, matrix)[row * v_down + r * v_across]) : number(0);
  NO_UNROLL
  for (int index = 0; index <= strip.index; ++index, handed += step) {
    await_copies(STAGES - 2);
    group_barrier();
    if (MOVERS == 0 || turns)
      turn_tile(tile_at(ring, index), index == strip.index, row, n, rank, own, handed, shown, from_end);
    if (moves && index > 0) move_tile(&strip, ring, index - 1, true);
    if (moves) start_tile(&strip, ring, index + STAGES - 1);
  }
  group_barrier();
  if (moves) move_tile(&strip, ring, strip.index, true);
  if (thread_index() == 0)
    report(&strip, from_end[0] > 0 ? n - from_end[0] + 1 : 0, handed - STRIP, step, is_fresh,
           info + info_offset + matrix);
}
