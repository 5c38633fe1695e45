# present_add_plugin(TYPE [SOURCES ...] [FILES ...] [FOLDER dir] [DESTINATION dir])
#
# Defines the target TYPE_plugin, which fills DESTINATION/TYPE with schema.json, the FILES and, if
# there are SOURCES, plugin.so. Names are relative to FOLDER, by default the current source folder.
# DESTINATION, by default plugins/ in the build folder, is what `presentd --plugin-dir` takes.
function(present_add_plugin type)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "FOLDER;DESTINATION" "SOURCES;FILES")
  if(NOT arg_FOLDER)
    set(arg_FOLDER ${CMAKE_CURRENT_SOURCE_DIR})
  endif()
  if(NOT arg_DESTINATION)
    set(arg_DESTINATION ${CMAKE_BINARY_DIR}/plugins)
  endif()
  set(out ${arg_DESTINATION}/${type})

  set(staged)
  foreach(file schema.json ${arg_FILES})
    add_custom_command(OUTPUT ${out}/${file} DEPENDS ${arg_FOLDER}/${file} VERBATIM
                       COMMAND ${CMAKE_COMMAND} -E copy ${arg_FOLDER}/${file} ${out}/${file})
    list(APPEND staged ${out}/${file})
  endforeach()
  add_custom_target(${type}_plugin ALL DEPENDS ${staged})

  if(arg_SOURCES)
    list(TRANSFORM arg_SOURCES PREPEND ${arg_FOLDER}/)
    add_library(${type}_library MODULE ${arg_SOURCES})
    target_link_libraries(${type}_library PRIVATE Present::sdk)
    set_target_properties(${type}_library PROPERTIES
                          PREFIX "" OUTPUT_NAME plugin LIBRARY_OUTPUT_DIRECTORY ${out})
    # Other exported symbols could keep a replaced copy loaded, and bind to it.
    target_link_options(${type}_library PRIVATE
                        LINKER:--version-script=${CMAKE_CURRENT_FUNCTION_LIST_DIR}/exports.map)
    add_dependencies(${type}_plugin ${type}_library)
  endif()
endfunction()
