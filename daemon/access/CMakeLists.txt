present_library(access SOURCES bearer.cc keyring.cc service.cc LINKS present_run absl::strings)
