tilefit_layer(base
  files.cpp shared_library.cpp text.cpp
  process/crash_note.cpp process/limits.cpp process/signals.cpp process/stack.cpp)
target_link_libraries(tilefit_base PUBLIC Threads::Threads PRIVATE PkgConfig::xxhash ${CMAKE_DL_LIBS})
