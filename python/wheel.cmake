# What a wheel holds beside the Python files: the command, the libraries, and all that they need but C's and C++'s.

# A wheel has no links, so each library's file gets the name that it is loaded by.
set_target_properties(tilefit ${TILEFIT_DROP_INS} PROPERTIES VERSION ${PROJECT_VERSION_MAJOR})

# NVRTC, cuBLAS and cuSOLVER, where pip installs them for CUDA 13 and for CUDA 12.
set(nvidia cu13 cuda_nvrtc cublas cusolver)
list(TRANSFORM nvidia REPLACE ".+" "$ORIGIN/../../nvidia/\\0/lib")
set_target_properties(tilefit tilefit_command PROPERTIES INSTALL_RPATH "$ORIGIN/../lib;${nvidia}")
set_target_properties(tilefit_python PROPERTIES INSTALL_RPATH "$ORIGIN/lib")

install(TARGETS tilefit_python DESTINATION tilefit COMPONENT wheel)
install(TARGETS tilefit_command tilefit ${TILEFIT_DROP_INS}
        RUNTIME DESTINATION tilefit/bin COMPONENT wheel
        LIBRARY DESTINATION tilefit/lib COMPONENT wheel NAMELINK_SKIP)
install(FILES NOTICE DESTINATION tilefit COMPONENT wheel)
install(CODE [[
  file(GET_RUNTIME_DEPENDENCIES EXECUTABLES "$<TARGET_FILE:tilefit_command>" RESOLVED_DEPENDENCIES_VAR needed
       PRE_EXCLUDE_REGEXES "^(ld-linux|lib(c|m|dl|rt|pthread|gcc_s|stdc\\+\\+|tilefit)\\.so)")
  foreach(library IN LISTS needed)
    get_filename_component(name "${library}" NAME)
    file(COPY_FILE "${library}" "$ENV{DESTDIR}${CMAKE_INSTALL_PREFIX}/tilefit/lib/${name}")
  endforeach()]] COMPONENT wheel)
