# Messages only. The daemon and the clients move raw buffers, so no gRPC stubs are generated.
set(out ${PROJECT_BINARY_DIR}/generated)
file(MAKE_DIRECTORY ${out})

function(present_protos name root)
  foreach(proto IN LISTS ARGN)
    string(REGEX REPLACE "\\.proto$" ".pb" stem ${out}/${proto})
    list(APPEND generated ${stem}.cc ${stem}.h)
    list(APPEND inputs ${root}/${proto})
  endforeach()
  add_custom_command(OUTPUT ${generated} DEPENDS ${inputs}
                     COMMAND protobuf::protoc -I ${root} --cpp_out ${out} ${inputs})
  add_library(present_${name} STATIC ${generated})
  target_include_directories(present_${name} SYSTEM PUBLIC $<BUILD_INTERFACE:${out}>)
  target_link_libraries(present_${name} PUBLIC protobuf::libprotobuf)
  target_compile_options(present_${name} PRIVATE -O1 -w)
endfunction()

file(GLOB protos CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} present/v1/*.proto)
present_protos(proto ${CMAKE_CURRENT_SOURCE_DIR} ${protos})

find_path(GRPC_PROTO_DIR grpc/health/v1/health.proto
          PATHS ${CMAKE_SYSTEM_PREFIX_PATH} PATH_SUFFIXES share/grpc-proto REQUIRED)
present_protos(health_proto ${GRPC_PROTO_DIR} grpc/health/v1/health.proto)
