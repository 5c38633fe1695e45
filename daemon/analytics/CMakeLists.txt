present_library(analytics
  SOURCES chart.cc excerpt.cc item.cc messages.cc result.cc splitter.cc typed.cc
  LINKS present_json present_proto absl::flat_hash_map fmt::fmt)
target_include_directories(present_analytics PRIVATE ${PROJECT_SOURCE_DIR}/plugins/sdk/include)
