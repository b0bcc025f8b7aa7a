// In each round a warp group, or each warp, does four products with its fastest instruction.

KERNEL(THREADS)
matrix_peak(Size first_group, GLOBAL Scalar* to, int rounds) {
  Scalar sums[SUMS_N][SUMS_M] = {{0}};
#if WARP_GROUPS
  __shared__ __align__(1024) unsigned tile[TILE_N * 32];
  for (int i = thread_index(); i < TILE_N * 32; i += THREADS) tile[i] = 0;
  show_to_tma();
  group_barrier();
  const unsigned long long operand = describe(local_address(tile), true);
  for (int round = 0; round < rounds; ++round) {
    open_products();
    UNROLL
    for (int part = 0; part < 4; ++part) start_product(sums, 0, operand + 2 * part, operand + 2 * part, 1);
    close_products();
    await_products(1);
  }
  await_products(0);
  pin(sums);
#else
  const Word words[2] = {(Word)thread_index(), (Word)rounds};
  for (int round = 0; round < rounds; ++round) {
    UNROLL
    for (int j = 0; j < SUMS_N; j += 2) multiply_blocks(sums[j], sums[j + 1], words, words, words);
  }
#endif
  Scalar total = 0;
  UNROLL
  for (int j = 0; j < SUMS_N; ++j) total += sums[j][0] + sums[j][1];
  to[(first_group + group_index()) * THREADS + thread_index()] = total;
}
