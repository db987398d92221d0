# Finds the libraries that the simulator needs; `scripts/setup` installs them.

find_package(fmt 9 REQUIRED)
find_package(hwy REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(CLI11 REQUIRED)
find_package(Threads REQUIRED)
find_package(ZLIB REQUIRED)
# Only their headers are used, which some systems install with no CMake package.
find_path(KTSIM_BOOST_DIR boost/asio.hpp REQUIRED)
find_path(KTSIM_RAPIDJSON_DIR rapidjson/reader.h REQUIRED)

# A SystemC that CMake built has only a CMake package, and Debian's has only a systemc.pc. The
# registry is skipped, since SystemC enters every build tree of its own there.
find_package(SystemCLanguage CONFIG QUIET GLOBAL NO_CMAKE_PACKAGE_REGISTRY
             HINTS $ENV{SYSTEMC_HOME})
if(SystemCLanguage_FOUND)
  set(KTSIM_SYSTEMC SystemC::systemc)
  set(SystemC_VERSION ${SystemCLanguage_VERSION})
  message(STATUS "SystemC ${SystemC_VERSION} is from ${SystemCLanguage_DIR}")
else()
  set(KTSIM_SYSTEMC PkgConfig::SystemC)
  find_package(PkgConfig REQUIRED)
  pkg_check_modules(SystemC REQUIRED IMPORTED_TARGET GLOBAL systemc)
endif()

# SystemC encodes the C++ standard that it was built with in a symbol, sc_api_version_..., and a
# program links only if SC_CPLUSPLUS names the same one. Nothing records it, so try each.
function(ktsim_detect_systemc_standard result)
  foreach(standard 201703L 202002L 201402L 201103L 199711L)
    try_compile(links
      SOURCE_FROM_CONTENT probe.cpp "#include <systemc>\nint sc_main(int, char**) { return 0; }\n"
      COMPILE_DEFINITIONS -DSC_CPLUSPLUS=${standard}
      LINK_LIBRARIES ${KTSIM_SYSTEMC}
      OUTPUT_VARIABLE output
      NO_CACHE)
    if(links)
      message(STATUS "SystemC ${SystemC_VERSION} links with SC_CPLUSPLUS=${standard}")
      set(${result} ${standard} CACHE STRING "The C++ standard that SystemC was built with")
      return()
    endif()
  endforeach()
  message(FATAL_ERROR "No value of SC_CPLUSPLUS links against SystemC ${SystemC_VERSION}. "
                      "Was it built by another compiler? The last attempt said:\n${output}")
endfunction()

if(NOT KTSIM_SC_CPLUSPLUS)
  ktsim_detect_systemc_standard(KTSIM_SC_CPLUSPLUS)
endif()
target_compile_definitions(${KTSIM_SYSTEMC} INTERFACE SC_CPLUSPLUS=${KTSIM_SC_CPLUSPLUS})
