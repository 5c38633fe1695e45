# The npm workspaces in client/, built in place. ./run has installed their dependencies.
file(GLOB manifests CONFIGURE_DEPENDS client/*/package.json)
file(GLOB_RECURSE inputs CONFIGURE_DEPENDS proto/*.proto plugins/*/schema.json
     daemon/contract/response.schema.json)
foreach(manifest IN LISTS manifests)
  cmake_path(GET manifest PARENT_PATH package)
  file(GLOB settings CONFIGURE_DEPENDS LIST_DIRECTORIES false ${package}/*)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${package}/src/* ${package}/scripts/*
                                              ${package}/view/*)
  list(FILTER sources EXCLUDE REGEX "^.*/client/js/src/gen/")
  list(APPEND inputs ${settings} ${sources})

  # client/js/test/turn.test.js is the test js_turn.
  cmake_path(GET package FILENAME prefix)
  file(GLOB tests CONFIGURE_DEPENDS ${package}/test/*.test.js ${package}/test/*.test.mjs)
  foreach(test IN LISTS tests)
    cmake_path(GET test STEM name)
    add_test(NAME ${prefix}_${name} COMMAND node --test ${test} WORKING_DIRECTORY ${package})
    set_tests_properties(${prefix}_${name} PROPERTIES
                         TIMEOUT 300 ENVIRONMENT PRESENT_BUILD_DIR=${PROJECT_BINARY_DIR})
  endforeach()
endforeach()
# It holds every browser suite.
set_tests_properties(web_chromium PROPERTIES TIMEOUT 900)

add_custom_command(
  OUTPUT javascript.stamp
  COMMAND ${CMAKE_COMMAND} -E env PRESENT_BUILD_DIR=${PROJECT_BINARY_DIR} npm run build --silent
  COMMAND ${CMAKE_COMMAND} -E make_directory ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}
  COMMAND ${CMAKE_COMMAND} -E create_symlink ${PROJECT_SOURCE_DIR}/client/js/bin/presentd-mcp.js
          ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/presentd-mcp
  COMMAND ${CMAKE_COMMAND} -E touch ${PROJECT_BINARY_DIR}/javascript.stamp
  DEPENDS ${inputs} package.json package-lock.json
  WORKING_DIRECTORY ${PROJECT_SOURCE_DIR}
  COMMENT "Building the JavaScript packages")
add_custom_target(javascript ALL DEPENDS javascript.stamp)
