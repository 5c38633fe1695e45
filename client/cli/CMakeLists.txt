file(READ demo.json demo_json)
file(CONFIGURE OUTPUT demo_json.inc CONTENT "R\"json(@demo_json@)json\"\n" @ONLY)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS demo.json)

add_executable(presentctl
  archive_commands.cc blocks.cc content_commands.cc context.cc files.cc listing_commands.cc main.cc
  page.cc plugin_commands.cc progress.cc replay_commands.cc text.cc transcript.cc
  backup_command.cc drafts.cc open_command.cc preview_commands.cc status_commands.cc token_commands.cc)
target_sources(presentctl PRIVATE analytics_command.cc csv_command.cc own_turn.cc work.cc)
target_include_directories(presentctl PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(presentctl PRIVATE present_analytics present_client present_contract CLI11::CLI11)
target_sources(presentctl PRIVATE move_command.cc)
target_link_libraries(presentctl PRIVATE present_backup present_data_dir present_postgres)
target_compile_definitions(presentctl PRIVATE PRESENT_VERSION="${PROJECT_VERSION}")
# Only these do enough work to repay the time that optimising takes.
target_compile_options(presentctl PRIVATE -O0)
set_source_files_properties(csv_command.cc page.cc text.cc PROPERTIES COMPILE_OPTIONS -O2)
