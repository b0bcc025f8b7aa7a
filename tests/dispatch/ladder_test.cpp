// Which winner answers, and what happens when it cannot be trusted.
#include <doctest/doctest.h>

#include "device/text.hpp"
#include "dispatch/dispatcher.hpp"
#include "kernels/gemm/gemm.hpp"
#include "tests/support/fake_variant.hpp"
#include "tests/support/forwarding_device.hpp"
#include "tests/support/gemm_case.hpp"
#include "tests/support/nvidia_device.hpp"
#include "tests/support/shell.hpp"
#include "tests/support/winners.hpp"

namespace tilefit::test {
namespace {

constexpr Problem square(Size n) { return {.m = n, .n = n, .k = n}; }

DeviceInfo card(const std::string& model, const std::string& architecture, int units) {
  return {.name = model,
          .hardware = {"vendor", model, architecture, units},
          .software = {"opencl", "1", "1"},
          .max_group_size = 256,
          .local_bytes = 48 << 10};
}

TEST_CASE("the ladder goes from exact to nearest to related hardware and from the user to the site") {
  const User user;
  const FakeGemm fake("abcdefgh");
  const DeviceInfo ours = card("big", "arch", 100);
  const auto add = [&](const char* file, const DeviceInfo& device, const Problem& problem, int letter) {
    store_winner(user.path(file), winner_row(device, problem, {&fake, {letter}}));
  };
  add("user", card("other", "alien", 100), square(512), 'h');
  add("user", card("small", "arch", 20), square(512), 'f');
  add("user", card("large", "arch", 90), square(64), 'e');
  add("user", ours, square(4096), 'd');
  add("site", ours, square(400), 'c');
  add("site", ours, square(512), 'b');
  add("user", ours, square(512), 'a');
  add("user", ours, {.type = Type::f64, .m = 512, .n = 512, .k = 512}, 'g');

  std::string order;
  std::string hints;
  const Ladder ladder =
      climb_ladder(load_catalog({user.path("user"), user.path("site")}), {&fake}, {square(512), ours});
  for (const Candidate& candidate : ladder.candidates) {
    order += static_cast<char>(candidate.choice.config[0]);
    hints += candidate.is_hint ? 'y' : 'n';
  }
  CHECK(order == "abcdef");
  CHECK(hints == "nnnnyy");
  CHECK(ladder.candidates[1].match == Match::exact);
  CHECK(ladder.candidates[2].match == Match::nearest);
}

TEST_CASE("a Hopper card without a database gets built-in winners unless they are off") {
  const auto ladder = [](bool with_builtin, int capability) {
    return climb_ladder(load_catalog({}, with_builtin), built_in_variants(),
                        {square(4096), nvidia_device(capability, "cuda")})
        .candidates;
  };
  const Candidate first = ladder(true, 90).at(0);
  CHECK(first.origin == Origin::builtin);
  CHECK(first.match == Match::exact);
  CHECK(first.is_hint);
  CHECK(ladder(false, 90).empty());
  CHECK(ladder(true, 80).empty());
}

TEST_CASE("a winner whose tiles would be mostly empty gives way to the default") {
  const User user;
  const DeviceInfo ours = card("big", "arch", 100);
  store_winner(user.database(),
               winner_row(ours, square(4096), default_choices(built_in_variants(), {square(4096), ours}).front()));
  const Catalog catalog = load_catalog({user.database()});
  CHECK(climb_ladder(catalog, built_in_variants(), {square(3000), ours}).candidates.size() == 1);
  const Ladder tiny = climb_ladder(catalog, built_in_variants(), {{.m = 8, .n = 8, .k = 8, .batch = 100000}, ours});
  CHECK(tiny.candidates.empty());
  CHECK(tiny.skipped.size() == 1);
}

TEST_CASE("a kernel for small matrices that won a batch is not used for one large matrix") {
  const DeviceInfo ours = nvidia_device(90, "cuda");
  const Problem products{.m = 8, .n = 8, .k = 8, .batch = 4096};
  const Problem factors{.op = Op::potrf, .n = 32, .batch = 4096, .uplo = Uplo::lower};
  for (const auto& [name, batch] :
       {std::pair("gemm_plain", products), {"gemm_direct", products}, {"cholesky_team", factors}}) {
    const User user;
    const Variant* variant = find_variant(built_in_variants(), name);
    store_winner(user.database(), winner_row(ours, batch, {variant, variant->suggestions({batch, ours}).at(0)}));
    Problem other = batch;
    other.batch = 5000;
    const Catalog catalog = load_catalog({user.database()});
    CHECK(climb_ladder(catalog, built_in_variants(), {other, ours}).candidates.size() == 1);
    other = other.op == Op::gemm ? square(4096) : Problem{.op = Op::potrf, .n = 4096, .uplo = Uplo::lower};
    CHECK(climb_ladder(catalog, built_in_variants(), {other, ours}).candidates.empty());
  }
}

TEST_CASE("a native factorisation's winner does not keep the matrix units from another math mode") {
  const User user;
  const DeviceInfo ours = nvidia_device(90, "cuda");
  Problem problem{.op = Op::potrf, .n = 8192, .uplo = Uplo::lower};
  store_winner(user.database(), winner_row(ours, problem, first_defaults(built_in_variants(), ours)(problem)));
  const Catalog catalog = load_catalog({user.database()});
  problem.n = 16384;
  CHECK(climb_ladder(catalog, built_in_variants(), {problem, ours}).candidates.size() == 1);
  problem.math = Math::split;
  CHECK(climb_ladder(catalog, built_in_variants(), {problem, ours}).candidates.empty());
}

TEST_CASE("a neighbour's winner keeps its program and is cut anew where its grid would leave units idle") {
  const User user;
  const DeviceInfo ours = card("big", "arch", 100);
  const auto tiled = [](int split) {
    return parse_choice(built_in_variants(),
                        {"gemm_tiled", R"({"group_m":16,"group_n":16,"split_k":)" + std::to_string(split) + "}", "{}"});
  };
  store_winner(user.database(), winner_row(ours, {.m = 64, .n = 3200, .k = 4096}, tiled(1)));
  const auto chosen_for = [&](Size n) {
    return climb_ladder(load_catalog({user.database()}), built_in_variants(), {{.m = 64, .n = n, .k = 4096}, ours})
        .candidates.at(0)
        .choice;
  };
  CHECK((chosen_for(3196) == tiled(1)));
  CHECK((chosen_for(3840) == tiled(2)));
}

TEST_CASE("a winner that never met the matrix units gives way to them and f16 winners serve bf16") {
  const User user;
  const DeviceInfo cuda = nvidia_device(90, "cuda");
  const auto store_default = [&](const DeviceInfo& device, const Problem& problem) {
    store_winner(user.database(),
                 winner_row(device, problem, default_choices(built_in_variants(), {problem, device}).front()));
  };
  const auto candidates = [&](Type type, Math math) {
    const Problem problem{.type = type, .math = math, .m = 4096, .n = 4096, .k = 4096};
    return climb_ladder(load_catalog({user.database()}), built_in_variants(), {problem, cuda}).candidates;
  };
  const Problem halves{.type = Type::f16, .m = 4096, .n = 4096, .k = 4096};
  store_default(nvidia_device(90, "opencl"), square(4096));
  store_default(nvidia_device(90, "opencl"), halves);
  CHECK(candidates(Type::f32, Math::native).at(0).is_hint);
  CHECK(candidates(Type::f16, Math::native).empty());
  store_default(cuda, square(4096));
  CHECK(candidates(Type::f32, Math::tf32).empty());
  store_default(cuda, halves);
  CHECK(candidates(Type::bf16, Math::native).at(0).choice.variant == &gemm_wgmma());
}

// Selects for 64^3 with a stored winner of this behaviour that another driver verified.
std::string reason_with_hint(const Path& folder, int behaviour) {
  const Rig rig("cpu");
  const FakeGemm fake("mfnbc");
  const Registry registry{&fake};
  db::WinnerRow hint = winner_row(rig.device().info(), square(64), {&fake, {behaviour}});
  hint.device.driver = "an older one";
  store_winner(folder / "hint.db", hint);
  Dispatcher dispatcher(
      rig.device(), {.catalog = load_catalog({folder / "hint.db"}), .cache = folder / "cache", .registry = &registry});
  const Selection& selection = dispatcher.select(square(64));
  CHECK_FALSE(gemm_operation().check_known_answer(*selection.plan, square(64), rig.device(), rig.queue()));
  return selection.reason;
}

TEST_CASE("a hint is used only if it passes the rules and compiles and computes rightly") {
  const TemporaryFolder folder;
  CHECK(contains(reason_with_hint(folder.path(), fast), "under another driver, which passed a check here"));
  for (const auto& [behaviour, cause] :
       {std::pair(slow, "outside the space"), {fails_to_build, "does not compile"}, {writes_nan, "wrong answer"}}) {
    const std::string reason = reason_with_hint(folder.path(), behaviour);
    CHECK_MESSAGE((reason.starts_with("a default") && contains(reason, cause)), reason);
  }
}

TEST_CASE("a default that fails its check is not used for the next problem either") {
  const TemporaryFolder cache;
  const Rig rig("cpu");
  const FakeGemm fake("n");
  const Registry registry{&fake, &gemm_plain()};
  Dispatcher dispatcher(rig.device(), {.cache = cache.path(), .registry = &registry});
  for (const Size n : {64, 128}) CHECK(dispatcher.select(square(n)).text.kernel == "gemm_plain");
}

TEST_CASE("crashing hint" * doctest::skip()) {
  CHECK(contains(reason_with_hint(environment("FOLDER"), crashes), "a process ended while checking it"));
}

TEST_CASE("a hint that crashes does so once") {
  const TemporaryFolder folder;
  const Words variables{"FOLDER=" + folder.path().string()};
  CHECK(run_test_alone("crashing hint", variables).status != 0);
  const Finished second = run_test_alone("crashing hint", variables);
  CHECK_MESSAGE(second.status == 0, second.out);
}

TEST_CASE("calls work whatever is wrong with the database and the reason can be asked for") {
  const User user;
  const Rig rig;
  store_winner(user.database(), winner_row(rig.device().info(), square(8), {&gemm_plain(), {16}}));
  const std::string good = read_file(user.database()).value();
  const auto status_with = [&](const Path& file, const std::string& origin) {
    const std::optional<std::string> before = read_file(file);
    Options options = plain_options();
    const Handle handle = rig.handle(options.database(file));
    check_gemm(&rig, handle, {.m = 8, .n = 8, .k = 8});
    CHECK(handle.explain().origin == origin);
    CHECK(read_file(file) == before);
    return handle.query(TILEFIT_QUERY_DATABASE).substr(file.string().size() + 2);
  };
  CHECK(status_with(user.database(), "tuned") == "1 winner");
  CHECK(status_with(user.path("missing"), "default") == "it does not exist");
  CHECK(status_with(user.write("empty", ""), "default") == "it is empty");
  CHECK(status_with(user.write("cut", good.substr(0, 5000)), "default") == "database disk image is malformed");
  CHECK(status_with(user.write("text", std::string(2000, 'x')), "default") == "file is not a database");
  {
    db::Connection writer(user.database(), db::Connection::Access::write);
    writer.execute("BEGIN EXCLUSIVE");
    CHECK(status_with(user.database(), "default") == "database is locked");
  }
  user.query("PRAGMA user_version = 1000");
  CHECK(contains(status_with(user.database(), "default"), "from a newer release"));
}

TEST_CASE("a second process builds nothing from source and a truncated binary is built again") {
  const TemporaryFolder cache;
  const auto compiled = [&] {
    const Rig rig;
    Dispatcher dispatcher(rig.device(), {.cache = cache.path()});
    CHECK_FALSE(gemm_operation().check_known_answer(*dispatcher.select(square(64)).plan, square(64), rig.device(),
                                                    rig.queue()));
    return dispatcher.compiler().compiled_from_source();
  };
  CHECK(compiled() == 1);
  CHECK(compiled() == 0);
  for (const auto& entry : std::filesystem::directory_iterator(cache.path()))
    std::filesystem::resize_file(entry, entry.file_size() / 2);
  CHECK(compiled() == 1);
  CHECK(compiled() == 0);
}

// A GPU whose kernels turn out to allow smaller work-groups than the device does.
class CrampedDevice final : public ForwardingDevice {
 public:
  CrampedDevice(ProgrammableDevice& inner, int kernel_limit) : ForwardingDevice(inner), kernel_limit_(kernel_limit) {
    claims().kind = DeviceKind::gpu;
    claims().max_group_size = 256;
  }
  std::unique_ptr<Program> compile(const std::string& source, const std::string& options) override {
    return std::make_unique<CrampedProgram>(ForwardingDevice::compile(source, options), kernel_limit_);
  }

