# The CMakeLists.txt of an application that fetches tilefit from the git repository at URL.
cmake_minimum_required(VERSION 3.22...3.25)
project(application LANGUAGES CXX)

include(FetchContent)
FetchContent_Declare(tilefit GIT_REPOSITORY "${URL}" GIT_TAG main)
FetchContent_MakeAvailable(tilefit)

add_executable(minimal minimal.cpp)
target_link_libraries(minimal PRIVATE tilefit::tilefit)
