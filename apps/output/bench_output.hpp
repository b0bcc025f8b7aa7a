// What `bench` prints. `problems` are those of the rows.
#pragma once

#include "apps/output/workload_total.hpp"

namespace tilefit {

void print_table(const Json& rows, const std::vector<Problem>& problems);

// Against the best peer of each row, the faster of cuBLAS and cuBLASLt, and the defaults. A side that no row has is
// null.
Json summary_of(const Json& rows, const std::vector<Problem>& problems);
void print_summary(const Json& summary);

// Our own time, unless the default's clearly differs from it. The row must have one.
double seconds_of_default(const Json& row);

}  // namespace tilefit
