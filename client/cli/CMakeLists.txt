file(READ demo.json demo_json)
file(CONFIGURE OUTPUT demo_json.inc CONTENT "R\"json(@demo_json@)json\"\n" @ONLY)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS demo.json)

# Only these do enough work to repay the time that optimising takes. They come first, because the
# linker keeps the first copy of an inline function, such as std::string's.
set(hot page.cc text.cc csv_command.cc)
add_executable(presentctl ${hot}
  analytics_command.cc archive_commands.cc backup_command.cc blocks.cc content_commands.cc
  context.cc drafts.cc files.cc listing_commands.cc main.cc move_command.cc open_command.cc
  own_turn.cc plugin_commands.cc preview_commands.cc progress.cc replay_commands.cc
  status_commands.cc token_commands.cc transcript.cc work.cc)
target_include_directories(presentctl PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
# mimalloc takes the place of malloc, so it comes first.
target_link_libraries(presentctl PRIVATE mimalloc present_analytics present_backup present_client
                      present_contract present_data_dir present_postgres CLI11::CLI11)
target_compile_definitions(presentctl PRIVATE PRESENT_VERSION="${PROJECT_VERSION}")
target_compile_options(presentctl PRIVATE -O0)
set_source_files_properties(${hot} PROPERTIES COMPILE_OPTIONS -O2)
