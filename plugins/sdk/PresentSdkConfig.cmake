# find_package(PresentSdk) gives the target Present::sdk and the function present_add_plugin.
include(${CMAKE_CURRENT_LIST_DIR}/PresentSdkTargets.cmake)
include(${CMAKE_CURRENT_LIST_DIR}/PresentPlugin.cmake)
