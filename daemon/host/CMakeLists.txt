present_library(host SOURCES child.cc library.cc manifest.cc plugin.cc process.cc
                LINKS present_json present_sdk Threads::Threads ${CMAKE_DL_LIBS})
