present_library(local SOURCES data_dir.cc passwords.cc)
