// Reads a real symmetric matrix from a Matrix Market file.
#pragma once

#include <cstdint>
#include <istream>
#include <string>
#include <vector>

struct DenseMatrix {
  std::int64_t n = 0;
  std::vector<double> values;  // Column-major, with both triangles.

  double& operator()(std::int64_t row, std::int64_t column) { return values[row + column * n]; }
};

// Takes the coordinate and array formats, real or integer, symmetric or general. Throws std::runtime_error, with
// `name`, the line and the cause, for anything else and for a general matrix that is not symmetric.
DenseMatrix read_matrix_market(std::istream& file, const std::string& name);
