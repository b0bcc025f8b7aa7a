// The host's BLAS and LAPACK.
#pragma once

#include "dispatch/blas/request.hpp"
#include "dispatch/blas/routines.hpp"
#include "dispatch/preload/forwarding.hpp"

namespace tilefit::blas {

// The caller's; else that of any library that is loaded; else the system's.
void* host_routine(const void* caller, const char* symbol);

preload::HostSymbol& fortran_symbol(Routine routine, Precision precision, Naming naming);

// Whether the routine's library takes 64-bit integers. One that does not show is taken not to.
bool has_wide_integers(const preload::Binding& binding, Naming naming);

// Calls the program's xerbla_, else the host's. `position` counts from 1.
void report_argument(const Request& request, std::int64_t position);

}  // namespace tilefit::blas
