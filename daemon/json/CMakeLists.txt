present_library(json SOURCES document.cc editable.cc text.cc writer.cc
  LINKS absl::statusor fmt::fmt)
target_link_libraries(present_json PRIVATE double-conversion::double-conversion simdjson::simdjson)
# Every publication runs through these, and gains from the extra inlining.
set_source_files_properties(document.cc text.cc writer.cc PROPERTIES
                            COMPILE_OPTIONS $<$<CONFIG:Release>:-O3>)
