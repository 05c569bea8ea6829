pkg_check_modules(CMOCKA REQUIRED IMPORTED_TARGET cmocka)

# The library's insides and the tests' helpers, linked statically so that hidden names resolve.
file(GLOB support_sources CONFIGURE_DEPENDS support/*.c)
add_library(test_support STATIC ${objects} ${support_sources})
target_include_directories(test_support PUBLIC .)
target_link_libraries(test_support PUBLIC internal PkgConfig::CMOCKA)
target_compile_definitions(test_support PUBLIC SHARED_FOLDER="${PROJECT_SOURCE_DIR}/../shared")

# Each FOLDER/test_NAME.c is the test FOLDER_NAME. One that lacks outside data exits with 77.
file(GLOB test_sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} */test_*.c)
foreach(source ${test_sources})
  string(REGEX REPLACE "(.*)/test_(.*)\\.c" "\\1_\\2" name ${source})
  add_executable(${name} ${source})
  target_link_libraries(${name} PRIVATE test_support)
  add_test(NAME ${name} COMMAND ${name})
  set_tests_properties(${name} PROPERTIES SKIP_RETURN_CODE 77 LABELS c)
endforeach()
