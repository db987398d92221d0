# One executable a layer, which CTest runs in shards; `--gtest_filter` picks tests within one.

find_package(GTest REQUIRED)
find_package(benchmark REQUIRED)
find_package(rapidcheck REQUIRED)
find_package(ZLIB REQUIRED)

# A test names only those fields of an instruction that matter to it.
add_compile_options(-Wno-missing-field-initializers)
# GCC 12 takes a nested vector in such a partly named aggregate for uninitialised.
add_compile_options($<$<CXX_COMPILER_ID:GNU>:-Wno-maybe-uninitialized>)

function(ktsim_tests name directory shards)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${directory}/*.cpp)
  add_executable(${name} ${sources})
  target_compile_definitions(${name} PRIVATE KTSIM_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
  target_link_libraries(${name} PRIVATE ${ARGN} GTest::gmock rapidcheck)
  if(ktsim_test_support IN_LIST ARGN)
    add_dependencies(${name} ktsim)
  endif()
  foreach(shard RANGE 1 ${shards})
    math(EXPR index "${shard} - 1")
    add_test(NAME ${name}_${shard} COMMAND ${name} --gtest_brief=1)
    set_tests_properties(${name}_${shard} PROPERTIES
      TIMEOUT 1800 ENVIRONMENT "GTEST_TOTAL_SHARDS=${shards};GTEST_SHARD_INDEX=${index}")
  endforeach()
endfunction()

ktsim_tests(ktsim_isa_tests isa 1 ktsim::isa GTest::gtest_main)
# A build for one kind of processor may use all that it has.
if(CMAKE_SYSTEM_PROCESSOR STREQUAL "x86_64" AND NOT CMAKE_CXX_FLAGS MATCHES "-march|-mavx")
  add_test(NAME instructions COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/isa/check_instructions.sh
           ${CMAKE_OBJDUMP} $<TARGET_FILE:ktsim_isa>)
endif()

file(GLOB bench_sources CONFIGURE_DEPENDS bench/*.cpp)
add_executable(ktsim_bench ${bench_sources} support/program.cpp)
target_compile_definitions(ktsim_bench PRIVATE
  KTSIM_SOURCE_DIR="${PROJECT_SOURCE_DIR}"
  KTSIM_COMMAND="${PROJECT_BINARY_DIR}/ktsim")
# benchmark_main comes first, since SystemC's library has a main() too.
target_link_libraries(ktsim_bench PRIVATE benchmark::benchmark_main ktsim::testbench)
add_dependencies(ktsim_bench ktsim)

if(KTSIM_FUZZ)
  add_subdirectory(fuzz)
endif()

# The tests below spend their time in the libraries. Optimising their own code, and checking it for
# undefined behaviour, would make it two to four times as slow to compile.
add_compile_options(-O0 -fno-sanitize=undefined)

# An object library, so that its main() wins over the one in SystemC's library.
file(GLOB support_sources CONFIGURE_DEPENDS support/*.cpp)
add_library(ktsim_test_support OBJECT ${support_sources})
target_compile_definitions(ktsim_test_support PUBLIC
  KTSIM_SOURCE_DIR="${PROJECT_SOURCE_DIR}"
  KTSIM_COMMAND="${PROJECT_BINARY_DIR}/ktsim")
target_link_libraries(ktsim_test_support PUBLIC ktsim::testbench GTest::gmock rapidcheck ZLIB::ZLIB)

ktsim_tests(ktsim_model_tests sc_models 1 ktsim_test_support)
ktsim_tests(ktsim_testbench_tests testbench 6 ktsim_test_support ktsim::c ktsim_driver)
set_property(SOURCE testbench/capi/c_interface_test.cpp
  PROPERTY COMPILE_DEFINITIONS $<$<BOOL:${KTSIM_SANITIZE}>:KTSIM_SANITIZE>)
add_dependencies(ktsim_testbench_tests upper_case_unit)
if(TARGET ktsim_driver_elf)
  add_dependencies(ktsim_testbench_tests ktsim_driver_elf)
  set(driver_elf ${PROJECT_BINARY_DIR}/driver.elf)
endif()
set_property(SOURCE testbench/firmware/driver_test.cpp
  PROPERTY COMPILE_DEFINITIONS KTSIM_DRIVER_ELF="${driver_elf}")
if(TARGET small_core_in_mesh)
  add_dependencies(ktsim_testbench_tests small_core_in_mesh)
  set_property(SOURCE testbench/cosim/seat_examples_test.cpp
    PROPERTY COMPILE_DEFINITIONS KTSIM_HAS_SMALL_CORE)
endif()
if(TARGET ktsim_fst)
  set_property(SOURCE testbench/waves/waveform_test.cpp testbench/cli/trace_flags_test.cpp
    PROPERTY COMPILE_DEFINITIONS KTSIM_HAS_FST)
endif()

if(TARGET ktsim_python)
  add_test(NAME ktsim_python_tests
    COMMAND ${Python_EXECUTABLE} -m pytest -q -p no:cacheprovider ${CMAKE_CURRENT_SOURCE_DIR}/python)
  set_tests_properties(ktsim_python_tests PROPERTIES
    TIMEOUT 600 ENVIRONMENT PYTHONPATH=${PROJECT_BINARY_DIR}/python)
endif()

# tests/install builds this project. Here its sources only get into the compile database, for lint.
add_library(library_example OBJECT EXCLUDE_FROM_ALL ../examples/library/replay.cpp
            ../examples/library/lane.c)
target_link_libraries(library_example PRIVATE ktsim::testbench ktsim::c)
