present_library(local SOURCES address.cc data_dir.cc passwords.cc pem.cc)
