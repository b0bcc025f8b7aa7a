tilefit_layer(tuner
  tune.cpp
  host/block_edge.cpp host/crossover.cpp
  measure/ceilings.cpp measure/delay.cpp measure/operand_pool.cpp measure/race.cpp measure/stopwatch.cpp
  portfolio/checks.cpp portfolio/fit.cpp portfolio/portfolio_run.cpp portfolio/prepare.cpp portfolio/proposer.cpp portfolio/selection.cpp portfolio/shapes.cpp
  portfolio/training.cpp portfolio/validation.cpp
  run/default_workload.cpp run/device_run.cpp run/evaluator.cpp run/outcome.cpp run/pipeline.cpp run/problem_search.cpp
  run/result_store.cpp run/run_log.cpp run/schedule.cpp run/schedule_by_calls.cpp run/schedule_in_turns.cpp
  run/sustained_rounds.cpp run/timing_lock.cpp
  search/acquisition.cpp search/candidates.cpp search/features.cpp search/grid.cpp search/history.cpp
  search/model.cpp search/replay.cpp search/strategy.cpp search/surrogate.cpp search/sweep.cpp search/triangular.cpp
  verify/audit.cpp verify/fixture.cpp verify/matrix_functions.cpp verify/variant_checks.cpp
  worker/candidate_runner.cpp worker/compile_pool.cpp worker/process.cpp worker/protocol.cpp worker/server.cpp
  worker/surveyor.cpp worker/worker.cpp)
tilefit_embed(tilefit_tuner measure/ceilings.cl measure/delay.cl measure/dominant.cl verify/compare.cl)
target_compile_definitions(tilefit_tuner PUBLIC TILEFIT_VERSION="${PROJECT_VERSION}")
target_link_libraries(tilefit_tuner PUBLIC tilefit_dispatch nlohmann_json::nlohmann_json)
