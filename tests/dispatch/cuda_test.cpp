// Handles on CUDA streams: graphs, pointers and contexts.
#include <doctest/doctest.h>

#include <thread>

#include "apps/output/json_output.hpp"
#include "base/text.hpp"
#include "device/backends.hpp"
#include "device/cuda/context.hpp"
#include "kernels/check/known_answers.hpp"
#include "kernels/cholesky/cholesky.hpp"
#include "kernels/libraries/libraries.hpp"
#include "kernels/libraries/library_variant.hpp"
#include "kernels/libraries/pointer_table.hpp"
#include "kernels/solve/solve.hpp"
#include "tests/support/gemm_case.hpp"
#include "tests/support/installed.hpp"
#include "tests/support/public_plan.hpp"
#include "tests/support/shell.hpp"
#include "tests/support/small_problems.hpp"
#include "tests/support/winners.hpp"
#include "tuner/verify/fixture.hpp"

namespace tilefit::test {
namespace {

// It asks the driver itself, so that a broken back end fails these tests.
bool has_cuda() {
  if (!is_installed({"libcuda.so.1"}) || !has_nvrtc()) return false;
  return SharedLibrary{"libcuda.so.1"}.find<CUresult(unsigned)>("cuInit")(0) == CUDA_SUCCESS;
}

#define SKIP_WITHOUT_CUDA() SKIP_UNLESS(has_cuda(), "there is no CUDA device")

class Graph {
 public:
  Graph(const Rig& rig, const std::function<void()>& calls) : Graph(rig.queue(), calls) {}
  Graph(const Queue& queue, const std::function<void()>& calls) : stream_(static_cast<CUstream>(queue.native())) {
    CUgraph graph = nullptr;
    cuda::check(cuStreamBeginCapture(stream_, CU_STREAM_CAPTURE_MODE_GLOBAL), "begin");
    calls();
    cuda::check(cuStreamEndCapture(stream_, &graph), "end");
    const std::shared_ptr<CUgraph_st> owned(graph, cuGraphDestroy);
    CUgraphExec made = nullptr;
    cuda::check(cuGraphInstantiateWithFlags(&made, graph, 0), "instantiate");
    executable_.reset(made, cuGraphExecDestroy);
  }

  void replay() const { cuda::check(cuGraphLaunch(executable_.get(), stream_), "launch"); }

