add_executable(presentd data_dir.cc flags.cc grpc_server.cc health.cc log.cc main.cc methods.cc
                        wire.cc)
target_compile_definitions(presentd PRIVATE PRESENT_VERSION="${PROJECT_VERSION}")
find_library(GRPC_REFLECTION grpc++_reflection REQUIRED)
find_package(mimalloc CONFIG REQUIRED)
# mimalloc takes the place of malloc, so it comes first.
target_link_libraries(presentd PRIVATE
  mimalloc
  present_archive present_health_proto present_local present_person present_replay present_session
  CLI11::CLI11 OpenSSL::Crypto spdlog::spdlog absl::synchronization
  ${GRPC_REFLECTION} PkgConfig::grpc)
# It runs once, and CLI11 is slow to optimise.
set_source_files_properties(flags.cc PROPERTIES COMPILE_OPTIONS -O0)
