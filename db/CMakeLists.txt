tilefit_layer(db connection.cpp schema.cpp store.cpp)
tilefit_embed(tilefit_db schema.sql)
target_link_libraries(tilefit_db PRIVATE SQLite::SQLite3)
