# A project of its own that uses ktsim: an installed one, or the one at the git URL in KTSIM_GIT.
cmake_minimum_required(VERSION 3.25)
project(uses_ktsim LANGUAGES C CXX)

if(KTSIM_GIT)
  include(FetchContent)
  FetchContent_Declare(ktsim GIT_REPOSITORY ${KTSIM_GIT} GIT_TAG main)
  FetchContent_MakeAvailable(ktsim)
else()
  find_package(ktsim 0.1 REQUIRED)
endif()

add_executable(replay replay.cpp)
target_link_libraries(replay PRIVATE ktsim::testbench)

add_executable(lane lane.c)
target_link_libraries(lane PRIVATE ktsim::c)
