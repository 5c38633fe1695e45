add_executable(presentd data_dir.cc flags.cc grpc_server.cc health.cc http_server.cc log.cc main.cc
                        methods.cc wire.cc)
target_compile_definitions(presentd PRIVATE PRESENT_VERSION="${PROJECT_VERSION}")
# mimalloc takes the place of malloc, so it comes first.
target_link_libraries(presentd PRIVATE
  mimalloc
  present_archive present_health_proto present_local present_person present_replay present_session
  Boost::headers CLI11::CLI11 OpenSSL::Crypto spdlog::spdlog absl::synchronization
  ${GRPC_REFLECTION} PkgConfig::grpc)
# Neither is hot, and CLI11 and Beast are slow to optimise.
set_source_files_properties(flags.cc http_server.cc PROPERTIES COMPILE_OPTIONS -O0)
