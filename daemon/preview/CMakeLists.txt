present_library(preview
  SOURCES board.cc bubbles.cc declarations.cc draft.cc model_call.cc parser.cc reader.cc
          response.cc rule.cc schema_paths.cc service.cc
  LINKS present_run)
