# GTKWave's FST writer, compiled from the sources that Verilator ships. It is optional.

find_program(KTSIM_VERILATOR verilator)
cmake_path(GET KTSIM_VERILATOR PARENT_PATH verilator_bin)
find_path(KTSIM_FST_DIR fstapi.c
  HINTS $ENV{VERILATOR_ROOT}/include/gtkwave ${verilator_bin}/../share/verilator/include/gtkwave
  DOC "The directory of fstapi.c")

if(NOT KTSIM_FST_DIR)
  message(STATUS "FST traces are off: they need Verilator's include/gtkwave")
  return()
endif()

enable_language(C)
add_library(ktsim_fst STATIC ${KTSIM_FST_DIR}/fstapi.c ${KTSIM_FST_DIR}/fastlz.c ${KTSIM_FST_DIR}/lz4.c)
target_include_directories(ktsim_fst SYSTEM PUBLIC $<BUILD_INTERFACE:${KTSIM_FST_DIR}>)
target_compile_definitions(ktsim_fst PRIVATE FST_CONFIG_INCLUDE="fst_config.h" INTERFACE KTSIM_HAS_FST)
# It is not ours to mend, and it reads unaligned words on purpose.
target_compile_options(ktsim_fst PRIVATE -w -fno-sanitize=all)
target_link_libraries(ktsim_fst PRIVATE ${KTSIM_ZLIB})
