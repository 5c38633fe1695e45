add_library(present_sdk INTERFACE)
add_library(Present::sdk ALIAS present_sdk)
set_target_properties(present_sdk PROPERTIES EXPORT_NAME sdk)
target_compile_features(present_sdk INTERFACE cxx_std_20)
target_include_directories(present_sdk INTERFACE
                           $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>
                           $<INSTALL_INTERFACE:include>)

set(package share/cmake/PresentSdk)
install(TARGETS present_sdk EXPORT PresentSdkTargets COMPONENT sdk)
install(EXPORT PresentSdkTargets NAMESPACE Present:: DESTINATION ${package} COMPONENT sdk)
install(FILES PresentSdkConfig.cmake PresentPlugin.cmake exports.map DESTINATION ${package}
        COMPONENT sdk)
install(DIRECTORY include/present DESTINATION include COMPONENT sdk)