 private:
  class CrampedProgram final : public Program {
   public:
    CrampedProgram(std::unique_ptr<Program> inner, int limit) : inner_(std::move(inner)), limit_(limit) {}
    const Kernel& kernel(const std::string& name, KernelTraits traits) override {
      return kernels_[name] = {inner_->kernel(name, traits).handle, limit_, 0, traits};
    }
    std::string binary() const override { return {}; }
    Size spill_bytes() const override { return 0; }

   private:
    std::unique_ptr<Program> inner_;
    int limit_;
    std::map<std::string, Kernel> kernels_;
  };

  int kernel_limit_;
};

TEST_CASE("a factorisation finds a plan where only its typical product fits the workspace") {
  const Rig rig("cpu");
  CrampedDevice gpu(rig.device(), 256);
  Dispatcher dispatcher(gpu, {.workspace_limit = 6 << 20});
  const Selection& selection = dispatcher.select({.op = Op::potrf, .n = 4001, .uplo = Uplo::lower, .align = 4});
  CHECK(contains(selection.reason, "its copies of the operands need"));
  CHECK(selection.plan->workspace_bytes() <= 6 << 20);
}

TEST_CASE("the default works where kernels allow smaller work-groups than the device") {
  const Rig rig("cpu");
  CrampedDevice device(rig.device(), 64);
  Dispatcher dispatcher(device, {});
  for (const Problem& problem : {square(256), Problem{.op = Op::potrf, .n = 100, .uplo = Uplo::lower}}) {
    const Selection& selection = dispatcher.select(problem);
    CHECK(contains(selection.reason, "was compiled for work-groups of at most 64"));
    CHECK_FALSE(operation_of(problem.op).check_known_answer(*selection.plan, problem, device, rig.queue()));
    const Choice& choice = selection.candidate.choice;
    int threads = 1;
    for (size_t i = 0; i < choice.config.size(); ++i)
      threads *= choice.variant->axes()[i].name.starts_with("group_") ? choice.config[i] : 1;
    CHECK(threads <= 64);
  }
}

}  // namespace
}  // namespace tilefit::test
