present_library(wire SOURCES wire.cc LINKS present_contract)

present_library(http
  SOURCES http_call.cc http_connect.cc http_events.cc http_exchange.cc http_json.cc http_server.cc
          http_site.cc http_viewer.cc tls.cc
  LINKS present_contract present_local present_store present_wire Boost::headers OpenSSL::SSL
        absl::time)
# Beast is slow to optimise.
set_source_files_properties(http_server.cc PROPERTIES COMPILE_OPTIONS -O1)

# presentctl claims a folder too, to move its stores.
present_library(data_dir SOURCES data_dir.cc LINKS present_local present_run)

present_library(gate
  SOURCES call_log.cc gate.cc limits.cc log.cc metrics.cc quota.cc
  LINKS present_access PkgConfig::prometheus spdlog::spdlog)

# CLI11 is slow to optimise, and is not hot. The linker keeps the first copy of an inline function, so
# this library comes last, or the whole daemon would run its unoptimised std::string.
present_library(flags SOURCES config_file.cc flags.cc
  LINKS present_local CLI11::CLI11 fmt::fmt tomlplusplus::tomlplusplus)
target_compile_options(present_flags PRIVATE -O0)
target_compile_definitions(present_flags PUBLIC PRESENT_VERSION="${PROJECT_VERSION}")

add_executable(presentd grpc_listener.cc grpc_server.cc health.cc main.cc maintenance.cc methods.cc
                        status.cc)
# mimalloc takes the place of malloc, so it comes first.
target_link_libraries(presentd PRIVATE
  mimalloc
  present_backup present_data_dir present_gate present_postgres present_preview
  present_archive present_health_proto present_http present_person present_replay present_session
  present_wire present_flags
  OpenSSL::Crypto spdlog::spdlog absl::synchronization
  ${GRPC_REFLECTION} PkgConfig::grpc)
