# The library, its header and the command, with a CMake package and a pkg-config file. All use
# relative paths, so the installed tree can be moved.
include(CMakePackageConfigHelpers)
include(GNUInstallDirs)

file(RELATIVE_PATH lib_from_bin ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
set_target_properties(command PROPERTIES INSTALL_RPATH "$ORIGIN/${lib_from_bin}")
install(TARGETS command)
install(TARGETS prudent EXPORT prudent INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(FILES include/prudent.h TYPE INCLUDE)
install(FILES LICENSE TYPE DOC)

set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/prudent)
install(EXPORT prudent NAMESPACE prudent:: FILE prudent-config.cmake DESTINATION ${package_folder})
write_basic_package_version_file(prudent-config-version.cmake COMPATIBILITY SameMajorVersion)
install(FILES ${PROJECT_BINARY_DIR}/prudent-config-version.cmake DESTINATION ${package_folder})

file(RELATIVE_PATH include_from_lib ${CMAKE_INSTALL_FULL_LIBDIR} ${CMAKE_INSTALL_FULL_INCLUDEDIR})
configure_file(cmake/prudent.pc.in prudent.pc @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/prudent.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
