# The library, its headers, and the files by which CMake and pkg-config find it. An installed tree can be moved.
include(CMakePackageConfigHelpers)
set(package_folder "${CMAKE_INSTALL_LIBDIR}/cmake/tilefit")

install(TARGETS tilefit ${TILEFIT_DROP_INS} EXPORT tilefit)
install(DIRECTORY include/tilefit TYPE INCLUDE)
install(EXPORT tilefit NAMESPACE tilefit:: FILE tilefitConfig.cmake DESTINATION "${package_folder}")
write_basic_package_version_file(tilefitConfigVersion.cmake COMPATIBILITY SameMajorVersion)
install(FILES "${PROJECT_BINARY_DIR}/tilefitConfigVersion.cmake" DESTINATION "${package_folder}")

file(RELATIVE_PATH to_headers "${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig" "${CMAKE_INSTALL_FULL_INCLUDEDIR}")
configure_file(cmake/tilefit.pc.in tilefit.pc @ONLY)
install(FILES "${PROJECT_BINARY_DIR}/tilefit.pc" DESTINATION "${CMAKE_INSTALL_LIBDIR}/pkgconfig")
