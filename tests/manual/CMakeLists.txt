add_test(NAME manual COMMAND node --test pages.test.mjs mistakes.test.mjs
         WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
set_tests_properties(manual PROPERTIES TIMEOUT 300 ENVIRONMENT PRESENT_BUILD_DIR=${PROJECT_BINARY_DIR})
