// Batches of small products on a CPU, one in each vector lane. Both operands are copied into the work-group's part of
// the workspace, in panels of TILE outer indices, and C is summed in registers, a square tile at a time.

// Zeros fill the last panel. An element lies `across` from that of the outer index before, and `along` from that of the
// step of k before.
FUNCTION void copy_panels(GLOBAL Lanes* to, const GLOBAL Element* from, Size first, Size batch, Size stride, int outer,
                          int k, Size across, Size along) {
  Size places[LANES];
  place_lanes(places, first, batch, stride);
  const Size ahead = first + 2 * LANES <= batch ? LANES * stride : 0;
  for (int line = 0; line < (along == 1 ? outer : k); ++line)
    prefetch_lanes(from + ahead + line * (along == 1 ? across : along), places);
  for (int i = 0; i < CEIL_DIV(outer, TILE) * TILE; ++i) {
    GLOBAL Lanes* own = to + i / TILE * TILE * k + i % TILE;
    NO_UNROLL
    for (int p = 0; p < k; ++p) own[p * TILE] = i < outer ? gather(from + i * across + p * along, places) : 0;
  }
}

FUNCTION void multiply_tile(Lanes* tile, const GLOBAL Lanes* a, const GLOBAL Lanes* b, int k) {
  Lanes sums[TILE * TILE];
  UNROLL
  for (int s = 0; s < TILE * TILE; ++s) sums[s] = 0;
  NO_UNROLL
  for (int p = 0; p < k * TILE; p += TILE) {
    UNROLL
    for (int s = 0; s < TILE * TILE; ++s) sums[s] += a[p + s % TILE] * b[p + s / TILE];
  }
  UNROLL
  for (int s = 0; s < TILE * TILE; ++s) tile[s] = sums[s];
}

// A work-group takes `share` products, and has `room` vectors of the workspace.
SERIAL_KERNEL gemm_lanes(Size first_group, int m, int n, int k, Size batch, Size share, Scalar alpha, MATRIX(a),
                         int a_along_k, MATRIX(b), int b_along_k, Scalar beta, MATRIX(c), GLOBAL Lanes* workspace,
                         Size room, int ends_sum EPILOGUE_PARAMETERS) {
  const Size group = first_group + group_index();
  GLOBAL Lanes* a_panels = workspace + group * room;
  GLOBAL Lanes* b_panels = a_panels + CEIL_DIV(m, TILE) * TILE * k;
  for (Size first = group * share; first < SMALLER(batch, (group + 1) * share); first += LANES) {
    copy_panels(a_panels, MATRIX_OF(a, first), first, batch, a_stride, m, k, a_along_k ? a_ld : 1,
                a_along_k ? 1 : a_ld);
    copy_panels(b_panels, MATRIX_OF(b, first), first, batch, b_stride, n, k, b_along_k ? b_ld : 1,
                b_along_k ? 1 : b_ld);
    Size places[LANES];
    place_lanes(places, first, batch, c_stride);
    const Size ahead = first + 2 * LANES <= batch ? LANES * c_stride : 0;
    for (int j = 0; j < n; ++j) prefetch_lanes(MATRIX_OF(c, first) + ahead + j * c_ld, places);
    for (int column = 0; column < n; column += TILE) {
      for (int row = 0; row < m; row += TILE) {
        Lanes tile[TILE * TILE];
        multiply_tile(tile, a_panels + row * k, b_panels + column * k, k);
        for (int j = 0; j < SMALLER(TILE, n - column); ++j) {
          NO_UNROLL
          for (int i = 0; i < SMALLER(TILE, m - row); ++i) {
            GLOBAL Element* to = MATRIX_OF(c, first) + row + i + (column + j) * c_ld;
#if defined(HAS_EPILOGUE)
            for (int lane = 0; lane < SMALLER(LANES, batch - first); ++lane) {
              Epilogue epilogue = EPILOGUE_AT(first + lane, row, column);
              epilogue.ends_sum = ends_sum;
              store_c(to + lane * c_stride, epilogue, ((const Scalar*)&tile[j * TILE + i])[lane], i, j, false);
            }
#else
            scatter(to, places, WITH_FACTORS(EPILOGUE_AT(0, 0, 0), tile[j * TILE + i], beta != 0, gather(to, places)));
#endif
          }
        }
      }
    }
  }
}
