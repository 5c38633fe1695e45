present_test(host SOURCES library_test.cc process_test.cc LINKS present_contract_harness)

function(fake_library name)
  add_library(fake_${name} MODULE fake_library.c)
  target_link_libraries(fake_${name} PRIVATE Present::sdk)
  target_compile_definitions(fake_${name} PRIVATE FAKE_NAME="${name}" ${ARGN})
  set_target_properties(fake_${name} PROPERTIES PREFIX "")
  add_dependencies(host_test fake_${name})
endfunction()

fake_library(first FAKE_ABI=PRESENT_ABI_VERSION)
fake_library(second FAKE_ABI=PRESENT_ABI_VERSION)
fake_library(future FAKE_ABI=99)
# As some runtimes are, this one is never unloaded.
target_link_options(fake_first PRIVATE LINKER:-z,nodelete)
