// The host's side of schedule.cl. A small launch turns a variable batch's sizes into a table at the start of the
// workspace, in which the product's work-groups look their tiles up.
#pragma once

#include "device/compiler.hpp"
#include "kernels/core/operation.hpp"

namespace tilefit {

// schedule.cl and what it needs, and then a kernel's own files.
std::vector<std::string_view> with_schedule_files(std::vector<std::string_view> own);

// No sizes within the bounds give more tiles. Those of a strided batch give exactly so many.
Size most_tiles(const Problem& problem, Size height, Size width);

// 0 for a strided batch. What follows it is aligned for any vector.
Size schedule_bytes(const Problem& problem);

// For a variable batch, makes the schedule for such tiles before it runs the product. Else it gives the product.
std::unique_ptr<Plan> after_schedule(const Problem& problem, Size height, Size width, Compiler& compiler,
                                     std::unique_ptr<Plan> product);

}  // namespace tilefit
