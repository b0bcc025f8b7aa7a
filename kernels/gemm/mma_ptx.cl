// The instructions of the tensor cores of sm_80 and later, for either back end.
//
// A fragment is made of blocks of 8 outer indices by BLOCK_K. Each lane of a warp holds one Word of each block.
#if defined(INPUT_BYTES)

#if INPUT_BYTES == 16
typedef double2 Word;
#elif INPUT_BYTES == 8
typedef double Word;
#else
typedef unsigned Word;
#endif
#define BLOCK_K (4 * (int)sizeof(Word) / INPUT_BYTES)

#if INPUT_BYTES >= 8
// As multiply_blocks, `blocks` deep.
FUNCTION void multiply_doubles(double* left, double* right, const double* left_b, const double* right_b,
                               const double* a, int blocks) {
#if PTX_LEVEL >= 90
  if (blocks == 2) {
    asm("mma.sync.aligned.m16n8k8.row.col.f64.f64.f64.f64 {%0,%1,%2,%3}, {%4,%5,%6,%7}, {%8,%9}, {%0,%1,%2,%3};"
        : "+d"(left[0]), "+d"(left[1]), "+d"(right[0]), "+d"(right[1])
        : "d"(left_b[0]), "d"(right_b[0]), "d"(left_b[1]), "d"(right_b[1]), "d"(a[0]), "d"(a[1]));
  } else {
    asm("mma.sync.aligned.m16n8k4.row.col.f64.f64.f64.f64 {%0,%1,%2,%3}, {%4,%5}, {%6}, {%0,%1,%2,%3};"
        : "+d"(left[0]), "+d"(left[1]), "+d"(right[0]), "+d"(right[1])
        : "d"(left_b[0]), "d"(right_b[0]), "d"(a[0]));
  }
#else
  UNROLL
  for (int p = 0; p < blocks; ++p) {
    asm("mma.sync.aligned.m8n8k4.row.col.f64.f64.f64.f64 {%0,%1}, {%2}, {%3}, {%0,%1};"
        : "+d"(left[0]), "+d"(left[1])
        : "d"(left_b[p]), "d"(a[p]));
    asm("mma.sync.aligned.m8n8k4.row.col.f64.f64.f64.f64 {%0,%1}, {%2}, {%3}, {%0,%1};"
        : "+d"(right[0]), "+d"(right[1])
        : "d"(right_b[p]), "d"(a[p]));
  }
#endif
}
#endif

#if INPUT_BYTES == 16
// A subtraction would wait for the units that the products use.
FUNCTION double negated_if(bool condition, double value) {
  if (condition) asm("xor.b64 %0, %0, 0x8000000000000000;" : "+d"(value));
  return value;
}

// Eight complex columns are 16 real ones, and the two parts of A's element lie along k.
FUNCTION void multiply_pairs(Word* sums, Word b, Word a) {
  double real[2] = {sums[0].x, sums[1].x};
  double imaginary[2] = {sums[0].y, sums[1].y};
  const double to_real[2] = {b.x, negated_if(CONJUGATES_A == CONJUGATES_B, b.y)};
  const double to_imaginary[2] = {negated_if(CONJUGATES_B, b.y), negated_if(CONJUGATES_A, b.x)};
  const double parts[2] = {a.x, a.y};
  multiply_doubles(real, imaginary, to_real, to_imaginary, parts, 2);
  sums[0] = pair(real[0], imaginary[0]);
  sums[1] = pair(real[1], imaginary[1]);
}
#endif

