// Solves by crews of teams, with no hand-over between work-groups. One sweep is a triangular solve, and two are the
// solve with a Cholesky factor. With FACTORS, a team first factors its matrix, and finds that in the cache.

// Each matrix has `crews` crews, which take its sides in turn.
KERNEL(GROUP_SIZE)
solve_team(Size first_group, int order, Size sides, Size batch, Size crews, int sweeps, Number alpha, MATRIX(a),
           Size down, Size across, int is_unit, int conjugates, MATRIX(c), Size along, Size apart
#if defined(VARIABLE)
           ,
           INTEGERS(info), INTEGERS(sizes)
#elif defined(FACTORS)
           ,
           GLOBAL int* info, Size info_offset
#endif
) {
  LOCAL_POOL(pool, GROUP_SIZE / CREW * CREW_NUMBERS * sizeof(Number));
  LOCAL Number* ring = (LOCAL Number*)pool + thread_index() / CREW * CREW_NUMBERS;
  const Size crew = (first_group + group_index()) * (GROUP_SIZE / CREW) + thread_index() / CREW;
  const Size matrix = crews > 1 ? crew / crews : crew;
  await_earlier_work();
#if defined(VARIABLE)
  sizes += sizes_offset;
  const int bound = order;
  const int rows = own_order(sizes, matrix, batch, bound);
  const Size first_crew = (first_group + group_index()) * (GROUP_SIZE / CREW);
  order = largest_order(sizes, first_crew / crews, (first_crew + GROUP_SIZE / CREW - 1) / crews, batch, bound);
#else
  const int rows = matrix < batch ? order : 0;
#endif
#if defined(FACTORS)
  const int result = factor_matrix(MATRIX_OF(a, matrix), a_ld, order, rows, ring);
#else
  const int result = 0;
#endif
#if defined(VARIABLE)
  if (matrix < batch && crew == matrix * crews && thread_index() % CREW == 0)
    info[info_offset + matrix] = own_info(sizes[matrix], bound, result);
#elif defined(FACTORS)
  if (matrix < batch && member() == 0) info[info_offset + matrix] = result;
#endif
  NO_UNROLL
  for (Size first = 0; first < sides; first += crews * TEAMS * SIDES) {
    const Size side = first + ((crew - matrix * crews) * TEAMS + thread_index() % CREW / TEAM) * SIDES;
    System system = {MATRIX_OF(a, matrix),
                     down,
                     across,
                     MATRIX_OF(c, matrix) + side * apart,
                     along,
                     apart,
                     order,
                     rows,
                     (int)LARGER(0, SMALLER(sides - side, SIDES)),
                     is_unit,
                     conjugates};
    NO_UNROLL
    for (int sweep = 0; sweep < sweeps; ++sweep) {
      substitute(&system, alpha, ring);
      system = reversed(system);
    }
  }
}
