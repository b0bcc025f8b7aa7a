// For batches of small matrices on a CPU: each vector lane has a matrix of its own.

// Where the lanes' matrices lie, from the first of them. Lanes beyond the batch repeat its last, and write the same.
FUNCTION void place_lanes(Size* places, Size first, Size batch, Size stride) {
  UNROLL
  for (int lane = 0; lane < LANES; ++lane) places[lane] = SMALLER(lane, batch - 1 - first) * stride;
}

FUNCTION Lanes gather(const GLOBAL Element* from, const Size* places) {
  Scalar values[LANES];
  UNROLL
  for (int lane = 0; lane < LANES; ++lane) values[lane] = from[places[lane]];
  return read_lanes(values);
}

FUNCTION void scatter(GLOBAL Element* to, const Size* places, Lanes lanes) {
  Scalar values[LANES];
  write_lanes(values, lanes);
  UNROLL
  for (int lane = 0; lane < LANES; ++lane) to[places[lane]] = values[lane];
}

// The processor cannot foresee accesses that jump between matrices.
FUNCTION void prefetch_lanes(const GLOBAL Element* from, const Size* places) {
  UNROLL
  for (int lane = 0; lane < LANES; ++lane) prefetch_line(from + places[lane]);
}
