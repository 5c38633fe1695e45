present_library(client
  SOURCES client.cc main_view.cc preview.cc transport.cc
  LINKS present_proto present_local PkgConfig::grpc absl::status absl::statusor fmt::fmt)
# The client waits on the daemon; optimising it harder only lengthens the build.
target_compile_options(present_client PRIVATE -O1)
