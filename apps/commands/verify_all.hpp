// `verify --all`: checks every variant on a device, and writes a report that its owner can send on.
#pragma once

#include "apps/input/arguments.hpp"

namespace tilefit {

ExitStatus verify_all(const Arguments& arguments);

}  // namespace tilefit
