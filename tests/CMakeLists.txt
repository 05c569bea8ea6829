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
  set_tests_properties(${name} PROPERTIES SKIP_RETURN_CODE 77 LABELS sanitized)
endforeach()

# It fails the library's own allocations, and those of the JSON values that it makes.
target_link_options(faults_allocation PRIVATE
                    -Wl,--wrap=malloc,--wrap=calloc,--wrap=realloc,--wrap=posix_memalign
                    -Wl,--wrap=fsync,--wrap=json_load_file)
set_tests_properties(faults_allocation PROPERTIES LABELS "slow;sanitized"
                     ENVIRONMENT GLIBC_TUNABLES=glibc.malloc.tcache_count=0)

add_test(NAME faults_full_soak COMMAND faults_soak)
set_tests_properties(faults_full_soak PROPERTIES LABELS slow ENVIRONMENT PRUDENT_FULL_SOAK=1)

add_subdirectory(fuzz)

# The command is tested from Python, by the first interpreter that has what the tests import.
foreach(candidate /usr/bin/python3 python3)
  execute_process(COMMAND ${candidate} -c "import pytest, numpy, yaml, ensurepip"
                  RESULT_VARIABLE failed OUTPUT_QUIET ERROR_QUIET)
  set(python ${candidate})
  if(NOT failed)
    break()
  endif()
endforeach()

# A folder with a requirements.txt is tested in a virtual environment, which is made when needed.
file(GLOB lists CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} */requirements.txt)
foreach(requirements ${lists})
  get_filename_component(folder ${requirements} DIRECTORY)
  set(${folder}_environment ${PROJECT_BINARY_DIR}/environments/${folder})
  add_test(NAME ${folder}_setup
           COMMAND ${PROJECT_SOURCE_DIR}/scripts/environment.sh ${python} ${${folder}_environment}
                   ${CMAKE_CURRENT_SOURCE_DIR}/${requirements})
  set_tests_properties(${folder}_setup PROPERTIES FIXTURES_SETUP ${folder})
endforeach()
set_tests_properties(ecosystem_setup PROPERTIES LABELS slow)

# Each FOLDER/test_NAME.py is a test too. Those of the command's input also run under sanitizers.
file(GLOB test_scripts CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} */test_*.py)
foreach(script ${test_scripts})
  string(REGEX REPLACE "(.*)/test_(.*)\\.py" "\\1_\\2" name ${script})
  get_filename_component(folder ${script} DIRECTORY)
  set(interpreter ${python})
  if(${folder}_environment)
    set(interpreter ${CMAKE_COMMAND} -E env PYTHONPATH=${PROJECT_BINARY_DIR}/python
                    ${${folder}_environment}/bin/python)
  endif()
  add_test(NAME ${name} COMMAND ${interpreter} -B -m pytest -q ${CMAKE_CURRENT_SOURCE_DIR}/${script})
  set_tests_properties(${name} PROPERTIES SKIP_RETURN_CODE 77 FIXTURES_REQUIRED ${folder}
                       ENVIRONMENT "PRUDENT_BUILD=${PROJECT_BINARY_DIR};OMP_NUM_THREADS=1")
  if(script MATCHES "^command/")
    set_tests_properties(${name} PROPERTIES LABELS sanitized)
  elseif(script MATCHES "^(browser|package|ecosystem)/")
    set_tests_properties(${name} PROPERTIES LABELS slow)
  endif()
endforeach()
