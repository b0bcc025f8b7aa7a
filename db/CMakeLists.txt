tilefit_layer(db
  builtin.cpp choice_json.cpp connection.cpp merge.cpp portfolios.cpp prune.cpp read_database.cpp read_json.cpp rows.cpp
  schema.cpp store.cpp write_json.cpp)
tilefit_embed(tilefit_db schema.sql schema_2.sql schema_3.sql schema_4.sql schema_5.sql builtin/nvidia_h200.json)
target_link_libraries(tilefit_db PRIVATE SQLite::SQLite3 nlohmann_json::nlohmann_json)
