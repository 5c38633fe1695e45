# `cmake --install` gives a tree that can be moved: the binaries find plugins and viewer relative to
# themselves. plugins/sdk installs the plugin SDK, as the component `sdk`.
install(TARGETS presentd presentctl RUNTIME DESTINATION bin)
install(DIRECTORY ${PROJECT_BINARY_DIR}/lib/presentd DESTINATION lib USE_SOURCE_PERMISSIONS)
# ./run builds the viewer, and CMake alone does not.
install(DIRECTORY ${PROJECT_BINARY_DIR}/share/presentd DESTINATION share OPTIONAL)
install(DIRECTORY proto/present DESTINATION share/presentd/proto)
install(FILES deploy/prometheus/alerts.yml DESTINATION share/presentd)
install(FILES README.md CHANGELOG.md DESTINATION share/doc/presentd)
install(DIRECTORY docs DESTINATION share/doc/presentd)
foreach(program presentd presentctl)
  install(FILES deploy/completion.bash DESTINATION share/bash-completion/completions
          RENAME ${program})
endforeach()

# The C++ client. Its headers keep the paths that they have in the repository.
set(package lib/cmake/PresentClient)
foreach(library client local proto)
  set_target_properties(present_${library} PROPERTIES EXPORT_NAME ${library})
  install(TARGETS present_${library} EXPORT PresentClientTargets COMPONENT client
          ARCHIVE DESTINATION lib COMPONENT client INCLUDES DESTINATION include/presentd)
endforeach()
target_compile_features(present_client INTERFACE cxx_std_20)
install(EXPORT PresentClientTargets NAMESPACE Present:: DESTINATION ${package} COMPONENT client)
install(FILES cmake/PresentClientConfig.cmake DESTINATION ${package} COMPONENT client)
install(DIRECTORY client/cpp DESTINATION include/presentd/client COMPONENT client
        FILES_MATCHING PATTERN "*.h")
install(DIRECTORY ${PROJECT_BINARY_DIR}/generated/present DESTINATION include/presentd
        COMPONENT client FILES_MATCHING PATTERN "*.h")
