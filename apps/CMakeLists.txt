find_package(Boost 1.74 REQUIRED CONFIG COMPONENTS program_options)

tilefit_layer(apps
  command_line.cpp differences.cpp public_calls.cpp sharing.cpp staleness.cpp cluster/division.cpp
  bench/device_bench.cpp bench/foreign_winners.cpp bench/peers.cpp bench/side_by_side.cpp
  commands/bench.cpp commands/devices.cpp commands/explain.cpp commands/replay.cpp commands/show.cpp commands/tune.cpp
  commands/diff.cpp commands/prune.cpp
  commands/export.cpp commands/import.cpp commands/report.cpp commands/run.cpp commands/verify.cpp commands/verify_all.cpp
  input/arguments.cpp input/csv.cpp input/problem_selection.cpp input/shared_options.cpp input/workload.cpp
  input/foreign_names.cpp input/plain_text.cpp input/workload_row.cpp
  input/logs/amd_bench.cpp input/logs/blaslt.cpp input/logs/logs.cpp input/logs/mkl_verbose.cpp input/logs/tunable_op.cpp
  output/json_output.cpp output/portfolio_output.cpp output/progress.cpp output/text_output.cpp
  output/bench_output.cpp output/table.cpp output/tune_output.cpp output/workload_total.cpp
  report/charts.cpp report/comparisons.cpp report/device_section.cpp report/findings.cpp report/markup.cpp
  report/answer.cpp report/page.cpp report/portfolio_map.cpp report/search_record.cpp run/foreground.cpp run/prepare_drop_ins.cpp)
list(TRANSFORM TILEFIT_DROP_INS REPLACE ".+" "$<TARGET_SONAME_FILE_NAME:\\0>" OUTPUT_VARIABLE drop_ins)
list(JOIN drop_ins : drop_ins)
set_source_files_properties(commands/run.cpp PROPERTIES COMPILE_DEFINITIONS "TILEFIT_DROP_INS=\"${drop_ins}\"")
tilefit_embed(tilefit_apps report/chart.css report/page.css)
# Public calls go to the shared library, as an application's do.
target_link_libraries(tilefit_apps PUBLIC tilefit_tuner tilefit PRIVATE Boost::program_options)

add_executable(tilefit_command main.cpp)
file(RELATIVE_PATH to_libraries "${CMAKE_INSTALL_FULL_BINDIR}" "${CMAKE_INSTALL_FULL_LIBDIR}")
set_target_properties(tilefit_command PROPERTIES OUTPUT_NAME tilefit INSTALL_RPATH "$ORIGIN/${to_libraries}")
add_dependencies(tilefit_command ${TILEFIT_DROP_INS})
add_executable(tilefit-overhead bench/overhead.cpp)
add_executable(tilefit-manual manual.cpp)
tilefit_embed(tilefit-manual manual.roff)
foreach(program tilefit_command tilefit-overhead tilefit-manual)
  target_link_libraries(${program} PRIVATE tilefit_apps)
  tilefit_strict(${program})
endforeach()
install(TARGETS tilefit_command)

if(NOT CMAKE_CROSSCOMPILING)
  set(page "${CMAKE_CURRENT_BINARY_DIR}/tilefit.1")
  add_custom_command(OUTPUT "${page}" COMMAND tilefit-manual "${page}" DEPENDS tilefit-manual VERBATIM)
  add_custom_target(tilefit_man_page ALL DEPENDS "${page}")
  install(FILES "${page}" DESTINATION "${CMAKE_INSTALL_MANDIR}/man1")
endif()

if(TILEFIT_MPI)
  set(MPI_CXX_SKIP_MPICXX ON)
  find_package(MPI QUIET COMPONENTS CXX)
endif()
if(TILEFIT_MPI AND MPI_CXX_FOUND)
  add_executable(tilefit-mpi cluster/main.cpp cluster/coordinator.cpp cluster/world.cpp)
  set_target_properties(tilefit-mpi PROPERTIES INSTALL_RPATH "$ORIGIN/${to_libraries}")
  tilefit_strict(tilefit-mpi)
  target_link_libraries(tilefit-mpi PRIVATE tilefit_apps MPI::MPI_CXX)
  install(TARGETS tilefit-mpi COMPONENT mpi)
endif()

if(TILEFIT_HAS_CUDA)
  foreach(measure accuracy residual transfers)
    add_executable(tilefit-${measure} bench/${measure}.cpp)
    tilefit_strict(tilefit-${measure})
    target_link_libraries(tilefit-${measure} PRIVATE tilefit_apps)
  endforeach()
endif()

add_subdirectory(examples)
