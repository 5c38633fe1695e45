present_library(limits SOURCES limits.cc metrics.cc quota.cc LINKS present_run PkgConfig::prometheus)

add_executable(presentd call_log.cc data_dir.cc flags.cc gate.cc grpc_server.cc health.cc
                        http_server.cc log.cc main.cc methods.cc status.cc wire.cc)
target_compile_definitions(presentd PRIVATE PRESENT_VERSION="${PROJECT_VERSION}")
# mimalloc takes the place of malloc, so it comes first.
target_link_libraries(presentd PRIVATE
  mimalloc
  present_access present_limits
  present_archive present_health_proto present_local present_person present_replay present_session
  Boost::headers CLI11::CLI11 OpenSSL::Crypto spdlog::spdlog absl::synchronization
  ${GRPC_REFLECTION} PkgConfig::grpc)
# Neither is hot, and CLI11 and Beast are slow to optimise.
set_source_files_properties(flags.cc http_server.cc PROPERTIES COMPILE_OPTIONS -O0)
