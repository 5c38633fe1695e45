present_test(e2e BOTH_STORES
  EMBEDDED_ONLY *TheFileSystemRefuses* *CancelledAfterItsLastLine* *NoTextInTheDataFolder
  SOURCES crash_test.cc grpcurl_test.cc plugin_test.cc server_test.cc start_test.cc
  LINKS present_health_proto present_json present_test_harness fmt::fmt PkgConfig::grpc)
target_compile_definitions(e2e_test PRIVATE PRESENT_CMAKE="${CMAKE_COMMAND}")
add_dependencies(e2e_test plugins presentd)
