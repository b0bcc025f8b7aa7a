tilefit_layer(db connection.cpp schema.cpp store.cpp)
tilefit_embed(tilefit_db schema.sql schema_2.sql)
target_link_libraries(tilefit_db PRIVATE SQLite::SQLite3)
