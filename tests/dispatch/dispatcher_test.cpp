// What the dispatcher does when a winner, a default, the database or the cache cannot be trusted.
#include "dispatch/select/dispatcher.hpp"

#include <doctest/doctest.h>

#include <csignal>

#include "base/text.hpp"
#include "kernels/check/known_answers.hpp"
#include "kernels/cholesky/cholesky.hpp"
#include "kernels/gemm/gemm.hpp"
#include "tests/support/fake_variant.hpp"
#include "tests/support/forwarding_device.hpp"
#include "tests/support/gemm_case.hpp"
#include "tests/support/shell.hpp"
#include "tests/support/small_problems.hpp"
#include "tests/support/winners.hpp"

namespace tilefit::test {
namespace {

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
  CHECK_FALSE(check_known_answers(*selection.plan, square(64), rig.device(), rig.queue()));
  return selection.reason;
}

TEST_CASE("another driver's winner is used only if it passes the rules and compiles and computes rightly") {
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
  for (const Path& folder : {cache.path(), Path()}) {
    Dispatcher dispatcher(rig.device(), {.cache = folder, .registry = &registry});
    for (const Size n : {64, 128, 16}) CHECK(dispatcher.select(square(n)).text.kernel == "gemm_plain");
  }
}

TEST_CASE("crashing winner" * doctest::skip()) {
  std::signal(SIGSEGV, SIG_DFL);  // doctest's handler can raise it for ever where two threads crash at once.
  CHECK(contains(reason_with_hint(environment("FOLDER"), crashes), "a process ended while checking it"));
}

TEST_CASE("another driver's winner that crashes does so once") {
  const TemporaryFolder folder;
  const Words variables{"FOLDER=" + folder.path().string()};
  CHECK(run_test_alone("crashing winner", variables).status == 128 + SIGSEGV);
  const Finished second = run_test_alone("crashing winner", variables);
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
    CHECK_FALSE(check_known_answers(*dispatcher.select(square(64)).plan, square(64), rig.device(), rig.queue()));
    return dispatcher.compiler().compiled_from_source();
  };
  const auto programs = compiled();  // More than one where the device's default splits k.
  CHECK(programs >= 1);
  CHECK(compiled() == 0);
  for (const auto& entry : std::filesystem::recursive_directory_iterator(cache.path())) {
    if (entry.is_regular_file()) std::filesystem::resize_file(entry, entry.file_size() / 2);
  }
  CHECK(compiled() == programs);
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
  Registry registry = built_in_variants();
  std::erase(registry, &cholesky_fused());         // It has no products.
  std::erase(registry, &cholesky_fused_panels());  // All of its own fit.
  Dispatcher dispatcher(gpu, {.workspace_limit = 6 << 20, .registry = &registry});
  const Selection& selection = dispatcher.select({.op = ops::potrf, .n = 4001, .uplo = Uplo::lower, .align = 4});
  CHECK(contains(selection.reason, "its copies of the operands need"));
  CHECK(selection.plan->workspace_bytes() <= 6 << 20);
}

TEST_CASE("the default works where kernels allow smaller work-groups than the device") {
  const Rig rig("cpu");
  CrampedDevice device(rig.device(), 64);
  Dispatcher dispatcher(device, {});
  for (const Problem& problem : {square(256), Problem{.op = ops::potrf, .n = 100, .uplo = Uplo::lower}}) {
    const Selection& selection = dispatcher.select(problem);
    CHECK(contains(selection.reason, "was compiled for work-groups of at most 64"));
    CHECK_FALSE(check_known_answers(*selection.plan, problem, device, rig.queue()));
    const Choice& choice = selection.candidate.choice;
    int threads = 1;
    for (size_t i = 0; i < choice.config.size(); ++i)
      threads *= choice.variant->axes()[i].name.starts_with("group_") ? choice.config[i] : 1;
    CHECK(threads <= 64);
  }
}

}  // namespace
}  // namespace tilefit::test
