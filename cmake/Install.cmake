# What `cmake --install` puts where, and the Debian package of it. docs/installing.md has the layout.

include(CMakePackageConfigHelpers)
include(GNUInstallDirs)

set(header_dir ${CMAKE_INSTALL_INCLUDEDIR}/ktsim)
set(data_dir ${CMAKE_INSTALL_DATADIR}/ktsim)
set(config_dir ${CMAKE_INSTALL_LIBDIR}/cmake/ktsim)

set(archives numerics ptx isa models testbench seats)
list(TRANSFORM archives PREPEND ktsim_)
set_target_properties(ktsim_c PROPERTIES EXPORT_NAME c)
install(TARGETS ${archives} EXPORT ktsim INCLUDES DESTINATION ${header_dir})
install(TARGETS ktsim_c EXPORT ktsim INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(TARGETS ktsim EXPORT ktsim)
# A SystemC of the user's own must still be found from the new place.
set_target_properties(ktsim ktsim_c PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)

# The public headers include internal ones, so all go.
install(DIRECTORY isa sc_models testbench DESTINATION ${header_dir} FILES_MATCHING PATTERN *.h
        REGEX "/testbench/(capi|python|rtl|cli/flags|trace/timeline/page)$" EXCLUDE)
install(FILES testbench/capi/ktsim.h TYPE INCLUDE)

# Laid out as in the sources, so that the manual's links and paths hold there too.
install(FILES README.md CHANGELOG.md DESTINATION ${data_dir})
install(FILES cmake/KtsimRtl.cmake DESTINATION ${data_dir}/cmake)
install(DIRECTORY docs examples firmware DESTINATION ${data_dir} USE_SOURCE_PERMISSIONS
        PATTERN __pycache__ EXCLUDE)
install(DIRECTORY testbench/rtl DESTINATION ${data_dir}/testbench)
if(TARGET ktsim_driver_elf)
  install(FILES ${PROJECT_BINARY_DIR}/driver.elf DESTINATION ${data_dir}/firmware)
endif()

install(EXPORT ktsim NAMESPACE ktsim:: FILE ktsimTargets.cmake DESTINATION ${config_dir})
configure_package_config_file(cmake/ktsimConfig.cmake.in ktsimConfig.cmake
                              INSTALL_DESTINATION ${config_dir} PATH_VARS data_dir)
write_basic_package_version_file(ktsimConfigVersion.cmake COMPATIBILITY AnyNewerVersion)
install(FILES ${PROJECT_BINARY_DIR}/ktsimConfig.cmake ${PROJECT_BINARY_DIR}/ktsimConfigVersion.cmake
        DESTINATION ${config_dir})

if(PROJECT_IS_TOP_LEVEL)
  set(CPACK_GENERATOR DEB)
  set(CPACK_PACKAGE_CONTACT "The ktsim project")
  set(CPACK_PACKAGE_DESCRIPTION "The command, the C and C++ libraries, SystemVerilog for
co-simulation, examples and firmware.")
  set(CPACK_STRIP_FILES ON)
  set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
  set(CPACK_DEBIAN_PACKAGE_SECTION electronics)
  set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
  set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS ON)
  # What a program that links the C++ libraries needs.
  set(CPACK_DEBIAN_PACKAGE_RECOMMENDS
      "libfmt-dev, libhwy-dev, libsystemc-dev, nlohmann-json3-dev, pkg-config, zlib1g-dev")
  set(CPACK_DEBIAN_PACKAGE_SUGGESTS "gtkwave, verilator")
  include(CPack)
endif()
