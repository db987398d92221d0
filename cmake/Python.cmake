# The Python package. `pip install .` builds it alone. In any other build it is optional, and lands
# in python/ktsim under the build directory.

macro(ktsim_python_is_off reason)
  if(SKBUILD)
    message(FATAL_ERROR "The Python package cannot be built: ${reason}")
  endif()
  message(STATUS "The Python package is off: ${reason}")
  return()
endmacro()

function(ktsim_can_run_python_tests result python)
  execute_process(COMMAND ${python} -c "import numpy, pytest"
                  RESULT_VARIABLE status OUTPUT_QUIET ERROR_QUIET)
  if(NOT status EQUAL 0)
    set(${result} FALSE PARENT_SCOPE)
  endif()
endfunction()

if(NOT KTSIM_PYTHON)
  ktsim_python_is_off("KTSIM_PYTHON is OFF")
elseif(KTSIM_SANITIZE)
  ktsim_python_is_off("the interpreter is not built with the sanitizers")
endif()

# The first python3 on the PATH need not be the one that the system's packages are for.
find_program(Python_EXECUTABLE python3 VALIDATOR ktsim_can_run_python_tests)
if(NOT Python_EXECUTABLE)
  unset(Python_EXECUTABLE CACHE)
  ktsim_python_is_off("no python3 has numpy and pytest; set Python_EXECUTABLE")
endif()
find_package(Python 3.11 QUIET COMPONENTS Interpreter Development.Module)
if(NOT Python_FOUND)
  ktsim_python_is_off("${Python_EXECUTABLE} is older than 3.11, or has no headers")
endif()

set(pybind11_needed 2.10)
if(Python_VERSION VERSION_GREATER_EQUAL 3.12)
  set(pybind11_needed 2.13)
endif()
set(PYBIND11_NOPYTHON ON)
find_package(pybind11 ${pybind11_needed} CONFIG QUIET HINTS ${Python_SITELIB}/pybind11)
if(NOT pybind11_FOUND)
  ktsim_python_is_off("Python ${Python_VERSION} needs pybind11 ${pybind11_needed} or later")
endif()

set(package_dir ${PROJECT_BINARY_DIR}/python/ktsim)
Python_add_library(ktsim_python MODULE WITH_SOABI)
ktsim_part(ktsim_python python -O1 testbench/python)
set_target_properties(ktsim_python PROPERTIES
  OUTPUT_NAME _core LIBRARY_OUTPUT_DIRECTORY ${package_dir})
target_compile_definitions(ktsim_python_part PRIVATE KTSIM_VERSION="${PROJECT_VERSION}")
target_link_libraries(ktsim_python_part PRIVATE pybind11::headers Python::Module)
target_link_libraries(ktsim_python PRIVATE ktsim::testbench)
target_link_options(ktsim_python PRIVATE "$<$<PLATFORM_ID:Linux>:LINKER:--as-needed>")

if(SKBUILD)
  install(TARGETS ktsim_python DESTINATION ktsim COMPONENT python)
  return()
endif()

file(MAKE_DIRECTORY ${package_dir})
file(GLOB package_files CONFIGURE_DEPENDS python/ktsim/*.py*)
foreach(file IN LISTS package_files ITEMS ${PROJECT_SOURCE_DIR}/python/ktsim/py.typed)
  cmake_path(GET file FILENAME name)
  file(CREATE_LINK ${file} ${package_dir}/${name} SYMBOLIC)
endforeach()
