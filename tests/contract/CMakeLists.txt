present_library(contract_harness SOURCES harness.cc LINKS present_contract)
target_compile_definitions(present_contract_harness PRIVATE
                           PRESENT_ROOT_DIR="${PROJECT_SOURCE_DIR}"
                           PRESENT_STAGE_DIR="${PROJECT_BINARY_DIR}/lib/presentd")
add_dependencies(present_contract_harness plugins)

present_test(contract
  SOURCES contract_test.cc generator.cc markdown_test.cc mirror_test.cc schema_test.cc tool_test.cc
          url_test.cc
  LINKS present_contract_harness present_test_harness PkgConfig::md4c PkgConfig::re2)

file(GLOB plugin_tests CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/plugins/*/plugin_test.cc)
present_test(plugins SOURCES ${plugin_tests} LINKS present_contract_harness)
