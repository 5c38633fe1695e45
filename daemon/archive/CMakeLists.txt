present_library(archive SOURCES export.cc import.cc lines.cc reader.cc LINKS present_run)
