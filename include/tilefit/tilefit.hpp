// tilefit for C++17 and later: owners, typed matrix views and exceptions over the C interface, which says the rest.
#pragma once

#include <tilefit/handle.hpp>
#include <tilefit/plan.hpp>
