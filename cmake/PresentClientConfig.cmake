# find_package(PresentClient) gives the target Present::client.
include(CMakeFindDependencyMacro)
find_dependency(absl CONFIG)
find_dependency(fmt CONFIG)
find_dependency(Protobuf)
find_dependency(PkgConfig)
pkg_check_modules(grpc REQUIRED IMPORTED_TARGET grpc++)
include(${CMAKE_CURRENT_LIST_DIR}/PresentClientTargets.cmake)
