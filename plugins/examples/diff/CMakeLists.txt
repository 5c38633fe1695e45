# Builds this plugin on its own, against an installed SDK, into build/plugins/diff:
#   cmake -S . -B build -DCMAKE_PREFIX_PATH=PREFIX && cmake --build build
cmake_minimum_required(VERSION 3.25)
project(diff_plugin LANGUAGES CXX)

find_package(PresentSdk REQUIRED)
present_add_plugin(diff SOURCES plugin.cc)
