# Programs with a foreign unit in the mesh. The tests run them all.

add_library(upper_case_model OBJECT upper_case_model.cpp)
target_link_libraries(upper_case_model PRIVATE ktsim::seats)

add_executable(upper_case_unit upper_case_unit.cpp)
target_link_libraries(upper_case_unit PRIVATE upper_case_model ktsim::seats)

find_program(KTSIM_VERILATOR verilator)
if(NOT KTSIM_VERILATOR)
  message(STATUS "The examples of RTL in the mesh, and their tests, are off: they need Verilator")
  return()
endif()

ktsim_add_rtl(small_core_in_mesh
  TOP small_vector_core
  SOURCES ../rtl/small_vector_core.sv
  INCLUDE_DIRS ../rtl
  XPM
  NODES 1,0
  PARAMETERS POS_X=<X> POS_Y=<Y> MEM_X=0 MEM_Y=1)

# Python loads the library, and is not built with the sanitizers.
if(NOT KTSIM_SANITIZE)
  ktsim_add_rtl(upper_case_in_mesh
    TOP upper_case
    SOURCES upper_case.sv
    NODES 1,0
    TOKEN upc
    MODELS upper_case_model
    LIBRARY
    OPT -O0)
endif()
