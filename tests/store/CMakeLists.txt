# StoreTest's own tests are of the embedded store's files; tests/postgres has their counterparts.
present_test(store BOTH_STORES EMBEDDED_ONLY StoreTest.*
  SOURCES durability_test.cc erasure_test.cc logs_test.cc
  LINKS present_postgres present_test_harness)
