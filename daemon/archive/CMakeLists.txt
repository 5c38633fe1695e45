present_library(archive SOURCES export.cc import.cc lines.cc reader.cc room.cc rows.cc LINKS present_run)
