// Kernels that each do one thing as fast as the device can. Every result is stored, or the work would be optimised
// away.

KERNEL(GROUP_SIZE)
do_nothing(Size first_group) {}

KERNEL(GROUP_SIZE)
copy_memory(Size first_group, GLOBAL Scalar4* restrict to, const GLOBAL Scalar4* restrict from) {
  const Size first = (first_group + group_index()) * GROUP_SIZE * COPIES + thread_index();
  for (int i = 0; i < COPIES; ++i) to[first + i * GROUP_SIZE] = from[first + i * GROUP_SIZE];
}

// In each round a work-item reads READS vectors. The compiler cannot know `step`, so it cannot keep them in registers.
KERNEL(GROUP_SIZE)
read_local_memory(Size first_group, GLOBAL Scalar* to, int rounds, int step) {
  LOCAL_ARRAY Scalar table[4 * 2 * READS * GROUP_SIZE];
  for (int i = 0; i < 4 * 2 * READS; ++i) table[i * GROUP_SIZE + thread_index()] = rounds + i;
  group_barrier();
  Scalar sums[4 * READS] = {0};
  for (int round = 0; round < rounds; ++round) {
    const LOCAL Scalar* from = table + 4 * ((unsigned)(round * step) % (READS * GROUP_SIZE) + thread_index());
    Scalar values[4 * READS];
    UNROLL
    for (int i = 0; i < READS; ++i) read_local(values + 4 * i, from + 4 * i * GROUP_SIZE, 4);
    UNROLL
    for (int i = 0; i < 4 * READS; ++i) sums[i] += values[i];
  }
  UNROLL
  for (int i = 1; i < 4 * READS; ++i) sums[0] += sums[i];
  to[(first_group + group_index()) * GROUP_SIZE + thread_index()] = sums[0];
}

// In each round a work-item does STEPS multiply-adds on each of CHAINS independent vectors. The addend is a literal, as
// a third register would make the rate depend on how the compiler deals out register banks.
KERNEL(GROUP_SIZE)
multiply_add(Size first_group, GLOBAL Lanes* to, int rounds, Scalar factor) {
  GLOBAL Lanes* result = to + (first_group + group_index()) * GROUP_SIZE + thread_index();
  const Lanes seed = *result;
  Lanes chains[CHAINS];
  UNROLL
  for (int i = 0; i < CHAINS; ++i) chains[i] = seed + (Scalar)i;
  for (int round = 0; round < rounds; ++round) {
    UNROLL
    for (int i = 0; i < STEPS * CHAINS; ++i) chains[i % CHAINS] = chains[i % CHAINS] * factor + 1;
  }
  UNROLL
  for (int i = 1; i < CHAINS; ++i) chains[0] += chains[i];
  *result = chains[0];
}
