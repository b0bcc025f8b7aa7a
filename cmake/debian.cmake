# `cpack` makes tilefit's .deb, and one for tilefit-mpi where that is built, so that nobody else needs MPI.
set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_CONTACT "The tilefit project" CACHE STRING "The maintainer of the .deb")
set(CPACK_PACKAGE_DESCRIPTION "The tilefit command searches for the fastest kernels, and libtilefit runs them.")
set(CPACK_STRIP_FILES ON)
set(CPACK_DEB_COMPONENT_INSTALL ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION math)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS_PRIVATE_DIRS "${CMAKE_LIBRARY_OUTPUT_DIRECTORY}")
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS ON)

set(CPACK_DEBIAN_TILEFIT_PACKAGE_NAME tilefit)
# These are loaded at run time, where dpkg-shlibdeps cannot see them.
set(CPACK_DEBIAN_TILEFIT_PACKAGE_RECOMMENDS "ocl-icd-libopencl1 | libopencl1, pocl-opencl-icd | opencl-icd")
set(CPACK_DEBIAN_MPI_PACKAGE_DEPENDS "tilefit (= ${PROJECT_VERSION})")
include(CPack)
