// Moves elements, and computes nothing: between an array of pointers and a strided batch, or between two triangles.

#define SPAN (ITEM_ELEMENTS * GROUP_SIZE)

typedef struct {
  Size matrix;
  unsigned row;
  unsigned column;
} Spot;

// Of the element that comes `index` after the first, column by column. Only a work-group's start takes 64 bits.
FUNCTION Spot spot_at(Size index, unsigned rows, unsigned columns) {
  const Spot spot = {index / rows / columns, (unsigned)(index % rows), (unsigned)(index / rows % columns)};
  return spot;
}

FUNCTION Spot spot_after(Spot start, unsigned steps, unsigned rows, unsigned columns) {
  const unsigned row = start.row + steps;
  const unsigned column = start.column + row / rows;
  const Spot spot = {start.matrix + column / columns, row % rows, column % columns};
  return spot;
}

#if POINTERS
KERNEL(GROUP_SIZE)
copy_batch(Size first_group, GLOBAL const Size* pointers, Size first_pointer, Size ld, MATRIX(strided), unsigned rows,
           unsigned columns, Size batch, int uplo, int scatters) {
  const Spot start = spot_at((first_group + group_index()) * SPAN, rows, columns);
  for (unsigned i = thread_index(); i < SPAN; i += GROUP_SIZE) {
    const Spot at = spot_after(start, i, rows, columns);
    if (at.matrix >= batch || !is_written(uplo, at.row, at.column)) continue;
    GLOBAL Element* apart = (GLOBAL Element*)(size_t)pointers[first_pointer + at.matrix] + at.row + at.column * ld;
    GLOBAL Element* together = MATRIX_OF(strided, at.matrix) + at.row + at.column * strided_ld;
    if (scatters) {
      *apart = *together;
    } else {
      *together = *apart;
    }
  }
}
#else
KERNEL(GROUP_SIZE) fill_triangle(Size first_group, MATRIX(a), unsigned n, Size batch, int uplo, int mirrors) {
  const Spot start = spot_at((first_group + group_index()) * SPAN, n, n);
  for (unsigned i = thread_index(); i < SPAN; i += GROUP_SIZE) {
    const Spot at = spot_after(start, i, n, n);
    if (at.matrix >= batch || is_written(uplo, at.row, at.column)) continue;
    GLOBAL Element* matrix = MATRIX_OF(a, at.matrix);
    matrix[at.row + at.column * a_ld] = mirrors ? conjugate(matrix[at.column + at.row * a_ld]) : number(0);
  }
}
#endif
