# Instruments every target that is defined from here on. scripts/sanitize.sh has the compiler.
if(NOT PRESENT_SANITIZE)
  return()
endif()

add_compile_options(-fsanitize=${PRESENT_SANITIZE} -fno-sanitize-recover=all -gline-tables-only)
add_compile_definitions(_GLIBCXX_ASSERTIONS)
add_link_options(-fsanitize=${PRESENT_SANITIZE})