 private:
  SharedLibrary library = cuda::api().library;
  TILEFIT_SYMBOL(cuStreamBeginCapture);
  TILEFIT_SYMBOL(cuStreamEndCapture);
  TILEFIT_SYMBOL(cuGraphInstantiateWithFlags);
  TILEFIT_SYMBOL(cuGraphLaunch);
  TILEFIT_SYMBOL(cuGraphDestroy);
  TILEFIT_SYMBOL(cuGraphExecDestroy);
  CUstream stream_;
  std::shared_ptr<CUgraphExec_st> executable_;
};

TEST_CASE("a prepared call replays in a CUDA graph also after the workspace has grown") {
  SKIP_WITHOUT_CUDA();
  const Rig rig("cuda");
  const cuda::Current current(cuda::context_of(static_cast<CUstream>(rig.queue().native())));
  const auto [type, math] =
      each_of({{Type::f32}, {Type::f64}, {Type::f16}, {Type::f32, Math::tf32}, {Type::f32, Math::split}});
  // Three replays add the product three times. Its sums stay exact in a half.
  const GemmCase gemm{.type = type, .m = 67, .n = 35, .k = 301, .beta = 1, .repeats = 3};
  rig.for_each_kernel({.type = type, .math = math, .m = gemm.m, .n = gemm.n, .k = gemm.k}, [&](Handle& handle) {
    GemmCall call(gemm, &rig);
    call.prepare(handle);
    const Graph graph(rig, [&] { CHECK(call.enqueue(handle) == TILEFIT_SUCCESS); });
    check_gemm(&rig, handle, {.type = gemm.type, .m = 131, .n = 67, .k = 601});
    for (int replay = 0; replay < gemm.repeats; ++replay) graph.replay();
    CHECK(call.mistake() == "");
  });
}

TEST_CASE("a prepared call that cuBLAS runs replays in a CUDA graph") {
  SKIP_WITHOUT_CUDA();
  const User user;
  const Rig rig("cuda");
  const cuda::Current current(cuda::context_of(static_cast<CUstream>(rig.queue().native())));
  store_beaten_winner(user.database(), rig.device().info(), {.m = 64, .n = 64, .k = 8192}, "cublas");
  Options options = plain_options();
  const Handle handle = rig.handle(options.database(user.database()));
  GemmCall call({.m = 64, .n = 64, .k = 8192, .beta = 1, .repeats = 2}, &rig);
  call.prepare(handle);
  SKIP_UNLESS(has_cublas(), "cuBLAS is not installed");
  REQUIRE_MESSAGE(handle.explain().kernel == "cublas", handle.explain().reason);
  const Graph graph(rig, [&] { CHECK(call.enqueue(handle) == TILEFIT_SUCCESS); });
  graph.replay();
  graph.replay();
  CHECK(call.mistake() == "");
}

TEST_CASE("each suggestion of cuBLASLt keeps GEMM's promises, on other leading dimensions and in a CUDA graph too") {
  SKIP_WITHOUT_CUDA();
  SKIP_UNLESS(has_cublaslt(), "cuBLASLt is not installed");
  const Rig rig("cuda");
  const cuda::Current current(cuda::context_of(static_cast<CUstream>(rig.queue().native())));
  const auto check_each = [&](const Problem& problem, GemmCase gemm) {
    const size_t count = find_library("cublaslt")->load(rig.device(), {.keeps_numerics = true})->plans(problem).size();
    REQUIRE(count > 0);
    for (const Choice& way : ways_of(cublaslt_variant())) {
      INFO(describe(problem), " with ", name_of_way(way));
      const User user;
      store_beaten_winner(user.database(), rig.device().info(), problem, name_of_way(way));
      Options options = plain_options();
      const Handle handle = rig.handle(options.database(user.database()));
      GemmCall call(gemm, &rig);
      call.prepare(handle);
      const bool exists = way.config.front() < static_cast<int>(count);
      CHECK_MESSAGE(handle.explain().kernel == (exists ? "cublaslt" : "gemm_plain"), handle.explain().reason);
      Graph(rig, [&] { CHECK(call.enqueue(handle) == TILEFIT_SUCCESS); }).replay();
      CHECK(call.mistake() == "");
      gemm.padding += max_align;
    }
  };
  check_each({.type = Type::f16, .m = 24, .n = 8, .k = 4096},
             {.type = Type::f16, .m = 24, .n = 8, .k = 4096, .a = up_and_down(), .b = all(1), .c = all(NAN)});
  check_each({.m = 37, .n = 21, .k = 70, .transa = Trans::transpose, .align = 4},
             {.m = 37, .n = 21, .k = 70, .transa = true, .alpha = 2, .beta = -1, .padding = 3, .offsets = {3, 1, 2}});
}

TEST_CASE("a plan of cuBLASLt is right in every type, and on operands that are less aligned than it was made for") {
  SKIP_WITHOUT_CUDA();
  SKIP_UNLESS(has_cublaslt(), "cuBLASLt is not installed");
  const Rig rig("cuda");
  const std::unique_ptr<Library> library = find_library("cublaslt")->load(rig.device(), {.keeps_numerics = true});
  for (const Type type : {Type::f32, Type::f64, Type::c32, Type::c64, Type::f16, Type::bf16}) {
    const Problem problem{.type = type, .m = 128, .n = 64, .k = 256, .batch = 2, .transb = adjoint_in(type)};
    Problem unaligned = problem;
    unaligned.align = bytes_of(type);
    const std::vector<std::unique_ptr<Plan>> plans = library->plans(problem);
    CHECK_MESSAGE(!plans.empty(), describe(problem));
    for (const std::unique_ptr<Plan>& plan : plans) {
      for (const Problem& operands : {problem, unaligned, problem})
        CHECK_MESSAGE(check_known_answers(*plan, operands, rig.device(), rig.queue()).value_or("") == "",
                      describe(operands));
    }
  }
}

TEST_CASE("bench sums up against the faster of cuBLAS and cuBLASLt") {
  SKIP_WITHOUT_CUDA();
  SKIP_UNLESS(has_cublas() && has_cublaslt(), "cuBLAS is not installed");
  const Json output = User().json({"bench", "--device", "cuda", "--op", "gemm", "--type", "f32", "--shape", "256"});
  const Json& peers = output["results"].at(0)["peers"];
  CHECK(output["summary"]["best_cublas"]["lowest"] ==
        std::min(peers.at("cublas")["ratio"], peers.at("cublaslt")["ratio"]));
}

// CTest starts it on the emulated card.
TEST_CASE("cuSOLVER's batched calls reach every column" * doctest::skip(environment("TILEFIT_TEST_EMULATED").empty())) {
  const Rig rig("cuda");
  Compiler compiler(rig.device(), BinaryCache());
  const std::unique_ptr<Library> cusolver = load_library("cusolver", rig.device());
  for (const auto& [op, columns] : {std::pair(ops::potrf, 0), {ops::potrs, 1}, {ops::potrs, 4}, {ops::posv, 3}}) {
    Problem problem = usual_problem(op, Type::f64);
    problem.n = 6;
    problem.k = columns;
    problem.batch = most_looped + 1;
    INFO(describe(problem));
    const std::vector<std::unique_ptr<Plan>> plans = cusolver->plans(problem);
    REQUIRE(plans.size() == 1);
    const Buffer workspace = rig.device().allocate(std::max<Size>(1, plans[0]->workspace_bytes()));
    const auto run = [&](Operands x) {
      x.workspace = workspace.get();
      plans[0]->enqueue(rig.queue(), x);
    };
    CHECK(Fixture(problem, Check::full_size, compiler, rig.queue()).verify(run).value_or("") == "");
  }
}

TEST_CASE("a prepared Cholesky replays in a CUDA graph with our kernel and with cuSOLVER") {
  SKIP_WITHOUT_CUDA();
  const User user;
  const Rig rig("cuda");
  const DeviceInfo& device = rig.device().info();
  const cuda::Current current(cuda::context_of(static_cast<CUstream>(rig.queue().native())));
  const Problem problem{.op = ops::potrf, .n = 300, .uplo = Uplo::lower};
  store_beaten_winner(user.database(), device, problem, "cusolver");
  Compiler compiler(rig.device(), BinaryCache());
  Fixture fixture(problem, Check::full_size, compiler, rig.queue());
  for (const Kernels kernels : {Kernels::own, Kernels::any}) {
    PublicCalls calls(device, rig.queue(), user.database(), kernels);
    Json row;
    calls.prepare(problem, row);
    SKIP_UNLESS(kernels == Kernels::own || has_cusolver(), "cuSOLVER is not installed");
    REQUIRE_MESSAGE((row["kernel"] == "cusolver") == (kernels == Kernels::any), row["reason"].get<std::string>());
    const Graph graph(rig, [&] { calls.run(problem, fixture.operands()); });
    for (int replay = 0; replay < 2; ++replay) {
      CHECK(fixture.verify([&](const Operands&) { graph.replay(); }).value_or("") == "");
    }
  }
}

TEST_CASE("a plan of each operation replays in a CUDA graph of another stream with any alpha") {
  SKIP_WITHOUT_CUDA();
  const Rig rig("cuda");
  const cuda::Current current(cuda::context_of(static_cast<CUstream>(rig.queue().native())));
  const Handle handle = rig.handle();
  const std::unique_ptr<Queue> other = rig.device().make_queue();
  Compiler compiler(rig.device(), BinaryCache());
  for (const Op op : operations()) {
    const Problem p = plain_problem_of(op, 64, 200, 4096);
    INFO(describe(p));
    const PublicPlan plan(handle, p, &rig.device().info());
    const Buffer workspace = rig.device().allocate(plan.workspace_bytes());
    Fixture fixture(p, Check::timing, compiler, *other);
    Operands x = fixture.operands().with(workspace.get());
    const Graph graph(*other, [&] { plan.enqueue(*other, x); });
    for (int replay = 0; replay < 2; ++replay)
      CHECK(fixture.verify([&](const Operands&) { graph.replay(); }).value_or("") == "");
    if (op->factors == Operation::Factors::none) continue;
    x.alpha = 0;
    Graph(*other, [&] { plan.enqueue(*other, x); }).replay();
    float first = 1;
    other->read(&first, x.c.memory, 0, sizeof(first));
    CHECK(first == 0);
  }
}

TEST_CASE("a call that is not prepared is refused during a capture and the capture goes on") {
  SKIP_WITHOUT_CUDA();
  const Rig rig("cuda");
  const cuda::Current current(cuda::context_of(static_cast<CUstream>(rig.queue().native())));
  const Handle handle = rig.handle();
  GemmCall prepared({.m = 16, .n = 16, .k = 16}, &rig);
  GemmCall other({.m = 17, .n = 16, .k = 16}, &rig);
  prepared.prepare(handle);
  const Graph graph(rig, [&] {
    CHECK(other.enqueue(handle) == TILEFIT_INVALID_ARGUMENT);
    CHECK(contains(tilefit_last_error(), "prepare it first"));
    CHECK(prepared.enqueue(handle) == TILEFIT_SUCCESS);
  });
  graph.replay();
  CHECK(prepared.mistake() == "");
}

TEST_CASE("a prepared call with alpha = 0 is captured") {
  SKIP_WITHOUT_CUDA();
  const Rig rig("cuda");
  const cuda::Current current(cuda::context_of(static_cast<CUstream>(rig.queue().native())));
  Handle handle = rig.handle();
  GemmCall call({.m = 64, .n = 64, .k = 64, .alpha = 0, .beta = 2, .offsets = {1, 0, 0}, .a = all(NAN)}, &rig);
  call.prepare(handle);
  const Buffer buffer = rig.device().allocate(1024);
  const tilefit_matrix a = rig.given({buffer.get(), 0, 8});
  const tilefit_matrix c = rig.given({buffer.get(), 64, 8});
  const float zero = 0;
  const auto on_triangle = [&](auto function, auto... rest) {
    return function(handle.get(), TILEFIT_F32, TILEFIT_COLUMN_MAJOR, rest...);
  };
  CHECK(on_triangle(tilefit_prepare_syrk, TILEFIT_LOWER, TILEFIT_NO_TRANS, 8, 8, a, c, 1) == TILEFIT_SUCCESS);
  CHECK(on_triangle(tilefit_prepare_trsm, TILEFIT_LEFT, TILEFIT_LOWER, TILEFIT_TRANS, TILEFIT_UNIT, 8, 8, a, c, 1) ==
        TILEFIT_SUCCESS);
  const Graph graph(rig, [&] {
    CHECK(call.enqueue(handle) == TILEFIT_SUCCESS);
    CHECK(on_triangle(tilefit_syrk, TILEFIT_LOWER, TILEFIT_NO_TRANS, 8, 8, &zero, a, &zero, c, 1, nullptr) ==
          TILEFIT_SUCCESS);
    CHECK(on_triangle(tilefit_trsm, TILEFIT_LEFT, TILEFIT_LOWER, TILEFIT_TRANS, TILEFIT_UNIT, 8, 8, &zero, a, c, 1,
                      nullptr) == TILEFIT_SUCCESS);
  });
  graph.replay();
  CHECK(call.mistake() == "");
}

TEST_CASE("a CUDA handle takes pointers into an allocation from any thread and leaves its context alone") {
  SKIP_WITHOUT_CUDA();
  const Rig rig("cuda");
  Handle handle = rig.handle();
  constexpr Size count = Size{64} * 64;
  const std::vector<float> ones(2 * count + 1, 1);
  const Buffer buffer = rig.device().allocate(4 * std::ssize(ones));
  rig.queue().write(buffer.get(), 0, ones.data(), 4 * std::ssize(ones));
  const auto at = [&](Size offset) {
    return column_major(static_cast<float*>(buffer.get()) + offset, 64, 64).on_cuda();
  };
  std::jthread([&] {
    CHECK_NOTHROW(handle.gemm(1, at(1), at(0), 0, at(count + 1)));
    CUcontext context = nullptr;
    cuda::api().cuCtxGetCurrent(&context);
    CHECK(context == nullptr);
  }).join();
  std::vector<float> result(count);
  rig.queue().read(result.data(), buffer.get(), 4 * (count + 1), 4 * count);
  CHECK(std::ranges::count(result, 64) == count);
  CHECK_THROWS_WITH(handle.gemm(1, at(0), at(0), 0, column_major(result.data(), 64, 64)),
                    "gemm: C is not in CUDA memory, which this handle works on");
}

TEST_CASE("a handle on the default CUDA stream is made or refused with the reason") {
  if (has_cuda()) {
    CHECK_NOTHROW(Handle::on_stream(nullptr));
    return;
  }
  tilefit_handle handle = nullptr;
  CHECK(tilefit_create_cuda(&handle, nullptr, nullptr) == TILEFIT_NO_DEVICE);
  CHECK(contains(tilefit_last_error(), "NV"));
}

}  // namespace
}  // namespace tilefit::test
