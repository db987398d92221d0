# Seats the example's RTL with nothing but what an installed ktsim holds.
cmake_minimum_required(VERSION 3.25)
project(seats_rtl LANGUAGES CXX)

find_package(ktsim REQUIRED)
ktsim_add_rtl(core_in_mesh
  TOP small_vector_core
  SOURCES ${ktsim_DATA_DIR}/examples/rtl/small_vector_core.sv
  INCLUDE_DIRS ${ktsim_DATA_DIR}/examples/rtl
  XPM
  NODES 1,0
  PARAMETERS POS_X=<X> POS_Y=<Y> MEM_X=0 MEM_Y=1
  OPT -O0)
