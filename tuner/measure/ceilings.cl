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
  LOCAL_ARRAY Scalar4 table[2 * READS * GROUP_SIZE];
  for (int i = 0; i < 2 * READS; ++i) table[i * GROUP_SIZE + thread_index()] = (Scalar4)(Scalar)(rounds + i);
  group_barrier();
  Scalar4 sums[READS];
  UNROLL
  for (int i = 0; i < READS; ++i) sums[i] = 0;
  for (int round = 0; round < rounds; ++round) {
    const LOCAL Scalar4* from = table + (unsigned)(round * step) % (READS * GROUP_SIZE) + thread_index();
    UNROLL
    for (int i = 0; i < READS; ++i) sums[i] += from[i * GROUP_SIZE];
  }
  UNROLL
  for (int i = 1; i < READS; ++i) sums[0] += sums[i];
  to[(first_group + group_index()) * GROUP_SIZE + thread_index()] = sums[0].x + sums[0].y + sums[0].z + sums[0].w;
}

// In each round a work-item does STEPS multiply-adds on each of CHAINS independent vectors.
KERNEL(GROUP_SIZE)
multiply_add(Size first_group, GLOBAL Lanes* to, int rounds, Scalar factor) {
  GLOBAL Lanes* result = to + (first_group + group_index()) * GROUP_SIZE + thread_index();
  const Lanes seed = *result;
  Lanes chains[CHAINS];
  UNROLL
  for (int i = 0; i < CHAINS; ++i) chains[i] = seed + (Scalar)i;
  for (int round = 0; round < rounds; ++round) {
    UNROLL
    for (int i = 0; i < STEPS * CHAINS; ++i) chains[i % CHAINS] = chains[i % CHAINS] * factor + factor;
  }
  UNROLL
  for (int i = 1; i < CHAINS; ++i) chains[0] += chains[i];
  *result = chains[0];
}
