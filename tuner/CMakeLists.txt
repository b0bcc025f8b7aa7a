tilefit_layer(tuner
  archive.cpp audit.cpp block_edge.cpp crossover.cpp
  default_workload.cpp judge.cpp ledger.cpp outcome.cpp pipeline.cpp problem_search.cpp schedule.cpp timing_lock.cpp
  tune.cpp
  measure/ceilings.cpp measure/race.cpp measure/stopwatch.cpp
  search/acquisition.cpp search/candidates.cpp search/features.cpp search/grid.cpp search/history.cpp
  search/model.cpp search/replay.cpp search/strategy.cpp search/surrogate.cpp search/sweep.cpp search/triangular.cpp
  verify/cholesky_scenarios.cpp verify/fixture.cpp verify/gemm_scenarios.cpp verify/triangle.cpp
  worker/compile_pool.cpp worker/examiner.cpp worker/process.cpp worker/server.cpp worker/worker.cpp)
tilefit_embed(tilefit_tuner measure/ceilings.cl verify/compare.cl)
target_compile_definitions(tilefit_tuner PUBLIC TILEFIT_VERSION="${PROJECT_VERSION}")
target_link_libraries(tilefit_tuner PUBLIC tilefit_dispatch nlohmann_json::nlohmann_json)