// Adds the product of 16 columns and 8 rows, DEPTH_BLOCKS deep. A lane's sums are two neighbouring rows in `left`, and
// the same rows eight columns further in `right`.
FUNCTION void multiply_blocks(Number* left, Number* right, const Word* left_b, const Word* right_b, const Word* a) {
#if defined(TYPE_I8)
  asm("mma.sync.aligned.m16n8k32.row.col.s32.s8.s8.s32 {%0,%1,%2,%3}, {%4,%5,%6,%7}, {%8,%9}, {%0,%1,%2,%3};"
      : "+r"(left[0]), "+r"(left[1]), "+r"(right[0]), "+r"(right[1])
      : "r"(left_b[0]), "r"(right_b[0]), "r"(left_b[1]), "r"(right_b[1]), "r"(a[0]), "r"(a[1]));
#elif INPUT_BYTES == 1
  asm("mma.sync.aligned.m16n8k32.row.col.f32.e4m3.e4m3.f32 {%0,%1,%2,%3}, {%4,%5,%6,%7}, {%8,%9}, {%0,%1,%2,%3};"
      : "+f"(left[0]), "+f"(left[1]), "+f"(right[0]), "+f"(right[1])
      : "r"(left_b[0]), "r"(right_b[0]), "r"(left_b[1]), "r"(right_b[1]), "r"(a[0]), "r"(a[1]));
#elif INPUT_BYTES == 2
  asm("mma.sync.aligned.m16n8k16.row.col.f32." INPUT_FORMAT "." INPUT_FORMAT
      ".f32 {%0,%1,%2,%3}, {%4,%5,%6,%7}, {%8,%9}, {%0,%1,%2,%3};"
      : "+f"(left[0]), "+f"(left[1]), "+f"(right[0]), "+f"(right[1])
      : "r"(left_b[0]), "r"(right_b[0]), "r"(left_b[1]), "r"(right_b[1]), "r"(a[0]), "r"(a[1]));
#elif INPUT_BYTES == 4
  asm("mma.sync.aligned.m16n8k8.row.col.f32.tf32.tf32.f32 {%0,%1,%2,%3}, {%4,%5,%6,%7}, {%8,%9}, {%0,%1,%2,%3};"
      : "+f"(left[0]), "+f"(left[1]), "+f"(right[0]), "+f"(right[1])
      : "r"(left_b[0]), "r"(right_b[0]), "r"(left_b[1]), "r"(right_b[1]), "r"(a[0]), "r"(a[1]));
#elif INPUT_BYTES == 8
  multiply_doubles(left, right, left_b, right_b, a, DEPTH_BLOCKS);
#else
  multiply_pairs(left, left_b[0], a[0]);
  multiply_pairs(right, right_b[0], a[0]);
#endif
}

// The units would cut the lower bits off.
FUNCTION Word rounded(Word word) {
#if INPUT_BYTES == 4
  asm("cvt.rna.tf32.f32 %0, %1;" : "=r"(word) : "f"(single_of(word)));
#endif
  return word;
}

#if !NARROW_ELEMENTS
// Writes two neighbours, which will be the first to leave the cache.
FUNCTION void write_past_cache(GLOBAL Element* to, const Scalar* pair) {
#if INPUT_BYTES >= 8
  asm volatile("st.global.cs.v2.f64 [%0], {%1,%2};" ::"l"(to), "d"(pair[0]), "d"(pair[1]) : "memory");
#else
  asm volatile("st.global.cs.v2.f32 [%0], {%1,%2};" ::"l"(to), "f"(pair[0]), "f"(pair[1]) : "memory");
#endif
}
#endif

// Reads two or four blocks. Each lane gives the address of 16 bytes: eight lanes for each block.
#define READ_BLOCKS(form, words, address, count)                                         \
  if (count == 4) {                                                                      \
    asm volatile("ldmatrix.sync.aligned.m8n8.x4" form ".shared.b16 {%0,%1,%2,%3}, [%4];" \
                 : "=r"(words[0]), "=r"(words[1]), "=r"(words[2]), "=r"(words[3])        \
                 : "r"(address)                                                          \
                 : "memory");                                                            \
  } else {                                                                               \
    asm volatile("ldmatrix.sync.aligned.m8n8.x2" form ".shared.b16 {%0,%1}, [%2];"       \
                 : "=r"(words[0]), "=r"(words[1])                                        \
                 : "r"(address)                                                          \
                 : "memory");                                                            \
  }

#endif
