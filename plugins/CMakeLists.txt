add_subdirectory(sdk)
include(sdk/PresentPlugin.cmake)

add_custom_target(plugins)
set(stage ${PROJECT_BINARY_DIR}/lib/presentd)

# Stages each folder of `parent` that has a schema.json.
function(stage_plugins parent destination)
  file(GLOB schemas CONFIGURE_DEPENDS ${parent}/*/schema.json)
  foreach(schema IN LISTS schemas)
    cmake_path(GET schema PARENT_PATH folder)
    cmake_path(GET folder FILENAME type)
    file(GLOB sources RELATIVE ${folder} ${folder}/plugin.cc)
    file(GLOB scripts RELATIVE ${folder} ${folder}/*.mjs)
    present_add_plugin(${type} FOLDER ${folder} DESTINATION ${destination}
                       SOURCES ${sources} FILES ${scripts})
    add_dependencies(plugins ${type}_plugin)
  endforeach()
endfunction()

stage_plugins(${CMAKE_CURRENT_SOURCE_DIR} ${stage}/plugins)
stage_plugins(${CMAKE_CURRENT_SOURCE_DIR}/examples ${stage}/examples)
