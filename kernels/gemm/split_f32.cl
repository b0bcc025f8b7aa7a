// Prepares f32 operands for split arithmetic.
//
// Each line (a row of A, a column of B) is scaled by a power of two, so that its largest value just fits a half. A
// value then becomes two halves: its rounding, and 2^11 times what that leaves. With A' = [high, low, high] and
// B' = [low, high, high] along k, one product of halves has the three terms that matter.

#define RUN 4
#define READS 64

// Bit patterns without the sign, which are ordered as the values are. Both start as 0.
typedef struct {
  float factor;  // Undoes the scaling; 0 for a line that cannot be split.
  unsigned largest;
  unsigned tininess;  // 2^31 less the smallest that is not 0.
} Line;

// Within these bounds both halves keep all their bits, and the product of two factors is exact.
FUNCTION float factor_for(unsigned largest, unsigned tininess) {
  if (largest == 0) return 1;
  const unsigned top = largest >> 23;
  const unsigned bottom = (0x80000000U - tininess) >> 23;
  return top >= 127 - 52 && top <= 127 + 52 && top - bottom <= 28 ? single_of((top - 14) << 23) : 0;
}

// A work-item reads READS values of one line. Where lines lie along k, 32 neighbours share each stretch of it.
KERNEL(GROUP_SIZE)
gemm_survey(Size first_group, Size outer, Size k, Size batch, MATRIX(x), int along_k, GLOBAL Line* lines,
            Size first_line, Size lines_stride) {
  const unsigned lanes = along_k ? 32 : 1;
  const Size stretches = CEIL_DIV(k, READS * lanes);
  const Size index = (first_group + group_index()) * GROUP_SIZE + thread_index();
  const Size line = index / lanes % outer;
  const Size first = index / lanes / outer % stretches * READS * lanes + index % lanes;
  const Size matrix = index / lanes / outer / stretches;
  if (matrix >= batch) return;

  const GLOBAL Element* from = MATRIX_OF(x, matrix) + (along_k ? line * x_ld + first : line + first * x_ld);
  const Size step = along_k ? lanes : x_ld;
  const int count = (int)SMALLER(CEIL_DIV(k - first, lanes), READS);
  unsigned largest = 0;
  unsigned tininess = 0;
  for (int done = 0; done < count; done += 16) {
    UNROLL
    for (int i = 0; i < 16; ++i) {
      const unsigned bits = done + i < count ? bits_of(from[(done + i) * step]) & 0x7fffffffU : 0;
      largest = LARGER(largest, bits);
      tininess = LARGER(tininess, (0x80000000U - bits) & 0x7fffffffU);
    }
  }
  GLOBAL Line* found = lines + matrix * lines_stride + first_line + line;
  raise_to(&found->largest, largest);
  raise_to(&found->tininess, tininess);
}

FUNCTION void write_halves(GLOBAL unsigned short* to, const unsigned short* halves) {
  ushort4 run;
  run.x = halves[0], run.y = halves[1], run.z = halves[2], run.w = halves[3];
  *(GLOBAL ushort4*)to = run;
}

// A work-item takes RUN neighbours in memory. Each third of the result is `third` deep, and zeros fill it up.
KERNEL(GROUP_SIZE)
gemm_split(Size first_group, Size outer, Size k, Size third, Size batch, MATRIX(x), int along_k, GLOBAL Line* lines,
           Size first_line, Size lines_stride, int low_third, MATRIX(to)) {
  const Size runs = CEIL_DIV(along_k ? third : outer, RUN);
  const Size columns = along_k ? outer : third;
  const Size index = (first_group + group_index()) * GROUP_SIZE + thread_index();
  const Size place = index / runs;
  const Size row = (index - place * runs) * RUN;
  const Size matrix = place / columns;
  const Size column = place - matrix * columns;
  await_earlier_work();
  if (matrix >= batch) return;

  GLOBAL Line* own = lines + matrix * lines_stride + first_line;
  float values[RUN];
  float factors[RUN];
  UNROLL
  for (int e = 0; e < RUN; ++e) {
    const Size line = SMALLER(along_k ? column : row + e, outer - 1);
    const bool inside = along_k ? row + e < k : row + e < outer && column < k;
    values[e] = inside ? MATRIX_OF(x, matrix)[row + e + column * x_ld] : 0;
    factors[e] = along_k && e > 0 ? factors[0] : factor_for(own[line].largest, own[line].tininess);
  }
  unsigned short high[RUN];
  unsigned short low[RUN];
  UNROLL
  for (int e = 0; e < RUN; ++e) {
    const float scaled = values[e] * single_of((254U << 23) - bits_of(factors[e]));
    high[e] = round_to_half(scaled);
    low[e] = round_to_half((scaled - widen_half(high[e])) * 0x1p11F);
    if (along_k ? row + e == 0 : column == 0 && row + e < outer) own[along_k ? column : row + e].factor = factors[e];
  }
  GLOBAL unsigned short* target = (GLOBAL unsigned short*)to + to_offset + matrix * to_stride + row + column * to_ld;
  const Size apart = along_k ? third : third * to_ld;
  write_halves(target + low_third * apart, low);
  write_halves(target + (1 - low_third) * apart, high);
  write_halves(target + 2 * apart, high);
}
