// The sizes of a variable batch.
#if defined(VARIABLE)

#define BAD_SIZE_INFO (-2)

#define INTEGERS(name) GLOBAL int *name, Size name##_offset

FUNCTION bool is_within(int size, Size bound) { return size >= 0 && size <= bound; }

// Of a square matrix. A bad one counts as empty, as does one beyond the batch.
FUNCTION int own_order(const GLOBAL int* sizes, Size matrix, Size batch, int bound) {
  return matrix < batch && is_within(sizes[matrix], bound) ? sizes[matrix] : 0;
}

// Work-items that share barriers must take the same number of steps.
FUNCTION int largest_order(const GLOBAL int* sizes, Size first, Size last, Size batch, int bound) {
  int largest = 0;
  for (Size matrix = first; matrix <= last; ++matrix) largest = max(largest, own_order(sizes, matrix, batch, bound));
  return largest;
}

// `pivot` is the first bad one, which may lie in the steps beyond the matrix.
FUNCTION int own_info(int size, int bound, int pivot) {
  return !is_within(size, bound) ? BAD_SIZE_INFO : pivot <= size ? pivot : 0;
}

#endif
