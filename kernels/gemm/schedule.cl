// The schedule of a variable batch of products: where each lies, and which items of the work are its tiles.
#if defined(VARIABLE)

// A product takes the rows from `row` to before `m`, and so on. Only a group begins after 0. One more entry follows the
// batch, whose first item is the number of all.
typedef struct {
  Size first_item;
  int row;
  int column;
  int first_k;
  int m;
  int n;
  int k;
} Product;

#define SCHEDULE_IN(workspace) ((const GLOBAL Product*)(workspace))

// Products without items are passed over.
FUNCTION int matrix_of_item(const GLOBAL Product* schedule, int batch, Size item) {
  int matrix = 0;
  NO_UNROLL
  for (int count = batch; count > 1; count -= count / 2) {
    if (schedule[matrix + count / 2].first_item <= item) matrix += count / 2;
  }
  return matrix;
}

#if defined(WRITES_SCHEDULE)

// How the kernel is told what each size does.
#define FIXED 0
#define BOUNDED 1
#define GROUPED 2

FUNCTION Size sum_of_earlier(Size own, LOCAL Size* sums) {
  sums[thread_index()] = own;
  group_barrier();
  Size sum = 0;
  for (unsigned other = 0; other < thread_index(); ++other) sum += sums[other];
  return sum;
}

// Gives false for a bad size. `start` is where the groups before this one end.
FUNCTION bool place(int* first, int* end, int use, const GLOBAL int* sizes, Size index, int bound, Size start) {
  const int size = use == FIXED ? bound : sizes[index];
  if (use != GROUPED) start = 0;
  const bool is_good = size == 0 || is_within(size, bound - start);
  *first = (int)SMALLER(start, bound);
  *end = *first + (is_good ? size : 0);
  return is_good;
}

// What a group takes of the total. Even one that exceeds it does, so all after it are bad or empty.
#define TAKEN(use, sizes, i) (use == GROUPED ? max(0, sizes[sizes##_offset + (i)]) : 0)
#define GROUPED_SIZE(i) (TAKEN(use_m, sizes_m, i) + TAKEN(use_n, sizes_n, i) + TAKEN(use_k, sizes_k, i))

// One work-group. Each work-item takes a run of the batch.
KERNEL(GROUP_SIZE)
gemm_schedule(Size first_group, int m, int n, int k, Size batch, int height, int width, int use_m, INTEGERS(sizes_m),
              int use_n, INTEGERS(sizes_n), int use_k, INTEGERS(sizes_k), INTEGERS(info), GLOBAL Product* schedule) {
  LOCAL_ARRAY Size sums[2 * GROUP_SIZE];
  const Size first = SMALLER(batch, thread_index() * CEIL_DIV(batch, GROUP_SIZE));
  const Size end = SMALLER(batch, first + CEIL_DIV(batch, GROUP_SIZE));
  await_earlier_work();
  let_later_work_start();

  Size start = 0;
  for (Size i = first; i < end; ++i) start += GROUPED_SIZE(i);
  start = sum_of_earlier(start, sums);

  Size items = 0;
  for (Size i = first; i < end; ++i) {
    Product own = {items};
    bool is_good = place(&own.row, &own.m, use_m, sizes_m, sizes_m_offset + i, m, start);
    is_good &= place(&own.column, &own.n, use_n, sizes_n, sizes_n_offset + i, n, start);
    is_good &= place(&own.first_k, &own.k, use_k, sizes_k, sizes_k_offset + i, k, start);
    start += GROUPED_SIZE(i);
    if (is_good) items += CEIL_DIV((Size)own.m - own.row, height) * CEIL_DIV((Size)own.n - own.column, width);
    schedule[i] = own;
    info[info_offset + i] = is_good ? 0 : BAD_SIZE_INFO;
  }
  const Size earlier = sum_of_earlier(items, sums + GROUP_SIZE);

  for (Size i = first; i < end; ++i) schedule[i].first_item += earlier;
  if (thread_index() == GROUP_SIZE - 1) schedule[batch].first_item = earlier + items;
}

#endif
#endif
