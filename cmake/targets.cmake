# Adds each folder of `parent` that has a CMakeLists.txt.
function(present_add_subdirectories parent)
  file(GLOB lists CONFIGURE_DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/${parent}/*/CMakeLists.txt)
  foreach(list IN LISTS lists)
    cmake_path(GET list PARENT_PATH folder)
    add_subdirectory(${folder})
  endforeach()
endfunction()

# present_library(NAME SOURCES ... LINKS ...) defines present_NAME. Includes start at the root of
# the repository: "daemon/json/document.h".
function(present_library name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;LINKS")
  add_library(present_${name} STATIC ${arg_SOURCES})
  target_include_directories(present_${name} PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}>)
  target_link_libraries(present_${name} PUBLIC ${arg_LINKS})
endfunction()

# A test's time limit, and as its labels the sanitizers that `./run test --sanitize` runs it under.
function(present_test_properties test suite)
  set(labels)
  # These two try the scripts and the package.
  if(NOT suite MATCHES "^(deploy|setup)$")
    list(APPEND labels address)
  endif()
  if(suite MATCHES "^(access|e2e|history|host|http|postgres|preview|replay|store)$")
    list(APPEND labels thread)
  endif()
  set(seconds 300)
  if(PRESENT_SANITIZE)
    set(seconds 3000)
  endif()
  set_tests_properties(${test} PROPERTIES TIMEOUT ${seconds} LABELS "${labels}")
endfunction()

# present_test(NAME SOURCES ... LINKS ...) defines build/tests/NAME_test, one test to CTest.
# BOTH_STORES adds NAME_on_postgres, which runs the same program on PostgreSQL, without the tests
# that match a pattern after EMBEDDED_ONLY.
function(present_test name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "BOTH_STORES" "" "SOURCES;LINKS;EMBEDDED_ONLY")
  add_executable(${name}_test ${arg_SOURCES})
  set_target_properties(${name}_test PROPERTIES
                        RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
  target_include_directories(${name}_test PRIVATE ${PROJECT_SOURCE_DIR})
  target_link_libraries(${name}_test PRIVATE ${arg_LINKS} GTest::gmock GTest::gtest_main)
  # Optimising test code doubles its build time and saves nothing.
  target_compile_options(${name}_test PRIVATE -O0)
  target_compile_definitions(${name}_test PRIVATE PRESENT_SOURCE_DIR="${PROJECT_SOURCE_DIR}"
                                                  PRESENT_BUILD_DIR="${PROJECT_BINARY_DIR}")
  add_test(NAME ${name} COMMAND ${name}_test)
  present_test_properties(${name} ${name})
  if(arg_BOTH_STORES)
    list(JOIN arg_EMBEDDED_ONLY ":" left_out)
    add_test(NAME ${name}_on_postgres COMMAND ${name}_test --gtest_filter=*-${left_out})
    present_test_properties(${name}_on_postgres ${name})
    set_tests_properties(${name}_on_postgres PROPERTIES ENVIRONMENT PRESENT_TEST_STORE=postgres)
  endif()
endfunction()
