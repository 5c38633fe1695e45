set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS response.schema.json)
file(READ response.schema.json schema)
file(CONFIGURE OUTPUT response.schema.inc CONTENT "R\"json(@schema@)json\"\n" @ONLY)

present_library(contract
  SOURCES block_type.cc catalog.cc contract.cc markdown/cost.cc markdown/document.cc
          markdown/gfm.cc markdown/glance.cc markdown/html.cc markdown/line.cc
          markdown/safety.cc mirror.cc outline.cc plugin_check.cc schema.cc service.cc source.cc
          text_rules.cc tool.cc url.cc validation.cc verdict.cc walk.cc wording.cc
  LINKS present_host present_json present_proto)
target_include_directories(present_contract PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(present_contract PRIVATE PkgConfig::idn2 PkgConfig::md4c PkgConfig::re2
                                               spdlog::spdlog)
# Every publication runs through these, and gains from the extra inlining.
set_source_files_properties(url.cc walk.cc PROPERTIES COMPILE_OPTIONS $<$<CONFIG:Release>:-O3>)
