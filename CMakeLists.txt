cmake_minimum_required(VERSION 3.25)
project(presentd VERSION 0.1.0 LANGUAGES C CXX)

option(PRESENT_TESTS "Build the tests and the benchmarks" OFF)
option(PRESENT_WERROR "Treat compiler warnings as errors" OFF)
set(PRESENT_SANITIZE "" CACHE STRING "Clang's sanitizers to build with, such as address,undefined")

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()
set(CMAKE_CXX_FLAGS_RELEASE "-O2 -DNDEBUG")
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
add_compile_options(-Wall -Wextra -Wno-missing-field-initializers
                    $<$<BOOL:${PRESENT_WERROR}>:-Werror>)

find_program(CCACHE ccache)
if(CCACHE)
  # With relative paths, a checkout in another folder finds the same results.
  set(CMAKE_CXX_COMPILER_LAUNCHER env CCACHE_BASEDIR=${PROJECT_SOURCE_DIR} ${CCACHE})
endif()

if(PRESENT_SANITIZE)
  # Last, so that it wins over a target's own level: optimising instrumented code takes minutes.
  string(REPLACE "<FLAGS>" "<FLAGS> -O0" CMAKE_CXX_COMPILE_OBJECT "${CMAKE_CXX_COMPILE_OBJECT}")
endif()

include(cmake/dependencies.cmake)
include(cmake/targets.cmake)

add_subdirectory(proto)
# After the generated code, which is slow to instrument and is not ours.
include(cmake/sanitizers.cmake)
add_subdirectory(plugins)
present_add_subdirectories(daemon)
present_add_subdirectories(client)
include(cmake/install.cmake)

if(PRESENT_TESTS)
  enable_testing()
  present_add_subdirectories(tests)
endif()
include(cmake/javascript.cmake)
