# Two programs with a foreign unit in the mesh. The tests run both.

add_executable(upper_case_unit upper_case_unit.cpp)
target_link_libraries(upper_case_unit PRIVATE ktsim::seats)

find_program(KTSIM_VERILATOR verilator)
if(NOT KTSIM_VERILATOR)
  message(STATUS "The example of RTL in the mesh, and its tests, are off: they need Verilator")
  return()
endif()

ktsim_add_rtl(small_core_in_mesh
  TOP small_vector_core
  SOURCES ../rtl/small_vector_core.sv
  INCLUDE_DIRS ../rtl
  XPM
  NODES 1,0
  PARAMETERS POS_X=<X> POS_Y=<Y> MEM_X=0 MEM_Y=1)
