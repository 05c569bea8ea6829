cmake_minimum_required(VERSION 3.22)
project(prudent VERSION 0.1.0 LANGUAGES C
        DESCRIPTION "Learns a cautious controller from a little data")

option(PRUDENT_TESTS "Build the tests and examples" ${PROJECT_IS_TOP_LEVEL})
option(PRUDENT_PORTABLE "Use no instructions beyond the compiler's baseline, and no SLEEF" OFF)
option(PRUDENT_SANITIZE "Build with ASan and UBSan" OFF)
option(PRUDENT_FUZZ "Link the fuzz targets with libFuzzer, which needs clang" OFF)
option(PRUDENT_WERROR "Treat warnings as errors" OFF)

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
set(CMAKE_C_STANDARD 11)
set(CMAKE_C_EXTENSIONS OFF)
set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

# Only explicit multiply-adds are fused, so that results do not depend on the optimiser.
add_compile_options(-Wall -Wextra -Wshadow -Wstrict-prototypes -Wmissing-prototypes -Wvla
                    -ffp-contract=off -fno-math-errno -fno-trapping-math
                    $<$<BOOL:${PRUDENT_WERROR}>:-Werror>)
add_compile_definitions(_GNU_SOURCE)
if(PRUDENT_SANITIZE)
  add_compile_options(-fsanitize=address,undefined,float-cast-overflow -fno-sanitize-recover=all)
  add_link_options(-fsanitize=address,undefined)
endif()

if(PRUDENT_FUZZ)
  add_compile_options(-fsanitize=fuzzer-no-link)
endif()

include(cmake/kernel_sets.cmake)
find_package(OpenMP REQUIRED)
find_package(Threads REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(LIBRARIES REQUIRED IMPORTED_TARGET jansson libzip yaml-0.1 zlib ${vector_math})
find_library(CSV_LIBRARY csv REQUIRED)
find_path(RANDOM123_INCLUDE Random123/philox.h REQUIRED)

# What every file of the library, and every test of its insides, is compiled with.
add_library(internal INTERFACE)
target_include_directories(internal INTERFACE include src ${PROJECT_BINARY_DIR}/generated)
target_include_directories(internal SYSTEM INTERFACE ${RANDOM123_INCLUDE})
target_compile_definitions(internal INTERFACE PRUDENT_VERSION="${PROJECT_VERSION}")
target_link_libraries(internal INTERFACE PkgConfig::LIBRARIES OpenMP::OpenMP_C Threads::Threads
                      ${CSV_LIBRARY} m)

include(cmake/embed.cmake)
file(GLOB_RECURSE sources CONFIGURE_DEPENDS src/*.c)
file(GLOB simd_sources CONFIGURE_DEPENDS src/kernels/simd/*.c)
list(REMOVE_ITEM sources ${simd_sources})
add_library(plain OBJECT ${sources})
target_link_libraries(plain PRIVATE internal)
set(objects $<TARGET_OBJECTS:plain>)

foreach(set ${kernel_sets})
  add_library(${set} OBJECT ${simd_sources})
  target_compile_options(${set} PRIVATE ${${set}_flags}
                         $<$<BOOL:${PRUDENT_FUZZ}>:-fno-sanitize=fuzzer-no-link>)
  # Tracking each variable of an unrolled tile would double a sanitized kernel's time.
  target_compile_options(${set} PRIVATE
                         "$<$<BOOL:${PRUDENT_SANITIZE}>:-g1;-fno-sanitize-address-use-after-scope>")
  target_link_libraries(${set} PRIVATE internal)
  list(APPEND objects $<TARGET_OBJECTS:${set}>)
endforeach()

add_library(prudent SHARED ${objects})
add_library(prudent::prudent ALIAS prudent)
target_link_libraries(prudent PRIVATE $<BUILD_INTERFACE:internal>)
target_include_directories(prudent PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
# GCC exports the copies that target_clones makes, whatever their visibility.
file(CONFIGURE OUTPUT exports.map CONTENT "{ global: prudent_*; local: *; };")
target_link_options(prudent PRIVATE -Wl,--version-script=${PROJECT_BINARY_DIR}/exports.map)
set_target_properties(prudent PROPERTIES VERSION ${PROJECT_VERSION} SOVERSION 0)

file(GLOB command_sources CONFIGURE_DEPENDS cli/*.c)
add_executable(command ${command_sources})
target_link_libraries(command PRIVATE prudent ${CSV_LIBRARY})
set_target_properties(command PROPERTIES OUTPUT_NAME prudent)

if(NOT SKBUILD)
  include(cmake/install.cmake)
endif()
add_subdirectory(python)

if(PRUDENT_TESTS)
  add_subdirectory(examples)
  add_subdirectory(bench/timing)
  enable_testing()
  add_subdirectory(tests)
endif()
