present_library(json SOURCES document.cc text.cc writer.cc LINKS absl::statusor fmt::fmt)
target_link_libraries(present_json PRIVATE double-conversion::double-conversion simdjson::simdjson)
