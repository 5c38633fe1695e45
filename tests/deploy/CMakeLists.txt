present_test(deploy SOURCES deploy_test.cc LINKS present_test_harness)
target_compile_definitions(deploy_test PRIVATE PRESENT_CMAKE="${CMAKE_COMMAND}")
add_dependencies(deploy_test plugins presentctl presentd)
