# The driver, as a library for host programs and as build/driver.elf for the control core.

add_library(ktsim_driver STATIC driver.c platform_host.c)
target_link_libraries(ktsim_driver PUBLIC ktsim::c)

find_program(KTSIM_RV32_GCC riscv64-unknown-elf-gcc)
if(NOT KTSIM_RV32_GCC)
  message(STATUS "driver.elf is off: riscv64-unknown-elf-gcc is missing (gcc-riscv64-unknown-elf)")
  return()
endif()

set(sources start.S main.c driver.c platform_rv32.c)
add_custom_command(OUTPUT ${PROJECT_BINARY_DIR}/driver.elf
  COMMAND ${KTSIM_RV32_GCC} -march=rv32im -mabi=ilp32 -ffreestanding -nostdlib -O2 -g -Wall -Wextra
          $<$<BOOL:${KTSIM_WERROR}>:-Werror> -T link.ld ${sources} -lgcc
          -o ${PROJECT_BINARY_DIR}/driver.elf
  DEPENDS ${sources} core.h driver.h platform.h link.ld
  WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}
  COMMAND_EXPAND_LISTS)
add_custom_target(ktsim_driver_elf ALL DEPENDS ${PROJECT_BINARY_DIR}/driver.elf)
