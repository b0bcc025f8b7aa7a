// A sub-group's matrix instruction, D += A B, from the host's description: AMD's MFMA and WMMA, and Intel's XMX.
//
// A lane holds INSTRUCTION_SUMS of one column of D. Of B it holds that column's share of k. Of A it holds the same
// share of one row; or, with A_BY_ROWS, a share of k of every row. Operands travel as words.

#define COLUMN_LANES (SUB_GROUP / INSTRUCTION_N)
#define INSTRUCTION_SUMS (INSTRUCTION_M / COLUMN_LANES)
#define K_SHARES (COLUMN_LANES / COPIES)
#define LANE_DEPTH (INSTRUCTION_K / K_SHARES)
#define WORDS_OF(elements) ((elements) * (int)sizeof(Element) / 4)
#define B_WORDS WORDS_OF(LANE_DEPTH)
#define A_WORDS (A_BY_ROWS ? WORDS_OF(INSTRUCTION_M * INSTRUCTION_K / SUB_GROUP) : B_WORDS)

// Bytes are packed into integers: one for MFMA, and a vector of words for WMMA.
#if defined(TYPE_I8)
#define OPERAND_LENGTH (TAKES_MODIFIERS ? 1 : LANE_DEPTH / 4)
#else
#define OPERAND_LENGTH LANE_DEPTH
#endif

typedef Scalar Sums __attribute__((ext_vector_type(INSTRUCTION_SUMS)));
#if A_BY_ROWS
typedef JOIN(OPERAND_NAME, 8) AOperand;
typedef int8 BOperand;
#elif OPERAND_LENGTH == 1
typedef OPERAND_NAME AOperand;
typedef AOperand BOperand;
#else
typedef OPERAND_NAME AOperand __attribute__((ext_vector_type(OPERAND_LENGTH)));
typedef AOperand BOperand;
#endif

FUNCTION unsigned lane() { return thread_index() % SUB_GROUP; }
FUNCTION unsigned lane_column() { return lane() % INSTRUCTION_N; }
FUNCTION unsigned lane_share() { return lane() / INSTRUCTION_N % K_SHARES; }

// The instruction deals the rows of D to a column's lanes in runs of RUN_OF_ROWS. Giving it the rows of A in this order
// leaves each lane with neighbours, from first_sum_row on.
FUNCTION unsigned lane_row() {
  const unsigned run = lane_column() / RUN_OF_ROWS;
  return run % COLUMN_LANES * INSTRUCTION_SUMS + run / COLUMN_LANES * RUN_OF_ROWS + lane_column() % RUN_OF_ROWS;
}
FUNCTION unsigned first_sum_row() { return lane() / INSTRUCTION_N * INSTRUCTION_SUMS; }

// The tests' stand-ins for the instruction use `pool`.
FUNCTION Sums multiply_add(const unsigned* a_words, const unsigned* b_words, Sums sums, LOCAL char* pool) {
  union {
    unsigned words[A_WORDS];
    AOperand operand;
  } a;
  union {
    unsigned words[B_WORDS];
    BOperand operand;
  } b;
  UNROLL
  for (int w = 0; w < A_WORDS; ++w) a.words[w] = a_words[w];
  UNROLL
  for (int w = 0; w < B_WORDS; ++w) b.words[w] = b_words[w];
#if TAKES_MODIFIERS
  return INSTRUCTION_NAME(a.operand, b.operand, sums, 0, 0, 0);
#elif defined(TYPE_I8) && !A_BY_ROWS
  return INSTRUCTION_NAME(true, a.operand, true, b.operand, sums, false);  // Both are signed, and nothing is clamped.
#else
  return INSTRUCTION_NAME(a.operand, b.operand, sums);
#endif
}
